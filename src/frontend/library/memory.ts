/** Loads and stores. */
import { tt, type Value } from "../../ir/index.js";
import { cast } from "../lower/casts.js";
import { type DataType, int1, int8 } from "../lower/data-types.js";
import { broadcastAll, broadcastTo } from "../lower/shapes.js";
import { Tile, toTile, valuesOf } from "../lower/tile.js";
import type { NativeTable } from "../python/calls.js";
import { describe, fail, isTruthy, type PyValue } from "../python/values.js";
import { BlockPointer } from "./block-pointers.js";

export function toPointer(value: PyValue): Tile {
  if (value instanceof Tile && value.dtype.kind === "pointer") return value;
  const help = value instanceof Tile ? "if it comes from a parameter, pass an array for that parameter" : undefined;
  return fail(`expected a pointer, but this is ${describe(value)}`, help);
}

export function pointeeOf(pointer: Tile): DataType {
  return pointer.dtype.traits.pointee as DataType;
}

export function toMask(like: Tile, value: PyValue): Tile | undefined {
  const mask = value === null ? undefined : toTile(like.builder, value);
  return !mask || mask.dtype === int1
    ? mask
    : fail(`a mask must be bool, but this is ${mask.description}`, "compare it: mask != 0");
}

/** A bool takes a byte in memory. */
export function addressable(pointer: Tile): Tile {
  return pointeeOf(pointer) === int1 ? cast(pointer, int8.pointer) : pointer;
}

export function load(pointer: Tile, mask?: Tile, other?: Tile, isVolatile?: true): Tile {
  const address = addressable(pointer);
  const stored = pointeeOf(address);
  const operands = broadcastAll([address, mask, other && cast(other, stored)].filter((tile) => tile !== undefined));
  if (pointer.shape.length === 0 && operands[0].shape.length > 0) {
    fail(
      "a load through a single pointer cannot have a tile for its mask or `other`",
      "add a tile of offsets to the pointer",
    );
  }
  return cast(
    pointer.with(pointer.builder.value(tt.Load, valuesOf(operands), { isVolatile }), stored),
    pointeeOf(pointer),
  );
}

/** What is written must fit the pointers' shape, since a pointer that is repeated would be written twice. */
export function fitted(tile: Tile, pointer: Tile): Tile {
  if (pointer.shape.length === 0 && tile.shape.length > 0) {
    fail(
      `a single pointer cannot take ${tile.description}`,
      "add a tile of offsets to the pointer, or reduce the tile",
    );
  }
  return broadcastTo(tile, pointer.shape);
}

export function requireWritable(pointer: Tile): void {
  if (pointer.dtype.traits.isConst)
    fail("cannot store to a constant pointer", "it comes from a parameter that is annotated with tl.const");
}

export function storeOperands(pointer: Tile, value: Tile, mask?: Tile): Value[] {
  requireWritable(pointer);
  const address = addressable(pointer);
  return valuesOf([address, fitted(cast(value, pointeeOf(address)), pointer), mask && fitted(mask, pointer)]);
}

export function store(pointer: Tile, value: Tile, mask?: Tile): null {
  pointer.builder.op(tt.Store, storeOperands(pointer, value, mask));
  return null;
}

function refuseOptions(kind: string, options: Readonly<Record<string, boolean>>): void {
  const given = Object.keys(options).find((name) => options[name]);
  if (given) fail(`${given} does not apply to ${kind}`);
}

export const MEMORY_FUNCTIONS: NativeTable = {
  "load(pointer, mask?, other?, boundary_check?, padding_option?, cache_modifier?, eviction_policy?, volatile?)": (
    _,
    source,
    mask,
    other,
    checked,
    padding,
    _cache,
    _eviction,
    isVolatile,
  ) => {
    if (source instanceof BlockPointer) {
      refuseOptions("a block pointer; use boundary_check", { mask: mask !== null, other: other !== null });
      return source.load(checked, padding);
    }
    const pointer = toPointer(source);
    refuseOptions("plain pointers; use mask and other", {
      boundary_check: isTruthy(checked),
      padding_option: isTruthy(padding),
    });
    if (mask === null && other !== null) fail("`other` needs a mask", "pass mask=, or leave out other=");
    const fill = other === null ? undefined : toTile(pointer.builder, other);
    return load(pointer, toMask(pointer, mask), fill, isTruthy(isVolatile) || undefined);
  },
  "store(pointer, value, mask?, boundary_check?, cache_modifier?, eviction_policy?)": (
    _,
    target,
    value,
    mask,
    checked,
  ) => {
    if (target instanceof BlockPointer) {
      refuseOptions("a block pointer; use boundary_check", { mask: mask !== null });
      return target.store(value, checked);
    }
    const pointer = toPointer(target);
    refuseOptions("plain pointers; use mask", { boundary_check: isTruthy(checked) });
    return store(pointer, toTile(pointer.builder, value), toMask(pointer, mask));
  },
};
