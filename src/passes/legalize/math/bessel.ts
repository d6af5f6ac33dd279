/** Bessel functions of order 0 and 1: a polynomial near zero, and a fit of the asymptotic form further out. */
import type { BesselOrder } from "../../../ir/special-functions.js";
import type { Expr } from "../expr.js";
import { firstOf, isInfinite, isZero, keepingNaN, timesSignOf } from "../float-bits.js";
import { exponential, timesExponential } from "./exponential.js";
import { log } from "./logarithm.js";
import { polynomial } from "./polynomial.js";
import { cos, sin } from "./trigonometry.js";

const HANKEL_FROM = 3;

/** x^order P(x^2). */
function nearZero(kind: "J" | "Y" | "I", order: BesselOrder, x: Expr): Expr {
  const even = polynomial(`near${kind}${order}`, x.squared());
  return order === 0 ? even : even.mul(x);
}

/** Hankel's form, in which the phase x - (2 order + 1) pi / 4 is never rounded. */
function oscillation(kind: "J" | "Y", order: BesselOrder, x: Expr): Expr {
  const [sine, cosine, inverse] = [sin(x), cos(x), x.into(1)];
  const [p, q] = [polynomial(`hankelP${order}`, inverse), polynomial(`hankelQ${order}`, inverse)];
  const [plus, minus] = [sine.add(cosine), sine.sub(cosine)];
  const [phaseCos, phaseSin] = order === 0 ? [plus, minus] : [minus, plus.neg()];
  const wave = kind === "J" ? p.mul(phaseCos).sub(q.mul(phaseSin)) : p.mul(phaseSin).add(q.mul(phaseCos));
  return isInfinite(x).select(0, wave.div(x.sqrt().mul(Math.sqrt(Math.PI))));
}

const withParity = (order: BesselOrder, result: Expr, x: Expr): Expr =>
  keepingNaN(x, order === 0 ? result : timesSignOf(result, x));

export function besselJ(order: BesselOrder, x: Expr): Expr {
  const size = x.abs();
  return withParity(order, size.lt(HANKEL_FROM).select(nearZero("J", order, size), oscillation("J", order, size)), x);
}

export function besselY(order: BesselOrder, x: Expr): Expr {
  const logarithmic = log(x).mul(nearZero("J", order, x));
  const singular = logarithmic.mulAdd(2 / Math.PI, nearZero("Y", order, x));
  const cases = [
    [isZero(x), -Infinity],
    [x.lt(HANKEL_FROM), order === 0 ? singular : singular.sub(x.into(2 / Math.PI))],
  ] as const;
  return keepingNaN(x, firstOf(cases, oscillation("Y", order, x)));
}

export function besselI(order: BesselOrder, x: Expr): Expr {
  const size = x.abs().atMost(1000);
  const far = timesExponential(
    polynomial(`farI${order}`, size.into(1).sub(1 / 16)).div(size.sqrt()),
    exponential(size),
  );
  return withParity(order, size.lt(8).select(nearZero("I", order, size), far), x);
}
