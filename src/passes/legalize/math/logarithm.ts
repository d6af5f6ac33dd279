/** Logarithms, and the powers and inverse hyperbolic functions that are built on them. */
import { bitsOf, math, numberOf } from "../../../ir/index.js";
import { type Expr, unlessRare } from "../expr.js";
import {
  firstOf,
  hasSignBit,
  isFiniteNumber,
  isInfinite,
  isNotANumber,
  isTiny,
  isZero,
  keepingNaN,
  layoutOf,
  leadingHalf,
  settled,
  timesSignOf,
} from "../float-bits.js";
import { exp2OfSum } from "./exponential.js";
import { coefficientsFor, polynomial } from "./polynomial.js";

type Decomposed = readonly [significand: Expr, exponent: Expr];

/** A positive, normal x as significand 2^exponent, with the significand from `lowest` up to twice that. */
export function decomposeNormal(x: Expr, lowest: number): Decomposed {
  const { fractionBits } = layoutOf(x);
  const exponent = x.bits().sub(bitsOf(lowest, x.element)).shr(fractionBits);
  return [x.bits().sub(exponent.shl(fractionBits)).asFloat(), exponent.toFloat()];
}

/** The same for any x. Where it is zero, infinite, negative or NaN, the exponent is its logarithm. */
export function decompose(x: Expr, lowest = Math.SQRT1_2): Decomposed {
  const { bias, fractionBits, infinity, smallestNormal } = layoutOf(x);
  const bits = x.bits();
  // Adding the smallest normal number wraps infinity and NaN round to the negative integers.
  return unlessRare(bits.add(smallestNormal).lt(2n * smallestNormal), decomposeNormal(x, lowest), () => {
    // The bits of a subnormal number, read as an integer, are that number scaled up.
    const [significand, exponent] = decomposeNormal(bits.toFloat(), lowest);
    const cases = [
      [isZero(x), -Infinity],
      [bits.eq(infinity), Infinity],
      [bits.lt(0).or(bits.gt(infinity)), NaN],
    ] as const;
    return [significand, firstOf(cases, exponent.sub(bias + fractionBits - 1))];
  });
}

/** log x is exponent log 2 + rest. */
function logarithm(x: Expr): { exponent: Expr; rest: Expr } {
  const [significand, exponent] = decompose(x);
  const f = settled(significand.sub(1));
  return { exponent, rest: f.squared().mulAdd(polynomial("log1p", f), f) };
}

export function log(x: Expr): Expr {
  const { exponent, rest } = logarithm(x);
  return exponent.mulAdd(Math.LN2, rest);
}

export function log2(x: Expr): Expr {
  const { exponent, rest } = logarithm(x);
  return rest.mulAdd(Math.LOG2E, exponent);
}

export function log10(x: Expr): Expr {
  const { exponent, rest } = logarithm(x);
  return exponent.mulAdd(Math.LOG10E * Math.LN2, rest.mul(Math.LOG10E));
}

export function log1p(x: Expr): Expr {
  const sum = settled(x.add(1));
  const { exponent, rest } = logarithm(sum);
  const lost = x.sub(settled(sum.sub(1))).div(sum);
  const isModerate = sum.gt(0).and(sum.lt(2 ** 60));
  const result = exponent.mulAdd(Math.LN2, rest.add(isModerate.select(lost, 0)));
  return keepingNaN(x, isTiny(x).select(x, result));
}

/** log(1 + near) for a moderate x. For a huge one, where `near` has overflowed, log 2x. */
function inverseHyperbolic(x: Expr, near: Expr): Expr {
  const isHuge = x.gt(2 ** 60);
  return log1p(isHuge.select(x, near)).add(isHuge.select(x.like(Math.LN2), 0));
}

/** log(x + sqrt(x^2 + 1)). */
export function asinh(x: Expr): Expr {
  const size = x.abs();
  const square = size.squared();
  return timesSignOf(inverseHyperbolic(size, size.add(square.div(square.add(1).sqrt().add(1)))), x);
}

