/** Float operations whose results are exact or correctly rounded, even on a target whose division is not. */
import { arith, i1, i32 } from "../../../ir/index.js";
import type { Direction } from "../../../ir/libdevice.js";
import { type Expr, repeatWhile } from "../expr.js";
import {
  copySign,
  digitsOf,
  firstOf,
  isInfinite,
  isNotANumber,
  isZero,
  layoutOf,
  lowBitsOfWhole,
  magnitudeBits,
  powerOfTwo,
  scale,
  settled,
  timesSignOf,
} from "../float-bits.js";
import { decompose, decomposeNormal } from "./logarithm.js";

/** Finite and not zero. Where subnormals may be flushed, they do not count either, which spares `unpack` a branch. */
function isOrdinary(x: Expr): Expr {
  const { infinity, smallestNormal } = layoutOf(x);
  const [size, lowest] = [magnitudeBits(x), x.scope.looseFloats ? smallestNormal : 1];
  return size.ge(lowest).and(size.lt(infinity));
}

/** An ordinary |x| is significand 2^exponent, with the significand from 1 up to 2. `digits` is it without the point. */
function unpack(x: Expr): { significand: Expr; digits: Expr; exponent: Expr } {
  const [significand, exponent] = (x.scope.looseFloats ? decomposeNormal : decompose)(magnitudeBits(x).asFloat(), 1);
  return { significand, digits: digitsOf(significand), exponent };
}

function pack(digits: Expr, exponent: Expr): Expr {
  return scale(settled(digits.toFloat().mul(2 ** -layoutOf(digits).fractionBits)), exponent);
}

/**
 * Floor division, given an estimate of the quotient that is off by a few at most. The dividend may have wrapped, since
 * what is left of it is small.
 */
function refineQuotient(dividend: Expr, divisor: Expr, estimate: Expr): { quotient: Expr; left: Expr } {
  const closer = estimate.add(dividend.sub(estimate.mul(divisor)).toFloat().div(divisor.toFloat()).round().toInt());
  const left = dividend.sub(closer.mul(divisor));
  const borrow = left.shr(left.width - 1);
  return { quotient: closer.add(borrow), left: left.add(divisor.and(borrow)) };
}

/** C's `fmod`, by long division on the significands, many bits at a time. */
export function fmod(x: Expr, y: Expr): Expr {
  const [dividend, divisor] = [unpack(x), unpack(y)];
  const isLarger = magnitudeBits(x).ge(magnitudeBits(y));
  const divides = isOrdinary(x).and(isOrdinary(y)).and(isLarger);
  const shiftIn = ([left, bitsToGo]: Expr[]): Expr[] => {
    const count = bitsToGo.atMost(layoutOf(x).fractionBits);
    const factor = powerOfTwo(count);
    const estimate = left.toFloat().mul(factor).div(divisor.digits.toFloat()).toInt();
    return [refineQuotient(left.mul(factor.toInt()), divisor.digits, estimate).left, bitsToGo.sub(count)];
  };
  const first = dividend.digits.lt(divisor.digits).select(dividend.digits, dividend.digits.sub(divisor.digits));
  const distance = divides.select(dividend.exponent.sub(divisor.exponent), 0);
  const [left] = repeatWhile([first, distance], ([, bitsToGo]) => bitsToGo.gt(0), shiftIn);
  const isUndefined = isInfinite(x).or(isZero(y)).or(isNotANumber(y));
  return divides.select(timesSignOf(pack(left, divisor.exponent), x), isUndefined.select(NaN, x));
}

/** x less the nearest multiple of y, the even one on a tie. */
export function remainder(x: Expr, y: Expr): Expr {
  const size = y.abs();
  const withinPair = fmod(x.abs(), size.add(size));
  const afterOne = settled(withinPair.sub(size));
  const cases = [
    [afterOne.add(afterOne).ge(size), afterOne.sub(size)],
    [withinPair.gt(afterOne.neg()), afterOne],
  ] as const;
  return timesSignOf(firstOf(cases, withinPair), x);
}

