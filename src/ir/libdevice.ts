/** The functions of Triton's `libdevice` module: their types, their symbols and what they compute. */
import { roundHalfToEven } from "../abi/floats.js";
import { BYTES_PER_ELEMENT, type DType } from "../abi/types.js";
import * as special from "./special-functions.js";

/** An integer is signed, whatever its type says, and a 64-bit one is a bigint. */
type Lane = number | bigint;

/** One overload of a function. */
export interface ExternFunction {
  /** Its name in Python. */
  readonly name: string;
  readonly symbol: string;
  readonly operands: readonly DType[];
  readonly result: DType;
  /** Python sees the i32 result as a bool. */
  readonly isPredicate: boolean;
  /** A float result is in double precision, not yet rounded to the result's type. */
  evaluate(...lanes: Lane[]): Lane;
}

type Real = (...lanes: number[]) => number;
type Float = "fp32" | "fp64";

const scratch = new DataView(new ArrayBuffer(8));
const isNegative = (x: number): boolean => x < 0 || Object.is(x, -0);
const copysign = (x: number, y: number): number => (isNegative(y) ? -Math.abs(x) : Math.abs(x));
const round = (x: number): number => copysign(Math.round(Math.abs(x)), x);
const pow = (x: number, y: number): number => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);
const fma = (x: number, y: number, z: number): number => x * y + z;
const rsqrt = (x: number): number => 1 / Math.sqrt(x);

function bitsOf(x: number, type: Float): bigint {
  if (type === "fp32") scratch.setFloat32(0, x);
  else scratch.setFloat64(0, x);
  return type === "fp32" ? BigInt(scratch.getInt32(0)) : scratch.getBigInt64(0);
}

function fromBits(bits: bigint, type: Float): number {
  scratch.setBigUint64(0, BigInt.asUintN(64, bits));
  return type === "fp32" ? scratch.getFloat32(4) : scratch.getFloat64(0);
}

function nextAfter(x: number, toward: number, type: Float): number {
  if (!(x < toward || x > toward)) return Number.isNaN(x) ? x : toward;
  if (x === 0) return copysign(fromBits(1n, type), toward);
  return fromBits(bitsOf(x, type) + (x < toward === x > 0 ? 1n : -1n), type);
}

/** The length itself may overflow where its inverse does not. */
function inverseLength(...coordinates: number[]): number {
  return 1 / Math.hypot(...coordinates) || 0.25 / Math.hypot(...coordinates.map((x) => x / 4));
}

function logb(x: number): number {
  if (x === 0 || !Number.isFinite(x)) return Math.log2(Math.abs(x));
  const field = Number((bitsOf(x, "fp64") >> 52n) & 0x7ffn);
  return field === 0 ? logb(x * 2 ** 64) - 64 : field - 1023;
}

function ldexp(x: number, exponent: number): number {
  if (x === 0 || !Number.isFinite(x)) return x;
  const power = (n: number): number => fromBits(BigInt(n + 1023) << 52n, "fp64");
  const scale = (y: number, n: number): number => y * power(n >> 1) * power(n - (n >> 1));
  // From [1, 2), only the last multiplication can round.
  return scale(scale(x, -logb(x)), Math.max(-1100, Math.min(1100, logb(x) + exponent)));
}

/** x less the nearest multiple of y, the even one on a tie. */
function remainder(x: number, y: number): number {
  const divisor = Math.abs(y);
  const left = Math.abs(x) % divisor;
  const quotientIsOdd = Math.abs(x) % (2 * divisor) >= divisor;
  const roundsUp = left > divisor - left || (left === divisor - left && quotientIsOdd);
  return (roundsUp ? left - divisor : left) * copysign(1, x);
}

/** libdevice's four directions of rounding: to nearest, toward zero, down and up. */
export type Direction = "rn" | "rz" | "rd" | "ru";

const TO_WHOLE: Record<Direction, Real> = { rn: roundHalfToEven, rz: Math.trunc, rd: Math.floor, ru: Math.ceil };

function toSingle(x: number, direction: Direction): number {
  const nearest = Math.fround(x);
  const toward = { rn: nearest, rz: copysign(0, x), rd: -Infinity, ru: Infinity }[direction];
  const overshot = toward < nearest ? nearest > x : toward > nearest && nearest < x;
  return overshot ? nextAfter(nearest, toward, "fp32") : nearest;
}

