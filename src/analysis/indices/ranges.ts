// Between which values a result lies. One that may wrap can be anything.
import { arith, type Op, type OpDef, type Type, tt } from "../../ir/index.js";
import { each, shiftFactor } from "./divisors.js";
import { fullRange, type Range, widthOf } from "./facts.js";

type Rule = (operands: readonly Range[], op: Op) => Range | undefined;

const spanning = (...values: number[]): Range => ({ min: Math.min(...values), max: Math.max(...values) });

/** For a function that only rises or only falls with each operand, while the other is fixed. */
const atCorners = (a: Range, b: Range, apply: (a: number, b: number) => number): Range =>
  spanning(apply(a.min, b.min), apply(a.min, b.max), apply(a.max, b.min), apply(a.max, b.max));

const monotone =
  (apply: (a: number, b: number) => number): Rule =>
  ([a, b]) =>
    atCorners(a, b, apply);

const shift =
  (apply: (lane: number, factor: number) => number): Rule =>
  ([a], op) => {
    const factor = shiftFactor(op);
    return factor === undefined ? undefined : atCorners(a, spanning(factor), apply);
  };

/** An unsigned op does what the signed one does, to operands that are not negative. */
const unsigned =
  (signed: Rule): Rule =>
  (operands, op) =>
    operands.every(({ min }) => min >= 0) ? signed(operands, op) : undefined;

const asUnsigned = (range: Range, { source }: Op): Range =>
  range.min >= 0 ? range : { min: 0, max: 2 ** widthOf(source.type) - 1 };

const shiftRight = shift((lane, factor) => Math.floor(lane / factor));

const quotient: Rule = ([a, b]) => {
  if (b.min > 0) return atCorners(a, b, (dividend, divisor) => Math.trunc(dividend / divisor));
  const most = Math.max(-a.min, a.max);
  return { min: a.min >= 0 && b.min >= 0 ? 0 : -most, max: most };
};

const remainder: Rule = ([a, b]) => {
  const most = b.min > 0 ? b.max - 1 : Infinity;
  return { min: Math.max(Math.min(a.min, 0), -most), max: Math.min(Math.max(a.max, 0), most) };
};

/** The bits of an operand that is not negative bound the result. */
const masked: Rule = (operands) => {
  const bounds = operands.filter(({ min }) => min >= 0).map(({ max }) => max);
  return bounds.length > 0 ? { min: 0, max: Math.min(...bounds) } : undefined;
};

const RULES = new Map<OpDef, Rule>([
  [arith.AddI, monotone((a, b) => a + b)],
  [arith.SubI, monotone((a, b) => a - b)],
  [arith.MulI, monotone((a, b) => a * b)],
  [arith.MinSI, monotone(Math.min)],
  [arith.MaxSI, monotone(Math.max)],
  [arith.MinUI, masked],
  [arith.MaxUI, unsigned(monotone(Math.max))],
  [arith.ShLI, shift((lane, factor) => lane * factor)],
  [arith.ShRSI, shiftRight],
  [arith.ShRUI, ([a], op) => shiftRight([asUnsigned(a, op)], op)],
  [arith.DivSI, quotient],
  [arith.DivUI, ([a, b], op) => (b.min < 0 ? undefined : quotient([asUnsigned(a, op), b], op))],
  [arith.RemSI, remainder],
  [arith.RemUI, ([a, b], op) => (a.min >= 0 ? remainder([a, b], op) : b.min > 0 ? spanning(0, b.max - 1) : undefined)],
  [arith.AndI, masked],
  ...each(
    [arith.OrI, arith.XOrI],
    unsigned(([a, b]) => ({ min: 0, max: a.max + b.max })),
  ),
  ...each<Rule>([arith.ExtSI, arith.TruncI], ([source]) => source),
  [arith.ExtUI, ([source], op) => asUnsigned(source, op)],
  [arith.Select, ([, a, b]) => spanning(a.min, a.max, b.min, b.max)],
]);

/** Beyond this a double is no longer an exact integer, so the ends of a range would be guesses. */
const EXACT = 2 ** 52;
const isExact = ({ min, max }: Range): boolean => min >= -EXACT && max <= EXACT;

/** The range, if the type holds all of it. */
export function rangeIn(type: Type, range: Range | undefined): Range {
  const full = fullRange(type);
  return range && isExact(range) && range.min >= full.min && range.max <= full.max ? range : full;
}

export function rangeOfResult(op: Op, operands: readonly Range[], maxPrograms = Infinity): Range {
  const range = op.is(arith.MulI) && countsPrograms(op) ? spanning(0, maxPrograms) : RULES.get(op.def)?.(operands, op);
  return rangeIn(op.result.type, range);
}

/** `program_id(2) * num_programs(1)` is bounded by the whole grid, and not only by the product of two bounds. */
function countsPrograms({ operands }: Op): boolean {
  const [first, second] = operands.map((value) => {
    const { op } = value.definedBy(arith.ExtSI)?.source ?? value;
    return op?.is(tt.ProgramId) || op?.is(tt.NumPrograms) ? op.attrs.axis : undefined;
  });
  return first !== undefined && second !== undefined && first !== second;
}
