/** Exact conversions between f32 and the bits of f16, bf16 and fp8. No step depends on subnormal f32 arithmetic. */
import { FLOAT_FORMATS, type FloatFormat, type NarrowFloat, type Rounding } from "../../abi/floats.js";
import { arith, f32, f64, i32, intType, type ScalarType } from "../../ir/index.js";
import type { Expr } from "./expr.js";
import { firstOf, isNotANumber, magnitudeBits, settled, signBit } from "./float-bits.js";

const FRACTION_BITS = 23;
const EXPONENT_MASK = 0x7f800000;

/** The bits of 2^exponent as an f32. */
const powerBits = (exponent: number): number => (exponent + 127) * 2 ** FRACTION_BITS;
const biasOf = (format: FloatFormat): number => 2 ** (format.exponentBits - 1) - 1;
const widthOf = (format: FloatFormat): number => 1 + format.exponentBits + format.fractionBits;

/** The f32 that the bits stand for. */
export function decode(bits: Expr, name: NarrowFloat): Expr {
  const format = FLOAT_FORMATS[name];
  const atTop = bits.resizeU(i32).shl(32 - bits.width);
  if (name === "bf16") return atTop.asFloat();
  const asIfNormal = decodeAsNormal(atTop, format);
  // A subnormal has gained a hidden one. Taking that out lowers its value, and would raise any other.
  const asIfSubnormal = asIfNormal.mulAdd(2, -(2 ** (1 - biasOf(format))));
  const value = asIfNormal.bits().atMost(asIfSubnormal.bits()).or(signBit(atTop)).asFloat();
  if (format.infinity !== undefined) return value;
  const isNan = atTop.shl(1).eq(format.nan << (33 - bits.width));
  return isNan.select(NaN, value);
}

/** The magnitude, with a hidden one whatever the exponent. */
function decodeAsNormal(atTop: Expr, format: FloatFormat): Expr {
  const aligned = atTop.shrU(8 - format.exponentBits);
  const spareExponent = 256 - 2 ** format.exponentBits;
  const spareBits = spareExponent << FRACTION_BITS;
  if (format.infinity === undefined)
    return aligned
      .and(~spareBits)
      .add(powerBits(-biasOf(format)))
      .asFloat();
  // With the spare exponent bits set, the format's infinity and NaN are those of f32, and stay so when scaled.
  const enlarged = aligned.or(spareBits).asFloat();
  return settled(enlarged.mul(2 ** (127 - biasOf(format) - spareExponent)));
}

/** The bits of the narrow float for an f32. */
export function encode(x: Expr, name: NarrowFloat, rounding: Rounding): Expr {
  const format = FLOAT_FORMATS[name];
  const width = widthOf(format);
  if (name === "bf16") return roundedBf16Bits(x, rounding).shrU(16).resize(intType(width));
  const finite = encodeMagnitude(magnitudeBits(x), format, rounding);
  const cases = [[isNotANumber(x), format.nan]] as [Expr, number][];
  if (rounding === "rtz" && !format.saturates) cases.push([magnitudeBits(x).eq(EXPONENT_MASK), format.largest + 1]);
  const sign = signBit(x).shrU(32 - width);
  return firstOf(cases, finite).or(sign).resize(intType(width));
}

/** The bits of an f32, whose high half is the nearest bf16 or the one toward zero. */
function roundedBf16Bits(x: Expr, rounding: Rounding): Expr {
  const bits = x.bits();
  const rounded = rounding === "rtz" ? bits : bits.add(0x7fff).add(bits.shrU(16).and(1));
  return isNotANumber(x).select(FLOAT_FORMATS.bf16.nan << 16, rounded);
}

/** Right in the low 16 bits only. */
function encodeMagnitude(magnitude: Expr, format: FloatFormat, rounding: Rounding): Expr {
  const dropped = FRACTION_BITS - format.fractionBits;
  const lowest = powerBits(1 - biasOf(format));
  const ceiling = rounding === "rtz" || format.saturates ? format.largest : format.largest + 1;
  const size = magnitude.atMost((ceiling << dropped) + powerBits(-biasOf(format)));
  const binade = size.and(EXPONENT_MASK).atLeast(lowest);
  const rebias = -(lowest >> dropped) & 0xffff;
  if (rounding === "rtz") {
    const stepsPerUnit = binade.from(powerBits(format.fractionBits) + powerBits(0)).asFloat();
    return size.asFloat().mul(stepsPerUnit).toInt().add(binade.shrU(dropped)).add(rebias);
  }
  // Added to a number whose last place is one step of the format, the size is rounded to a count of such steps.
  const anchor = binade.add((dropped << FRACTION_BITS) + rebias).asFloat();
  return size.asFloat().add(anchor).bits().add(binade.shrU(dropped));
}

/** The f32 that holds the narrow float nearest to x: the same as encoding and decoding, in half the steps. */
export function roundWithin(x: Expr, name: "fp16" | "bf16"): Expr {
  if (name === "bf16") return roundedBf16Bits(x, "rtne").and(-0x10000).asFloat();
  const size = magnitudeBits(x);
  const binade = size.and(EXPONENT_MASK).clamp(powerBits(-14), powerBits(15));
  const anchor = binade.add(13 << FRACTION_BITS).asFloat();
  const rounded = settled(settled(size.asFloat().add(anchor)).sub(anchor));
  // From 2^16 on, the way up overflows, and there is no way back down.
  const inRange = settled(rounded.mul(2 ** 112)).mul(2 ** -112);
  return inRange.bits().or(signBit(x)).asFloat();
}

/** Converts between f32 and f64. */
export function resizeFloat(x: Expr, type: ScalarType, rounding: Rounding): Expr {
  if (type.bits >= x.width) return x.cast(arith.ExtF, type);
  const nearest = x.cast(arith.TruncF, type);
  if (rounding === "rtne") return nearest;
  return nearest.cast(arith.ExtF, f64).abs().gt(x.abs()).select(nearest.bits().sub(1).asFloat(), nearest);
}

/** An f64 as an f32 whose last bit says that more was dropped, so that rounding it once more gives the right result. */
export function roundToOddSingle(x: Expr): Expr {
  const cut = resizeFloat(x, f32, "rtz");
  return cut.cast(arith.ExtF, f64).eq(x).select(cut, cut.bits().or(1).asFloat());
}
