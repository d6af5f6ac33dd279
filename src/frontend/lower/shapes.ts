import { elementCount, isPowerOfTwo, type Shape, sameShape, tensorType, tt } from "../../ir/index.js";
import { LIMITS } from "../../ir/limits.js";
import { fail, type PyValue, Sequence, toInt } from "../python/values.js";
import type { Tile } from "./tile.js";

export const formatShape = (shape: Shape): string => `[${shape.join(", ")}]`;

export function checkedShape(shape: Shape): Shape {
  const odd = shape.find((size) => !Number.isSafeInteger(size) || !isPowerOfTwo(size));
  if (odd !== undefined) {
    const help = odd > 0 ? `round ${odd} up to ${2 ** Math.ceil(Math.log2(odd))}, and mask the extra lanes` : undefined;
    fail(`each size of a tile must be a power of two, but the shape is ${formatShape(shape)}`, help);
  }
  if (elementCount(shape) > LIMITS.tileElements || shape.length > LIMITS.tileAxes) {
    const limit = `${LIMITS.tileElements} elements in ${LIMITS.tileAxes} axes`;
    fail(
      `a tile of shape ${formatShape(shape)} is above the limit of ${limit}`,
      "use smaller blocks, and loop over them",
    );
  }
  return shape;
}

/** One int or a sequence of them. A sequence that holds only another, as `*shape` may, stands for that one. */
export function toInts(value: PyValue, role: string): number[] {
  const outer = value instanceof Sequence ? value.items : [value];
  const items = outer.length === 1 && outer[0] instanceof Sequence ? outer[0].items : outer;
  return items.map((item) => Number(toInt(item, role)));
}

export function toShape(value: PyValue): Shape {
  return checkedShape(toInts(value, "each size of a shape"));
}

/** Negative axes count from the end. */
export function toAxis(value: PyValue, rank: number): number {
  const axis = Number(toInt(value, "an axis"));
  if (axis < -rank || axis >= rank)
    fail(`there is no axis ${axis} in a tile with ${rank} ${rank === 1 ? "axis" : "axes"}`);
  return axis < 0 ? axis + rank : axis;
}

export function expandDims(tile: Tile, axis: number): Tile {
  const { builder, value, shape } = tile;
  checkedShape([1, ...shape]);
  return tile.with(
    shape.length === 0 ? builder.broadcast(value, [1]) : builder.value(tt.ExpandDims, [value], { axis }),
  );
}

/** Adds axes in front if need be, as NumPy does. */
export function broadcastTo(tile: Tile, shape: Shape): Tile {
  if (sameShape(tile.shape, shape)) return tile;
  const missing = shape.length - tile.shape.length;
  if (missing < 0 || tile.shape.some((size, axis) => size !== 1 && size !== shape[missing + axis])) {
    fail(`a tile of shape ${formatShape(tile.shape)} cannot be broadcast to ${formatShape(shape)}`);
  }
  let source = tile;
  while (source.shape.length > 0 && source.shape.length < shape.length) source = expandDims(source, 0);
  return tile.with(tile.builder.broadcast(source.value, shape));
}

/** Brings tiles to their common shape. */
export function broadcastAll(tiles: readonly Tile[]): Tile[] {
  const shapes = tiles.map(({ shape }) => shape);
  if (shapes.every((shape) => sameShape(shape, shapes[0]))) return [...tiles];
  const rank = Math.max(...shapes.map(({ length }) => length));
  const common = Array.from({ length: rank }, (_, axis) => {
    const sizes = shapes.map((shape) => shape[shape.length - rank + axis] ?? 1);
    const size = Math.max(...sizes);
    if (sizes.every((other) => other === 1 || other === size)) return size;
    const help = "to combine a column with a row, write a[:, None] and b[None, :]";
    return fail(`the shapes ${shapes.map(formatShape).join(" and ")} cannot be broadcast together`, help);
  });
  return tiles.map((tile) => broadcastTo(tile, checkedShape(common)));
}

export function reshape(tile: Tile, shape: Shape, reorder?: "allow_reorder"): Tile {
  const { builder, value } = tile;
  if (elementCount(shape) !== elementCount(tile.shape)) {
    fail(`a tile of shape ${formatShape(tile.shape)} cannot be reshaped to ${formatShape(shape)}`);
  }
  if (tile.shape.length === 0) return broadcastTo(tile, shape);
  if (shape.length === 0) return tile.with(builder.value(tt.Unsplat, [value]));
  return tile.with(builder.value(tt.Reshape, [value], { reorder }, tensorType(shape, tile.dtype.ir)));
}

export function permute(tile: Tile, order: readonly number[]): Tile {
  const sorted = order.toSorted((a, b) => a - b);
  if (order.length === 0 || !sameShape(sorted, [...tile.shape.keys()])) {
    fail(`the order ${formatShape(order)} does not name each axis of ${tile.repr()} once`);
  }
  return tile.with(tile.builder.value(tt.Trans, [tile.value], { order }));
}

/** Swaps the last two axes. */
export function transpose(tile: Tile): Tile {
  const axes = [...tile.shape.keys()];
  if (axes.length < 2) fail(`only a tile with two axes or more can be transposed, but this is ${tile.repr()}`);
  return permute(tile, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]);
}
