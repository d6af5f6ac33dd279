/** The error function, its complements and their inverses. */
import type { Expr } from "../expr.js";
import { firstOf, isZero, keepingNaN, settled, timesSignOf } from "../float-bits.js";
import { exponentialOfSquare, sigmoidShaped, timesExponential } from "./exponential.js";
import { log } from "./logarithm.js";
import { polynomial } from "./polynomial.js";

export const erf = (x: Expr): Expr => sigmoidShaped("erf", x.width === 64 ? 6 : 3.875, x);

/** e^(x^2) erfc(x) for x >= 0. */
function positiveErfcx(x: Expr): Expr {
  const bounded = x.atMost(2 ** 60);
  return polynomial("erfcx", bounded.sub(2).div(bounded.add(2))).div(x.add(0.5));
}

export function erfcx(x: Expr): Expr {
  const mirrored = positiveErfcx(x.abs());
  return keepingNaN(x, x.lt(0).select(timesExponential(x.like(2), exponentialOfSquare(x, 1)).sub(mirrored), mirrored));
}

/** erfc(x sqrt(factor)), whose Gaussian is computed from x itself, and so escapes the rounding of that product. */
function stretchedErfc(x: Expr, factor: number): Expr {
  const tail = timesExponential(positiveErfcx(x.abs().mul(Math.sqrt(factor))), exponentialOfSquare(x, -factor));
  return keepingNaN(x, x.lt(0).select(tail.from(2), tail));
}

export const erfc = (x: Expr): Expr => stretchedErfc(x, 1);
export const normcdf = (x: Expr): Expr => stretchedErfc(x.neg(), 0.5).mul(0.5);

/** erfinv(x), given 1 - x and 1 + x, which the caller may know more exactly than x. */
function inverseErf(x: Expr, below: Expr, above: Expr): Expr {
  const gap = settled(below).mul(settled(above));
  const w = log(gap).neg();
  const root = w.sqrt();
  const inverseFourthRoot = root.sqrt().into(1);
  const tail = root.mul(polynomial("tailErfinv", inverseFourthRoot.sub(7 / 16)));
  const cases = [
    [isZero(gap), timesSignOf(x.like(Infinity), x)],
    [w.lt(5), x.mul(polynomial("centralErfinv", w.sub(2.5)))],
  ] as const;
  return firstOf(cases, x.mul(tail));
}

export const erfinv = (x: Expr): Expr => inverseErf(x, x.from(1), x.add(1));
export const erfcinv = (y: Expr): Expr => inverseErf(y.from(1), y, y.from(2));
export const normcdfinv = (p: Expr): Expr => erfcinv(p.mul(2)).mul(Math.SQRT2).from(0);
