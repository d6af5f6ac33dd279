// WGSL's spelling of types and constants. Integers have no sign in the IR, and are all u32 here.
import type { WebGpuTarget } from "../../abi/target.js";
import { bitsOf, elementOf, f32, i1, i32, type Lane, type ScalarType, type Type } from "../../ir/index.js";

const SCALARS = new Map<ScalarType, string>([
  [i1, "bool"],
  [i32, "u32"],
  [f32, "f32"],
]);

/** The type with the lanes of `type` and these elements. */
export function shaped(type: Type, element: string): string {
  return type.kind === "vector" ? `vec${type.lanes}<${element}>` : element;
}

export function typeName(type: Type): string {
  const element = SCALARS.get(elementOf(type));
  if (!element || type.kind === "tensor" || (type.kind === "vector" && type.lanes > 4)) {
    throw new Error(`WGSL has no type for ${type.text}`);
  }
  return shaped(type, element);
}

export function matrixTypeName(type: Type, { subgroupMatrix }: WebGpuTarget): string {
  const { m, n, k } = subgroupMatrix ?? {};
  const role = type.kind === "opaque" ? type.parameters[0] : undefined;
  if (role === "left") return `subgroup_matrix_left<f16, ${k}, ${m}>`;
  return role === "right" ? `subgroup_matrix_right<f16, ${n}, ${k}>` : `subgroup_matrix_result<f32, ${n}, ${m}>`;
}

const SMALLEST_NORMAL = 2 ** -126;

/** WGSL has no literal for an infinity or a NaN, and may flush a subnormal one or drop the sign of a zero. */
export function hasLiteral(lane: Lane, type: ScalarType): boolean {
  const size = Math.abs(Number(lane));
  return type !== f32 || Object.is(lane, 0) || (size >= SMALLEST_NORMAL && size < Infinity);
}

export function literal(lane: Lane, type: ScalarType): string {
  if (type === i1) return lane ? "true" : "false";
  if (type === f32) return floatLiteral(Number(lane));
  const word = Number(lane) >>> 0;
  return word < 2 ** 20 ? `${word}u` : `0x${word.toString(16)}u`;
}

export const bitsLiteral = (lane: Lane): string => literal(bitsOf(lane, f32), i32);

const LARGEST = (2 - 2 ** -23) * 2 ** 127;

/** The fewest digits that give this f32. */
function floatLiteral(value: number): string {
  for (let digits = 1; ; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value && Math.abs(short) <= LARGEST) return value < 0 ? `(${short}f)` : `${short}f`;
  }
}
