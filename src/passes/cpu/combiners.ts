import type { Block, OpDef } from "../../ir/index.js";

/** The op with which a combiner joins its two arguments, if that is all it does. */
export function soleOpOf({ args, first, terminator }: Block): OpDef | undefined {
  const isAll = args.length === 2 && first?.next === terminator && terminator.operands[0] === first.result;
  return isAll && args.every((arg) => first.operands.includes(arg)) ? first.def : undefined;
}
