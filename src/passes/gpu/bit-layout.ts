/**
 * Every size is a power of two, so the row-major index of an element is a row of bits. A layout gives each of these
 * bits to one bit of the register number or of the thread number. A bit is written as its weight in the index:
 *
 *     tensor<4x8xf32, {registers = [1, 2], threads = [4, 8, 16, 0]}>
 *
 * Here register r of thread t holds element r + 4 * (t % 8). The last bit of t weighs nothing, so threads 8 to 15
 * hold copies of what threads 0 to 7 do. Reshaping changes nothing in this picture; transposing, broadcasting and
 * reducing each rename or drop some bits.
 */
import { generate, type Shape, sameShape, stridesOf, type Value } from "../../ir/index.js";

export type Bits = readonly number[];

export type Layout = {
  readonly registers: Bits;
  readonly threads: Bits;
};

/** Tells what a bit of one tile's index weighs in another's, or zero if it has no part there. */
export type BitMap = (bit: number) => number;

/** The layout of a scalar, which every thread holds. */
export function scalarLayout(threadBits: number): Layout {
  return { registers: [], threads: Array(threadBits).fill(0) };
}

export function layoutOf({ type }: Value): Layout {
  if (type.kind !== "tensor" || !type.layout) throw new Error(`${type.text} has no layout`);
  return type.layout as Layout;
}

/** 1, 2, 4 and so on below `size`, each times `stride`. */
export function bitsBelow(size: number, stride = 1): number[] {
  return generate(Math.floor(Math.log2(size)), (position) => stride << position);
}

/** The bits of the index that count along an axis, lowest first. */
export function bitsOfAxis(shape: Shape, axis: number): number[] {
  return bitsBelow(shape[axis], stridesOf(shape)[axis]);
}

/** Maps an index in `shape` to the sum of its coordinates, each times the weight of its axis. */
export function weighing(shape: Shape, weights: readonly number[]): BitMap {
  const strides = stridesOf(shape);
  return (index) =>
    shape.reduce((sum, size, axis) => sum + (Math.floor(index / strides[axis]) % size) * weights[axis], 0);
}

/** Maps an index to its coordinate along one axis. */
export function coordinate(shape: Shape, axis: number): BitMap {
  return weighing(
    shape,
    shape.map((_, other) => Number(other === axis)),
  );
}

/** Maps the index of a broadcast tile to that of its source. */
export function unbroadcasting(shape: Shape, source: Shape): BitMap {
  return weighing(
    shape,
    stridesOf(source).map((stride, axis) => (source[axis] === 1 ? 0 : stride)),
  );
}

/** Registers whose bit is dropped go, and threads whose bit is dropped hold copies. */
export function mapLayout({ registers, threads }: Layout, map: BitMap): Layout {
  return { registers: registers.map(map).filter((bit) => bit !== 0), threads: threads.map(map) };
}

export function without(bits: Bits, dropped: Bits): number[] {
  return bits.filter((bit) => !dropped.includes(bit));
}

export function among(bits: Bits, kept: Bits): number[] {
  return bits.filter((bit) => kept.includes(bit));
}

export function sumOf(bits: Bits): number {
  return bits.reduce((sum, bit) => sum + bit, 0);
}

/** The sum of the weights that each number's bits pick, for the numbers 0, 1, 2 and so on. */
export function combinations(weights: Bits): number[] {
  return weights.reduce((sums, weight) => sums.concat(sums.map((sum) => sum + weight)), [0]);
}

/** The number whose bits pick, from `bits`, those that `index` has. */
export function positionIn(bits: Bits, index: number): number {
  return bits.reduce((position, bit, place) => (index & bit ? position + (1 << place) : position), 0);
}

export function sameLayout(a: Layout, b: Layout): boolean {
  return sameShape(a.registers, b.registers) && sameShape(a.threads, b.threads);
}

/** Gives threads the first of `bits` that are not in `registers`, and registers all the rest. */
export function dealBits(bits: Bits, registers: Bits, threadBits: number): Layout {
  const rest = without(bits, registers);
  return {
    registers: [...registers, ...rest.slice(threadBits)],
    threads: generate(threadBits, (position) => rest[position] ?? 0),
  };
}

/** The layout in which each thread holds all of these bits in its last registers, and so more copies. */
export function withInRegisters({ registers, threads }: Layout, bits: Bits): Layout {
  return {
    registers: [...without(registers, bits), ...bits],
    threads: threads.map((bit) => (bits.includes(bit) ? 0 : bit)),
  };
}
