/** How each function of libdevice is computed. The result's type is the one in the overload. */
import {
  arith,
  i32,
  i64,
  math,
  type NoAttrs,
  type OpDef,
  type ScalarType,
  tt,
  typeOfDType,
} from "../../../ir/index.js";
import type { Direction, ExternFunction } from "../../../ir/libdevice.js";
import type { Expr } from "../expr.js";
import { copySign, firstOf, hasSignBit, isFiniteNumber, isInfinite, isNotANumber } from "../float-bits.js";
import { besselI, besselJ, besselY } from "./bessel.js";
import { erfc, erfcinv, erfcx, erfinv, normcdf, normcdfinv } from "./error-function.js";
import { ilogb, ldexp, logb, nextAfter, norm, remainder, roundAway, roundedQuotient } from "./exact.js";
import { cosh, exp10, expm1, sinh, tanh } from "./exponential.js";
import { lgamma, tgamma } from "./gamma.js";
import { countLeadingZeros, countOnes, firstOne, mulHigh, permuteBytes, reverseBits } from "./integer.js";
import { acosh, asinh, atanh, cbrt, log1p, log10, pow } from "./logarithm.js";
import { acos, asin, atan, atan2, cospi, sinpi, tan } from "./trigonometry.js";

type Formula = (...operands: Expr[]) => Expr;

/** The op of the same meaning, which the target may have, and which is otherwise expanded in its turn. */
const via =
  (def: OpDef<NoAttrs>): Formula =>
  (x, ...others) =>
    x.apply(def, ...others);

const length: Formula = (...coordinates) => norm(coordinates, 1);
const inverseLength: Formula = (...coordinates) => norm(coordinates, -1);

/** A whole float as an integer: the nearest one that the type has, and zero for NaN. */
function saturate(whole: Expr, type: ScalarType, reads: "signed" | "unsigned"): Expr {
  const limit = 1n << BigInt(reads === "signed" ? type.bits - 1 : type.bits);
  const lowest = reads === "signed" ? -limit : 0n;
  const cases = [
    [isNotANumber(whole), 0],
    [whole.ge(limit), limit - 1n],
    [whole.lt(lowest), lowest],
  ] as const;
  return firstOf(cases, whole.cast(reads === "signed" ? arith.FPToSI : arith.FPToUI, type));
}

const FORMULAS: Readonly<Record<string, Formula>> = {
  ...{ acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, cosh, cospi, erfc, erfcinv, erfcx, erfinv, exp10, expm1 },
  ...{ ilogb, ldexp, lgamma, log10, log1p, logb, normcdf, normcdfinv, remainder, sinh, sinpi, tan, tanh, tgamma },
  ceil: via(math.Ceil),
  cos: via(math.Cos),
  erf: via(math.Erf),
  exp: via(math.Exp),
  exp2: via(math.Exp2),
  floor: via(math.Floor),
  fma: via(math.Fma),
  fmod: via(arith.RemF),
  log: via(math.Log),
  log2: via(math.Log2),
  nearbyint: via(math.RoundEven),
  rint: via(math.RoundEven),
  rsqrt: via(math.Rsqrt),
  sin: via(math.Sin),
  sqrt: via(math.Sqrt),
  trunc: via(math.Trunc),
  add_rn: via(arith.AddF),
  sub_rn: via(arith.SubF),
  mul_rn: via(arith.MulF),
  fma_rn: via(math.Fma),
  rsqrt_rn: via(math.Rsqrt),
  sqrt_rn: via(tt.PreciseSqrt),
  fast_dividef: via(arith.DivF),
  abs: (x) => x.abs(),
  copysign: copySign,
  cyl_bessel_i0: (x) => besselI(0, x),
  cyl_bessel_i1: (x) => besselI(1, x),
  j0: (x) => besselJ(0, x),
  j1: (x) => besselJ(1, x),
  y0: (x) => besselY(0, x),
  y1: (x) => besselY(1, x),
  fdim: (x, y) => y.ge(x).select(0, x.sub(y)),
  hypot: length,
  norm3d: length,
  norm4d: length,
  rhypot: inverseLength,
  rnorm3d: inverseLength,
  rnorm4d: inverseLength,
  llrint: (x) => saturate(x.round(), i64, "signed"),
  llround: (x) => saturate(roundAway(x), i64, "signed"),
  nextafter: nextAfter,
  pow: (x, y) => (y.element.kind === "int" ? pow(x, y.cast(arith.SIToFP, x.element), y.and(1).eq(1)) : pow(x, y)),
  rcbrt: (x) => cbrt(x).into(1),
  round: roundAway,
  saturatef: (x) => x.apply(arith.MaxNumF, 0).atMost(1),
  scalbn: ldexp,
  finitef: (x) => isFiniteNumber(x).resizeU(i32),
  isfinited: (x) => isFiniteNumber(x).resizeU(i32),
  isinf: (x) => isInfinite(x).resizeU(i32),
  isnan: (x) => isNotANumber(x).resizeU(i32),
  signbit: (x) => hasSignBit(x).resizeU(i32),
  brev: reverseBits,
  byte_perm: permuteBytes,
  clz: (x) => countLeadingZeros(x).resize(i32),
  ffs: (x) => firstOne(x).resize(i32),
  popc: (x) => countOnes(x).resize(i32),
};

function signDependentFormulas(isSigned: boolean): Readonly<Record<string, Formula>> {
  const shr = (x: Expr, count: number): Expr => (isSigned ? x.shr(count) : x.shrU(count));
  return {
    hadd: (x, y) => x.and(y).add(shr(x.xor(y), 1)),
    rhadd: (x, y) => x.or(y).sub(shr(x.xor(y), 1)),
    mul24: (x, y) => shr(x.shl(8), 8).mul(shr(y.shl(8), 8)),
    mulhi: isSigned ? mulHigh : via(tt.MulHiUI),
    sad: (x, y, z) => (isSigned ? x.lt(y) : x.ltU(y)).select(y.sub(x), x.sub(y)).add(z),
  };
}

const TO_WHOLE: Readonly<Record<Direction, Formula>> = {
  rn: via(math.RoundEven),
  rz: via(math.Trunc),
  rd: via(math.Floor),
  ru: via(math.Ceil),
};

/** The families whose names spell out what they do, such as `float2uint_rd`, `div_rz` and `fast_expf`. */
function familyFormula({ name, operands, result }: ExternFunction): Formula {
  const type = typeOfDType(result);
  const direction = name.slice(-2) as Direction;
  if (name.startsWith("fast_")) return FORMULAS[name.slice("fast_".length, -1)];
  if (name.startsWith("div_")) return (x, y) => roundedQuotient(x, y, direction);
  if (name.startsWith("rcp_")) return (x) => roundedQuotient(x.like(1), x, direction);
  if (name.includes("_as_")) return (x) => x.cast(arith.Bitcast, type);
  if (type.kind === "int")
    return (x) => saturate(TO_WHOLE[direction](x), type, name.includes("2u") ? "unsigned" : "signed");
  const conversion = { f: arith.TruncF, i: arith.SIToFP, u: arith.UIToFP }[operands[0][0] as "f" | "i" | "u"];
  return (x) => x.cast(conversion, type);
}

export function formulaFor(overload: ExternFunction): Formula {
  const isSigned = !overload.operands[0].startsWith("u");
  return FORMULAS[overload.name] ?? signDependentFormulas(isSigned)[overload.name] ?? familyFormula(overload);
}
