import { arith, type Block, type Op, type OpDef, type Value } from "../../ir/index.js";

/** Whether a combiner has no branch, loop or load, so that it can run on vectors. */
export function isLanewise({ ops }: Block): boolean {
  return ops.slice(0, -1).every((op) => op.has("elementwise") || op.is(arith.Constant));
}

/** The op with which a combiner joins its two arguments, if that is all it does. */
export function soleOpOf({ args, first, terminator }: Block): OpDef | undefined {
  if (args.length !== 2) return undefined;
  const [result] = terminator.operands;
  const isAll = first?.next === terminator && result === first.result;
  return isAll && args.every((arg) => first.operands.includes(arg)) ? first.def : extremeIn(result, args);
}

const EXTREMES: Readonly<Record<string, OpDef>> = { ogt: arith.MaximumF, olt: arith.MinimumF };

/** `where((a > b) | (a != a), a, b)` is a maximum that keeps NaN, as `torch.compile` writes it. */
function extremeIn(result: Value, [a, b]: readonly Value[]): OpDef | undefined {
  const takes = (op: Op | undefined, ...last: Value[]): boolean =>
    last.every((value, index) => op?.operands.at(index - last.length) === value);
  const choice = result.definedBy(arith.Select);
  const [order, unordered] =
    choice?.named.condition.definedBy(arith.OrI)?.operands.map((test) => test.definedBy(arith.CmpF)) ?? [];
  const fits =
    takes(choice, a, b) && takes(order, a, b) && takes(unordered, a, a) && unordered?.attrs.predicate === "une";
  return fits ? EXTREMES[order?.attrs.predicate ?? ""] : undefined;
}