/** The quotient, rounded as asked, except that a subnormal one is rounded a second time, to nearest. */
export function roundedQuotient(x: Expr, y: Expr, direction: Direction): Expr {
  if (direction === "rn" && !x.scope.looseFloats) return x.div(y);
  const { fractionBits, infinity } = layoutOf(x);
  const [dividend, divisor] = [unpack(x), unpack(y)];
  const isSmaller = dividend.digits.lt(divisor.digits);
  const digits = isSmaller.select(dividend.digits.shl(1), dividend.digits);
  const estimate = digits.toFloat().div(divisor.significand).toInt();
  const { quotient, left } = refineQuotient(digits.shl(fractionBits), divisor.digits, estimate);

  const signs = x.bits().xor(y.bits());
  const growsOutward = { rn: signs.like(1, i1), rz: signs.like(0, i1), rd: signs.lt(0), ru: signs.ge(0) }[direction];
  const roundsUp = direction === "rn" ? left.shl(1).gt(divisor.digits) : growsOutward.and(left.gt(0));
  const exponent = dividend.exponent.sub(divisor.exponent);
  const size = pack(roundsUp.select(quotient.add(1), quotient), isSmaller.select(exponent.sub(1), exponent));
  const finite = size.bits().atMost(infinity - 1n);
  const bounded = growsOutward.select(size, finite.asFloat());
  return isOrdinary(x).and(isOrdinary(y)).select(timesSignOf(bounded, signs), x.div(y));
}

/** Corrects the target's own root, on significands read as integers. Their squares wrap, but differ by little. */
export function roundedSqrt(x: Expr): Expr {
  const estimate = x.sqrt();
  if (!x.scope.looseFloats) return estimate;
  const { fractionBits, infinity, smallestNormal } = layoutOf(x);
  const bits = x.bits();
  // The bits of the root are this plus its digits.
  const base = bits.add(x.like(1).bits()).shrU(1).and(infinity).sub(smallestNormal);
  const radicand = bits.shl(fractionBits).shl(bits.not().shrU(fractionBits).and(1));
  // How far the square of root + 1/2 lies above the radicand, less a quarter.
  const overshoot = (root: Expr): Expr => root.squared().add(root.sub(radicand));
  const digits = estimate.bits().sub(base);
  const twiceDigits = digits.add(x.like(2 ** fractionBits).bits()).asFloat();
  const step = lowBitsOfWhole(overshoot(digits).toFloat().div(twiceDigits)).sub(lowBitsOfWhole(x.like(0)));
  // The true root is now nearest to this integer or to the next.
  const lower = digits.sub(step);
  const root = lower.add(overshoot(lower).shrU(x.width - 1));
  const isPositiveNormal = bits.sub(smallestNormal).ltU(infinity - smallestNormal);
  return isPositiveNormal.select(base.add(root).asFloat(), estimate);
}

/** Rounds halves away from zero. */
export function roundAway(x: Expr): Expr {
  const size = x.abs();
  const whole = size.floor();
  return timesSignOf(size.sub(whole).ge(0.5).select(whole.add(1), whole), x);
}

export function ldexp(x: Expr, count: Expr): Expr {
  const { significand, exponent } = unpack(x);
  const scaled = scale(significand, exponent.add(count.cast(arith.SIToFP, x.element)));
  return isOrdinary(x).select(timesSignOf(scaled, x), x);
}

export const logb = (x: Expr): Expr => decompose(magnitudeBits(x).asFloat(), 1)[1];

export function ilogb(x: Expr): Expr {
  const cases = [
    [isOrdinary(x), logb(x).cast(arith.FPToSI, i32)],
    [isInfinite(x), 2 ** 31 - 1],
  ] as const;
  return firstOf(cases, x.like(-(2 ** 31), i32));
}

export function nextAfter(x: Expr, toward: Expr): Expr {
  const [from, to] = [x.bits(), toward.bits()];
  const shrinks = magnitudeBits(toward).lt(magnitudeBits(x));
  const movesInward = from.xor(to).lt(0).or(shrinks);
  const cases = [
    [isNotANumber(x).or(isNotANumber(toward)), NaN],
    [from.eq(to).or(isZero(from.or(to))), toward],
    [isZero(x), copySign(from.like(1), toward)],
  ] as const;
  return firstOf(cases, movesInward.select(from.sub(1), from.add(1)).asFloat());
}

/** The Euclidean length, or its inverse, scaled on the way so that no square overflows or underflows. */
export function norm(coordinates: readonly Expr[], power: 1 | -1): Expr {
  const [first] = coordinates;
  const { bias, infinity, smallestNormal } = layoutOf(first);
  const largest = coordinates.map(magnitudeBits).reduce((most, size) => most.atLeast(size));
  const unit = largest.and(infinity).clamp(smallestNormal, BigInt(2 * bias - 1) * smallestNormal);
  const inverseUnit = unit.from(BigInt(2 * bias) * smallestNormal).asFloat();
  const squares = coordinates.map((x) => settled(x.mul(inverseUnit)).squared());
  const length = settled(squares.reduce((sum, square) => sum.add(square)).sqrt());
  const result = power === 1 ? length.mul(unit.asFloat()) : inverseUnit.div(length);
  const hasInfinity = coordinates.map(isInfinite).reduce((some, is) => some.or(is));
  return hasInfinity.select(Infinity ** power, result);
}
