import { decodeFloat, encodeFloat } from "../../abi/floats.js";
import { byteSize, type Lane, type ScalarType } from "../../ir/index.js";
import { type Argument, NO_ARRAY } from "./launch.js";

/**
 * A pointer remembers its array, so that a stray access is caught even where it lands in another one. Its lane is
 * `(array + 1) * SPAN + offset`, with the byte offset modulo SPAN. A pointer made from an integer has NO_ARRAY, and
 * its offset is the address.
 */
const SPAN_BITS = 40;
const SPAN = 2 ** SPAN_BITS;

export function pointerTo(array: number, offset = 0): number {
  return (array + 1) * SPAN + (offset - Math.floor(offset / SPAN) * SPAN);
}

function arrayOf(pointer: number): number {
  return Math.floor(pointer / SPAN) - 1;
}

function offsetOf(pointer: number): number {
  const offset = pointer - Math.floor(pointer / SPAN) * SPAN;
  return offset < SPAN / 2 ? offset : offset - SPAN;
}

export function movePointer(pointer: number, elements: Lane, elementBytes: number): number {
  const distance = typeof elements === "bigint" ? Number(BigInt.asIntN(SPAN_BITS, elements)) : elements;
  return pointerTo(arrayOf(pointer), offsetOf(pointer) + distance * elementBytes);
}

export function pointerFromAddress(address: Lane): number {
  return movePointer(pointerTo(NO_ARRAY), address, 1);
}

interface StoredArray {
  readonly name: string;
  readonly data: DataView;
  readonly address: number;
}

/** Buffers start at multiples of this, with at least as much between them. */
const PAGE_BYTES = 4096;

/** The arrays of a launch, by the index of their parameter. */
export class Memory {
  readonly arrays: readonly StoredArray[];

  constructor(args: readonly Argument[], names: readonly string[]) {
    const bases = new Map<ArrayBufferLike, number>();
    let free = PAGE_BYTES;
    this.arrays = args.map((argument, index) => {
      const { buffer, byteOffset, length } = argument instanceof Uint8Array ? argument : new Uint8Array();
      const base = bases.get(buffer) ?? free;
      bases.set(buffer, base);
      if (base === free) free += (Math.ceil(buffer.byteLength / PAGE_BYTES) + 1) * PAGE_BYTES;
      return { name: names[index], data: new DataView(buffer, byteOffset, length), address: base + byteOffset };
    });
  }

  addressOf(pointer: number): number {
    const array = arrayOf(pointer);
    return (array === NO_ARRAY ? 0 : this.arrays[array].address) + offsetOf(pointer);
  }

  /** Splits each pointer into its array and its byte offset. */
  locate(pointers: Float64Array, arrays: Int32Array, offsets: Float64Array): void {
    for (let lane = 0; lane < pointers.length; lane++) {
      arrays[lane] = arrayOf(pointers[lane]);
      offsets[lane] = offsetOf(pointers[lane]);
      if (arrays[lane] !== NO_ARRAY) continue;
      const wanted = offsets[lane] >>> 0;
      const found = this.arrays.findIndex(
        ({ address, data }) => wanted >= address && wanted < address + data.byteLength,
      );
      arrays[lane] = found;
      offsets[lane] = wanted - (found === NO_ARRAY ? 0 : this.arrays[found].address);
    }
  }

  holds(array: number, offset: number, bytes: number): boolean {
    return array !== NO_ARRAY && offset >= 0 && offset + bytes <= this.arrays[array].data.byteLength;
  }

  codecFor(type: ScalarType): Codec {
    if (type.kind === "pointer") {
      return {
        read: (data, at) => pointerFromAddress(INTEGERS[8].read(data, at)),
        write: (data, at, lane) => INTEGERS[8].write(data, at, BigInt(this.addressOf(lane as number))),
      };
    }
    const bits = INTEGERS[byteSize(type)];
    if (type.kind === "int") return type.bits === 1 ? BOOL : bits;
    const { dtype } = type;
    if (dtype === "fp32" || dtype === "fp64") return FLOATS[dtype];
    return {
      read: (data, at) => decodeFloat(bits.read(data, at) as number, dtype),
      write: (data, at, lane) => bits.write(data, at, encodeFloat(lane as number, dtype)),
    };
  }
}

/** How the lanes of one type lie in memory. */
export interface Codec {
  read(data: DataView, at: number): Lane;
  write(data: DataView, at: number, lane: Lane): void;
}

/** By their size in bytes. */
const INTEGERS: Readonly<Record<number, Codec>> = {
  1: { read: (data, at) => data.getInt8(at), write: (data, at, lane: number) => data.setInt8(at, lane) },
  2: { read: (data, at) => data.getInt16(at, true), write: (data, at, lane: number) => data.setInt16(at, lane, true) },
  4: { read: (data, at) => data.getInt32(at, true), write: (data, at, lane: number) => data.setInt32(at, lane, true) },
  8: {
    read: (data, at) => data.getBigInt64(at, true),
    write: (data, at, lane: bigint) => data.setBigInt64(at, lane, true),
  },
};

const BOOL: Codec = { read: (data, at) => (data.getInt8(at) === 0 ? 0 : 1), write: INTEGERS[1].write };

const FLOATS: Readonly<Record<"fp32" | "fp64", Codec>> = {
  fp32: {
    read: (data, at) => data.getFloat32(at, true),
    write: (data, at, lane: number) => data.setFloat32(at, lane, true),
  },
  fp64: {
    read: (data, at) => data.getFloat64(at, true),
    write: (data, at, lane: number) => data.setFloat64(at, lane, true),
  },
};
