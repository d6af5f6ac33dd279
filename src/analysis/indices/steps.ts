// The steps of an elementwise result, from the facts of its operands.
import { arith, generate, type Op, type OpDef } from "../../ir/index.js";
import { each, shiftFactor } from "./divisors.js";
import { bitCount, divisorOver, type IndexFacts, LARGEST, lowestBit, type Step, stepOf, widthOf } from "./facts.js";

/** What an analysis may overlook, if its steps are wanted only as guesses. */
export interface Leniency {
  /** That a dividend may be negative. */
  readonly ignoreSigns?: boolean;
  /** That too, and that groups end anywhere: `i % 49` then has the step of `i`, which is true of most lanes. */
  readonly ignoreEdges?: boolean;
}

/** Gives the step of each bit. It is not asked about those in which no operand changes. */
type Rule = (operands: readonly IndexFacts[], op: Op, leniency: Leniency) => (bit: number) => Step;

const UNKNOWN = (): Step => undefined;
const constantIn = ({ min, max }: IndexFacts): number => (min === max ? min : Number.NaN);

/** Known parts of a step combine as numbers, and an unknown one spoils it. */
const stepOrNaN = (facts: IndexFacts, bit: number): number => stepOf(facts, bit) ?? Number.NaN;

/**
 * Tells the bits that move a lane only within a block of integers that is aligned to its size, which is at most
 * `size`. Neither wrapping nor a multiple of that size can part two such lanes.
 */
function withinBlocks(facts: IndexFacts, size: number): (bit: number) => boolean {
  for (let block = Math.min(size, facts.divisor); block > 1; block /= 2) {
    const inside = facts.steps.map((step = 0) => (step > 0 && step < block ? step : 0));
    const fits = inside.reduce((sum, step) => sum + step, 0) < block;
    if (fits && divisorOver(facts, (bit) => inside[bit] === 0) >= block) return (bit) => inside[bit] > 0;
  }
  return () => false;
}

/** Whether a step is the true difference of two lanes, and not one that has wrapped. */
const neverWraps = ({ min, max }: IndexFacts, op: Op, step: number): boolean =>
  max - min + Math.abs(step) < 2 ** Math.min(widthOf(op.source.type), 52);

/** `x` in groups of a size that `multiple` divides, and that is `size` if it is known: which group, or where in it. */
function grouping(x: IndexFacts, multiple: number, size: number, part: "group" | "place", op: Op): ReturnType<Rule> {
  const staysInGroup = withinBlocks(x, multiple);
  return (bit) => {
    const step = stepOrNaN(x, bit);
    if (staysInGroup(bit)) return part === "group" ? 0 : step;
    if (step % size !== 0) return undefined;
    const isExact = x.min >= 0 && neverWraps(x, op, step);
    if (part === "group") return isExact ? step / size : undefined;
    return isExact || size === lowestBit(size) ? 0 : undefined;
  };
}

/** Signed division rounds toward zero, so below zero a group starts one after a multiple, and breaks every run. */
const division =
  (part: "group" | "place", isSigned: boolean): Rule =>
  ([x, divisor], op, { ignoreSigns, ignoreEdges }) => {
    if (isSigned && x.min < 0 && !ignoreSigns && !ignoreEdges) return UNKNOWN;
    const size = divisor.min > 0 ? constantIn(divisor) : Number.NaN;
    const step = grouping(x, divisorOver(divisor), size, part, op);
    return (bit) => {
      if (stepOf(divisor, bit) !== 0) return undefined;
      const isShort = ignoreEdges && 2 * Math.abs(stepOrNaN(x, bit)) <= divisor.max;
      return !isShort ? step(bit) : part === "group" ? 0 : stepOf(x, bit);
    };
  };

const shiftRight: Rule = ([x], op) => {
  const size = shiftFactor(op);
  return size ? grouping(x, size, size, "group", op) : UNKNOWN;
};

