/**
 * Tiles that are straight within each vector, though not along the row: `i // 8` is the same in all four lanes, and
 * `i % 8` rises by one. A scalar for the first lane then stands for the vector, and an address needs no gather.
 */

import { arith, type Builder, elementOf, numberOf, type Op, type OpDef } from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { type Form, highest, type Stretch, valueAt } from "./lines.js";

/** The difference between neighbouring lanes of a vector, if it is a known constant. */
export function slopeOf(form: Form): number | undefined {
  if (form.kind === "line") return numberOf(form.step);
  return form.kind === "uniform" ? 0 : form.slope;
}

const MAX_SLOPE = 2 ** 20;

const constantIn = (form: Form | undefined): number =>
  (form?.kind === "uniform" ? numberOf(form.value) : undefined) ?? Number.NaN;

export function slopeOfResult(op: Op, operands: readonly Form[]): number | undefined {
  const slopes = operands.map((operand) => slopeOf(operand) ?? Number.NaN);
  if (slopes.every((slope) => slope === 0)) return 0;
  const [[a, b], constant] = [slopes, constantIn(operands[1])];
  const results = new Map<OpDef, number>([
    [arith.AddI, a + b],
    [arith.SubI, a - b],
    [arith.MulI, a * constant],
    [arith.ShLI, a * 2 ** constant],
  ]);
  const slope = results.get(op.def) ?? Number.NaN;
  return Number.isInteger(slope) && Math.abs(slope) <= MAX_SLOPE && elementOf(op.result.type).bits >= 32
    ? slope
    : undefined;
}

/** For each op that splits an index into groups: their size, from its constant, and the slope of its result. */
const GROUPINGS = new Map<OpDef, { size(constant: number): number; readonly slope: number }>([
  ...[arith.DivSI, arith.DivUI].map((def) => [def, { size: (divisor: number) => divisor, slope: 0 }] as const),
  ...[arith.RemSI, arith.RemUI].map((def) => [def, { size: (divisor: number) => divisor, slope: 1 }] as const),
  ...[arith.ShRSI, arith.ShRUI].map((def) => [def, { size: (count: number) => 2 ** count, slope: 0 }] as const),
  [arith.AndI, { size: (mask) => (mask & (mask + 1) ? 0 : mask + 1), slope: 1 }],
]);

/** No vector straddles two groups if they hold whole vectors, and the index is aligned and not negative. */
export function slopeOfGrouping(
  builder: Builder,
  op: Op,
  [index, operand]: readonly Form[],
  stretch: Stretch,
): number | undefined {
  const grouping = GROUPINGS.get(op.def);
  const size = grouping?.size(constantIn(operand)) ?? 0;
  if (index.kind !== "line" || slopeOf(index) !== 1 || !(size > 0 && size % LANES === 0)) return undefined;
  const first = valueAt(builder, index, stretch.start);
  const isPlain = builder.and(
    builder.compare("sge", first, 0),
    builder.compare("eq", builder.and(first, LANES - 1), 0),
  );
  stretch.limit(builder, builder.select(isPlain, builder.sub(highest(builder, first, true), first), 0), 1);
  return grouping?.slope;
}

/** A line that is split into groups is not negative, and unsigned division is cheaper. */
export function defForFirstLane({ def }: Op, index: Form): OpDef {
  if (index.kind !== "line") return def;
  return def === arith.DivSI ? arith.DivUI : def === arith.RemSI ? arith.RemUI : def;
}
