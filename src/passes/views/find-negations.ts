/**
 * Triton 3.6 cannot compile `arith.negf`, so `ttir` subtracts from -0.0. A target need not keep the sign of a zero
 * through that, and flips a bit more cheaply.
 *   before:  %y = arith.subf -0.0, %x
 *   after:   %y = arith.negf %x
 */
import { applyPatterns, arith, definePass, definePattern, isConstant } from "../../ir/index.js";

const negation = definePattern({
  root: arith.SubF,
  rewrite: ({ named: { lhs, rhs } }, builder) => (isConstant(lhs, -0) ? builder.value(arith.NegF, [rhs]) : undefined),
});

export const findNegations = definePass("find-negations", "Turns -0.0 - x into a flip of the sign.", ({ body }) => {
  applyPatterns(body, [negation]);
});
