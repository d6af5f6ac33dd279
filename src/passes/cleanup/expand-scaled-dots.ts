/**
 * Decodes both operands of each `tt.dot_scaled` to f32, and multiplies them as usual.
 *   before:  %d = tt.dot_scaled %a scale %s, %b, %c lhs = e4m3 rhs = bf16
 *   after:   %d = tt.dot f32(%a) * repeat(2 ** (%s - 127)), f32(%b), %c
 */
import {
  arith,
  Builder,
  definePass,
  elementOf,
  f32,
  i32,
  type Shape,
  shapeOf,
  tensorType,
  tt,
  type Value,
} from "../../ir/index.js";
import { type ScaledOperand, scaledOperandsOf } from "../../ir/text/scaled-dot-syntax.js";

const FRACTION_BITS = 23;
const HALF = 126 << FRACTION_BITS;

export const expandScaledDots = definePass("expand-scaled-dots", "Turns scaled dots into plain ones.", ({ body }) => {
  for (const dot of body.opsOf(tt.DotScaled)) {
    const builder = Builder.before(dot);
    const [lhs, rhs] = scaledOperandsOf(dot);
    const a = decodeRows(builder, lhs);
    const b = transpose(builder, decodeRows(builder, { ...rhs, matrix: transpose(builder, rhs.matrix) }));
    dot.replaceWith([builder.value(tt.Dot, [a, b, dot.named.accumulator])]);
  }
});

/** K is the last axis, and one scale covers a run of it. */
function decodeRows(builder: Builder, operand: ScaledOperand): Value {
  const numbers = decodeNumbers(builder, operand);
  if (!operand.scale) return numbers;
  const [shape, runs] = [numbers, operand.scale].map(({ type }) => shapeOf(type));
  const factors = builder.value(tt.ExpandDims, [decodeScale(builder, operand.scale)], { axis: runs.length });
  const repeated = builder.broadcast(factors, [...runs, shape[shape.length - 1] / runs[runs.length - 1]]);
  return builder.mul(numbers, reshape(builder, repeated, shape));
}

function decodeNumbers(builder: Builder, { matrix, format, packedAlongK }: ScaledOperand): Value {
  if (format !== "e2m1") return builder.cast(tt.FpToFp, matrix, f32);
  return packedAlongK ? unpack(builder, matrix) : transpose(builder, unpack(builder, transpose(builder, matrix)));
}

function unpack(builder: Builder, packed: Value): Value {
  const bytes = builder.cast(arith.ExtUI, packed, i32);
  const halves = [bytes, builder.binary(arith.ShRUI, bytes, 4)].map((nibbles) => decodeE2m1(builder, nibbles));
  const shape = shapeOf(packed.type);
  return reshape(builder, builder.value(tt.Join, halves), shape.with(-1, 2 * shape[shape.length - 1]));
}

/** The magnitudes are 0, 0.5, and then normal floats with one bit of fraction. */
function decodeE2m1(builder: Builder, nibbles: Value): Value {
  const magnitude = builder.and(nibbles, 7);
  const normal = builder.add(builder.binary(arith.ShLI, magnitude, FRACTION_BITS - 1), HALF);
  const bits = builder.select(builder.compare("slt", magnitude, 2), builder.mul(magnitude, HALF), normal);
  return builder.cast(tt.Bitcast, builder.or(bits, builder.binary(arith.ShLI, builder.and(nibbles, 8), 28)), f32);
}

/** An integer scale is a biased power of two, in which 0 is below the normal floats and 255 is NaN. */
function decodeScale(builder: Builder, scale: Value): Value {
  if (elementOf(scale.type).kind === "float") return builder.cast(tt.FpToFp, scale, f32);
  const exponent = builder.cast(arith.ExtUI, scale, i32);
  const bits = builder.binary(arith.ShLI, exponent, FRACTION_BITS);
  const isExtreme = builder.or(builder.compare("eq", exponent, 0), builder.compare("eq", exponent, 255));
  return builder.cast(tt.Bitcast, builder.select(isExtreme, builder.or(bits, 1 << (FRACTION_BITS - 1)), bits), f32);
}

function transpose(builder: Builder, matrix: Value): Value {
  const axes = [...shapeOf(matrix.type).keys()];
  return builder.value(tt.Trans, [matrix], { order: [...axes.slice(0, -2), ...axes.slice(-2).reverse()] });
}

function reshape(builder: Builder, tile: Value, shape: Shape): Value {
  return builder.value(tt.Reshape, [tile], {}, tensorType(shape, elementOf(tile.type)));
}
