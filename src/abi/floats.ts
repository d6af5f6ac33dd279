/** The float formats that JavaScript has no array for. */
export type NarrowFloat = "fp16" | "bf16" | "fp8e4nv" | "fp8e5";

/** To nearest with ties to even, or toward zero. */
export type Rounding = "rtne" | "rtz";

export interface FloatFormat {
  readonly exponentBits: number;
  readonly fractionBits: number;
  /** The bits of the largest finite value. */
  readonly largest: number;
  /** The bits of infinity, where the format has it. */
  readonly infinity?: number;
  readonly nan: number;
  /** Overflow gives the largest finite value, as in Triton's casts to fp8. */
  readonly saturates: boolean;
}

export const FLOAT_FORMATS: Readonly<Record<NarrowFloat, FloatFormat>> = {
  fp16: { exponentBits: 5, fractionBits: 10, largest: 0x7bff, infinity: 0x7c00, nan: 0x7e00, saturates: false },
  bf16: { exponentBits: 8, fractionBits: 7, largest: 0x7f7f, infinity: 0x7f80, nan: 0x7fc0, saturates: false },
  fp8e4nv: { exponentBits: 4, fractionBits: 3, largest: 0x7e, nan: 0x7f, saturates: true },
  fp8e5: { exponentBits: 5, fractionBits: 2, largest: 0x7b, infinity: 0x7c, nan: 0x7f, saturates: true },
};

const biasOf = (format: FloatFormat): number => (1 << (format.exponentBits - 1)) - 1;
const signBitOf = (format: FloatFormat): number => 1 << (format.exponentBits + format.fractionBits);
const scratch = new DataView(new ArrayBuffer(8));

export function decodeFloat(bits: number, name: NarrowFloat): number {
  const format = FLOAT_FORMATS[name];
  const magnitude = bits & (signBitOf(format) - 1);
  const sign = bits & signBitOf(format) ? -1 : 1;
  if (magnitude > format.largest) return magnitude === format.infinity ? sign * Infinity : NaN;
  const hiddenOne = 1 << format.fractionBits;
  const exponent = magnitude >> format.fractionBits;
  const significand = (magnitude & (hiddenOne - 1)) + (exponent > 0 ? hiddenOne : 0);
  return sign * significand * 2 ** (Math.max(exponent, 1) - biasOf(format) - format.fractionBits);
}

export function encodeFloat(value: number, name: NarrowFloat, rounding: Rounding = "rtne"): number {
  const format = FLOAT_FORMATS[name];
  if (Number.isNaN(value)) return format.nan;
  const sign = value < 0 || Object.is(value, -0) ? signBitOf(format) : 0;
  const magnitude = Number.isFinite(value) ? encodeMagnitude(Math.abs(value), format, rounding) : Infinity;
  if (magnitude <= format.largest) return sign | magnitude;
  const staysFinite = format.saturates || (rounding === "rtz" && Number.isFinite(value));
  return sign | (staysFinite ? format.largest : format.largest + 1);
}

/** The nearest value that the format holds. */
export function roundFloat(value: number, name: NarrowFloat, rounding: Rounding = "rtne"): number {
  return decodeFloat(encodeFloat(value, name, rounding), name);
}

export function roundHalfToEven(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

function encodeMagnitude(magnitude: number, format: FloatFormat, rounding: Rounding): number {
  scratch.setFloat64(0, magnitude);
  const lowestExponent = 1 - biasOf(format);
  const exponent = Math.max((scratch.getUint16(0) >> 4) - 1023, lowestExponent);
  const steps = magnitude / 2 ** (exponent - format.fractionBits);
  // A significand that rounds up to the next power of two carries into the exponent.
  const significand = rounding === "rtz" ? Math.floor(steps) : roundHalfToEven(steps);
  return ((exponent - lowestExponent) << format.fractionBits) + significand;
}
