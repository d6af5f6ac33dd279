import { arith, type Block, type OpDef } from "../../ir/index.js";

/** Whether a combiner has no branch, loop or load, so that it can run on vectors. */
export function isLanewise({ ops }: Block): boolean {
  return ops.slice(0, -1).every((op) => op.has("elementwise") || op.is(arith.Constant));
}

/** The op with which a combiner joins its two arguments, if that is all it does. */
export function soleOpOf({ args, first, terminator }: Block): OpDef | undefined {
  const isAll = args.length === 2 && first?.next === terminator && terminator.operands[0] === first.result;
  return isAll && args.every((arg) => first.operands.includes(arg)) ? first.def : undefined;
}
