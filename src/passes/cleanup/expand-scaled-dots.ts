/**
 * Decodes both operands of each `tt.dot_scaled` to f32, and multiplies them as usual.
 *   before:  %d = tt.dot_scaled %a scale %s, %b, %c lhs = e4m3 rhs = bf16
 *   after:   %d = (tt.dot f32(%a) * repeat(2 ** (%s - 127 - %shift)), f32(%b)) * 2 ** %shift + %c
 */
import {
  arith,
  Builder,
  definePass,
  elementOf,
  f32,
  i32,
  type NoAttrs,
  type OpDef,
  type Shape,
  shapeOf,
  tensorType,
  tt,
  type Value,
} from "../../ir/index.js";
import { type ScaledOperand, scaledOperandsOf } from "../../ir/text/scaled-dot-syntax.js";

const FRACTION_BITS = 23;
const HALF = 126 << FRACTION_BITS;

/** The biased exponents by which any element of 16 bits or fewer, but for bf16, can be scaled to a normal f32. */
const [LOWEST_SAFE, HIGHEST_SAFE] = [27, 227];
const [BIAS, NAN_EXPONENT] = [127, 255];

/** K is the last axis. The true rows are `rows * 2 ** shifts`. */
interface Decoded {
  readonly rows: Value;
  readonly shifts?: Value;
}

export const expandScaledDots = definePass("expand-scaled-dots", "Turns scaled dots into plain ones.", ({ body }) => {
  for (const dot of body.opsOf(tt.DotScaled)) {
    const builder = Builder.before(dot);
    const [lhs, rhs] = scaledOperandsOf(dot);
    const a = decodeRows(builder, lhs);
    const b = decodeRows(builder, { ...rhs, matrix: transpose(builder, rhs.matrix) });
    dot.replaceWith([multiply(builder, a, b, dot.named.accumulator)]);
  }
});

function multiply(builder: Builder, a: Decoded, b: Decoded, accumulator: Value): Value {
  const shape = shapeOf(accumulator.type);
  const dot = (addend: Value): Value => builder.value(tt.Dot, [a.rows, transpose(builder, b.rows), addend]);
  const shifts = [a.shifts, b.shifts && transpose(builder, b.shifts)].filter((shift) => shift !== undefined);
  if (shifts.length === 0) return dot(accumulator);
  const exponents = shifts.reduce(
    (sum, shift) => builder.add(builder.broadcast(shift, shape), sum),
    builder.constant(BIAS, tensorType(shape, i32)),
  );
  const factors = builder.cast(tt.Bitcast, builder.binary(arith.ShLI, exponents, FRACTION_BITS), f32);
  return builder.add(builder.mul(dot(builder.constant(0, accumulator.type)), factors), accumulator);
}

/** One scale covers a run of K. */
function decodeRows(builder: Builder, operand: ScaledOperand): Decoded {
  const numbers = decodeNumbers(builder, operand);
  if (!operand.scale) return { rows: numbers };
  const [shape, runs] = [numbers, operand.scale].map(({ type }) => shapeOf(type));
  const { rows: scales, shifts } = decodeScales(builder, operand.scale);
  const factors = builder.value(tt.ExpandDims, [scales], { axis: runs.length });
  const repeated = builder.broadcast(factors, [...runs, shape[shape.length - 1] / runs[runs.length - 1]]);
  return { rows: builder.mul(numbers, reshape(builder, repeated, shape)), shifts };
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
function decodeScales(builder: Builder, scales: Value): Decoded {
  if (elementOf(scales.type).kind === "float") return { rows: builder.cast(tt.FpToFp, scales, f32) };
  const given = builder.cast(arith.ExtUI, scales, i32);
  const shifts = builder.add(
    excess(builder, given, arith.MinSI, LOWEST_SAFE),
    excess(builder, given, arith.MaxSI, HIGHEST_SAFE),
  );
  const shifted = builder.sub(given, builder.broadcast(shifts, shapeOf(given.type)));
  const isNan = builder.compare("eq", given, NAN_EXPONENT);
  const bits = builder.binary(arith.ShLI, builder.select(isNan, given, shifted), FRACTION_BITS);
  const isExtreme = builder.or(isNan, builder.compare("eq", shifted, 0));
  const decoded = builder.select(isExtreme, builder.or(bits, 1 << (FRACTION_BITS - 1)), bits);
  return { rows: builder.cast(tt.Bitcast, decoded, f32), shifts };
}

/**
 * How far the most extreme exponent of each row lies beyond `bound`. That much of the scale waits until after the
 * dot, where the other operand's may have cancelled it: a GPU flushes what is too small, and what is too large is lost.
 */
function excess(builder: Builder, exponents: Value, extreme: OpDef<NoAttrs>, bound: number): Value {
  const axis = shapeOf(exponents.type).length - 1;
  const combiner = builder.region([i32, i32], ([a, b]) => [builder.binary(extreme, a, b)], tt.ReduceReturn);
  const { result } = builder.op(tt.Reduce, [exponents], { axis }, undefined, [combiner]);
  return builder.value(tt.ExpandDims, [builder.sub(builder.binary(extreme, result, bound), bound)], { axis });
}

function transpose(builder: Builder, matrix: Value): Value {
  const axes = [...shapeOf(matrix.type).keys()];
  return builder.value(tt.Trans, [matrix], { order: [...axes.slice(0, -2), ...axes.slice(-2).reverse()] });
}

function reshape(builder: Builder, tile: Value, shape: Shape): Value {
  return builder.value(tt.Reshape, [tile], {}, tensorType(shape, elementOf(tile.type)));
}
