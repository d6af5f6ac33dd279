import { type Block, Builder, type Op, type Value } from "../../ir/index.js";

/**
 * Makes two versions of a block from `first` to its end: a copy that runs if all the guards hold, and the original.
 * Gives the copy of each value, for the caller to improve. `known` has the values that the guards settle.
 */
export function versionFrom(
  first: Op,
  guards: readonly Value[],
  known: ReadonlyMap<Value, Value> = new Map(),
): Map<Value, Value> {
  const { ops, terminator } = first.block as Block;
  const rest = ops.slice(ops.indexOf(first), -1);
  const copies = new Map(known);
  const builder = Builder.before(first);
  const condition = guards.reduce((all, guard) => builder.and(all, guard));
  builder.anchor = terminator;
  const results = builder.ifElse(
    condition,
    () => {
      for (const op of rest) builder.clone(op, copies);
      return terminator.operands.map((operand) => copies.get(operand) ?? operand);
    },
    () => {
      for (const op of rest) builder.block.insert(op);
      return terminator.operands;
    },
  );
  terminator.setOperands(results);
  return copies;
}
