/** `x[...]`, read and assigned. Every kind of index only changes the layout through which the storage is seen. */
import { arith, array, i32, type Shape, tt, type Value } from "../../ir/index.js";
import { position, resolveSlice } from "../python/operators.js";
import * as py from "../python/values.js";
import { fail, Instance, type PyValue, Sequence, Slice } from "../python/values.js";
import { cast, toArray, toOperand } from "./convert.js";
import { bool, int32, int64 } from "./dtypes.js";
import { applyUfunc, where } from "./elementwise.js";
import { broadcast, broadcastShapes, type Layout, type Lookup } from "./layout.js";
import { NdArray } from "./ndarray.js";
import { liesIn } from "./ranges.js";
import { refuseArrayInLoop } from "./storage.js";

export const ELLIPSIS = new Instance("'...'", {});

interface Selection {
  readonly layout: Layout;
  /** NumPy gives a copy: an array of indices was among them, or they name one element. */
  readonly isCopy: boolean;
}

/** An array of indices, with the axis that it looks into. */
interface Pick extends Omit<Lookup, "index"> {
  readonly indices: NdArray;
}

const partsOf = (index: PyValue): readonly PyValue[] =>
  index instanceof Sequence && index.kind === "tuple" ? index.items : [index];

export const isMask = (index: PyValue): index is NdArray => index instanceof NdArray && index.dtype === bool;

export function readIndexed(source: NdArray, index: PyValue): NdArray {
  const { layout, isCopy } = select(source, index);
  return isCopy
    ? NdArray.of(source.trace, source.storage.read(layout), { dtype: source.dtype })
    : source.viewed(layout);
}

export function assignIndexed(target: NdArray, index: PyValue, value: PyValue): void {
  if (target.role !== "array") fail(`${target.description} cannot be changed`);
  if (isMask(index)) assignMasked(target, index, value);
  else assignTo(target, select(target, index).layout, value);
}

/** Writes a value, converted and broadcast, to part of an array's storage. */
export function assignTo({ trace, storage, dtype }: NdArray, layout: Layout, value: PyValue): void {
  if (trace.loop && layout.shape.length > 0) refuseArrayInLoop();
  const repeats =
    layout.lookups.length === 0 && layout.shape.some((size, axis) => size > 1 && layout.strides[axis] === 0);
  if (repeats && !layout.shape.includes(0)) fail("a broadcast array is read-only");
  let source = toArray(trace, value, dtype);
  while (source.shape.length > layout.shape.length && source.shape[0] === 1) source = source.subscript(0n);
  storage.write(layout, source.read(layout.shape));
}

function assignMasked(target: NdArray, mask: NdArray, value: PyValue): void {
  const { trace, shape, dtype } = target;
  const source = toArray(trace, value, dtype);
  if (source.shape.length > shape.length - mask.shape.length) refuseMask();
  assignWhere(target, mask, source);
}

/** The mask covers the leading axes. */
export function assignWhere(target: NdArray, mask: NdArray, source: NdArray): void {
  const spread = mask.subscript(py.tuple([ELLIPSIS, ...target.shape.slice(mask.shape.length).map(() => null)]));
  assignTo(target, target.layout, where(target.trace, spread, [source, target]));
}

function refuseMask(): never {
  const help = "keep the shape, and choose with np.where(mask, a, b)";
  return fail("indexing by a boolean mask is not supported, since its shape depends on data", help);
}

