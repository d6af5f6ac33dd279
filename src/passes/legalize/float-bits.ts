/** Questions about f32 and f64 values, answered from their bits wherever float arithmetic cannot be trusted. */
import { arith, numberOf } from "../../ir/index.js";
import type { Expr, Term } from "./expr.js";

interface FloatLayout {
  readonly fractionBits: number;
  readonly bias: number;
  /** Masks and values, as bits. */
  readonly sign: bigint;
  readonly infinity: bigint;
  readonly smallestNormal: bigint;
}

function layout(width: number, fractionBits: number): FloatLayout {
  const sign = 1n << BigInt(width - 1);
  const smallestNormal = 1n << BigInt(fractionBits);
  return {
    fractionBits,
    bias: 2 ** (width - fractionBits - 2) - 1,
    sign,
    infinity: sign - smallestNormal,
    smallestNormal,
  };
}

const [SINGLE, DOUBLE] = [layout(32, 23), layout(64, 52)];

export const layoutOf = (x: Expr): FloatLayout => (x.width === 64 ? DOUBLE : SINGLE);

export const signBit = (x: Expr): Expr => x.bits().and(layoutOf(x).sign);
export const magnitudeBits = (x: Expr): Expr => x.bits().and(~layoutOf(x).sign);

export const hasSignBit = (x: Expr): Expr => x.bits().lt(0);
export const isZero = (x: Expr): Expr => magnitudeBits(x).eq(0);
export const isInfinite = (x: Expr): Expr => magnitudeBits(x).eq(layoutOf(x).infinity);
export const isFiniteNumber = (x: Expr): Expr => magnitudeBits(x).lt(layoutOf(x).infinity);

export function isNotANumber(x: Expr): Expr {
  return x.scope.looseFloats ? magnitudeBits(x).gt(layoutOf(x).infinity) : x.compare("une", x);
}

/** Whether `x` is a constant other than NaN. */
export const isKnownNumber = (x: Expr): boolean => !Number.isNaN(numberOf(x.value) ?? NaN);

/** `x`, negated where `sign` has its sign bit set. */
export function timesSignOf(x: Expr, sign: Expr): Expr {
  return x.bits().xor(signBit(sign)).asFloat();
}

export function copySign(magnitude: Expr, sign: Expr): Expr {
  return magnitudeBits(magnitude).or(signBit(sign)).asFloat();
}

/** `result`, whose formula carries a NaN in `x` through, unless floats are loose. */
export function keepingNaN(x: Expr, result: Expr): Expr {
  return x.scope.looseFloats ? isNotANumber(x).select(x, result) : result;
}

/** `x`, hidden from a compiler that would regroup the arithmetic around it. Only one NaN changes, to another. */
export function settled(x: Expr): Expr {
  return x.scope.looseFloats ? x.bits().apply(arith.MinUI, -2).asFloat() : x;
}

/** The significand of a normal number as an integer, its hidden one included. */
export function digitsOf(x: Expr): Expr {
  const hiddenOne = layoutOf(x).smallestNormal;
  const fraction = x.bits().and(hiddenOne - 1n);
  return fraction.or(hiddenOne);
}

/** Whether x is so small that x^2 vanishes beside it, in any precision. */
export const isTiny = (x: Expr): Expr => x.abs().lt(2 ** -60);

/** The leading half of the significand. The product of two such numbers is exact. */
export function leadingHalf(x: Expr): Expr {
  const mask = -1 << (Math.floor(layoutOf(x).fractionBits / 2) + 1);
  return x.bits().and(mask).asFloat();
}

/** An integer whose low bits are those of `offset` plus a float that is whole and small: quicker than converting. */
export function lowBitsOfWhole(whole: Expr, offset = 0): Expr {
  return whole.add(1.5 * 2 ** layoutOf(whole).fractionBits + offset).bits();
}

/** 2^k for a whole k. One step beyond the normal range it is zero or infinity. */
export function powerOfTwo(k: Expr): Expr {
  const { bias, fractionBits } = layoutOf(k);
  return lowBitsOfWhole(k, bias).shl(fractionBits).asFloat();
}

/** x 2^k, rounded once, for any whole k and an x that is not far from 1. */
export function scale(x: Expr, k: Expr): Expr {
  const limit = 2 * (layoutOf(x).bias - 1);
  const total = k.clamp(-limit, limit);
  const half = total.mul(0.5).floor();
  return settled(x.mul(powerOfTwo(half))).mul(powerOfTwo(total.sub(half)));
}

/** The result of the first case that holds. */
export function firstOf(cases: readonly (readonly [holds: Expr, result: Term])[], otherwise: Expr): Expr {
  return cases.reduceRight((later, [holds, result]) => holds.select(result, later), otherwise);
}
