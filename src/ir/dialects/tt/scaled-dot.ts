/** The product of matrices in the microscaling formats. It is expanded as soon as it is read. */
import { anyTensor, boolAttr, demand, demandType, maybe, oneOf, variadic } from "../../constraints.js";
import { defineOp } from "../../definition.js";
import { type ScaledOperand, scaledDotSyntax, scaledOperandsOf } from "../../text/scaled-dot-syntax.js";
import {
  bf16,
  elementOf,
  f8e4m3,
  f8e5m2,
  f16,
  f32,
  i8,
  type Shape,
  sameShape,
  shapeOf,
  tensorType,
} from "../../types.js";

/** The type that holds each format. A byte of e2m1 has two numbers, the first in its low half. */
export const SCALED_FORMATS = { e2m1: i8, e4m3: f8e4m3, e5m2: f8e5m2, bf16, fp16: f16 } as const;
export type ScaledFormat = keyof typeof SCALED_FORMATS;

const format = oneOf(...(Object.keys(SCALED_FORMATS) as ScaledFormat[]));

/** The shape of an operand's numbers, with K last. */
function rowsOf({ matrix, scale, format, packedAlongK }: ScaledOperand, side: number): Shape {
  demandType(elementOf(matrix.type), SCALED_FORMATS[format as ScaledFormat], `an element in ${format}`);
  const shape = shapeOf(matrix.type);
  demand(shape.length >= 2, "the operands need two axes or more");
  const [rows, depth] = side === 0 ? shape.slice(-2) : shape.slice(-2).reverse();
  const perByte = format === "e2m1" ? 2 : 1;
  const unpacked = [...shape.slice(0, -2), ...(packedAlongK ? [rows, depth * perByte] : [rows * perByte, depth])];
  if (!scale) return unpacked;
  const runs = shapeOf(scale.type);
  const fits =
    sameShape(runs.slice(0, -1), unpacked.slice(0, -1)) && runs[runs.length - 1] <= unpacked[unpacked.length - 1];
  demand(fits && elementOf(scale.type).bits === 8, `${scale.type.text} cannot scale ${matrix.type.text}`);
  return unpacked;
}

export const DotScaled = defineOp({
  name: "tt.dot_scaled",
  summary: "Like tt.dot, on operands in which each run of elements along K may share a scale.",
  traits: ["pure"],
  operands: { a: anyTensor, b: anyTensor, accumulator: anyTensor, scales: variadic(anyTensor) },
  attrs: {
    lhs: format,
    rhs: format,
    lhsScaled: boolAttr,
    rhsScaled: boolAttr,
    lhs_k_pack: maybe(boolAttr),
    rhs_k_pack: maybe(boolAttr),
    fastMath: maybe(boolAttr),
  },
  result: anyTensor,
  syntax: scaledDotSyntax,
  verify(op) {
    const { attrs, result } = op;
    const { a, b, accumulator, scales } = op.named;
    demand(scales.length === Number(attrs.lhsScaled) + Number(attrs.rhsScaled), "an operand is missing");
    const [left, right] = scaledOperandsOf(op).map(rowsOf);
    const problem = `${a.type.text} cannot multiply ${b.type.text}`;
    demand(sameShape(left.toSpliced(-2, 1), right.toSpliced(-2, 1)), problem);
    const product = tensorType(left.with(-1, right[right.length - 2]), f32);
    demandType(accumulator.type, product, "the accumulator");
    demandType(result.type, product, "the result");
  },
});