/** log(x + sqrt(x^2 - 1)). */
export function acosh(x: Expr): Expr {
  const excess = settled(x.sub(1));
  return x.lt(1).select(NaN, inverseHyperbolic(x, excess.add(excess.mul(x.add(1)).sqrt())));
}

export function atanh(x: Expr): Expr {
  const size = x.abs();
  return timesSignOf(log1p(size.add(size).div(size.from(1))).mul(0.5), x);
}

/** log2 of a positive, finite x, as a sum whose first term has half the precision and whose second has the rest. */
function preciseLog2(x: Expr): [high: Expr, low: Expr] {
  const [significand, exponent] = decompose(x);
  // log(1 + f) = 2 atanh(s), with s = f / (2 + f).
  const f = settled(significand.sub(1));
  const s = f.div(f.add(2));
  const [sHigh, fHigh] = [leadingHalf(s), leadingHalf(f)];
  const residual = settled(settled(sHigh.mulAdd(-2, f)).sub(sHigh.mul(fHigh))).sub(sHigh.mul(settled(f.sub(fHigh))));
  const square = s.squared();
  const sLow = s.mul(square).mulAdd(polynomial("atanh", square), residual.div(f.add(2)));

  const [factorHigh, factorLow] = coefficientsFor(x).twoLog2E;
  const leading = settled(sHigh.mul(factorHigh));
  const trailing = settled(sLow.mulAdd(factorHigh + factorLow, sHigh.mul(factorLow)));
  const high = leadingHalf(leading.add(trailing).add(exponent));
  return [high, settled(settled(exponent.sub(high)).add(leading)).add(trailing)];
}

/** x^y for a positive, finite x. */
export function positivePower(x: Expr, y: Expr): Expr {
  const [logHigh, logLow] = preciseLog2(x);
  const limit = 2 ** (layoutOf(x).fractionBits + 14);
  const clamped = y.clamp(-limit, limit);
  const yHigh = leadingHalf(clamped);
  const small = settled(clamped.sub(yHigh)).mulAdd(logHigh, clamped.mul(settled(logLow)));
  return exp2OfSum(settled(yHigh.mul(logHigh)), settled(small));
}

const SMALL_POWERS: ReadonlyMap<number | undefined, (x: Expr) => Expr> = new Map([
  [-1, (x: Expr) => x.into(1)],
  [1, (x: Expr) => x],
  [2, (x: Expr) => x.squared()],
  [3, (x: Expr) => x.squared().mul(x)],
  [4, (x: Expr) => x.squared().squared()],
]);

const isWhole = (x: Expr): Expr => x.floor().eq(x);

/** With the special cases of C's `pow`. The parity is given apart when y is an integer that has been rounded. */
export function pow(x: Expr, y: Expr, isOdd = isWhole(y).and(isWhole(y.mul(0.5)).not())): Expr {
  const shortcut = SMALL_POWERS.get(numberOf(y.value));
  if (shortcut) return shortcut(x);
  const isExtreme = isZero(x).or(isInfinite(x));
  const extreme = isZero(x).xor(hasSignBit(y)).select(x.like(0), Infinity);
  const size = isExtreme.select(extreme, positivePower(x.abs(), y));
  const hasNoRoot = hasSignBit(x).and(isExtreme.or(isWhole(y)).not());
  const cases = [
    [isZero(y).or(x.bits().eq(x.like(1).bits())), 1],
    [isNotANumber(x).or(isNotANumber(y)).or(hasNoRoot), NaN],
  ] as const;
  return firstOf(cases, isOdd.select(timesSignOf(size, x), size));
}

/** An estimate through the logarithm, then one step of Newton's method. */
export function cbrt(x: Expr): Expr {
  const size = x.abs();
  const exponent = log2(size).mul(1 / 3);
  const estimate = exponent.apply(math.Exp2);
  const gap = size.div(estimate.squared()).sub(estimate);
  const root = gap.mulAdd(1 / 3, estimate);
  return isFiniteNumber(x).and(isZero(x).not()).select(timesSignOf(root, x), x);
}
