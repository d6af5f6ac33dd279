/** Exponentials and hyperbolic functions. Each writes its result as 2^k times a polynomial of what is left. */
import type { Expr } from "../expr.js";
import { isTiny, keepingNaN, layoutOf, leadingHalf, powerOfTwo, scale, settled, timesSignOf } from "../float-bits.js";
import { coefficientsFor, oddSeries, polynomial } from "./polynomial.js";

/** x - k log 2, where the large product is exact. */
function lessMultipleOfLn2(x: Expr, k: Expr): Expr {
  const [high, low] = coefficientsFor(x).ln2;
  return k.mulAdd(-low, settled(k.mulAdd(-high, x)));
}

/**
 * Softmax spends most of its time here. With k rounded down, one power of two spans exactly the normal range, and
 * gives zero and infinity beyond it. Subnormal results are zero, as on GPUs, which spares later code their slowness.
 */
export function exp(x: Expr): Expr {
  const { bias } = layoutOf(x);
  const clamped = x.clamp((0.5 - bias) * Math.LN2, (1.5 + bias) * Math.LN2);
  const k = clamped.mul(Math.LOG2E).floor();
  const r = lessMultipleOfLn2(clamped, k);
  return keepingNaN(x, polynomial("exp", r).mulAdd(r, 1).mul(powerOfTwo(k)));
}

export function exp2(x: Expr): Expr {
  const { bias } = layoutOf(x);
  const clamped = x.clamp(-bias, bias + 1);
  const k = clamped.floor();
  const r = clamped.sub(k);
  return keepingNaN(x, polynomial("exp2", r).mulAdd(r, 1).mul(powerOfTwo(k)));
}

/** (1 + excess) 2^k, which may be far out of range. */
interface Exponential {
  readonly excess: Expr;
  readonly k: Expr;
}

const smallExpm1 = (r: Expr): Expr => r.squared().mulAdd(polynomial("expm1", r), r);

/** Beyond this, an exponential is out of range whatever it is multiplied by. */
const exponentLimit = (x: Expr): number => 2 * layoutOf(x).bias * Math.LN2;

/** e^(x + small), where `small` holds digits that x has no room for. */
export function exponential(x: Expr, small?: Expr): Exponential {
  const clamped = x.clamp(-exponentLimit(x), exponentLimit(x));
  const k = (small ? clamped.add(small) : clamped).mul(Math.LOG2E).round();
  const r = lessMultipleOfLn2(clamped, k);
  return { excess: smallExpm1(small ? settled(r).add(small) : r), k };
}

/** e^(factor x^2) for a factor that is a power of two, without the rounding error of x^2. */
export function exponentialOfSquare(x: Expr, factor: number): Exponential {
  const size = x.abs().atMost(Math.sqrt(exponentLimit(x) / Math.abs(factor)));
  const high = leadingHalf(size);
  return exponential(settled(high.squared().mul(factor)), settled(size.sub(high).mul(size.add(high)).mul(factor)));
}

export function timesExponential(factor: Expr, { excess, k }: Exponential): Expr {
  return scale(factor.mulAdd(excess, factor), k);
}

/** 2^(x + small). */
export function exp2OfSum(x: Expr, small: Expr): Expr {
  const limit = 2 * layoutOf(x).bias;
  const k = x.add(small).clamp(-limit, limit).round();
  const r = settled(x.sub(k)).add(small).clamp(-1, 1);
  return scale(smallExpm1(r.mul(Math.LN2)).add(1), k);
}

export function exp10(x: Expr): Expr {
  const [log2High, log2Low] = coefficientsFor(x).log2Of10;
  const clamped = x.clamp(-400, 400);
  const high = leadingHalf(clamped);
  const small = settled(clamped.sub(high)).mulAdd(log2High, clamped.mul(log2Low));
  return keepingNaN(x, exp2OfSum(settled(high.mul(log2High)), settled(small)));
}

export function expm1(x: Expr): Expr {
  const { excess, k } = exponential(x.clamp(-40, (layoutOf(x).bias + 1.25) * Math.LN2));
  // Halved, since 2^k itself overflows a little before the result does.
  const half = powerOfTwo(k.sub(1));
  const result = settled(half.mulAdd(excess, settled(half.sub(0.5)))).mul(2);
  return keepingNaN(x, isTiny(x).select(x, result));
}

const halfExp = (x: Expr): Expr => timesExponential(x.like(0.5), exponential(x));

export function cosh(x: Expr): Expr {
  const half = halfExp(x.abs());
  return keepingNaN(x, half.add(half.into(0.25)));
}

export function sinh(x: Expr): Expr {
  const size = x.abs();
  const half = halfExp(size);
  return keepingNaN(x, timesSignOf(size.lt(1).select(oddSeries("sinh", size), half.sub(half.into(0.25))), x));
}

/**
 * An odd function that levels off at 1, as x P(x^2) / Q(x^2). Beyond `limit` the ratio stands still, so the product
 * outgrows 1 and is cut back to it exactly.
 */
export function sigmoidShaped(name: "tanh" | "erf", limit: number, x: Expr): Expr {
  const square = x.squared().atMost(limit * limit);
  const [dividend, divisor] = [x.mul(polynomial(name, square)), polynomial(`${name}Divisor`, square)];
  return keepingNaN(x, dividend.div(divisor).clamp(-1, 1));
}

export const tanh = (x: Expr): Expr => sigmoidShaped("tanh", x.width === 64 ? 19 : 9, x);