/** Functions of floats whose symbols are `__nv_NAMEf` and `__nv_NAME`. The number of operands is the function's. */
const REAL_FUNCTIONS: Record<string, Real> = {
  floor: Math.floor,
  ceil: Math.ceil,
  trunc: Math.trunc,
  round,
  rint: roundHalfToEven,
  nearbyint: roundHalfToEven,
  sqrt: Math.sqrt,
  rsqrt,
  cbrt: Math.cbrt,
  rcbrt: (x) => 1 / Math.cbrt(x),
  exp: Math.exp,
  exp2: (x) => 2 ** x,
  exp10: (x) => 10 ** x,
  expm1: Math.expm1,
  log: Math.log,
  log2: Math.log2,
  log10: Math.log10,
  log1p: Math.log1p,
  logb,
  pow,
  sin: Math.sin,
  cos: Math.cos,
  tan: Math.tan,
  sinpi: special.sinpi,
  cospi: special.cospi,
  asin: Math.asin,
  acos: Math.acos,
  atan: Math.atan,
  atan2: Math.atan2,
  sinh: Math.sinh,
  cosh: Math.cosh,
  tanh: Math.tanh,
  asinh: Math.asinh,
  acosh: Math.acosh,
  atanh: Math.atanh,
  erf: special.erf,
  erfc: special.erfc,
  erfcx: special.erfcx,
  erfinv: special.erfinv,
  erfcinv: special.erfcinv,
  normcdf: special.normcdf,
  normcdfinv: (p) => 0 - Math.SQRT2 * special.erfcinv(2 * p),
  lgamma: special.lgamma,
  tgamma: special.tgamma,
  j0: (x) => special.besselJ(0, x),
  j1: (x) => special.besselJ(1, x),
  y0: (x) => special.besselY(0, x),
  y1: (x) => special.besselY(1, x),
  cyl_bessel_i0: (x) => special.besselI(0, x),
  cyl_bessel_i1: (x) => special.besselI(1, x),
  hypot: Math.hypot,
  rhypot: (x, y) => inverseLength(x, y),
  norm3d: (x, y, z) => Math.hypot(x, y, z),
  rnorm3d: (x, y, z) => inverseLength(x, y, z),
  norm4d: (x, y, z, w) => Math.hypot(x, y, z, w),
  rnorm4d: (x, y, z, w) => inverseLength(x, y, z, w),
  fma,
  fmod: (x, y) => x % y,
  remainder,
  fdim: (x, y) => (x <= y ? 0 : x - y),
  copysign,
};

/** Arithmetic whose symbols are `__nv_fNAME_rn` and `__nv_dNAME_rn`. */
const ROUNDED_ARITHMETIC: Record<string, Real> = {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  div: (x, y) => x / y,
  rcp: (x) => 1 / x,
  sqrt: Math.sqrt,
};

/** These have a `fast_NAMEf` as well, which tilec computes as it does NAME. */
const FAST_FUNCTIONS = ["sin", "cos", "tan", "tanh", "exp", "exp10", "log", "log2", "log10", "pow"];

/** The C names of integer types, as in `float2ull_rn`. */
const C_INTEGERS: Record<string, DType> = { int: "i32", uint: "u32", ll: "i64", ull: "u64" };

const widthOf = (type: DType): number => BYTES_PER_ELEMENT[type] * 8;
const isUnsigned = (type: DType): boolean => type.startsWith("u");

function toLane(value: bigint, type: DType): Lane {
  const wrapped = BigInt.asIntN(widthOf(type), value);
  return widthOf(type) === 64 ? wrapped : Number(wrapped);
}

function saturate(whole: number, type: DType): Lane {
  if (Number.isNaN(whole)) return toLane(0n, type);
  const limit = 2 ** (widthOf(type) - (isUnsigned(type) ? 0 : 1));
  const clamped = Math.max(whole, isUnsigned(type) ? 0 : -limit);
  return toLane(clamped >= limit ? BigInt(limit) - 1n : BigInt(clamped), type);
}

const overloads: ExternFunction[] = [];

