/**
 * Splits each row where its main mask changes: an interior without that mask, an edge in which it is a vector, and an
 * exterior in which it is false, so that most of the work folds away.
 *   before:  cpu.row 0, 64 { %on = view.window 0, %n;  view.store %out, (view.load %x, %on, 7.0) }
 *   after:   cpu.row 0, %n & -16 {zone = "interior"} { view.store %out, (view.load %x) }
 *            cpu.row %n & -16, (%n + 3) & -4 {zone = "edge"} { the same as before }
 *            cpu.row (%n + 3) & -4, 64 {zone = "exterior"} { view.store %out, 7.0 }
 */

import { IndexAnalysis } from "../../../analysis/index.js";
import {
  arith,
  Builder,
  cpu,
  definePass,
  i1,
  isConstant,
  numberOf,
  type Op,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { isShortRow, MAX_UNROLL } from "./nests.js";
import { type Row, RowBuilder, type Span } from "./row-builder.js";
import { allOf, least, roundDown, roundUp, startsAtZero } from "./windows.js";

/** Ragged short rows leave little for a longer trip. */
const RAGGED_UNROLL = 2;

export const splitZones = definePass(
  "cpu-split-zones",
  "Splits rows into an interior without masks, an edge and an exterior.",
  (module) => {
    const analysis = new IndexAnalysis(module);
    for (const row of module.body.opsOf(cpu.Row)) split(row, analysis);
  },
);

/** For each mask, the windows and the splats of scalars that are all on wherever it is. */
type Terms = ReadonlyMap<Value | undefined, readonly Value[]>;

function termsOfMasks(ops: readonly Op[]): Terms {
  const terms = new Map<Value, Value[]>();
  for (const op of ops) {
    if (op.is(view.Window) || (op.is(tt.Splat) && op.source.type === i1)) terms.set(op.result, [op.result]);
    if (op.is(arith.AndI)) terms.set(op.result, [...new Set(op.operands.flatMap((each) => terms.get(each) ?? []))]);
  }
  return terms;
}

/** Outside the mask of a write there is often nothing to do, so that is the best one to split at. */
function mainTerms(ops: readonly Op[], terms: Terms): readonly Value[] | undefined {
  const tightest = (masks: readonly (Value | undefined)[]): readonly Value[] | undefined =>
    masks
      .map((mask) => terms.get(mask) ?? [])
      .filter(({ length }) => length > 0)
      .sort((a, b) => b.length - a.length)[0];
  const accesses = ops.filter(view.isAccess);
  const choices = ops
    .flatMap((op) => (op.is(arith.Select) ? op.named.condition : []))
    .filter((condition) => terms.get(condition)?.some((term) => term.definedBy(view.Window)));
  const writes = accesses.filter((op) => op.has("writes"));
  return tightest(writes.map(view.maskOf)) ?? tightest([...accesses.map(view.maskOf), ...choices]);
}

function split(row: Row, analysis: IndexAnalysis): void {
  const { ops } = row.regions[0];
  const terms = termsOfMasks(ops);
  const main = mainTerms(ops, terms);
  if (!main) return;
  const builder = Builder.before(row);
  const guards = main.flatMap((term) => term.definedBy(tt.Splat)?.source ?? []);
  const isOn = allOf(builder, guards);
  const zones = (on: Value): readonly Value[] => buildZones(builder, analysis, row, { terms, main, isOn: on });
  // A branch keeps the ends of the zones constant.
  const ends = main.flatMap((term) => term.definedBy(view.Window)?.operands ?? []);
  const isFixed = ends.length > 0 && ends.every((end) => numberOf(end) !== undefined);
  row.replaceWith(
    isFixed
      ? builder.ifElse(
          isOn,
          () => zones(builder.bool(true)),
          () => zones(builder.bool(false)),
        )
      : zones(isOn),
  );
}

/** An exterior mostly just fills a buffer, which takes less than counting the trips. */
function unrollOver([from, to]: Span): number {
  const vectors = ((numberOf(to) ?? Number.NaN) - (numberOf(from) ?? Number.NaN)) / LANES;
  return [MAX_UNROLL, 3, 2].find((unroll) => vectors % unroll === 0) ?? 1;
}

interface MainMask {
  readonly terms: Terms;
  readonly main: readonly Value[];
  /** Whether all the scalars among `main` hold. */
  readonly isOn: Value;
}

/** Gives the totals. */
function buildZones(
  builder: Builder,
  analysis: IndexAnalysis,
  row: Row,
  { terms, main, isOn }: MainMask,
): readonly Value[] {
  const [{ length }, { from, to }] = [row.attrs, row.named];
  const windows = main.flatMap((term) => term.definedBy(view.Window) ?? []);
  const endOf = (ends: readonly Value[]): Value =>
    builder.select(isOn, least(builder, isConstant(to, length) ? ends : [...ends, to], length), 0);

  let totals = row.named.totals;
  const cover = (span: Span, attrs: Partial<Row["attrs"]>, known: (op: Op) => boolean | undefined): void => {
    const [before, keepsPrefetch] = [totals, attrs.zone === undefined || attrs.zone === "interior"];
    const build = (): readonly Value[] =>
      new RowBuilder(builder, [length], analysis, before)
        .copyRow(row, (op) => {
          if (op.is(cpu.Prefetch)) return keepsPrefetch ? undefined : [];
          const mask = known(op);
          return mask === undefined ? undefined : [builder.bool(mask)];
        })
        .finish(span, { length, unroll: 1, ...attrs });
    // What is done before a row, such as a load, must not happen if the row is empty.
    totals = builder.ifElse(builder.compare("slt", ...span), build, () => before);
  };
  const isGuard = (op: Op): true | undefined => (main.includes(op.result) && op.is(tt.Splat) ? true : undefined);
  const isMain = (op: Op): true | undefined => main.includes(op.result) || undefined;

  // A cyclic window is on again at the end of the row.
  const lastEnds = windows.map(({ named: { low, high }, attrs }) =>
    attrs.mayWrap ? builder.select(builder.compare("sgt", low, high), length, high) : high,
  );
  const end = endOf(lastEnds);
  let exterior = roundUp(builder, analysis, end, LANES);
  if (!isConstant(from, 0)) {
    exterior = builder.binary(arith.MaxSI, exterior, from);
    cover([from, exterior], { zone: "edge" }, isGuard);
  } else if (windows.every(startsAtZero)) {
    const isRagged = isShortRow(row) && numberOf(end) === undefined;
    const unroll = Math.min(row.attrs.unroll, isRagged ? RAGGED_UNROLL : Infinity);
    const unrolled = roundDown(builder, analysis, end, LANES * unroll);
    cover([from, unrolled], { zone: "interior", unroll }, isMain);
    // Whole vectors that are left over get a loop of their own if there are sure to be some, or nothing else.
    const edge = end === exterior || numberOf(end) !== undefined ? roundDown(builder, analysis, end, LANES) : unrolled;
    cover([unrolled, edge], { zone: "interior" }, isMain);
    cover([edge, exterior], { zone: "edge" }, isGuard);
  } else {
    // The last trip must not reach into the exterior, whose lanes would then be done twice.
    const { unroll } = row.attrs;
    exterior = roundUp(builder, analysis, end, LANES * unroll);
    cover([from, exterior], { unroll }, isGuard);
  }
  const isOff = (op: Op): false | undefined =>
    main.every((term) => terms.get(op.result)?.includes(term)) ? false : undefined;
  cover([exterior, to], { zone: "exterior", unroll: unrollOver([exterior, to]) }, isOff);
  return totals;
}
