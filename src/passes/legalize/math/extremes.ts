/** Comparisons, maxima and minima of floats, with their rules for NaN. Of two zeros, either may win. */
import type { arith } from "../../../ir/index.js";
import type { Expr } from "../expr.js";
import { isKnownNumber, isNotANumber } from "../float-bits.js";

/** `atLeast` and `atMost` keep their first operand where either is NaN. */
type Side = "atLeast" | "atMost";

function extreme(side: Side, first: Expr, second: Expr): Expr {
  const mayLoseFirst = first.scope.looseFloats && !isKnownNumber(second);
  const plain = first[side](second);
  return mayLoseFirst ? isNotANumber(second).select(first, plain) : plain;
}

export function ignoringNaN(side: Side, a: Expr, b: Expr): Expr {
  if (isKnownNumber(b) && !isKnownNumber(a)) return ignoringNaN(side, b, a);
  return isKnownNumber(a) ? extreme(side, a, b) : isNotANumber(a).select(b, extreme(side, a, b));
}

export function propagatingNaN(side: Side, a: Expr, b: Expr): Expr {
  if (isKnownNumber(a) && !isKnownNumber(b)) return propagatingNaN(side, b, a);
  const plain = a.scope.looseFloats ? isNotANumber(a).select(a, a[side](b)) : a[side](b);
  return isKnownNumber(b) ? plain : isNotANumber(b).select(b, plain);
}

/** A comparison that is meant to see NaN, for a target whose compiler may assume that there is none. */
export function compareSeeingNaN(predicate: arith.FloatPredicate, a: Expr, b: Expr): Expr | undefined {
  const isPlain = predicate.startsWith("o") && predicate !== "ord" && predicate !== "one";
  if (!a.scope.looseFloats || (isPlain && a.value !== b.value)) return undefined;
  const isUnordered = isNotANumber(a).or(isNotANumber(b));
  const holdsIfOrdered = (): Expr => {
    const relation = predicate.slice(1);
    if (relation === "rd" || relation === "no") return isUnordered.like(Number(predicate === "ord"));
    if (a.value === b.value) return isUnordered.like(Number(["eq", "le", "ge"].includes(relation)));
    return relation === "ne" ? a.eq(b).not() : a.compare(`o${relation}` as arith.FloatPredicate, b);
  };
  return predicate.startsWith("u") ? holdsIfOrdered().or(isUnordered) : holdsIfOrdered().and(isUnordered.not());
}
