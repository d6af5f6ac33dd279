/**
 * Every size is a power of two, so the row-major index of a lane is a row of bits. The step of a bit is what a tile
 * gains when that bit is set, if that is the same everywhere. For `i = program_id * 64 + arange(64)`:
 *
 *                    bit    1   2   4   8  16  32    divisor
 *     i                     1   2   4   8  16  32         64
 *     i % 8                 1   2   4   0   0   0          8
 *     i // 8                0   0   0   1   2   4          8
 *     i % 24                1   2   4   ?   ?   ?          8      runs of 8 consecutive values
 *     i // 24               0   0   0   ?   ?   ?          1      runs of 8 equal values
 */
import { elementCount, elementOf, shapeOf, type Type } from "../../ir/index.js";

/** Exact in wrapping arithmetic. A step of zero means something for lanes of any type. */
export type Step = number | undefined;

/** The least and the greatest value that a lane may have, read as signed. */
export interface Range {
  readonly min: number;
  readonly max: number;
}

/** For a view, these are about the places of its elements in the array. */
export interface IndexFacts extends Range {
  /** One for each bit of the index, lowest first. */
  readonly steps: readonly Step[];
  /** A power of two that divides the lanes in which no bit with a known step is set. */
  readonly divisor: number;
}

/** What is claimed to divide zero, and the longest step. */
export const LARGEST = 2 ** 30;

export const bitCount = (type: Type): number =>
  type.kind === "tensor" || type.kind === "view" ? Math.log2(elementCount(shapeOf(type))) : 0;

/** The width of the lanes as integers. */
export const widthOf = (type: Type): number =>
  type.kind === "view" || type.kind === "opaque" ? 32 : elementOf(type).bits;

export function fullRange(type: Type): Range {
  const half = 2 ** (widthOf(type) - 1);
  return { min: -half, max: half - 1 };
}

export function lowestBit(lane: number | bigint): number {
  const low = typeof lane === "bigint" ? Number(BigInt.asUintN(30, lane)) : lane & (LARGEST - 1);
  return low === 0 ? LARGEST : low & -low;
}

/** A scalar is the same in every lane of a tile that it meets. */
export const stepOf = ({ steps }: IndexFacts, bit: number): Step => (bit < steps.length ? steps[bit] : 0);

/** What divides the lanes in which only bits that are `free` may be set. */
export function divisorOver({ steps, divisor }: IndexFacts, free: (bit: number) => boolean = () => true): number {
  return steps.reduce<number>(
    (most, step, bit) => (step && free(bit) ? Math.min(most, lowestBit(step)) : most),
    divisor,
  );
}

/** What holds whichever of these a value is. */
export function commonFacts(all: readonly IndexFacts[]): IndexFacts {
  const steps = all[0].steps.map((step, bit) => (all.every((other) => other.steps[bit] === step) ? step : undefined));
  return {
    steps,
    divisor: Math.min(...all.map((facts) => divisorOver(facts, (bit) => steps[bit] === undefined))),
    min: Math.min(...all.map(({ min }) => min)),
    max: Math.max(...all.map(({ max }) => max)),
  };
}
