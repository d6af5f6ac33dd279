import { decodeFloat, encodeFloat, type Rounding, roundFloat } from "../abi/floats.js";
import type { FloatType, ScalarType } from "./types.js";

/**
 * One element of a value. An i1 is 0 or 1, an i64 is a signed bigint, any other integer is a signed number, and a
 * float is a number that its type can hold.
 */
export type Lane = number | bigint;

/** The lane of `type` for `value`: integers wrap and floats round. */
export function toLane(value: Lane, type: ScalarType): Lane {
  if (type.kind === "float") return isExactInfinity(value, type) ? value : roundingTo(type)(Number(value));
  if (type.bits === 64) return BigInt.asIntN(64, BigInt(value));
  return wrappingTo(type.bits)(typeof value === "bigint" ? Number(BigInt.asIntN(32, value)) : value);
}

/** f8E5M2 holds infinities, though no conversion gives one. */
function isExactInfinity(value: Lane, { dtype }: FloatType): boolean {
  return dtype === "fp8e5" && Math.abs(Number(value)) === Infinity;
}

/** Wraps a whole number to an integer lane of at most 32 bits. */
export function wrappingTo(bits: number): (value: number) => number {
  const spare = 32 - bits;
  return bits === 1 ? (value) => value & 1 : (value) => (value << spare) >> spare;
}

export function roundingTo({ dtype }: FloatType, rounding: Rounding = "rtne"): (value: number) => number {
  if (dtype === "fp64") return (value) => value;
  if (dtype === "fp32") return rounding === "rtne" ? Math.fround : truncateToF32;
  return (value) => roundFloat(value, dtype, rounding);
}

/** How an op reads an integer lane. */
export type Signedness = "signed" | "unsigned";

/** Gives the mathematical value of an integer lane. As a signed integer, the true i1 is -1. */
export function readingAs(signedness: Signedness, bits: number): (lane: Lane) => Lane {
  if (signedness === "signed") return bits === 1 ? (lane) => 0 - Number(lane) : (lane) => lane;
  if (bits === 64) return (lane) => BigInt.asUintN(64, lane as bigint);
  return (lane) => ((lane as number) << (32 - bits)) >>> (32 - bits);
}

const scratch = new DataView(new ArrayBuffer(8));

/** The bits of a lane, as the integer lane of the same width. */
export function bitsOf(lane: Lane, type: ScalarType): Lane {
  if (type.kind !== "float") return lane;
  if (type.dtype === "fp64") {
    scratch.setFloat64(0, lane as number);
    return scratch.getBigInt64(0);
  }
  if (type.dtype !== "fp32") {
    // The bits of infinity follow those of the largest value.
    return wrappingTo(type.bits)(encodeFloat(lane as number, type.dtype) + Number(isExactInfinity(lane, type)));
  }
  scratch.setFloat32(0, lane as number);
  return scratch.getInt32(0);
}

/** The lane of `type` that has the given bits. */
export function fromBits(bits: Lane, type: ScalarType): Lane {
  if (type.kind !== "float") return toLane(bits, type);
  if (type.dtype === "fp64") {
    scratch.setBigInt64(0, BigInt(bits));
    return scratch.getFloat64(0);
  }
  if (type.dtype !== "fp32") return decodeFloat(Number(bits), type.dtype);
  scratch.setInt32(0, Number(bits));
  return scratch.getFloat32(0);
}

function truncateToF32(value: number): number {
  const nearest = Math.fround(value);
  if (!(Math.abs(nearest) > Math.abs(value))) return nearest;
  scratch.setFloat32(0, nearest);
  scratch.setInt32(0, scratch.getInt32(0) - 1);
  return scratch.getFloat32(0);
}
