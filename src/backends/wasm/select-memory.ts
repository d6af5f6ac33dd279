/** Instructions for the ops that touch memory. Elements of 1 or 2 bytes sit in the low bytes of 32-bit lanes. */

import { cpu, type Op, type OpDef, type Type } from "../../ir/index.js";
import { type Instruction, i32Const, memoryAccess, withIndex } from "./module.js";
import { laneBytesOf, type Recipe, VECTOR_BYTES, valueTypeOf } from "./recipe.js";
import { type Selector, selecting, shuffle, swizzleFor } from "./select-arithmetic.js";

/** A swizzle gives zero for an index of 16 or more. */
const NO_BYTE = 0x80;
const PAGE_BYTES = 65536;
const ZEROS = { constant: new Uint8Array(VECTOR_BYTES) };
const INTERLEAVE_HALVES = shuffle([0, 16, 2, 18, 4, 20, 6, 22], 2);

/** The `8` of `i32.store8`. */
const widthIn = (type: Type, bytes: number): string => (bytes < laneBytesOf(type) ? String(8 * bytes) : "");

const load = selecting(
  cpu.Load,
  ({ operands: [address], attrs: { bytes, offset = 0, signed, high }, result: { type } }) => {
    const [width, sign] = [widthIn(type, bytes), signed ? "s" : "u"];
    if (type.kind !== "vector")
      return [address, memoryAccess(`${valueTypeOf(type)}.load${width && `${width}_u`}`, bytes, offset)];
    if (high) return [ZEROS, address, memoryAccess("v128.load64_zero", 8, offset), INTERLEAVE_HALVES];
    if (bytes === 2) return [address, memoryAccess(`v128.load16x4_${sign}`, 8, offset)];
    if (bytes > 2) return [address, memoryAccess("v128.load", VECTOR_BYTES, offset)];
    const extensions = [`i16x8.extend_low_i8x16_${sign}`, `i32x4.extend_low_i16x8_${sign}`];
    return [address, memoryAccess("v128.load32_zero", 4, offset), ...extensions];
  },
);

const store = selecting(cpu.Store, ({ operands: [value, address], attrs: { bytes, offset = 0, high } }, target) => {
  const { type } = value;
  if (type.kind !== "vector")
    return [address, value, memoryAccess(`${valueTypeOf(type)}.store${widthIn(type, bytes)}`, bytes, offset)];
  if (bytes > 2) return [address, value, memoryAccess("v128.store", VECTOR_BYTES, offset)];
  const packed = type.lanes * bytes;
  const constant = Uint8Array.from({ length: VECTOR_BYTES }, (_, byte) =>
    byte < packed ? Math.floor(byte / bytes) * laneBytesOf(type) + (byte % bytes) + (high ? bytes : 0) : NO_BYTE,
  );
  return [
    address,
    value,
    { constant },
    swizzleFor(target),
    memoryAccess(`v128.store${8 * packed}_lane`, packed, offset, 0),
  ];
});

function laneAccess(verb: "load" | "store", type: Type, bytes: number, lane: number, high = false): Instruction {
  return memoryAccess(`v128.${verb}${8 * bytes}_lane`, bytes, 0, (lane * laneBytesOf(type)) / bytes + Number(high));
}

const gather = selecting(cpu.Gather, ({ operands, attrs: { bytes, high }, result: { type } }) => {
  const [first, ...others] = operands.map((_, lane) => laneAccess("load", type, bytes, lane, high));
  const start: Recipe = bytes > 2 ? [memoryAccess(`v128.load${8 * bytes}_zero`, bytes, 0)] : [ZEROS, first];
  return [...operands.toReversed(), ...start, ...others];
});

const scatter = selecting(cpu.Scatter, ({ operands: [value, ...addresses], attrs: { bytes } }) =>
  addresses.flatMap((address, lane) => [address, value, laneAccess("store", value.type, bytes, lane)]),
);

function atomic({ operands, result: { type } }: Op, kind: string, bytes: number): Recipe {
  const width = widthIn(type, bytes);
  return [...operands, memoryAccess(`${valueTypeOf(type)}.atomic.rmw${width}.${kind}${width && "_u"}`, bytes, 0)];
}

export const MEMORY: readonly (readonly [OpDef, Selector])[] = [
  load,
  store,
  gather,
  scatter,
  selecting(cpu.LoadSplat, ({ operands, attrs: { bytes, offset = 0 } }) => [
    ...operands,
    memoryAccess(`v128.load${8 * bytes}_splat`, bytes, offset),
  ]),
  selecting(cpu.AtomicRMW, (op) => atomic(op, op.attrs.kind, op.attrs.bytes)),
  selecting(cpu.AtomicCAS, (op) => atomic(op, "cmpxchg", op.attrs.bytes)),
  [cpu.Touch, ({ operands }) => [...operands, memoryAccess("i32.load8_u", 1, 0), "drop"]],
  [cpu.MemoryBytes, () => [withIndex("memory.size", 0), i32Const(PAGE_BYTES), "i32.mul"]],
  [cpu.Address, ({ operands }) => operands],
];
