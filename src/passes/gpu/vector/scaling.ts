// What bf16 operands need on their way to the matrix units. They come two to a word, or as f32 that are yet to be rounded.
import { arith, type Builder, bf16, elementOf, f32, gpu, i32, math, type Value } from "../../../ir/index.js";
import { BAND, BIAS, F16_TOP, PART } from "../bands.js";
import { bitsBelow, sumOf } from "../bit-layout.js";
import { concat, everyNth, keepingRounding, laneOf, lanesOf, opaqueZero, pack, slice, type Thread } from "./shares.js";
import { changeQuads } from "./staging.js";

const FRACTION_BITS = 7;
const [SIGN, FRACTION, F16_INFINITY] = [0x8000, 0x7f, 0x7c00];
/** A shift by one of these drops an element's sign, and brings its exponent to the top byte. */
const TO_TOP = [1, 17];
/** With these bits, two small integers are normal f16, whose maxima take one instruction. */
const NORMAL_HALVES = 0x04000400;
const LAST_PLACE = 2 ** (24 - FRACTION_BITS);

const isWide = (share: Value): boolean => elementOf(share.type) === f32;
const asFloats = (builder: Builder, bits: Value): Value => builder.cast(arith.Bitcast, bits, f32);
const asBits = (builder: Builder, floats: Value): Value => builder.cast(arith.Bitcast, floats, i32);

/** For floats far from the ends of f32's range. Each is added to a number whose last place is its own step in bf16. */
function roundedToBf16(builder: Builder, floats: Value): Value {
  const binade = asFloats(builder, builder.and(asBits(builder, floats), 0xff800000));
  const plus = (times: number, addend: Value): Value =>
    builder.value(math.Fma, [binade, builder.constant(times, floats.type), addend]);
  const sum = keepingRounding(builder, asBits(builder, plus(2 ** 16, floats)));
  return plus(-(2 ** 16), asFloats(builder, sum));
}

export function scaleToF16(builder: Builder, share: Value, scale: Value, fits: Value): Value {
  const ownBits = (): Value[] => [pack(builder, builder.cast(arith.TruncF, share, bf16))];
  const scaled = (floats: Value): Value => builder.mul(floats, builder.splat(scale, floats.type));
  const halves = (): Value[] => {
    if (isWide(share))
      return [0, 1].map((half) => roundedToBf16(builder, scaled(everyNth(builder, share, half % lanesOf(share), 2))));
    const words = pack(builder, share);
    const tops = [builder.binary(arith.ShLI, words, 16), builder.and(words, 0xffff0000)];
    return tops.map((bits) => scaled(asFloats(builder, bits)));
  };
  return builder.ifElse(fits, () => [builder.value(gpu.EncodeF16Pair, halves())], ownBits)[0];
}

function foldLanes(builder: Builder, def: typeof arith.MaxUI, words: Value): Value {
  const half = lanesOf(words) / 2;
  if (half < 1) return words;
  const [low, high] = [0, half].map((start) => slice(builder, words, start, half));
  return foldLanes(builder, def, builder.binary(def, low, high));
}

/** One is taken off the smallest magnitude first, so that zero wraps. The largest may yet be rounded up. */
export function ownExtremes(builder: Builder, share: Value): Value {
  const magnitudes = isWide(share)
    ? builder.binary(arith.ShLI, asBits(builder, share), 1)
    : concat(
        builder,
        TO_TOP.map((shift) => builder.binary(arith.ShLI, pack(builder, share), shift)),
      );
  const smallest = foldLanes(builder, arith.MinUI, builder.sub(magnitudes, isWide(share) ? 1 : LAST_PLACE));
  const largest = foldLanes(builder, arith.MaxUI, magnitudes);
  const rounded = isWide(share)
    ? builder.add(builder.binary(arith.MinUI, largest, 0xff000000), LAST_PLACE / 2)
    : largest;
  const [low, high] = [rounded, builder.not(smallest)].map((word) => builder.binary(arith.ShRUI, word, 24));
  return builder.or(builder.or(low, builder.binary(arith.ShLI, high, 16)), NORMAL_HALVES);
}

/** It shuffles, since NVIDIA's driver has given wrong values for `subgroupMax` in large shaders. */
export function largestOfAll({ builder, workgroup }: Thread, words: readonly Value[]): Value[] {
  const inSubgroup = bitsBelow(2 ** workgroup.laneBits).reduce(
    (own, mask) => builder.value(gpu.LargerHalves, [own, builder.value(gpu.ShuffleXor, [own], { mask })]),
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

/** Two operands lie one after the other in the buffer. Each that still has the bits of bf16 becomes its part. */
export function takeParts(thread: Thread, buffer: Value, sizes: readonly number[], parts: readonly Value[]): void {
  const { builder } = thread;
  const isCut = (part: Value): Value => builder.compare("ne", part, PART.whole);
  const cut = (quad: Value, place: Value): Value => {
    const part = builder.select(builder.compare("ult", place, sizes[0]), parts[0], parts[1]);
    return builder.ifElse(
      isCut(part),
      () => [partOfQuad(builder, quad, part)],
      () => [quad],
    )[0];
  };
  builder.ifElse(
    builder.or(isCut(parts[0]), isCut(parts[1])),
    () => void changeQuads(thread, buffer, sumOf(sizes), cut),
  );
}

/** It is rare, so the words go through a loop that drivers cannot unroll. */
function partOfQuad(builder: Builder, quad: Value, part: Value): Value {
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
