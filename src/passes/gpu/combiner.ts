import { type Block, type Builder, elementOf, type Value, withElement } from "../../ir/index.js";

export function isElementwise(combiner: Block): boolean {
  return combiner.ops.slice(0, -1).every((op) => op.has("elementwise"));
}

/** Applies an elementwise combiner, which is written for scalars, to tiles or vectors of one shape. */
export function applyToLanes(builder: Builder, combiner: Block, args: readonly Value[]): Value[] {
  const [{ type }] = args;
  const widened = new Map(combiner.args.map((arg, index) => [arg, args[index]]));
  const lanesOf = (value: Value): Value => widened.get(value) ?? builder.splat(value, type);
  for (const { def, operands, attrs, result } of combiner.ops.slice(0, -1)) {
    widened.set(result, builder.value(def, operands.map(lanesOf), attrs, withElement(type, elementOf(result.type))));
  }
  return combiner.terminator.operands.map(lanesOf);
}
