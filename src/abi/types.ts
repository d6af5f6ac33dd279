/** An element type, named as in Triton's signatures. */
export type DType =
  | "fp64"
  | "fp32"
  | "fp16"
  | "bf16"
  | "fp8e4nv"
  | "fp8e5"
  | "i1"
  | "i8"
  | "i16"
  | "i32"
  | "i64"
  | "u8"
  | "u16"
  | "u32"
  | "u64";

/** The type of a kernel parameter: a scalar such as `i32`, or an array such as `*fp16`. */
export type ParameterType = DType | `*${DType}`;

/** Bytes that one element takes in an array. A bool takes a whole byte. */
export const BYTES_PER_ELEMENT: Readonly<Record<DType, number>> = {
  fp64: 8,
  fp32: 4,
  fp16: 2,
  bf16: 2,
  fp8e4nv: 1,
  fp8e5: 1,
  i1: 1,
  i8: 1,
  i16: 2,
  i32: 4,
  i64: 8,
  u8: 1,
  u16: 2,
  u32: 4,
  u64: 8,
};

export function isDType(name: string): name is DType {
  return Object.hasOwn(BYTES_PER_ELEMENT, name);
}

export function isFloatScalar(type: ParameterType | undefined): boolean {
  return type !== undefined && /^b?f/.test(type);
}

export function isArrayType(type: ParameterType): type is `*${DType}` {
  return type.startsWith("*");
}

/** The element type of an array parameter, or the type of a scalar one. */
export function dtypeOf(type: ParameterType): DType {
  return (isArrayType(type) ? type.slice(1) : type) as DType;
}

/** The types differ at most in the sign of their integers. */
export function sameBits(a: ParameterType, b: ParameterType): boolean {
  return a === b || a.replace("u", "i") === b.replace("u", "i");
}