/** `signature` is the operands' types and then the result's. */
function define<T extends Lane>(
  name: string,
  symbol: string,
  signature: DType[],
  compute: (...lanes: T[]) => Lane,
): void {
  overloads.push({
    name,
    symbol: `__nv_${symbol}`,
    operands: signature.slice(0, -1),
    result: signature[signature.length - 1],
    isPredicate: ["isnan", "isinf", "finitef", "isfinited"].includes(name),
    evaluate: (...lanes) => compute(...(lanes as T[])),
  });
}

function defineReal(name: string, symbol: string, type: Float, compute: Real): void {
  define(name, symbol, new Array<DType>(compute.length + 1).fill(type), compute);
}

/** `compute` works on the operands' true values, and its result wraps. */
function defineInteger(
  name: string,
  symbol: string,
  signature: DType[],
  compute: (...values: bigint[]) => bigint,
): void {
  const trueValue = (lane: Lane, i: number): bigint =>
    isUnsigned(signature[i]) ? BigInt.asUintN(widthOf(signature[i]), BigInt(lane)) : BigInt(lane);
  define(name, symbol, signature, (...lanes) =>
    toLane(compute(...lanes.map(trueValue)), signature[signature.length - 1]),
  );
}

function defineFloatFunctions(type: Float): void {
  const [suffix, letter, cName] = type === "fp32" ? ["f", "f", "float"] : ["", "d", "double"];
  const unary = (name: string, symbol: string, result: DType, compute: (x: number) => Lane): void =>
    define(name, symbol, [type, result], compute);
  for (const [name, compute] of Object.entries(REAL_FUNCTIONS)) defineReal(name, name + suffix, type, compute);
  for (const [name, compute] of Object.entries(ROUNDED_ARITHMETIC)) {
    defineReal(`${name}_rn`, `${letter}${name}_rn`, type, compute);
  }
  defineReal("abs", `fabs${suffix}`, type, Math.abs);
  defineReal("fma_rn", `fma${suffix}_rn`, type, fma);
  defineReal("nextafter", `nextafter${suffix}`, type, (x, y) => nextAfter(x, y, type));
  define("pow", `powi${suffix}`, [type, "i32", type], pow);
  for (const name of ["ldexp", "scalbn"]) define(name, name + suffix, [type, "i32", type], ldexp);
  unary("ilogb", `ilogb${suffix}`, "i32", (x) => saturate(Number.isNaN(x) ? -Infinity : logb(x), "i32"));
  unary("llrint", `llrint${suffix}`, "i64", (x) => saturate(roundHalfToEven(x), "i64"));
  unary("llround", `llround${suffix}`, "i64", (x) => saturate(round(x), "i64"));
  unary("isnan", `isnan${letter}`, "i32", (x) => Number(Number.isNaN(x)));
  unary("isinf", `isinf${letter}`, "i32", (x) => Number(Math.abs(x) === Infinity));
  unary("signbit", `signbit${letter}`, "i32", (x) => Number(isNegative(x)));
  const isFiniteName = type === "fp32" ? "finitef" : "isfinited";
  unary(isFiniteName, isFiniteName, "i32", (x) => Number(Number.isFinite(x)));
  for (const [integerName, integer] of Object.entries(C_INTEGERS)) {
    for (const [direction, toWhole] of Object.entries(TO_WHOLE)) {
      const name = `${cName}2${integerName}_${direction}`;
      unary(name, name, integer === "u32" ? "i32" : integer === "u64" ? "i64" : integer, (x) =>
        saturate(toWhole(x), integer),
      );
    }
    const name = `${integerName}2${cName}_rn`;
    const fromLane = (x: Lane): number => Number(isUnsigned(integer) ? BigInt.asUintN(widthOf(integer), BigInt(x)) : x);
    define(name, name, [integer, type], fromLane);
  }
}

function defineSingleOnlyFunctions(): void {
  for (const name of FAST_FUNCTIONS) defineReal(`fast_${name}f`, `fast_${name}f`, "fp32", REAL_FUNCTIONS[name]);
  defineReal("fast_dividef", "fast_fdividef", "fp32", ROUNDED_ARITHMETIC.div);
  defineReal("rsqrt_rn", "frsqrt_rn", "fp32", rsqrt);
  defineReal("saturatef", "saturatef", "fp32", (x) => (x > 0 ? Math.min(x, 1) : 0));
  for (const direction of ["rz", "rd", "ru"] as const) {
    defineReal(`div_${direction}`, `fdiv_${direction}`, "fp32", (x, y) => toSingle(x / y, direction));
    defineReal(`rcp_${direction}`, `frcp_${direction}`, "fp32", (x) => toSingle(1 / x, direction));
  }
  define("double2float_rn", "double2float_rn", ["fp64", "fp32"], Math.fround);
}

