/** Atomics, one element at a time. WebAssembly has them for integer sums and bit operations; the rest are loops. */

import {
  arith,
  type Builder,
  byteSize,
  cpu,
  elementOf,
  intType,
  type Op,
  tt,
  type Value,
  vector,
  view,
} from "../../../ir/index.js";
import { addressesOf, ifOn, isContiguous, type Lanes, lanesOf, load, store } from "./memory.js";

/** Whether other threads may touch the memory. If not, an atomic is a plain load and store. */
export type Sharing = "shared" | "private";

const NATIVE = { and: "and", or: "or", xor: "xor", add: "add", exch: "xchg" } as const;

/** `values` are the operands of the atomic between its view and its mask. */
export function atomicScalar(
  builder: Builder,
  op: Op,
  sharing: Sharing,
  address: Value,
  values: readonly Value[],
  mask?: Value,
): Value {
  const update = sharing === "shared" ? updateAtomically : updatePlainly;
  return ifOn(
    builder,
    mask,
    () => [update(builder, op, address, values)],
    () => [builder.constant(0, values[0].type)],
  );
}

export function atomicLanes(
  builder: Builder,
  op: Op,
  sharing: Sharing,
  lanes: Lanes,
  values: readonly Value[],
  mask?: Value,
): Value {
  if (sharing === "private" && isContiguous(lanes) && mask?.type.kind !== "vector") {
    return atomicScalar(builder, op, sharing, builder.add(lanes.address, lanes.offset), values, mask);
  }
  const [masks, ...operands] = [mask, ...values].map((value) => value && lanesOf(builder, value));
  const olds = addressesOf(builder, elementOf(values[0].type), lanes).map((address, lane) =>
    atomicScalar(
      builder,
      op,
      sharing,
      address,
      operands.flatMap((scalars) => scalars?.[lane] ?? []),
      masks?.[lane],
    ),
  );
  return builder.value(vector.FromElements, olds);
}

function bitsOf(builder: Builder, value: Value): Value {
  return builder.cast(arith.Bitcast, value, intType(elementOf(value.type).bits));
}

/** What memory is to hold next. */
function updated(builder: Builder, op: Op, old: Value, values: readonly Value[]): Value {
  if (op.is(view.AtomicRMW))
    return op.attrs.kind === "exch" ? values[0] : builder.binary(tt.ATOMIC_COMBINERS[op.attrs.kind], old, values[0]);
  return builder.select(builder.compare("eq", bitsOf(builder, old), bitsOf(builder, values[0])), values[1], old);
}

function updatePlainly(builder: Builder, op: Op, address: Value, values: readonly Value[]): Value {
  const old = load(builder, values[0].type, address);
  store(builder, updated(builder, op, old, values), address);
  return old;
}

function updateAtomically(builder: Builder, op: Op, address: Value, values: readonly Value[]): Value {
  const element = elementOf(values[0].type);
  const bytes = byteSize(element);
  const fromBits = (bits: Value): Value => builder.cast(arith.Bitcast, bits, element);
  const swap = (operands: readonly Value[]): Value =>
    builder.value(cpu.AtomicCAS, [address, ...operands.map((operand) => bitsOf(builder, operand))], { bytes });
  if (!op.is(view.AtomicRMW)) return fromBits(swap(values));
  if (op.attrs.kind in NATIVE) {
    const kind = NATIVE[op.attrs.kind as keyof typeof NATIVE];
    return fromBits(builder.value(cpu.AtomicRMW, [address, bitsOf(builder, values[0])], { bytes, kind }));
  }
  const [old] = builder.whileLoop(
    [load(builder, intType(element.bits), address)],
    ([expected]) => {
      const found = swap([expected, updated(builder, op, fromBits(expected), values)]);
      return [builder.compare("ne", found, expected), found];
    },
    (found) => found,
  );
  return fromBits(old);
}
