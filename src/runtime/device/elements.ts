// Conversion between JavaScript's numbers and the bytes of a tensor.
import { decodeFloat, encodeFloat, FLOAT_FORMATS, type NarrowFloat } from "../../abi/floats.js";
import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import { describeValue, isScalar, type Scalar } from "../../abi/values.js";
import type { ArrayOf, Bytes, Numbers } from "../api.js";
import { DeviceError } from "../errors.js";
import { isCount } from "../numbers.js";

interface Storage extends ArrayBufferView {
  [index: number]: number | bigint;
}

/** The array that holds the bits of each type. The types that JavaScript has itself come first. */
const STORAGE = {
  fp64: Float64Array,
  fp32: Float32Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  u64: BigUint64Array,
  i1: Uint8Array,
  fp16: Uint16Array,
  bf16: Uint16Array,
  fp8e4nv: Uint8Array,
  fp8e5: Uint8Array,
} as const satisfies Record<DType, unknown>;

const DTYPES = Object.keys(STORAGE) as DType[];

export function isNarrowFloat(dtype: DType): dtype is NarrowFloat {
  return dtype in FLOAT_FORMATS;
}

export function checkDType(dtype: DType): void {
  if (!DTYPES.includes(dtype)) {
    throw new DeviceError(`${describeValue(dtype)} is not an element type; use one of ${DTYPES.join(", ")}`);
  }
}

export function lengthIn(byteLength: number, dtype: DType): number {
  checkDType(dtype);
  const count = byteLength / BYTES_PER_ELEMENT[dtype];
  if (!isCount(count)) throw new DeviceError(`${byteLength} bytes are not a whole number of ${dtype} elements`);
  return count;
}

/** The type of a typed array's elements. */
export function nativeDType(data: Numbers): DType | undefined {
  // The tag, unlike `instanceof`, also knows an array from another frame.
  const tag = (data as Partial<Float32Array> | undefined)?.[Symbol.toStringTag]?.replace("Clamped", "");
  return DTYPES.find((dtype) => STORAGE[dtype].name === tag);
}

export function asBytes(bytes: Bytes): Uint8Array {
  if (ArrayBuffer.isView(bytes)) return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  if (/ArrayBuffer/.test(bytes?.[Symbol.toStringTag])) return new Uint8Array(bytes);
  throw new DeviceError(`expected a typed array or an ArrayBuffer, not ${describeValue(bytes)}`);
}

/** The result may share memory with `data`. */
export function encodeElements(data: Numbers, dtype: DType): Uint8Array {
  const native = nativeDType(data);
  if (native === dtype) return asBytes(data as Float32Array);
  if (native === undefined) checkPlainArray(data);
  const storage: Storage = new STORAGE[dtype](data.length);
  const encode = encoderFor(dtype);
  for (let index = 0; index < data.length; index++) storage[index] = encode(data[index]);
  return asBytes(storage);
}

/** Takes over `bytes`, which must start a buffer. */
export function decodeElements<D extends DType>(bytes: Uint8Array, dtype: D): ArrayOf[D] {
  const length = bytes.length / BYTES_PER_ELEMENT[dtype];
  const stored = new STORAGE[dtype](bytes.buffer as ArrayBuffer, 0, length);
  if (!isNarrowFloat(dtype)) return stored as ArrayOf[D];
  const values = new Float32Array(length);
  for (let index = 0; index < length; index++) values[index] = decodeFloat(Number(stored[index]), dtype);
  return values as ArrayOf[D];
}

function checkPlainArray(data: Numbers): void {
  if (!Array.isArray(data)) throw new DeviceError(`expected an array of numbers, not ${describeValue(data)}`);
  const index = data.findIndex((item) => !isScalar(item));
  if (index < 0) return;
  throw new DeviceError(`element ${index} is ${describeValue(data[index])}; a tensor is a flat array of numbers`);
}

/** Integers truncate and wrap, as a typed array's elements do. */
function encoderFor(dtype: DType): (value: Scalar) => number | bigint {
  if (isNarrowFloat(dtype)) return (value) => encodeFloat(Number(value), dtype);
  if (dtype === "fp32" || dtype === "fp64") return Number;
  if (dtype === "i1") return (value) => (Number(value) === 0 ? 0 : 1);
  if (BYTES_PER_ELEMENT[dtype] === 8) return toBigInt;
  return (value) => Number(typeof value === "bigint" ? BigInt.asIntN(32, value) : value);
}

function toBigInt(value: Scalar): bigint {
  if (typeof value !== "number") return BigInt(value);
  return Number.isFinite(value) ? BigInt(Math.trunc(value)) : 0n;
}
