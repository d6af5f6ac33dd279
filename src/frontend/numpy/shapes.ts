/** The few operations that move elements or combine them along an axis. The prelude builds the rest from these. */
import { array, elementCount, type Shape, sameShape } from "../../ir/index.js";
import { fail } from "../python/values.js";
import { cast } from "./convert.js";
import { bool, float32, int32, type NumpyType } from "./dtypes.js";
import { assignTo } from "./indexing.js";
import * as layouts from "./layout.js";
import { broadcastShapes, failShapes, formatShape, permute, rowMajor } from "./layout.js";
import { NdArray } from "./ndarray.js";
import { hull, liesIn, type Range } from "./ranges.js";
import { refuseArrayInLoop, Storage } from "./storage.js";
import type { Trace } from "./trace.js";

/** A fused concatenation computes every piece in every lane, so many large ones are stored one by one. */
const FUSED_PIECES = 8;
const FUSED_LANES = 2 ** 18;
const MOST_PIECES = 256;

function fuses(pieces: readonly NdArray[]): boolean {
  const lanes = pieces.length * pieces.reduce((sum, { size }) => sum + size, 0);
  return pieces.length <= FUSED_PIECES || (pieces.length <= MOST_PIECES && lanes <= FUSED_LANES);
}

export function empty(trace: Trace, shape: Shape, dtype: NumpyType): NdArray {
  if (trace.loop) refuseArrayInLoop();
  return new NdArray(trace, new Storage(trace, dtype, shape, undefined), rowMajor(shape), "array");
}

/** One size may be -1. */
export function reshape(source: NdArray, wanted: Shape): NdArray {
  const rest = source.size / elementCount(wanted.filter((size) => size !== -1));
  const shape = wanted.map((size, axis) => (size === -1 && wanted.indexOf(-1) === axis ? rest : size));
  if (!shape.every((size) => Number.isInteger(size) && size >= 0) || elementCount(shape) !== source.size) {
    fail(`an array with the shape ${formatShape(source.shape)} cannot be reshaped to ${formatShape(wanted)}`);
  }
  const layout = layouts.reshape(source.layout, shape);
  return layout ? source.viewed(layout) : source.frozen().viewed(rowMajor(shape));
}

export function concatenate(arrays: readonly NdArray[], axis: number, dtype: NumpyType): NdArray {
  const [{ trace, shape: first }] = arrays;
  const misfit = arrays.find(
    ({ shape }) => shape.length !== first.length || !sameShape(shape.with(axis, 0), first.with(axis, 0)),
  );
  if (misfit) failShapes(`shapes must agree on all axes but axis ${axis} to be joined`, [first, misfit.shape]);
  const shape = first.with(
    axis,
    arrays.reduce((sum, piece) => sum + piece.shape[axis], 0),
  );
  const pieces = arrays.filter(({ size }) => size > 0).map((piece) => cast(trace, piece, dtype));
  if (pieces.length === 1) return pieces[0].frozen();
  if (pieces.length > 0 && fuses(pieces)) {
    const range = dtype.kind === "i" ? hull(pieces.flatMap((piece) => piece.range)) : undefined;
    return NdArray.of(
      trace,
      trace.builder.value(
        array.Concat,
        pieces.map((piece) => piece.read()),
        { axis },
      ),
      { dtype },
      range,
    );
  }
  const result = empty(trace, shape, dtype);
  let offset = 0;
  const batches = Array.from({ length: Math.ceil(pieces.length / MOST_PIECES) }, (_, at) =>
    pieces.slice(at * MOST_PIECES, (at + 1) * MOST_PIECES),
  );
  for (const piece of batches.flatMap((batch) => (fuses(batch) ? concatenate(batch, axis, dtype) : batch))) {
    assignTo(result, { ...result.layout, shape: piece.shape, offset }, piece);
    offset += piece.shape[axis] * result.layout.strides[axis];
  }
  return result;
}

