import type { Block, Value } from "../ir/index.js";

/** The values that `wanted` are computed from, themselves included, as far as `sourcesOf` leads. */
export function backwardSlice(wanted: Iterable<Value>, sourcesOf: (value: Value) => readonly Value[]): Set<Value> {
  const slice = new Set(wanted);
  // A set also visits what is added to it meanwhile.
  for (const value of slice) for (const source of sourcesOf(value)) slice.add(source);
  return slice;
}

export function inOrderOfDefinition(block: Block, values: ReadonlySet<Value>, found: Value[] = []): Value[] {
  for (const arg of block.args) if (values.has(arg)) found.push(arg);
  for (let op = block.first; op; op = op.next) {
    for (const region of op.regions) inOrderOfDefinition(region, values, found);
    for (const result of op.results) if (values.has(result)) found.push(result);
  }
  return found;
}
