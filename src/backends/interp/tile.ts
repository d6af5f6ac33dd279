import { elementCount, elementOf, type Lane, type Shape, shapeOf, stridesOf, type Type } from "../../ir/index.js";

/** The lanes of a value in row-major order. A scalar has one, and a view has a pointer for each place. */
export interface Tile {
  readonly length: number;
  [lane: number]: Lane;
  set(lanes: ArrayLike<Lane>, offset?: number): void;
  fill(lane: Lane): unknown;
}

function holdsBigInts(type: Type): boolean {
  const element = elementOf(type);
  return type.kind !== "view" && element.kind === "int" && element.bits === 64;
}

export function newTile(type: Type): Tile {
  const lanes = elementCount(shapeOf(type));
  return (holdsBigInts(type) ? new BigInt64Array(lanes) : new Float64Array(lanes)) as Tile;
}

/** Types with the same key can use the same tile. */
export function storageKey(type: Type): string {
  return `${elementCount(shapeOf(type))} ${holdsBigInts(type) ? "bigints" : "numbers"}`;
}

export function zeroOf(type: Type): Lane {
  return holdsBigInts(type) ? 0n : 0;
}

export function copyTiles(targets: readonly Tile[], sources: readonly Tile[]): void {
  for (let i = 0; i < targets.length; i++) {
    if (sources[i].length === 1) targets[i][0] = sources[i][0];
    else targets[i].set(sources[i]);
  }
}

/** A lane's index along each axis. */
export function indexOfLane(lane: number, shape: Shape): number[] {
  return stridesOf(shape).map((stride, axis) => Math.floor(lane / stride) % shape[axis]);
}

/** Gives lane (i, j, ...) the value `first + i * strides[0] + j * strides[1] + ...`, wrapping in i32. */
export function fillAffine(lanes: Int32Array, shape: Shape, strides: readonly number[], first = 0): Int32Array {
  lanes[0] = first;
  for (let axis = shape.length - 1, filled = 1; axis >= 0; filled *= shape[axis--]) {
    for (let lane = filled; lane < filled * shape[axis]; lane++) lanes[lane] = lanes[lane - filled] + strides[axis];
  }
  return lanes;
}

/** For each lane of a broadcast or transposed tile, its lane in the source. Axis i of the result is `order[i]`. */
export function sourceLanes(source: Shape, result: Shape, order: readonly number[] = [...source.keys()]): Int32Array {
  const strides = stridesOf(source);
  const steps = order.map((axis) => (source[axis] === 1 ? 0 : strides[axis]));
  return fillAffine(new Int32Array(elementCount(result)), result, steps);
}