function defineBitCasts(): void {
  const cast = (name: string, from: DType, to: DType): void =>
    define(name, name, [from, to], (x: Lane) =>
      from === "fp32" || from === "fp64" ? toLane(bitsOf(Number(x), from), to) : fromBits(BigInt(x), to as Float),
    );
  cast("int_as_float", "i32", "fp32");
  cast("uint_as_float", "u32", "fp32");
  cast("float_as_int", "fp32", "i32");
  cast("float_as_uint", "fp32", "i32");
  cast("longlong_as_double", "i64", "fp64");
  cast("double_as_longlong", "fp64", "i64");
}

function defineIntegerFunctions(): void {
  for (const type of ["i32", "i64"] as const) {
    const [width, suffix] = type === "i32" ? [32, ""] : [64, "ll"];
    const digits = (x: bigint): string[] => [...BigInt.asUintN(width, x).toString(2).padStart(width, "0")];
    defineInteger("abs", `${suffix}abs`, [type, type], (x) => (x < 0n ? -x : x));
    defineInteger("clz", `clz${suffix}`, [type, "i32"], (x) => BigInt([...digits(x), "1"].indexOf("1")));
    defineInteger("ffs", `ffs${suffix}`, [type, "i32"], (x) => BigInt(digits(x).reverse().indexOf("1") + 1));
    defineInteger("popc", `popc${suffix}`, [type, "i32"], (x) => BigInt(digits(x).filter((bit) => bit === "1").length));
    defineInteger("brev", `brev${suffix}`, [type, type], (x) => BigInt(`0b${digits(x).reverse().join("")}`));
  }
  for (const type of ["i32", "u32"] as const) {
    const prefix = isUnsigned(type) ? "u" : "";
    const wide = isUnsigned(type) ? "u64" : "i64";
    const low24 = (x: bigint): bigint => (isUnsigned(type) ? BigInt.asUintN(24, x) : BigInt.asIntN(24, x));
    defineInteger("mulhi", `${prefix}mulhi`, [type, type, type], (x, y) => (x * y) >> 32n);
    defineInteger("mulhi", `${prefix}mul64hi`, [wide, wide, wide], (x, y) => (x * y) >> 64n);
    defineInteger("mul24", `${prefix}mul24`, [type, type, type], (x, y) => low24(x) * low24(y));
    defineInteger("hadd", `${prefix}hadd`, [type, type, type], (x, y) => (x + y) >> 1n);
    defineInteger("rhadd", `${prefix}rhadd`, [type, type, type], (x, y) => (x + y + 1n) >> 1n);
    defineInteger("sad", `${prefix}sad`, [type, type, "u32", type], (x, y, z) => (x < y ? y - x : x - y) + z);
  }
  defineInteger("byte_perm", "byte_perm", ["i32", "i32", "i32", "i32"], (low, high, selectors) => {
    const bytes = (high << 32n) | BigInt.asUintN(32, low);
    const byteFor = (i: bigint): bigint => (bytes >> (((selectors >> (4n * i)) & 7n) * 8n)) & 0xffn;
    return [0n, 1n, 2n, 3n].reduce((word, i) => word | (byteFor(i) << (8n * i)), 0n);
  });
}

defineFloatFunctions("fp32");
defineFloatFunctions("fp64");
defineSingleOnlyFunctions();
defineBitCasts();
defineIntegerFunctions();

/** Every overload of every function. */
export const EXTERN_FUNCTIONS: readonly ExternFunction[] = overloads;

const BY_SYMBOL = new Map(overloads.map((overload) => [overload.symbol, overload]));

export function externFunction(symbol: string): ExternFunction | undefined {
  return BY_SYMBOL.get(symbol);
}

/** Empty if tilec has no function of that name. */
export function externOverloads(name: string): ExternFunction[] {
  return overloads.filter((overload) => overload.name === name);
}
