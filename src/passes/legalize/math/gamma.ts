/** The gamma function and its logarithm: a recurrence for small arguments, Stirling's series for the others. */
import type { Expr } from "../expr.js";
import { firstOf, isInfinite, isTiny, keepingNaN, settled } from "../float-bits.js";
import { exponential, timesExponential } from "./exponential.js";
import { log, positivePower } from "./logarithm.js";
import { polynomial } from "./polynomial.js";
import { sinpi } from "./trigonometry.js";

const STIRLING_FROM = 6.5;

/** Γ(x) is e^logNearTwo divided by `factor` if `isBelow`, and else multiplied by it. */
function fromNearTwo(x: Expr): { logNearTwo: Expr; factor: Expr; isBelow: Expr } {
  const whole = x.round();
  const t = settled(x.sub(whole));
  const above = [2, 3, 4, 5].map((n) => whole.gt(n).select(t.add(n), 1)).reduce((product, term) => product.mul(term));
  const isBelow = whole.lt(2);
  const below = whole.lt(1).select(x.mulAdd(x, x), x);
  return { logNearTwo: t.mul(polynomial("lgamma", t)), factor: isBelow.select(below, above), isBelow };
}

function stirlingTail(x: Expr): Expr {
  const inverse = x.into(1);
  return inverse.mul(polynomial("stirling", inverse.squared()));
}

export function lgamma(x: Expr): Expr {
  const size = x.abs();
  const isSmall = size.lt(STIRLING_FROM);
  const { logNearTwo, factor, isBelow } = fromNearTwo(size);
  const logarithm = log(isSmall.select(factor, size));
  const large = size.sub(0.5).mulAdd(logarithm.sub(1), stirlingTail(size).add((Math.log(2 * Math.PI) - 1) / 2));
  const positive = isSmall.select(logNearTwo.add(isBelow.select(logarithm.neg(), logarithm)), large);
  const sine = sinpi(size).abs();
  const reflection = log(size.mul(sine).mul(1 / Math.PI));
  const isReflected = x.lt(0).and(isTiny(x).not());
  const cases = [
    [isInfinite(x).or(isReflected.and(sine.eq(0))), Infinity],
    [isReflected, reflection.add(positive).neg()],
  ] as const;
  return keepingNaN(x, firstOf(cases, positive));
}

export function tgamma(x: Expr): Expr {
  const size = x.abs().atMost(x.width === 64 ? 190 : 45);
  const isSmall = size.lt(STIRLING_FROM);
  const { logNearTwo, factor, isBelow } = fromNearTwo(size);
  // Γ(|x|) is `most` times `power`, which stay in range even where it does not.
  const power = isSmall.select(1, positivePower(size, size.mulAdd(0.5, -0.25)));
  const growth = exponential(isSmall.select(logNearTwo, size.neg()), isSmall.select(0, stirlingTail(size)));
  const scaled = timesExponential(isSmall.select(1, power.mul(Math.sqrt(2 * Math.PI))), growth);
  const most = isSmall.select(isBelow.select(scaled.div(factor), scaled.mul(factor)), scaled);
  const reflected = settled(sinpi(x).mul(size).mul(most).into(Math.PI)).div(power);
  const cases = [
    [isTiny(x), x.into(1)],
    [x.lt(0), x.floor().eq(x).select(NaN, reflected)],
  ] as const;
  return keepingNaN(x, firstOf(cases, most.mul(power)));
}
