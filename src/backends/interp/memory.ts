import { decodeFloat, encodeFloat } from "../../abi/floats.js";
import { byteSize, type Lane, type ScalarType } from "../../ir/index.js";
import { type Argument, NO_ARRAY } from "./launch.js";

/**
 * A pointer remembers its array, so that a stray access is caught even where it lands in another one. Its lane is
 * `(array + 1) * SPAN + offset`, with the signed byte offset modulo SPAN. A pointer made from an integer has NO_ARRAY, and
 * its offset is the address. One whose offset needs more bits is far, and its lane is the complement of its place in a
 * table.
 */
const SPAN = 2 ** 40;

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

interface FarPointer {
  readonly array: number;
  readonly offset: bigint;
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
  readonly #far: FarPointer[] = [];
  readonly #farLanes = new Map<string, number>();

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

  move(pointer: number, elements: Lane, elementBytes: number): number {
    const near = offsetOf(pointer) + Number(elements) * elementBytes;
    if (pointer >= 0 && Math.abs(near) < SPAN / 2) return pointerTo(arrayOf(pointer), near);
    const { array, offset } = this.partsOf(pointer);
    return this.laneOf({ array, offset: BigInt.asIntN(64, offset + BigInt(elements) * BigInt(elementBytes)) });
  }

  pointerAt(address: Lane): number {
    return this.move(pointerTo(NO_ARRAY), address, 1);
  }

  addressOf(pointer: number): bigint {
    const { array, offset } = this.partsOf(pointer);
    return BigInt.asIntN(64, BigInt(array === NO_ARRAY ? 0 : this.arrays[array].address) + offset);
  }

  private partsOf(pointer: number): FarPointer {
    return pointer < 0 ? this.#far[~pointer] : { array: arrayOf(pointer), offset: BigInt(offsetOf(pointer)) };
  }

  private laneOf(parts: FarPointer): number {
    const { array, offset } = parts;
    if (Math.abs(Number(offset)) < SPAN / 2) return pointerTo(array, Number(offset));
    const key = `${array} ${offset}`;
    const lane = this.#farLanes.get(key) ?? -this.#far.push(parts);
    this.#farLanes.set(key, lane);
    return lane;
  }

  /** Splits each pointer into its array and its byte offset. */
  locate(pointers: Float64Array, arrays: Int32Array, offsets: Float64Array): void {
    for (let lane = 0; lane < pointers.length; lane++) {
      const far = pointers[lane] < 0 ? this.#far[~pointers[lane]] : undefined;
      arrays[lane] = far ? far.array : arrayOf(pointers[lane]);
      offsets[lane] = far ? Number(far.offset) : offsetOf(pointers[lane]);
      if (arrays[lane] !== NO_ARRAY) continue;
      const wanted = far ? Number(BigInt.asUintN(32, far.offset)) : offsets[lane] >>> 0;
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
        read: (data, at) => this.pointerAt(INTEGERS[8].read(data, at)),
        write: (data, at, lane) => INTEGERS[8].write(data, at, this.addressOf(lane as number)),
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
