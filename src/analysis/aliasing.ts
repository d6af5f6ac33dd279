import { type Module, numberOf, shapeOf, type Value, view } from "../ir/index.js";

/** Parameters with the same number lie in one allocation. An array made from an integer has none, and may be any. */
export function allocationOf(module: Module, array: Value): number | undefined {
  if (array.owner !== module.body) return undefined;
  return module.parameterAttrs(array.index)["tilec.sharesWith"] ?? array.index;
}

/** Whether two views may have a byte in common. */
export function mayOverlap(module: Module, first: Value, second: Value): boolean {
  const [a, b] = [first, second].map((each) => allocationOf(module, view.partsOf(each).array));
  return module.attrs.anyOverlap === true || a === undefined || b === undefined || a === b;
}

/** Further apart than this, addresses might wrap round. */
export const LONGEST_SPAN = 2 ** 28;

export interface Axis {
  readonly size: number;
  readonly stride: number;
}

/**
 * Whether no two lanes of a view can have one address. A load may be fused with a store to that very view only then:
 * otherwise a later lane would load what an earlier one has stored. The view may be given `further` axes.
 */
export function hasDistinctLanes(accessed: Value, further: readonly Axis[] = []): boolean {
  const { strides, indices } = view.partsOf(accessed);
  const axes = shapeOf(accessed.type)
    .map((size, axis) => ({ size, stride: Math.abs(numberOf(strides[axis]) ?? 0) }))
    .concat(further)
    .filter(({ size }) => size > 1)
    .sort((a, b) => a.stride - b.stride);
  let span = 1;
  for (const { size, stride } of axes) {
    if (stride < span) return false;
    span += (size - 1) * stride;
  }
  return indices.length === 0 && span <= LONGEST_SPAN;
}
