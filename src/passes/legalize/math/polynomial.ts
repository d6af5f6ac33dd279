import type { Expr } from "../expr.js";
import { type Coefficients, F32_COEFFICIENTS, F64_COEFFICIENTS } from "./coefficients.js";

export const coefficientsFor = (x: Expr): Coefficients => (x.width === 64 ? F64_COEFFICIENTS : F32_COEFFICIENTS);

/** The fitted polynomial of that name at `x`, by Horner's rule. */
export function polynomial(name: keyof Coefficients, x: Expr): Expr {
  const [leading, ...lower] = coefficientsFor(x)[name].toReversed();
  return lower.reduce((sum, coefficient) => sum.mulAdd(x, coefficient), x.like(leading));
}

/** x + x^3 P(x^2): the exact first term hides most of the rounding in the others. */
export function oddSeries(name: keyof Coefficients, x: Expr): Expr {
  const square = x.squared();
  return x.mul(square).mulAdd(polynomial(name, square), x);
}
