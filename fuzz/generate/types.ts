import { BYTES_PER_ELEMENT, type DType } from "../../src/abi/types.js";

export type Shape = readonly number[];

export interface Tile {
  readonly dtype: DType;
  readonly shape: Shape;
}

/**
 * Python source for a tile. Every float is a whole number of at most `bound` in size, and operands are kept small
 * enough that no sum or product rounds. So neither the order of a sum nor a fused multiply-add changes a result.
 */
export interface Expression {
  readonly text: string;
  readonly bound: number;
}

/** Python source for integers, all from `low` to `high`. */
export interface Index {
  readonly text: string;
  readonly low: number;
  readonly high: number;
}

export const INTEGERS: readonly DType[] = ["i32", "i64", "u32", "i8", "u8", "i16", "u16", "u64"];

/** Up to here a type holds every whole number. */
const EXACT_UP_TO: Partial<Record<DType, number>> = { fp64: 2 ** 53, fp32: 2 ** 24, fp16: 2 ** 11, bf16: 2 ** 8 };

export const exactLimit = (dtype: DType): number => EXACT_UP_TO[dtype] ?? Infinity;
export const isFloat = (dtype: DType): boolean => dtype.includes("f");
export const isInteger = (dtype: DType): boolean => INTEGERS.includes(dtype);
export const isSigned = (dtype: DType): boolean => !dtype.startsWith("u") && dtype !== "i1";
export const bitsIn = (dtype: DType): number => 8 * BYTES_PER_ELEMENT[dtype];
export const countOf = (shape: Shape): number => shape.reduce((product, size) => product * size, 1);
export const sameShape = (a: Shape, b: Shape): boolean => a.join() === b.join();

/** `tl.float32` for `fp32`. */
export function typeText(dtype: DType): string {
  const kinds: Record<string, string> = { fp: "float", bf: "bfloat", i: "int", u: "uint" };
  return `tl.${dtype.replace(/^\D+/, (kind) => kinds[kind])}`;
}

export const shapeText = (shape: Shape): string => `[${shape.join(", ")}]`;
export const castText = (text: string, dtype: DType): string => `${text}.to(${typeText(dtype)})`;

/** The subscript that lays a 1-D tile along `axis`, such as `[:, None]`. */
export function along(axis: number, rank: number): string {
  return rank === 1
    ? ""
    : `[${Array.from({ length: rank }, (_, index) => (index === axis ? ":" : "None")).join(", ")}]`;
}

/** An integer or a bool, about which nothing is known. */
export const anyValue = (text: string): Expression => ({ text, bound: Infinity });
