import type { OpDef } from "../../definition.js";
import { floatOp } from "../families.js";
import { isConstant } from "./constant.js";

/** `x op identity` is x, exactly. For a sum that is -0.0, since -0.0 + 0.0 is 0.0. */
function dropping(identity: number): OpDef["fold"] {
  return ({ operands: [lhs, rhs] }) => (isConstant(rhs, identity) ? lhs : undefined);
}

function skippingNaN(pick: (a: number, b: number) => number): (a: number, b: number) => number {
  return (a, b) => (Number.isNaN(a) ? b : Number.isNaN(b) ? a : pick(a, b));
}

const commutative = { traits: ["commutative"] } as const;
const max = (a: number, b: number): number => Math.max(a, b);
const min = (a: number, b: number): number => Math.min(a, b);

export const AddF = floatOp("arith.addf", "Float sum.", (a, b) => a + b, { ...commutative, fold: dropping(-0) });
export const SubF = floatOp("arith.subf", "Float difference.", (a, b) => a - b, { fold: dropping(0) });
export const MulF = floatOp("arith.mulf", "Float product.", (a, b) => a * b, { ...commutative, fold: dropping(1) });
export const DivF = floatOp("arith.divf", "Float quotient, to within a few ULP.", (a, b) => a / b, {
  fold: dropping(1),
});
export const RemF = floatOp("arith.remf", "Float remainder, with the sign of the dividend.", (a, b) => a % b);
export const NegF = floatOp("arith.negf", "Flips the sign bit.", (x) => -x);
export const MaxNumF = floatOp("arith.maxnumf", "The larger float; a NaN is ignored.", skippingNaN(max), commutative);
export const MinNumF = floatOp("arith.minnumf", "The smaller float; a NaN is ignored.", skippingNaN(min), commutative);
export const MaximumF = floatOp("arith.maximumf", "The larger float, or NaN if either is.", max, commutative);
export const MinimumF = floatOp("arith.minimumf", "The smaller float, or NaN if either is.", min, commutative);
