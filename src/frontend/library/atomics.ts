import { tt } from "../../ir/index.js";
import { applyBinary, applyUnary, select } from "../lower/arithmetic.js";
import { bitcast, cast } from "../lower/casts.js";
import { int1, integerType, uint64 } from "../lower/data-types.js";
import { type Tile, toTile, valuesOf } from "../lower/tile.js";
import type { NativeBody, NativeTable } from "../python/calls.js";
import { fail, type PyValue } from "../python/values.js";
import { addressable, fitted, pointeeOf, requireWritable, storeOperands, toMask, toPointer } from "./memory.js";
import { choice } from "./tiles.js";

type Ordering = Pick<Parameters<NonNullable<typeof tt.AtomicCAS.infer>>[1], "sem" | "scope">;

const ANY_ORDER = ["acq_rel", "acquire", "release", "relaxed"] as const;

/** The first of the `allowed` orders is the default. */
function ordering(
  sem: PyValue = null,
  scope: PyValue = null,
  allowed: readonly Ordering["sem"][] = ANY_ORDER,
): Ordering {
  return {
    sem: choice(sem, "sem", allowed) ?? allowed[0],
    scope: choice(scope, "scope", ["gpu", "cta", "sys"]) ?? "gpu",
  };
}

const ATOMICS = ["add", "max", "min", "and", "or", "xor", "xchg"] as const;
type Atomic = (typeof ATOMICS)[number];

export function atomic(name: Atomic, pointer: Tile, operand: Tile, mask?: Tile, order = ordering()): Tile {
  requireWritable(pointer);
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

function toTimeout(like: Tile, nanoseconds: PyValue): Tile | undefined {
  const timeout = nanoseconds === null ? undefined : toTile(like.builder, nanoseconds);
  if (timeout && (!timeout.dtype.isInteger || timeout.shape.length > 0 || Number(nanoseconds) < 0))
    fail("timeout_ns must be a single integer, and not negative");
  return timeout && cast(timeout, uint64);
}

export const ATOMIC_FUNCTIONS: NativeTable = {
  ...Object.fromEntries(
    ATOMICS.map((name) => [`atomic_${name}(pointer, val, mask?, sem?, scope?)`, atomicFunction(name)]),
  ),
  "atomic_cas(pointer, cmp, val, sem?, scope?)": (_, target, expected, replacement, sem, scope) => {
    const pointer = toPointer(target);
    const type = pointeeOf(pointer);
    requireWritable(pointer);
    if (type.bits < 16) fail(`tl.atomic_cas does not work on ${type.name}`, "use an array of a 32-bit type");
    const operands = [expected, replacement].map((value) =>
      fitted(cast(toTile(pointer.builder, value), type), pointer),
    );
    return pointer.with(
      pointer.builder.op(tt.AtomicCAS, valuesOf([pointer, ...operands]), ordering(sem, scope)).result,
      type,
    );
  },
  "atomic_load(pointer, mask?, sem?, scope?)": (_, source, mask, sem, scope) => {
    const pointer = toPointer(source);
    const [address, on] = [addressable(pointer), toMask(pointer, mask)];
    const operands = valuesOf([address, on && fitted(on, pointer)]);
    const { result } = pointer.builder.op(tt.AtomicLoad, operands, ordering(sem, scope, ["acquire", "relaxed"]));
    return cast(pointer.with(result, pointeeOf(address)), pointeeOf(pointer));
  },
  "atomic_store(pointer, val, mask?, sem?, scope?)": (_, target, value, mask, sem, scope) => {
    const pointer = toPointer(target);
    const operands = storeOperands(pointer, toTile(pointer.builder, value), toMask(pointer, mask));
    pointer.builder.op(tt.AtomicStore, operands, ordering(sem, scope, ["release", "relaxed"]));
    return null;
  },
  "atomic_poll(pointer, expected_value, sem?, scope?, timeout_ns?)": (_, source, expected, sem, scope, timeout) => {
    const pointer = toPointer(source);
    const type = pointeeOf(pointer);
    if (type.kind !== "int" || type.bits < 16)
      fail(`tl.atomic_poll does not work on ${type.name}`, "use an array of int32");
    const wanted = fitted(cast(toTile(pointer.builder, expected), type), pointer);
    const operands = valuesOf([pointer, wanted, toTimeout(pointer, timeout)]);
    return pointer.with(
      pointer.builder.op(tt.AtomicPoll, operands, ordering(sem, scope, ["acquire", "relaxed"])).result,
      int1,
    );
  },
};
