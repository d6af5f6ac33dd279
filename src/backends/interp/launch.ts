import type { Location, Op, Shape, Value } from "../../ir/index.js";
import type { Tile } from "./tile.js";

export type Triple = readonly [x: number, y: number, z: number];

/** The bytes of an array, or the value of a scalar. Arrays that share a buffer alias. */
export type Argument = Uint8Array | number | bigint;

export interface Launch {
  readonly grid: readonly number[];
  readonly args: readonly Argument[];
  /** The parameters' names for messages, where they differ from those in the IR. */
  readonly names?: readonly string[];
  /** The programs to run, if not the whole grid. */
  readonly programs?: Iterable<Triple>;
  /** Takes each line of `tl.device_print`, which otherwise goes to the console. */
  readonly print?: (line: string) => void;
  readonly observer?: Observer;
}

export interface Observer {
  /** Sees each access before it happens. The object and its arrays are reused. */
  access?(access: Access): void;
  /** With this, a fault does not end the launch: a stray load gives zero, and a stray store is dropped. */
  fault?(fault: Fault): void;
  /** Is asked once for each op, and may return a function to call after every execution of it. */
  watch?(op: Op, tileOf: (value: Value) => Tile): (() => void) | undefined;
}

export type AccessKind = "load" | "store" | "atomic";

/** What `Access.arrays` holds for an address that lies in no array. */
export const NO_ARRAY = -1;

export interface Access {
  readonly op: Op;
  readonly kind: AccessKind;
  readonly program: Triple;
  readonly shape: Shape;
  readonly elementBytes: number;
  /** For each lane, masked or not, the index of its array among the parameters and its offset there in bytes. */
  readonly arrays: Int32Array;
  readonly offsets: Float64Array;
  readonly mask: Tile | undefined;
  /** What a store or an atomic writes. */
  readonly values: Tile | undefined;
}

/** The first lane that goes wrong in one execution of an op. */
export interface Fault {
  readonly kind: "out-of-bounds" | "assertion";
  readonly op: Op;
  readonly program: Triple;
  readonly lane: readonly number[];
  /** The array and the offset in elements. */
  readonly element?: { readonly array: string; readonly offset: number };
  readonly message: string;
  readonly location: Location | undefined;
}

/** `3` or `(3, 1)`: a program of a grid, or a lane of a tile. */
export function formatIndex(index: readonly number[]): string {
  return index.length === 1 ? String(index[0]) : `(${index.join(", ")})`;
}

/** A program's id without the trailing axes that the grid does not use. */
export function shortId(program: readonly number[], grid: readonly number[]): number[] {
  return program.slice(0, Math.max(1, grid.findLastIndex((size) => size !== 1) + 1));
}

/** `program 1, lane 3`. A scalar has no lane. */
export function formatLane(program: readonly number[], lane: readonly number[], noun = "program"): string {
  return `${noun} ${formatIndex(program)}${lane.length === 0 ? "" : `, lane ${formatIndex(lane)}`}`;
}
