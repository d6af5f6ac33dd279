import { roundHalfToEven } from "../../abi/floats.js";
import { intLike } from "../constraints.js";
import { defineOp } from "../definition.js";
import { toLane } from "../lanes.js";
import { erf } from "../special-functions.js";
import { commonType, floatOp, SAME_TYPE_SYNTAX } from "./families.js";

export const AbsF = floatOp("math.absf", "Clears the sign bit.", Math.abs);
export const Ceil = floatOp("math.ceil", "Rounds up to a whole number.", Math.ceil);
export const Floor = floatOp("math.floor", "Rounds down to a whole number.", Math.floor);
export const Trunc = floatOp("math.trunc", "Rounds toward zero to a whole number.", Math.trunc);
export const RoundEven = floatOp(
  "math.roundeven",
  "Rounds to the nearest whole number, ties to even.",
  roundHalfToEven,
);
export const Sqrt = floatOp("math.sqrt", "Square root, to within a few ULP.", Math.sqrt);
export const Rsqrt = floatOp("math.rsqrt", "The reciprocal of the square root.", (x) => 1 / Math.sqrt(x));
export const Exp = floatOp("math.exp", "e to the power of x.", Math.exp);
export const Exp2 = floatOp("math.exp2", "2 to the power of x.", (x) => 2 ** x);
export const Log = floatOp("math.log", "Natural logarithm.", Math.log);
export const Log2 = floatOp("math.log2", "Logarithm to base 2.", Math.log2);
export const Sin = floatOp("math.sin", "Sine of an angle in radians.", Math.sin);
export const Cos = floatOp("math.cos", "Cosine of an angle in radians.", Math.cos);
export const Erf = floatOp("math.erf", "The error function.", erf);
export const Fma = floatOp("math.fma", "x * y + z, rounded once where the target can.", (x, y, z) => x * y + z);

export const AbsI = defineOp({
  name: "math.absi",
  summary: "The magnitude of a signed integer. The lowest integer stays as it is.",
  traits: ["pure", "elementwise"],
  operands: { x: intLike },
  syntax: SAME_TYPE_SYNTAX,
  infer: commonType,
  evaluate:
    ({ result }) =>
    (lane) =>
      toLane(lane < 0 ? -lane : lane, result),
});
