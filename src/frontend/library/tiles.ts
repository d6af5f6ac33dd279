/** The functions of `tl` that make, convert and rearrange tiles. */
import { isPowerOfTwo, tt } from "../../ir/index.js";
import { bitcast, cast } from "../lower/casts.js";
import { int32, toDataType } from "../lower/data-types.js";
import {
  broadcastAll,
  broadcastTo,
  checkedShape,
  expandDims,
  permute,
  reshape,
  toAxis,
  toInts,
  toShape,
  transpose,
} from "../lower/shapes.js";
import { builderOf, constantTile, Tile, toTile } from "../lower/tile.js";
import type { NativeTable } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { describe, fail, isNumber, isTruthy, type PyValue, toInt, tuple } from "../python/values.js";

export function tileOf(frame: Frame, value: PyValue): Tile {
  return toTile(builderOf(frame), value);
}

/** One of the strings that a parameter allows, or undefined for None or an empty string. */
export function choice<Choice extends string>(
  value: PyValue,
  role: string,
  allowed: readonly Choice[],
): Choice | undefined {
  if (value === null || value === "") return undefined;
  const found = allowed.find((candidate) => candidate === value);
  return (
    found ?? fail(`${role} cannot be ${describe(value)}`, `use one of ${allowed.map((text) => `"${text}"`).join(", ")}`)
  );
}

function gridQuery(def: typeof tt.ProgramId): NativeTable[string] {
  return (frame, axis) => {
    const name = tt.GRID_AXES[Number(toInt(axis, "the axis"))] ?? fail("the axis of the grid must be 0, 1 or 2");
    return new Tile(builderOf(frame), builderOf(frame).value(def, [], { axis: name }), int32);
  };
}

function arange(frame: Frame, from: PyValue, to: PyValue): Tile {
  const [start, end] = [Number(toInt(from, "the start of tl.arange")), Number(toInt(to, "the end of tl.arange"))];
  if (start < 0 || end <= start || end >= 2 ** 31)
    fail(`tl.arange needs 0 <= start < end < 2**31, but is given ${start} and ${end}`);
  if (!isPowerOfTwo(end - start)) {
    const help = `end the range at ${start + 2 ** Math.ceil(Math.log2(end - start))} and mask the lanes from ${end} up`;
    fail(`tl.arange spans ${end - start} elements, which is not a power of two`, help);
  }
  checkedShape([end - start]);
  return new Tile(builderOf(frame), builderOf(frame).value(tt.MakeRange, [], { start, end }), int32);
}

function requireAlike(name: string, a: Tile, b: Tile): void {
  if (a.repr() !== b.repr()) fail(`${name} needs two tiles of one type, but is given ${a.repr()} and ${b.repr()}`);
}

function join(a: Tile, b: Tile): Tile {
  requireAlike("tl.join", a, b);
  if (a.shape.length === 0) return reshape(join(expandDims(a, 0), expandDims(b, 0)), [2]);
  checkedShape([...a.shape, 2]);
  return a.with(a.builder.value(tt.Join, [a.value, b.value]));
}

function split(tile: Tile): Tile[] {
  if (tile.shape.at(-1) !== 2) fail(`tl.split needs a last axis of size 2, but the tile is ${tile.repr()}`);
  if (tile.shape.length === 1) return split(expandDims(tile, 0)).map((half) => reshape(half, []));
  return tile.builder.op(tt.Split, [tile.value]).results.map((half) => tile.with(half));
}

function concatenate(a: Tile, b: Tile, axisValue: PyValue): Tile {
  requireAlike("tl.cat", a, b);
  const rank = a.shape.length;
  const axis = toAxis(axisValue, rank);
  const shape = checkedShape(a.shape.with(axis, 2 * a.shape[axis]));
  if (rank === 1) return a.with(a.builder.value(tt.Cat, [a.value, b.value]));
  return reshape(permute(join(a, b), [...a.shape.keys()].toSpliced(axis, 0, rank)), shape);
}