export type Combiner = "add" | "mul" | "max" | "min";

/** Bools, and floats that would round at every step, are combined in a wider type. */
function widened(source: NdArray): NdArray {
  const { trace, dtype } = source;
  return cast(trace, source, dtype.bits >= 32 ? dtype : dtype.kind === "f" ? float32 : int32);
}

function combinerFor(kind: Combiner, { dtype }: NdArray): array.Combiner {
  return dtype.kind === "u" && (kind === "max" || kind === "min") ? `u${kind}` : kind;
}

export function reduce(source: NdArray, axes: readonly number[], kind: Combiner): NdArray {
  const { trace, dtype, shape } = source;
  const kept = [...shape.keys()].filter((axis) => !axes.includes(axis));
  const [sizes, count] = [kept.map((axis) => shape[axis]), elementCount(axes.map((axis) => shape[axis]))];
  if (count === 0 && (kind === "max" || kind === "min")) fail(`an empty axis has no ${kind}imum`);
  if (count === 0) return NdArray.filled(trace, sizes, kind === "mul", dtype);
  if (count === 1)
    return reshape(source, sizes)
      .frozen()
      .withRole(sizes.length > 0 ? "array" : "scalar");
  // The axes become one, where the last of them was.
  const axis = kept.filter((other) => other < Math.max(...axes)).length;
  const order = kept.toSpliced(axis, 0, ...axes.toSorted((a, b) => a - b));
  const rows = widened(reshape(source.viewed(permute(source.layout, order)), sizes.toSpliced(axis, 0, count)));
  const value = trace.builder.value(array.Reduce, [rows.read()], { kind: combinerFor(kind, rows), axis });
  return cast(
    trace,
    NdArray.of(trace, value, rows, dtype.kind === "i" ? rangeOfTotal(source, kind, count) : undefined),
    dtype,
  );
}

function rangeOfTotal({ range, dtype }: NdArray, kind: Combiner, count: number): Range | undefined {
  if (kind !== "add") return kind === "mul" ? undefined : range;
  const total = hull(range.map((bound) => bound * BigInt(count)));
  return liesIn(total, dtype.range) ? total : undefined;
}

export function scan(source: NdArray, axis: number, kind: Combiner): NdArray {
  const { trace, dtype } = source;
  if (source.shape[axis] <= 1) return source.frozen();
  const rows = widened(source);
  const value = trace.builder.value(array.Scan, [rows.read()], { kind: combinerFor(kind, rows), axis });
  return cast(trace, NdArray.of(trace, value, rows), dtype);
}

/** Both have two axes or more. */
export function matmul(a: NdArray, b: NdArray, dtype: NumpyType): NdArray {
  const { trace } = a;
  const [[rows, depth], [otherDepth, columns]] = [a.shape.slice(-2), b.shape.slice(-2)];
  if (depth !== otherDepth)
    failShapes(`a matrix product needs ${depth} and ${otherDepth} to be equal`, [a.shape, b.shape]);
  const batch = broadcastShapes([a.shape.slice(0, -2), b.shape.slice(0, -2)]);
  const shape = [...batch, rows, columns];
  if (depth === 0) return NdArray.filled(trace, shape, false, dtype);
  const flat = b.shape.length === 2 && batch.length > 0 && layouts.reshape(a.layout, [a.size / depth, depth]);
  if (flat) return reshape(matmul(a.viewed(flat), b, dtype), shape);
  const inner = dtype === bool || (dtype.isInteger && dtype.bits < 32) ? int32 : dtype;
  const operands = [a, b].map((side) =>
    cast(trace, cast(trace, side, dtype), inner).read([...batch, ...side.shape.slice(-2)]),
  );
  const product = trace.builder.value(array.Matmul, operands);
  return cast(trace, NdArray.of(trace, product, { dtype: inner.bits < 32 ? float32 : inner }), dtype);
}
