/**
 * Does cheaply what the ranges of the operands allow: small i64 values are worked on in i32, what cannot be negative is
 * divided without a sign, and what can have only one answer gets it.
 *   before:  %x = arith.remsi %i, 56 : i32;  %in = arith.cmpi slt, extsi(%x), 49 : i64;  %on = arith.cmpi sge, %x, 0
 *   after:   %x = arith.remui %i, 56 : i32;  %in = arith.cmpi slt, %x, 49 : i32;         %on = true
 */
import { IndexAnalysis, type Range } from "../../analysis/index.js";
import {
  applyPatterns,
  arith,
  type Builder,
  definePass,
  definePattern,
  elementOf,
  i32,
  i64,
  type Op,
  type OpDef,
  type Pattern,
  tt,
  type Value,
  withElement,
} from "../../ir/index.js";
import { cleanUp } from "../cleanup/index.js";

export const narrowRanges = definePass("narrow-ranges", "Simplifies integers that stay small.", (module) => {
  const analysis = new IndexAnalysis(module);
  const rangeOf = (value: Value): Range => analysis.range(value);
  const patterns = [decideComparison, simplifyDivision, narrow(NARROWED), narrow("rearranges")];
  if (
    applyPatterns(
      module.body,
      patterns.map((pattern) => pattern(rangeOf)),
    )
  )
    cleanUp(module.body);
});

type RangePattern = (rangeOf: (value: Value) => Range) => Pattern;

const decideComparison: RangePattern = (rangeOf) =>
  definePattern({
    root: arith.CmpI,
    rewrite({ operands, attrs: { predicate }, result }, builder) {
      const [lhs, rhs] = operands.map(rangeOf);
      if (elementOf(operands[0].type).bits === 1 || (predicate.startsWith("u") && Math.min(lhs.min, rhs.min) < 0))
        return undefined;
      // The signs that `lhs - rhs` may have.
      const possible = [lhs.min < rhs.max, lhs.min <= rhs.max && lhs.max >= rhs.min, lhs.max > rhs.min];
      const answers = new Set(ANSWERS[predicate.slice(-2)].filter((_, sign) => possible[sign]));
      return answers.size === 1 ? builder.constant([...answers][0], result.type) : undefined;
    },
  });

/** What each relation says of operands that are less, equal and greater. */
const ANSWERS: Readonly<Record<string, readonly number[]>> = {
  lt: [1, 0, 0],
  le: [1, 1, 0],
  eq: [0, 1, 0],
  ne: [1, 0, 1],
  ge: [0, 1, 1],
  gt: [0, 0, 1],
};

const simplifyDivision: RangePattern = (rangeOf) =>
  definePattern({
    root: [arith.DivSI, arith.RemSI],
    rewrite({ def, named: { lhs, rhs }, result }, builder) {
      const [dividend, divisor] = [rangeOf(lhs), rangeOf(rhs)];
      if (dividend.min < 0 || divisor.min <= 0) return undefined;
      if (dividend.max < divisor.min) return def === arith.DivSI ? builder.constant(0, result.type) : lhs;
      return builder.binary(def === arith.DivSI ? arith.DivUI : arith.RemUI, lhs, rhs);
    },
  });

const UNSIGNED: readonly OpDef[] = [arith.DivUI, arith.RemUI, arith.ShRUI, arith.MinUI, arith.MaxUI];
const SHIFTS: readonly OpDef[] = [arith.ShLI, arith.ShRSI, arith.ShRUI];
const NARROWED: readonly OpDef[] = [
  ...[arith.AddI, arith.SubI, arith.MulI, arith.DivSI, arith.RemSI, arith.AndI, arith.OrI, arith.XOrI],
  ...[arith.MinSI, arith.MaxSI, arith.Select, arith.CmpI, arith.SIToFP, ...UNSIGNED, ...SHIFTS],
];

const isWide = ({ type }: Value): boolean => elementOf(type) === i64;
const isWithin = ({ min, max }: Range, bound: number): boolean => min >= -bound && max < bound;

/** To a dividend below this, all divisors beyond it are alike. It is a power of two, so that clamping keeps runs. */
const HUGE = 2 ** 30;

const narrow =
  (root: Pattern["root"]): RangePattern =>
  (rangeOf) =>
    definePattern({
      root,
      rewrite(op, builder) {
        const { def, operands, attrs, result } = op;
        if (!operands.some(isWide)) return undefined;
        const fits = (value: Value): boolean => !isWide(value) || isWithin(rangeOf(value), 2 ** 31);
        const clamps = isSmallByHuge(op, rangeOf) || isSmallEqualToHuge(op, rangeOf);
        if (!fits(result) || !(clamps || operands.every(fits))) return undefined;
        if (UNSIGNED.includes(def) && operands.some((operand) => rangeOf(operand).min < 0)) return undefined;
        if (SHIFTS.includes(def) && !isCount(rangeOf(operands[1]))) return undefined;
        const halves = operands.map((operand) =>
          isWide(operand)
            ? builder.cast(arith.TruncI, fits(operand) ? operand : clamped(operand, builder), i32)
            : operand,
        );
        if (!isWide(result)) return builder.value(def, halves, attrs, result.type);
        return builder.cast(arith.ExtSI, builder.value(def, halves, attrs, withElement(result.type, i32)), i64);
      },
    });

const isCount = ({ min, max }: Range): boolean => min >= 0 && max < 32;

/** `torch.compile` divides an i32 index by an i64 argument wherever a shape is dynamic. */
function isSmallByHuge(op: Op, rangeOf: (value: Value) => Range): boolean {
  if (!op.is(arith.DivSI) && !op.is(arith.RemSI)) return false;
  return isBelowHuge(rangeOf(op.named.lhs));
}

/** A loss compares its columns with an i64 label, which is clamped once for the whole row. */
function isSmallEqualToHuge(op: Op, rangeOf: (value: Value) => Range): boolean {
  if (!op.is(arith.CmpI) || !["eq", "ne"].includes(op.attrs.predicate)) return false;
  const isRepeated = ({ op }: Value): boolean => op?.def === tt.Broadcast || op?.def === tt.Splat;
  return op.operands.some((small, side) => isBelowHuge(rangeOf(small)) && isRepeated(op.operands[1 - side]));
}

const isBelowHuge = ({ min, max }: Range): boolean => min > -HUGE && max < HUGE;

function clamped(value: Value, builder: Builder): Value {
  return builder.binary(arith.MaxSI, builder.binary(arith.MinSI, value, HUGE), -HUGE);
}
