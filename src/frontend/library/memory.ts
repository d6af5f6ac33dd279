/** Loads, stores and atomics. */
import { tt } from "../../ir/index.js";
import { applyBinary, applyUnary, select } from "../lower/arithmetic.js";
import { bitcast, cast } from "../lower/casts.js";
import { type DataType, int1, int8, integerType } from "../lower/data-types.js";
import { broadcastAll, broadcastTo } from "../lower/shapes.js";
import { Tile, toTile, valuesOf } from "../lower/tile.js";
import type { NativeBody, NativeTable } from "../python/calls.js";
import { describe, fail, isTruthy, type PyValue } from "../python/values.js";
import { BlockPointer } from "./block-pointers.js";
import { choice } from "./tiles.js";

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
function addressable(pointer: Tile): Tile {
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
function fitted(tile: Tile, pointer: Tile): Tile {
  if (pointer.shape.length === 0 && tile.shape.length > 0) {
    fail(
      `a single pointer cannot take ${tile.description}`,
      "add a tile of offsets to the pointer, or reduce the tile",
    );
  }
  return broadcastTo(tile, pointer.shape);
}

export function store(pointer: Tile, value: Tile, mask?: Tile): null {
  const address = addressable(pointer);
  const operands = [address, fitted(cast(value, pointeeOf(address)), pointer), mask && fitted(mask, pointer)];
  pointer.builder.op(tt.Store, valuesOf(operands));
  return null;
}

type Ordering = Pick<Parameters<NonNullable<typeof tt.AtomicCAS.infer>>[1], "sem" | "scope">;

function ordering(sem: PyValue = null, scope: PyValue = null): Ordering {
  return {
    sem: choice(sem, "sem", ["acquire", "release", "acq_rel", "relaxed"]) ?? "acq_rel",
    scope: choice(scope, "scope", ["gpu", "cta", "sys"]) ?? "gpu",
  };
}

const ATOMICS = ["add", "max", "min", "and", "or", "xor", "xchg"] as const;
type Atomic = (typeof ATOMICS)[number];

export function atomic(name: Atomic, pointer: Tile, operand: Tile, mask?: Tile, order = ordering()): Tile {
  const type = pointeeOf(pointer);
  const isFloat = type.kind === "float";
  const supported = isFloat
    ? name === "add" || (type.bits > 16 && ["max", "min", "xchg"].includes(name))
    : type.bits > 16;
  if (!supported || type.bits < 16)
    fail(`tl.atomic_${name} does not work on ${type.name}`, "use an array of a 32-bit type");
  const value = fitted(cast(operand, type), pointer);
  const on = fitted(mask ?? toTile(pointer.builder, true), pointer);
  if (name === "max" || name === "min") {
    return isFloat
      ? floatExtremum(name, pointer, value, on, order)
      : update(type.signed ? name : `u${name}`, pointer, value, on, order);
  }
  return update(name === "xchg" ? "exch" : isFloat ? "fadd" : name, pointer, value, on, order);
}

function update(kind: tt.AtomicKind, pointer: Tile, value: Tile, mask: Tile, order: Ordering): Tile {
  return value.with(value.builder.op(tt.AtomicRMW, valuesOf([pointer, value, mask]), { kind, ...order }).result);
}

/** Floats with a clear sign bit are ordered like signed integers, and the others like unsigned ones in reverse. */
function floatExtremum(name: "max" | "min", pointer: Tile, value: Tile, mask: Tile, order: Ordering): Tile {
  const { builder, dtype } = value;
  const integer = integerType(dtype.bits, "signed");
  const [address, bits] = [cast(pointer, integer.pointer), bitcast(value, integer)];
  const negative = applyBinary(builder, "<", bits, 0n);
  const where = (lanes: Tile): Tile => applyBinary(builder, "&", mask, lanes);
  const oldIfPositive = update(name, address, bits, where(applyUnary("~", negative)), order);
  const oldIfNegative = update(name === "max" ? "umin" : "umax", address, bits, where(negative), order);
  return bitcast(select(negative, oldIfNegative, oldIfPositive), dtype);
}

function atomicFunction(name: Atomic): NativeBody {
  return (_, target, value, mask, sem, scope) => {
    const pointer = toPointer(target);
    return atomic(name, pointer, toTile(pointer.builder, value), toMask(pointer, mask), ordering(sem, scope));
  };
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
  ...Object.fromEntries(
    ATOMICS.map((name) => [`atomic_${name}(pointer, val, mask?, sem?, scope?)`, atomicFunction(name)]),
  ),
  "atomic_cas(pointer, cmp, val, sem?, scope?)": (_, target, expected, replacement, sem, scope) => {
    const pointer = toPointer(target);
    const type = pointeeOf(pointer);
    if (type.bits < 16) fail(`tl.atomic_cas does not work on ${type.name}`, "use an array of a 32-bit type");
    const operands = [expected, replacement].map((value) =>
      fitted(cast(toTile(pointer.builder, value), type), pointer),
    );
    return pointer.with(
      pointer.builder.op(tt.AtomicCAS, valuesOf([pointer, ...operands]), ordering(sem, scope)).result,
      type,
    );
  },
};