function squeeze(tile: Tile, axisValue: PyValue): Tile {
  const axis = toAxis(axisValue, tile.shape.length);
  if (tile.shape[axis] !== 1) fail(`tl.squeeze needs an axis of size 1, but axis ${axis} of ${tile.repr()} is longer`);
  return reshape(tile, tile.shape.toSpliced(axis, 1));
}

function gather(source: Tile, indices: Tile, axisValue: PyValue): Tile {
  const axis = toAxis(axisValue, source.shape.length);
  const fits =
    indices.shape.length === source.shape.length &&
    source.shape.every((size, i) => i === axis || size === indices.shape[i]);
  if (!fits || indices.dtype.kind !== "int") {
    const help = "the indices are integers, with the source's size along every other axis";
    fail(`tl.gather cannot index ${source.repr()} with ${indices.repr()} along axis ${axis}`, help);
  }
  const wide = indices.dtype.bits < 32 ? cast(indices, int32) : indices;
  return source.with(source.builder.value(tt.Gather, [source.value, wide.value], { axis }));
}

export const TILE_FUNCTIONS: NativeTable = {
  "program_id(axis)": gridQuery(tt.ProgramId),
  "num_programs(axis)": gridQuery(tt.NumPrograms),
  "arange(start, end)": arange,
  "to_tensor(x)": tileOf,
  "full(shape, value, dtype)": (frame, shape, value, dtype) => {
    const type = toDataType(dtype);
    const scalar = isNumber(value)
      ? constantTile(builderOf(frame), value, type)
      : cast(reshape(tileOf(frame, value), []), type);
    return broadcastTo(scalar, toShape(shape));
  },
  "cast(input, dtype, fp_downcast_rounding?, bitcast?)": (frame, input, dtype, rounding, keepBits) => {
    const [tile, type] = [tileOf(frame, input), toDataType(dtype)];
    return isTruthy(keepBits)
      ? bitcast(tile, type)
      : cast(tile, type, choice(rounding, "the rounding", ["rtne", "rtz"]));
  },
  "broadcast(input, other)": (frame, a, b) => tuple(broadcastAll([tileOf(frame, a), tileOf(frame, b)])),
  "broadcast_to(input, *shape)": (frame, input, shape) => broadcastTo(tileOf(frame, input), toShape(shape)),
  "reshape(input, *shape, can_reorder?)": (frame, input, shape) => reshape(tileOf(frame, input), toShape(shape)),
  "view(input, *shape)": (frame, input, shape) => reshape(tileOf(frame, input), toShape(shape)),
  "item(input)": (frame, input) => reshape(tileOf(frame, input), []),
  "expand_dims(input, axis)": (frame, input, axis) => {
    const [tile, given] = [tileOf(frame, input), toInts(axis, "an axis")];
    const axes = given.map((one) => toAxis(BigInt(one), tile.shape.length + given.length)).sort((a, b) => a - b);
    return new Set(axes).size < axes.length
      ? fail("tl.expand_dims is given an axis twice")
      : axes.reduce(expandDims, tile);
  },
  "permute(input, *dims)": (frame, input, dims) => permute(tileOf(frame, input), toInts(dims, "an axis")),
  "trans(input, *dims)": (frame, input, dims) => {
    const [tile, order] = [tileOf(frame, input), toInts(dims, "an axis")];
    return order.length > 0 ? permute(tile, order) : transpose(tile);
  },
  "join(a, b)": (frame, a, b) => {
    const [first, second] = broadcastAll([tileOf(frame, a), tileOf(frame, b)]);
    return join(first, second);
  },
  "split(a)": (frame, a) => tuple(split(tileOf(frame, a))),
  "cat(input, other, can_reorder?, dim?)": (frame, a, b, _, axis) =>
    concatenate(tileOf(frame, a), tileOf(frame, b), axis ?? 0n),
  "squeeze(x, dim)": (frame, x, axis) => squeeze(tileOf(frame, x), axis),
  "unsqueeze(x, dim)": (frame, x, axis) => {
    const tile = tileOf(frame, x);
    return expandDims(tile, toAxis(axis, tile.shape.length + 1));
  },
  "gather(src, index, axis)": (frame, source, index, axis) => gather(tileOf(frame, source), tileOf(frame, index), axis),
};
