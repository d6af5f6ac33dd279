// Counts flops and bytes in a `views` module.

import type { Observer, Tile } from "../../backends/interp/index.js";
import {
  type Block,
  byteSize,
  elementCount,
  elementOf,
  laneCount,
  math,
  type Op,
  type Shape,
  scf,
  shapeOf,
  sourceAxes,
  stridesOf,
  tripCount,
  tt,
  type Value,
  view,
} from "../../ir/index.js";
import { ASSUMED_TRIPS, type Roofline, type Work } from "./report.js";

export interface Counts {
  flops: number;
  bytesRead: number;
  bytesWritten: number;
}

/**
 * Flops for each byte at which compute takes over from memory: a CPU core with 128-bit FMA has about 50 GFLOP/s and
 * 20 GB/s, and a large GPU about 50 TFLOP/s in f32 and 4 TB/s.
 */
const RIDGES: Readonly<Record<Roofline["machine"], number>> = { cpu: 2.5, gpu: 12.5 };

export function workOf(counts: Counts, basis: Work["basis"]): Work {
  const [flops, bytesRead, bytesWritten] = [counts.flops, counts.bytesRead, counts.bytesWritten].map(Math.round);
  const intensity = flops / Math.max(1, bytesRead + bytesWritten);
  const rooflines = (["cpu", "gpu"] as const).map((machine): Roofline => {
    return { machine, ridge: RIDGES[machine], limit: intensity < RIDGES[machine] ? "memory" : "compute" };
  });
  return { basis, flops, bytesRead, bytesWritten, intensity, rooflines };
}

export const noCounts = (): Counts => ({ flops: 0, bytesRead: 0, bytesWritten: 0 });

export function addCounts(total: Counts, counts: Counts, times = 1): Counts {
  total.flops += counts.flops * times;
  total.bytesRead += counts.bytesRead * times;
  total.bytesWritten += counts.bytesWritten * times;
  return total;
}

/** One pass through a block with every lane on, each loop as often as `tripsOf` says, and the busier arm of each branch. */
export function countStatically(block: Block): Counts {
  const total = noCounts();
  const weight = ({ flops, bytesRead, bytesWritten }: Counts): number => flops + bytesRead + bytesWritten;
  for (const op of block.ops) {
    total.flops += flopsOf(op, ({ type }) => shapeOf(type));
    if (view.isAccess(op)) countBytes(total, op, laneCount(view.viewOf(op)));
    if (hasCombiner(op)) continue;
    const regions = op.regions.map(countStatically).sort((a, b) => weight(b) - weight(a));
    for (const counts of op.is(scf.If) ? regions.slice(0, 1) : regions) addCounts(total, counts, tripsOf(op));
  }
  return total;
}

const tripsOf = (op: Op): number => (op.is(scf.If) ? 1 : (tripCount(op) ?? ASSUMED_TRIPS));

/** Counts what a program does as the interpreter runs it. Lanes that only pad a tile are not work. */
export class WorkCounter implements Observer {
  counts = noCounts();
  /** For each axis of a value, how many of its indices hold data from lanes that were on. */
  readonly #extents = new Map<Value, Shape>();
  readonly #extentOf = (value: Value): Shape => this.#extents.get(value) ?? shapeOf(value.type);

  watch(op: Op, tileOf: (value: Value) => Tile): (() => void) | undefined {
    if (view.isAccess(op)) return this.watchAccess(op, tileOf);
    if (op.parent && hasCombiner(op.parent)) return undefined;
    if (!op.operands.some((operand) => this.#extents.has(operand)) && flopsOf(op, this.#extentOf) === 0)
      return undefined;
    for (const result of op.results) this.#extents.set(result, shapeOf(result.type));
    return () => {
      this.counts.flops += flopsOf(op, this.#extentOf);
      for (const result of op.results) this.#extents.set(result, extentOfResult(op, result, this.#extentOf));
    };
  }

  private watchAccess(op: Op, tileOf: (value: Value) => Tile): () => void {
    const shape = shapeOf(op.operands[0].type);
    const maskValue = view.maskOf(op);
    if (!maskValue) return () => countBytes(this.counts, op, elementCount(shape));
    const mask = tileOf(maskValue) as Float64Array;
    if (op.is(view.Load)) this.#extents.set(op.result, shape);
    return () => {
      const active = mask.reduce((sum, lane) => sum + lane, 0);
      countBytes(this.counts, op, active);
      if (op.is(view.Load)) this.#extents.set(op.result, active === mask.length ? shape : extentOfMask(mask, shape));
    };
  }
}

const hasCombiner = (op: Op): boolean => op.is(tt.Reduce) || op.is(tt.Scan);

function countBytes(counts: Counts, access: Op, lanes: number): void {
  const bytes = lanes * byteSize(elementOf(view.viewOf(access).type));
  if (access.has("reads")) counts.bytesRead += bytes;
  if (access.has("writes")) counts.bytesWritten += bytes;
}

/** Arithmetic and functions on floats count as one, a multiply-add as two, and casts, comparisons and selects as none. */
function flopsOf(op: Op, extentOf: (value: Value) => Shape): number {
  if (op.is(tt.Dot)) {
    const [a, b] = op.operands.map(extentOf);
    return 2 * elementCount(a.slice(0, -1)) * Math.min(a[a.length - 1], b[b.length - 2]) * b[b.length - 1];
  }
  if (hasCombiner(op)) return countStatically(op.regions[0]).flops * elementCount(extentOf(op.source));
  if (!op.has("elementwise")) return 0;
  const element = elementOf(op.result.type);
  if (element.kind !== "float" || elementOf(op.source.type) !== element) return 0;
  return (op.is(math.Fma) ? 2 : 1) * elementCount(extentOfResult(op, op.result, extentOf));
}

function extentOfResult(op: Op, result: Value, extentOf: (value: Value) => Shape): Shape {
  const shape = shapeOf(result.type);
  const extents = op.operands.map(extentOf);
  const [first, second] = extents;
  if (op.has("elementwise"))
    return shape.map((size, axis) => Math.min(...extents.map((extent) => extent[axis] ?? size)));
  if (op.is(tt.Dot)) return [...first.slice(0, -1), ...second.slice(-1)];
  const extentAlong = (own: number, axis: number): number =>
    shapeOf(op.source.type)[own] > 1 ? first[own] : shape[axis];
  return sourceAxes(op)?.map(extentAlong) ?? shape;
}

function extentOfMask(mask: Float64Array, shape: Shape): Shape {
  return stridesOf(shape).map((stride, axis) => {
    const used = new Uint8Array(shape[axis]);
    for (let lane = 0; lane < mask.length; lane++) used[Math.floor(lane / stride) % shape[axis]] |= mask[lane];
    return used.reduce((sum, flag) => sum + flag, 0);
  });
}