export function select(source: NdArray, index: PyValue): Selection {
  const { trace, layout: from } = source;
  const given = partsOf(index).map((part) =>
    part instanceof Sequence || part instanceof py.Range ? listOfIndices(source, part) : part,
  );
  const used = given.filter((part) => part !== null && part !== ELLIPSIS).length;
  if (given.some((part) => isMask(part) || typeof part === "boolean")) refuseMask();
  if (used > from.shape.length) fail(`${used} indices are too many for ${source.description}`);
  if (given.filter((part) => part === ELLIPSIS).length > 1) fail("an index can have only one '...'");

  const [shape, strides, lookups, picks] = [[], [], [...from.lookups], []] as [number[], number[], Lookup[], Pick[]];
  const pickedAt: { part: number; axis: number }[] = [];
  let [axis, offset] = [0, from.offset];
  const keep = (size: number, stride: number): void => {
    shape.push(size);
    strides.push(stride);
  };
  for (const [at, part] of (given.includes(ELLIPSIS) ? given : [...given, ELLIPSIS]).entries()) {
    const [bound, stride] = [from.shape[axis], from.strides[axis]];
    if (part === null) keep(1, 0);
    else if (part === ELLIPSIS)
      for (const end = axis + from.shape.length - used; axis < end; axis++) keep(from.shape[axis], from.strides[axis]);
    else if (part instanceof Slice) {
      const { start, length, step } = resolveSlice(part, bound);
      offset += length > 0 ? start * stride : 0;
      keep(length, step * stride);
      axis++;
    } else {
      const indices = toOperand(trace, part);
      const known = indices instanceof NdArray ? (indices.shape.length === 0 ? indices.known : undefined) : indices;
      if (known !== undefined) offset += position(known, bound) * stride;
      else if ((indices as NdArray).shape.length > 0) picks.push({ indices: indices as NdArray, bound, stride });
      else lookups.push({ index: checked(indices as NdArray, bound), bound, stride });
      pickedAt.push({ part: at, axis: shape.length });
      axis++;
    }
  }
  const layout = { shape, strides, offset, lookups };
  if (picks.length === 0) return { layout, isCopy: shape.length === 0 && !given.includes(ELLIPSIS) };
  // The axes of the index arrays replace those that they look into if those are neighbours, and else come first.
  const areNeighbours = pickedAt.every(({ part }, order) => part === pickedAt[0].part + order);
  return { layout: withPicks(layout, picks, areNeighbours ? pickedAt[0].axis : 0), isCopy: true };
}

function listOfIndices({ trace }: NdArray, items: PyValue): NdArray {
  return toArray(trace, items, py.toItems(items).length === 0 ? int64 : undefined);
}

function withPicks(layout: Layout, picks: readonly Pick[], at: number): Layout {
  const joint = broadcastShapes(picks.map(({ indices }) => indices.shape));
  const shape = layout.shape.toSpliced(at, 0, ...joint);
  const padded = (items: Shape, middle: readonly number[]): number[] => items.toSpliced(at, 0, ...middle);
  const lookups = picks.map(({ indices, bound, stride }): Lookup => {
    const places = NdArray.of(indices.trace, checked(indices, bound), { dtype: int32 });
    const strides = padded(
      layout.shape.map(() => 0),
      broadcast(places.layout, joint).strides,
    );
    return { index: places.viewed({ ...places.layout, shape, strides }).read(), bound, stride };
  });
  return {
    ...layout,
    shape,
    strides: padded(
      layout.strides,
      joint.map(() => 0),
    ),
    lookups: [...layout.lookups, ...lookups],
  };
}

/** Run-time indices as i32, counted from the start of the axis. */
function checked(given: NdArray, bound: number): Value {
  const { trace, dtype, size } = given;
  const { builder } = trace;
  if (!dtype.isInteger) fail(`an index must be an integer, but this is ${given.description}`);
  if (bound === 0 && size > 0 && !trace.loop) fail("any index is out of bounds for an axis of size 0");
  let indices = cast(trace, given.frozen(), dtype.bits < 32 || dtype === int32 ? int32 : int64);
  if (indices.range[0] < 0n) {
    const isNegative = applyUfunc(trace, "less", [indices, 0n]);
    indices = where(trace, isNegative, [applyUfunc(trace, "add", [indices, BigInt(bound)]), indices]);
  }
  const value = indices.read();
  if (!liesIn(indices.range, [0n, BigInt(bound - 1)])) {
    if (!trace.loop) return builder.value(array.Bound, [value], { size: bound });
    builder.op(tt.Assert, [builder.compare("ult", value, bound)], { message: array.outOfBounds(bound) });
  }
  return builder.cast(arith.TruncI, value, i32);
}
