// What bf16 operands need on their way to the matrix units. It works on whole words, two elements at a time.
import { arith, type Builder, f32, gpu, type Value } from "../../../ir/index.js";
import { BAND, BIAS, F16_TOP, PART } from "../bands.js";
import { bitsBelow } from "../bit-layout.js";
import { concat, laneOf, lanesOf, opaqueZero, pack, slice, type Thread } from "./shares.js";

const FRACTION_BITS = 7;
const [SIGN, FRACTION, F16_INFINITY] = [0x8000, 0x7f, 0x7c00];
/** A shift by one of these drops an element's sign, and brings its exponent to the top byte. */
const TO_TOP = [1, 17];
const LAST_PLACE = 2 ** (24 - FRACTION_BITS);

export function scaleToF16(builder: Builder, share: Value, scale: Value, fits: Value): Value {
  const words = pack(builder, share);
  const convert = (): Value[] => {
    const halves = [builder.binary(arith.ShLI, words, 16), builder.and(words, 0xffff0000)];
    const factor = builder.splat(scale, words.type);
    const scaled = halves.map((bits) => builder.mul(builder.cast(arith.Bitcast, bits, f32), factor));
    return [builder.value(gpu.EncodeF16Pair, scaled)];
  };
  return builder.ifElse(fits, convert, () => [words])[0];
}

function foldLanes(builder: Builder, def: typeof arith.MaxUI, words: Value): Value {
  const half = lanesOf(words) / 2;
  if (half < 1) return words;
  const [low, high] = [0, half].map((start) => slice(builder, words, start, half));
  return foldLanes(builder, def, builder.binary(def, low, high));
}

/** A thread's largest magnitude, and the complement of its smallest. One is taken off that first, so that zero wraps. */
export function ownExtremes(builder: Builder, share: Value): Value[] {
  const words = pack(builder, share);
  const [high, low] = TO_TOP.map((shift) => builder.binary(arith.ShLI, words, shift));
  const smallest = builder.binary(arith.MinUI, builder.sub(high, LAST_PLACE), builder.sub(low, LAST_PLACE));
  return [
    foldLanes(builder, arith.MaxUI, builder.binary(arith.MaxUI, high, low)),
    builder.not(foldLanes(builder, arith.MinUI, smallest)),
  ];
}

/** It shuffles, since NVIDIA's driver has given wrong values for `subgroupMax` in large shaders. */
export function largestOfAll({ builder, workgroup }: Thread, words: readonly Value[]): Value[] {
  const inSubgroup = bitsBelow(2 ** workgroup.laneBits).reduce(
    (own, mask) => builder.binary(arith.MaxUI, own, builder.value(gpu.ShuffleXor, [own], { mask })),
    concat(builder, words),
  );
  const largest = builder.value(gpu.WorkgroupMax, [inSubgroup]);
  return words.map((_, lane) => laneOf(builder, largest, lane));
}

const exponentOf = (builder: Builder, half: Value): Value =>
  builder.and(builder.binary(arith.ShRUI, half, FRACTION_BITS), 255);

/** The significand is converted as an integer, since arithmetic on floats may drop a subnormal. */
function inBand(builder: Builder, half: Value, top: Value): Value {
  const exponent = exponentOf(builder, half);
  const hiddenOne = builder.binary(arith.ShLI, builder.binary(arith.MinUI, exponent, 1), FRACTION_BITS);
  const significand = builder.cast(arith.UIToFP, builder.or(builder.and(half, FRACTION), hiddenOne), f32);
  const drop = builder.sub(top, builder.binary(arith.MaxUI, exponent, 1));
  const power = builder.binary(arith.ShLI, builder.sub(F16_TOP - FRACTION_BITS, drop), 23);
  const signed = builder.or(power, builder.binary(arith.ShLI, builder.and(half, SIGN), 16));
  const scale = builder.select(builder.compare("ult", drop, BAND), signed, 0);
  return builder.mul(significand, builder.cast(arith.Bitcast, scale, f32));
}

/** Infinities and NaN as they are, and each other number but zero as the f16 with the bits of `unit` and its sign. */
function specialOrSign(builder: Builder, half: Value, unit: Value): Value {
  const isSpecial = builder.compare("eq", exponentOf(builder, half), 2 * BIAS + 1);
  const special = builder.or(builder.and(half, FRACTION), F16_INFINITY);
  const finite = builder.binary(arith.MinUI, builder.and(half, SIGN - 1), unit);
  return builder.or(builder.select(isSpecial, special, finite), builder.and(half, SIGN));
}

/** One part of a quad of bf16, as f16. It is rare, so the words go through a loop that drivers cannot unroll. */
export function takePart(builder: Builder, quad: Value, part: Value): Value {
  return builder.forLoop([0, builder.add(opaqueZero(builder), 4), 1], [quad], (_, [words]) => [
    concat(builder, [slice(builder, words, 1, 3), partOfWord(builder, laneOf(builder, words, 0), part)]),
  ])[0];
}

function partOfWord(builder: Builder, word: Value, part: Value): Value {
  const halves = [word, builder.binary(arith.ShRUI, word, 16)];
  const band = (): Value[] => {
    const scaled = halves.map((half) => inBand(builder, half, part));
    return [builder.value(gpu.EncodeF16Pair, scaled)];
  };
  const specials = (): Value[] => {
    const [low, high] = halves.map((half) => specialOrSign(builder, half, builder.sub(part, PART.specials)));
    return [builder.or(low, builder.binary(arith.ShLI, high, 16))];
  };
  return builder.ifElse(builder.compare("ult", part, PART.specials), band, specials)[0];
}