/** A mask of low bits takes a remainder, and one of high bits gives the same for a whole group. */
const masking: Rule = ([x, mask], op) => {
  const size = constantIn(mask) + 1;
  if (size === lowestBit(size)) return grouping(x, size, size, "place", op);
  const staysInGroup = withinBlocks(x, divisorOver(mask));
  return (bit) => (staysInGroup(bit) && stepOf(mask, bit) === 0 ? 0 : undefined);
};

const extension: Rule = ([x], op) => {
  const isInBlock = withinBlocks(x, LARGEST);
  const keepsValue = op.is(arith.ExtSI) || x.min >= 0;
  return (bit) => (isInBlock(bit) || (keepsValue && neverWraps(x, op, stepOrNaN(x, bit))) ? stepOf(x, bit) : undefined);
};

/** `x < limit` has one answer for each aligned block whose size divides the limit. */
const comparison: Rule = ([lhs, rhs], op) => {
  const relation = String(op.attrs.predicate).slice(1);
  if (!["lt", "le", "gt", "ge"].includes(relation)) return UNKNOWN;
  const sameAnswer = (x: IndexFacts, limit: IndexFacts, limitIsLow: boolean): ((bit: number) => boolean) => {
    const next = constantIn(limit) + 1;
    const isInBlock = withinBlocks(x, limitIsLow ? (Number.isNaN(next) ? 1 : lowestBit(next)) : divisorOver(limit));
    return (bit) => isInBlock(bit) && stepOf(limit, bit) === 0;
  };
  const rhsIsLow = relation === "le" || relation === "gt";
  const tests = [sameAnswer(lhs, rhs, rhsIsLow), sameAnswer(rhs, lhs, !rhsIsLow)];
  return (bit) => (tests.some((test) => test(bit)) ? 0 : undefined);
};

const product: Rule =
  ([a, b]) =>
  (bit) =>
    a.min === a.max ? a.min * stepOrNaN(b, bit) : stepOrNaN(a, bit) * constantIn(b);

const choice: Rule =
  ([condition, a, b]) =>
  (bit) =>
    stepOf(condition, bit) === 0 && stepOf(a, bit) === stepOf(b, bit) ? stepOf(a, bit) : undefined;

const RULES = new Map<OpDef, Rule>([
  [
    arith.AddI,
    ([a, b]) =>
      (bit) =>
        stepOrNaN(a, bit) + stepOrNaN(b, bit),
  ],
  [
    arith.SubI,
    ([a, b]) =>
      (bit) =>
        stepOrNaN(a, bit) - stepOrNaN(b, bit),
  ],
  [arith.MulI, product],
  [
    arith.ShLI,
    ([a], op) =>
      (bit) =>
        stepOrNaN(a, bit) * (shiftFactor(op) ?? Number.NaN),
  ],
  [arith.DivSI, division("group", true)],
  [arith.DivUI, division("group", false)],
  [arith.RemSI, division("place", true)],
  [arith.RemUI, division("place", false)],
  ...each([arith.ShRSI, arith.ShRUI], shiftRight),
  ...each([arith.ExtSI, arith.ExtUI], extension),
  [arith.AndI, masking],
  [
    arith.TruncI,
    ([a]) =>
      (bit) =>
        stepOf(a, bit),
  ],
  [arith.CmpI, comparison],
  [arith.Select, choice],
]);

/** An integer of fewer than 32 bits wraps too soon to have any step but zero. */
export function validStep(step: Step, width: number): Step {
  return step === 0 ? 0 : step && width >= 32 && Math.abs(step) <= LARGEST ? step : undefined;
}

export function stepsOfResult(op: Op, operands: readonly IndexFacts[], leniency: Leniency): Step[] {
  const { type } = op.result;
  let rule: ReturnType<Rule> | undefined;
  return generate(bitCount(type), (bit) => {
    if (operands.every((operand) => stepOf(operand, bit) === 0)) return 0;
    rule ??= RULES.get(op.def)?.(operands, op, leniency) ?? UNKNOWN;
    return validStep(rule(bit), widthOf(type));
  });
}
