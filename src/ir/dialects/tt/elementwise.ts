import {
  anyLanes,
  boolAttr,
  demand,
  demandType,
  floatLike,
  intLike,
  maybe,
  numberLike,
  oneOf,
  pointerLike,
  stringAttr,
  variadic,
} from "../../constraints.js";
import { defineOp, type LaneFunction, type NoAttrs, type OpDef } from "../../definition.js";
import { readingAs, roundingTo, toLane } from "../../lanes.js";
import { externFunction } from "../../libdevice.js";
import { elementOf, type FloatType, withElement } from "../../types.js";
import { reinterpreting, undoCast } from "../arith/casts.js";
import { MaximumF, MaxNumF, MinimumF, MinNumF } from "../arith/float.js";
import { commonType, demandSameShape, floatOp, operandsLike, SAME_TYPE_SYNTAX } from "../families.js";

const CAST = {
  traits: ["pure", "elementwise"],
  syntax: "$0 attrs : type($0) -> type(result)",
  verify: demandSameShape,
} as const;

export const Bitcast: OpDef<NoAttrs> = defineOp({
  ...CAST,
  name: "tt.bitcast",
  summary: "Reads the bits of a number as another type, or changes what a pointer points to.",
  operands: { source: anyLanes },
  result: anyLanes,
  verify(op) {
    demandSameShape(op);
    const [from, to] = [elementOf(op.named.source.type), elementOf(op.result.type)];
    demand(from.bits === to.bits, "the result must be as wide");
    demand((from.kind === "pointer") === (to.kind === "pointer"), "a pointer can only become another pointer");
  },
  evaluate: ({ operands: [from], result }) => (from.kind === "pointer" ? (lane) => lane : reinterpreting(from, result)),
  fold: ({ operands: [source], type }) => undoCast(source, type, [Bitcast]),
});

export const PtrToInt = defineOp({
  ...CAST,
  name: "tt.ptr_to_int",
  summary: "The byte address of a pointer.",
  operands: { source: pointerLike },
  result: intLike,
});

export const IntToPtr = defineOp({
  ...CAST,
  name: "tt.int_to_ptr",
  summary: "The pointer with a byte address. WebGPU has no addresses, and refuses it.",
  operands: { source: intLike },
  result: pointerLike,
  fold: ({ operands: [source], type }) => undoCast(source, type, [PtrToInt]),
});

export const FpToFp = defineOp({
  ...CAST,
  name: "tt.fp_to_fp",
  summary: "Converts between any two float types, rounding to nearest even or toward zero. fp8 saturates.",
  operands: { source: floatLike },
  attrs: { rounding: maybe(oneOf("rtne", "rtz")) },
  result: floatLike,
  syntax: "$0 attrs[, rounding = @rounding] : type($0) -> type(result)",
  evaluate: ({ result, attrs }) => roundingTo(result as FloatType, attrs.rounding) as LaneFunction,
});

export const ClampF = defineOp({
  name: "tt.clampf",
  summary: "Limits x to the range from y to z. A NaN becomes y, unless it is propagated.",
  traits: ["pure", "elementwise"],
  operands: operandsLike(floatLike, 3),
  attrs: { propagateNan: oneOf("none", "all") },
  syntax: "$*, propagateNan = @propagateNan attrs : type(result)",
  infer: commonType,
  evaluate(context) {
    const bounds = context.attrs.propagateNan === "all" ? [MaximumF, MinimumF] : [MaxNumF, MinNumF];
    const [max, min] = bounds.map((def) => def.evaluate?.(context) as LaneFunction);
    return (x, low, high) => min(max(x, low), high);
  },
});

export const PreciseDivF = floatOp("tt.precise_divf", "Float quotient, correctly rounded.", (a, b) => a / b);
export const PreciseSqrt = floatOp("tt.precise_sqrt", "Square root, correctly rounded.", Math.sqrt);

export const MulHiUI = defineOp({
  name: "tt.mulhiui",
  summary: "The high half of the unsigned product.",
  traits: ["pure", "elementwise", "commutative"],
  operands: operandsLike(intLike, 2),
  syntax: SAME_TYPE_SYNTAX,
  infer: commonType,
  evaluate({ result }) {
    const read = readingAs("unsigned", result.bits);
    return (lhs, rhs) => toLane((BigInt(read(lhs)) * BigInt(read(rhs))) >> BigInt(result.bits), result);
  },
});

export const ExternElementwise = defineOp({
  name: "tt.extern_elementwise",
  summary: "A function of libdevice, named by its symbol.",
  traits: ["pure", "elementwise"],
  operands: { arguments: variadic(numberLike) },
  attrs: { symbol: stringAttr, libname: stringAttr, libpath: stringAttr, pure: boolAttr },
  result: numberLike,
  syntax: "$* attrs : signature",
  verify({ operands, result, attrs: { symbol } }) {
    demand(externFunction(symbol), `${symbol} is not a libdevice function that tilec has`);
    for (const { type } of operands) demandType(type, withElement(result.type, elementOf(type)), "each operand");
  },
  evaluate({ result, attrs: { symbol } }) {
    const exact = externFunction(symbol)?.evaluate as LaneFunction;
    return (...lanes) => toLane(exact(...lanes), result);
  },
});
