import { tt, updateFloatExtremum } from "../../ir/index.js";
import { cast } from "../lower/casts.js";
import { type DataType, int1, uint64 } from "../lower/data-types.js";
import { type Tile, toTile, valuesOf } from "../lower/tile.js";
import type { NativeBody, NativeTable } from "../python/calls.js";
import { fail, type PyValue } from "../python/values.js";
import { addressable, fitted, pointeeOf, requireWritable, storeOperands, toMask, toPointer } from "./memory.js";
import { choice } from "./tiles.js";

const ANY_ORDER = ["acq_rel", "acquire", "release", "relaxed"] as const;

/** The first of the `allowed` orders is the default. */
function ordering(
  sem: PyValue = null,
  scope: PyValue = null,
  allowed: readonly tt.Ordering["sem"][] = ANY_ORDER,
): tt.Ordering {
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
  const isExtremum = name === "max" || name === "min";
  const supported = isFloat ? isExtremum || name === "add" || name === "xchg" : type.bits > 16;
  if (!supported || type.bits < 16) refuse(name, type);
  const { builder } = pointer;
  const value = fitted(cast(operand, type), pointer);
  const operands = valuesOf([pointer, value, fitted(mask ?? toTile(builder, true), pointer)]);
  if (isFloat && isExtremum) return value.with(updateFloatExtremum(builder, operands, { kind: name, ...order }));
  const kind = name === "xchg" ? "exch" : isFloat ? "fadd" : isExtremum && !type.signed ? (`u${name}` as const) : name;
  return value.with(builder.op(tt.AtomicRMW, operands, { kind, ...order }).result);
}

function refuse(name: string, type: DataType): never {
  return fail(`tl.atomic_${name} does not work on ${type.name}`, "use an array of a 32-bit type");
}

function atomicFunction(name: Atomic): NativeBody {
  return (_, target, value, mask, sem, scope) => {
    const pointer = toPointer(target);
    // Only a descriptor has the others for 16 bits.
    if (name !== "add" && pointeeOf(pointer).bits === 16) refuse(name, pointeeOf(pointer));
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
    if (type.bits < 16) refuse("cas", type);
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
    if (type.kind !== "int" || type.bits < 16) refuse("poll", type);
    const wanted = fitted(cast(toTile(pointer.builder, expected), type), pointer);
    const operands = valuesOf([pointer, wanted, toTimeout(pointer, timeout)]);
    return pointer.with(
      pointer.builder.op(tt.AtomicPoll, operands, ordering(sem, scope, ["acquire", "relaxed"])).result,
      int1,
    );
  },
};
