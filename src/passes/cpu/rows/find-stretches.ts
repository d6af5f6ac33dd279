/**
 * Goes through a row stretch by stretch, where an address or a mask is straight only piece by piece. Within a stretch
 * `i // n` is a scalar, `i % n` a line and `i % n < k` a scalar, so a gather becomes a plain load.
 *   before:  cpu.row 0, 1024 { %i = splat(%first) + range;  view.load %x[0] indices [%i // 96 * 128 + %i % 96] }
 *   after:   scf.while %start < 1024 {
 *              %group = (%first + %start) // 96;  %end = the lane at which the next group starts
 *              cpu.row %start, %end {zone = "stretch"} { view.load %x[%group * 32 + %first] strides [1] }
 *            }
 * A vector in which a stretch ends runs the row as it was, unless the index analysis shows that there is none.
 */

import { IndexAnalysis } from "../../../analysis/index.js";
import { arith, Builder, cpu, definePass, isConstant, named, tt, type Value, view } from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { isShortRow, unrollUpTo } from "./nests.js";
import { type Row, RowBuilder } from "./row-builder.js";
import { pieceLengths, Stretch } from "./stretch.js";
import { allOf } from "./windows.js";

export const findStretches = definePass(
  "cpu-find-stretches",
  "Cuts rows where a quotient or a comparison changes, so that addresses are straight in between.",
  (module) => {
    const analysis = new IndexAnalysis(module);
    for (const row of module.body.opsOf(cpu.Row)) {
      const { zone = "interior", length } = row.attrs;
      const pieces = zone === "interior" && length > 2 * LANES ? pieceLengths(analysis, row) : [];
      if (pieces.length === 0) continue;
      const loop = new StretchLoop(Builder.before(row), analysis, row);
      const isLikelyWhole = isShortRow(row) && isConstant(row.named.to, length) && Math.min(...pieces) > length;
      row.replaceWith(isLikelyWhole ? loop.buildUnlessWhole() : loop.build());
    }
  },
);

class StretchLoop {
  constructor(
    private readonly builder: Builder,
    private readonly analysis: IndexAnalysis,
    private readonly row: Row,
  ) {}

  /** Asks first if the row is one stretch. That test often leaves the loop over the rows. */
  buildUnlessWhole(): readonly Value[] {
    const { builder, row } = this;
    const { from, to, totals } = row.named;
    const stretch = new Stretch(builder, this.analysis, row, from, totals);
    const alignment = Math.min(this.analysis.divisor(from), row.attrs.length);
    const whole = (): readonly Value[] => this.#cover(stretch, from, to, alignment);
    return builder.ifElse(builder.compare("eq", stretch.end(to), to), whole, () => this.build());
  }

  build(): readonly Value[] {
    const { builder, row } = this;
    const { from, to, totals } = row.named;
    const goesOn = (carried: Value[]): Value[] => [builder.compare("slt", carried[0], to), ...carried];
    const trip = ([start, success, ...before]: Value[]): Value[] => this.#trip(named("start", start), success, before);
    return builder.whileLoop([from, from, ...totals], goesOn, trip).slice(2);
  }

  /** Gives where the next trip starts, where the last stretch that was worth its search ended, and the totals. */
  #trip(start: Value, earlierSuccess: Value, before: readonly Value[]): Value[] {
    const { builder, analysis, row } = this;
    const { from, to } = row.named;
    const stretch = new Stretch(builder, analysis, row, start, before);
    const end = named("end", stretch.end(to));
    const alignment = Math.min(stretch.alignment, analysis.divisor(from), analysis.divisor(to));
    if (alignment >= LANES) {
      const aligned = builder.and(builder.add(end, alignment - 1), -alignment);
      return [aligned, earlierSuccess, ...this.#cover(stretch, start, aligned, alignment)];
    }
    const reached = builder.and(end, -LANES);
    const after = this.#cover(stretch, start, reached, LANES);
    const success = builder.select(builder.compare("sgt", builder.sub(reached, start), LANES), reached, earlierSuccess);
    const edge = (): Value[] => {
      // The longer no stretch has been worth the search, the further the next search is put off.
      const wait = builder.and(builder.binary(arith.ShRSI, builder.sub(reached, success), 1), -LANES);
      const next = builder.binary(arith.MinSI, builder.add(reached, builder.binary(arith.MaxSI, wait, LANES)), to);
      const copy = builder.clone(row);
      copy.setOperands([reached, next, ...after]);
      copy.attrs = { ...row.attrs, zone: "edge", unroll: 1 };
      return [next, ...copy.results];
    };
    const [next, ...totals] = builder.ifElse(builder.compare("ne", reached, end), edge, () => [reached, ...after]);
    return [next, success, ...totals];
  }

  /** The first loop is for where no access is masked off, which is nearly everywhere in a padded convolution. */
  #cover(stretch: Stretch, start: Value, end: Value, alignment: number): readonly Value[] {
    const totals = stretch.copy.finish([start, end], { ...this.row.attrs, zone: "stretch" });
    const rest = stretch.copy.row;
    if (!rest) return totals;
    // Vectors that do not fill a trip need a second loop, so a trip that divides every stretch is better.
    unrollUpTo(rest, alignment > LANES ? alignment : rest.attrs.length);
    const { length, unroll } = rest.attrs;
    const accesses = rest.regions[0].ops.filter(view.isAccess);
    const masks = new Set(accesses.flatMap((access) => view.maskOf(access)?.definedBy(tt.Splat)?.source ?? []));
    if (masks.size === 0 && alignment >= LANES * unroll) return totals;

    const first = Builder.before(rest);
    const trips = first.and(first.sub(end, start), -LANES * unroll);
    const areOn = allOf(first, [...masks]);
    const middle = first.add(start, first.select(areOn, trips, 0));
    const before = rest.named.totals;
    const unmasked = (): readonly Value[] =>
      new RowBuilder(first, [length], this.analysis, before)
        .copyRow(rest, (op) => (op.is(tt.Splat) && masks.has(op.source) ? [first.bool(true)] : undefined))
        .finish([start, middle], rest.attrs);
    // A load that has lost its mask may move in front of the row, and must not happen unless that mask is on.
    rest.setOperands([middle, end, ...first.ifElse(areOn, unmasked, () => before)]);
    rest.attrs = { ...rest.attrs, unroll: 1 };
    return totals;
  }
}
