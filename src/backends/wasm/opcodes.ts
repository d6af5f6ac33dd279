/** The encoding of each WebAssembly instruction that tilec emits, under its name in the text format. */

const PREFIX = { saturating: 0xfc, simd: 0xfd, atomic: 0xfe } as const;

/** Instructions with consecutive codes: the first code, the part that their names share, and the rest. `_` is a gap. */
type Run = readonly [first: number, stem: string, names: string];

const INT_COMPARISONS = "eq ne lt_s lt_u gt_s gt_u le_s le_u ge_s ge_u";
const FLOAT_COMPARISONS = "eq ne lt gt le ge";
const INT_ARITHMETIC = "clz ctz popcnt add sub mul div_s div_u rem_s rem_u and or xor shl shr_s shr_u";
const FLOAT_ARITHMETIC = "abs neg ceil floor trunc nearest sqrt add sub mul div min max copysign";
const FLOAT_VECTOR_ARITHMETIC = "abs neg _ sqrt add sub mul div min max pmin pmax";
const FROM_INTS = "convert_i32_s convert_i32_u convert_i64_s convert_i64_u";
const FROM_FLOATS = "trunc_sat_f32_s trunc_sat_f32_u trunc_sat_f64_s trunc_sat_f64_u";

const PLAIN: readonly Run[] = [
  [0x03, "", "loop if else _ _ _ _ _ end br br_if _ _ call"],
  [0x1a, "", "drop select"],
  [0x20, "", "local.get local.set _ global.get"],
  [0x28, "", "i32.load i64.load f32.load f64.load _ i32.load8_u _ i32.load16_u"],
  [0x36, "", "i32.store i64.store f32.store f64.store i32.store8 i32.store16"],
  [0x3f, "", "memory.size _ i32.const i64.const f32.const f64.const"],
  [0x45, "i32.", `eqz ${INT_COMPARISONS}`],
  [0x50, "i64.", `eqz ${INT_COMPARISONS}`],
  [0x5b, "f32.", FLOAT_COMPARISONS],
  [0x61, "f64.", FLOAT_COMPARISONS],
  [0x67, "i32.", INT_ARITHMETIC],
  [0x79, "i64.", INT_ARITHMETIC],
  [0x8b, "f32.", FLOAT_ARITHMETIC],
  [0x99, "f64.", FLOAT_ARITHMETIC],
  [0xa7, "", "i32.wrap_i64 _ _ _ _ i64.extend_i32_s i64.extend_i32_u"],
  [0xb2, "f32.", `${FROM_INTS} demote_f64`],
  [0xb7, "f64.", `${FROM_INTS} promote_f32`],
  [0xbc, "", "i32.reinterpret_f32 i64.reinterpret_f64 f32.reinterpret_i32 f64.reinterpret_i64"],
];

const SATURATING: readonly Run[] = [
  [0, "i32.", FROM_FLOATS],
  [4, "i64.", FROM_FLOATS],
];

const SIMD: readonly Run[] = [
  [0x00, "v128.", "load _ _ load16x4_s load16x4_u _ _ _ _ load32_splat load64_splat store const"],
  [0x0d, "", "i8x16.shuffle i8x16.swizzle _ _ i32x4.splat i64x2.splat f32x4.splat f64x2.splat"],
  [0x1b, "i32x4.", "extract_lane replace_lane"],
  [0x1d, "i64x2.", "extract_lane replace_lane"],
  [0x1f, "f32x4.", "extract_lane replace_lane"],
  [0x21, "f64x2.", "extract_lane replace_lane"],
  [0x37, "i32x4.", INT_COMPARISONS],
  [0x41, "f32x4.", FLOAT_COMPARISONS],
  [0x47, "f64x2.", FLOAT_COMPARISONS],
  [0x4d, "v128.", "not and andnot or xor bitselect any_true load8_lane load16_lane load32_lane load64_lane"],
  [0x58, "v128.", "store8_lane store16_lane store32_lane store64_lane load32_zero load64_zero"],
  [0x5e, "", "f32x4.demote_f64x2_zero f64x2.promote_low_f32x4"],
  [0x67, "f32x4.", "ceil floor trunc nearest"],
  [0x74, "f64x2.", "ceil floor _ _ _ _ trunc"],
  [0x87, "i16x8.", "extend_low_i8x16_s _ extend_low_i8x16_u"],
  [0x94, "f64x2.", "nearest"],
  [0xa0, "i32x4.", "abs neg _ all_true _ _ _ extend_low_i16x8_s _ extend_low_i16x8_u _ shl shr_s shr_u add _ _ sub"],
  [0xb5, "i32x4.", "mul min_s min_u max_s max_u dot_i16x8_s"],
  [0xc0, "i64x2.", "abs neg _ all_true _ _ _ extend_low_i32x4_s _ extend_low_i32x4_u _ shl shr_s shr_u add _ _ sub"],
  [0xd5, "i64x2.", "mul eq ne lt_s gt_s le_s ge_s _ _ extmul_low_i32x4_u extmul_high_i32x4_u"],
  [0xe0, "f32x4.", FLOAT_VECTOR_ARITHMETIC],
  [0xec, "f64x2.", FLOAT_VECTOR_ARITHMETIC],
  [0xf8, "", "i32x4.trunc_sat_f32x4_s i32x4.trunc_sat_f32x4_u f32x4.convert_i32x4_s f32x4.convert_i32x4_u"],
  [0xfc, "i32x4.", "trunc_sat_f64x2_s_zero trunc_sat_f64x2_u_zero"],
  [0xfe, "f64x2.", "convert_low_i32x4_s convert_low_i32x4_u"],
  [0x100, "", "i8x16.relaxed_swizzle"],
  [0x105, "", "f32x4.relaxed_madd f32x4.relaxed_nmadd f64x2.relaxed_madd f64x2.relaxed_nmadd"],
  [0x10b, "", "i32x4.relaxed_laneselect i64x2.relaxed_laneselect"],
];

const ATOMIC: readonly Run[] = ["add", "sub", "and", "or", "xor", "xchg", "cmpxchg"].map((operation, i) => [
  0x1e + 7 * i,
  "",
  `i32.atomic.rmw.${operation} i64.atomic.rmw.${operation} i32.atomic.rmw8.${operation}_u i32.atomic.rmw16.${operation}_u`,
]);

interface Opcode {
  readonly prefix?: number;
  readonly code: number;
}

function opcodesOf(runs: readonly Run[], prefix?: number): [string, Opcode][] {
  return runs.flatMap(([first, stem, names]) =>
    names
      .split(" ")
      .flatMap((name, i): [string, Opcode][] => (name === "_" ? [] : [[stem + name, { prefix, code: first + i }]])),
  );
}

export const OPCODES: ReadonlyMap<string, Opcode> = new Map([
  ...opcodesOf(PLAIN),
  ...opcodesOf(SATURATING, PREFIX.saturating),
  ...opcodesOf(SIMD, PREFIX.simd),
  ...opcodesOf(ATOMIC, PREFIX.atomic),
]);
