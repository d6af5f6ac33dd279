// The largest power of two that is known to divide a result: 64 for `program_id * 192`. Wrapping keeps that true.
import { arith, numberOf, type Op, type OpDef, vector } from "../../ir/index.js";
import { LARGEST, widthOf } from "./facts.js";

type Rule = (divisors: readonly number[], op: Op) => number;

const common: Rule = (divisors) => Math.min(...divisors);

function exactQuotient(dividend: number, divisor: number | undefined): number {
  return divisor !== undefined && divisor > 0 && dividend % divisor === 0 ? dividend / divisor : 1;
}

/** What a shift by a constant multiplies or divides by. */
export function shiftFactor({ operands: [, amount], result }: Op): number | undefined {
  const count = numberOf(amount);
  return count !== undefined && count >= 0 && count < widthOf(result.type) ? 2 ** count : undefined;
}

export const each = <R>(defs: readonly OpDef[], rule: R): [OpDef, R][] => defs.map((def) => [def, rule]);

const RULES = new Map<OpDef, Rule>([
  ...each([arith.AddI, arith.SubI, arith.OrI, arith.XOrI, arith.RemSI, arith.RemUI], common),
  ...each([arith.MinSI, arith.MinUI, arith.MaxSI, arith.MaxUI], common),
  ...each([arith.ExtSI, arith.ExtUI, arith.TruncI, vector.Splat], common),
  ...each<Rule>([arith.ShRSI, arith.ShRUI], ([lhs], op) => exactQuotient(lhs, shiftFactor(op))),
  ...each<Rule>([arith.DivSI, arith.DivUI], ([lhs], { operands: [, rhs] }) => exactQuotient(lhs, numberOf(rhs))),
  [arith.Select, ([, ifTrue, ifFalse]) => Math.min(ifTrue, ifFalse)],
  [arith.MulI, ([lhs, rhs]) => lhs * rhs],
  [arith.AndI, ([lhs, rhs]) => Math.max(lhs, rhs)],
  [arith.ShLI, ([lhs], op) => lhs * (shiftFactor(op) ?? 1)],
]);

export function divisorOfResult(op: Op, operands: readonly number[]): number {
  return Math.min(LARGEST, RULES.get(op.def)?.(operands, op) ?? 1);
}

export const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
export const lcm = (a: number, b: number): number => (a / gcd(a, b)) * b;
