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

/** `wanted` and all that it is computed from, as far as they are not `known`: each after its sources, cycles apart. */
export function sourcesFirst<T>(wanted: T, sourcesOf: (item: T) => readonly T[], known: ReadonlyMap<T, unknown>): T[] {
  const [order, seen] = [[] as T[], new Set<T>()];
  // An unrolled loop makes chains that are too long for recursion.
  const stack = [{ item: wanted, isReady: false }];
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { item, isReady } = top;
    if (isReady) order.push(item);
    else if (!known.has(item) && !seen.has(item)) {
      seen.add(item);
      stack.push({ item, isReady: true }, ...sourcesOf(item).map((source) => ({ item: source, isReady: false })));
    }
  }
  return order;
}
