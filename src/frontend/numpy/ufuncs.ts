/** What each ufunc computes, on operands that already have one type and shape. */
import {
  arith,
  type Builder,
  elementOf,
  i32,
  math,
  numberOf,
  type OpDef,
  tt,
  type Value,
  withElement,
} from "../../ir/index.js";
import { externOverloads } from "../../ir/libdevice.js";
import type { NumpyType } from "./dtypes.js";

export interface Context {
  readonly builder: Builder;
  readonly dtype: NumpyType;
  /** No operand is negative, and the last is not zero. */
  readonly arePositive: boolean;
}

type Rule = (context: Context, ...operands: Value[]) => Value;

/** A rule for each kind of type that it takes. `b`, `u` and `i` fall back to the next, and all to `f` if it is alone. */
export interface Ufunc {
  readonly arity: number;
  readonly b?: Rule | "refused";
  readonly u?: Rule;
  readonly i?: Rule;
  readonly f?: Rule;
  /** Its result is a bool. */
  readonly tests?: true;
}

const op =
  (def: OpDef): Rule =>
  ({ builder }, ...operands) =>
    builder.value(def, operands);
const same: Rule = (_, x) => x;

function libdevice(name: string): Rule {
  return ({ builder, dtype }, ...operands) => {
    const overload = externOverloads(name).find((found) => found.operands.every((type) => type === dtype.dtype));
    const attrs = { symbol: overload?.symbol as string, libname: "", libpath: "", pure: true };
    const { type } = operands[0];
    return builder.value(
      tt.ExternElementwise,
      operands,
      attrs,
      overload?.result === "i32" ? withElement(type, i32) : type,
    );
  };
}

const real = (f: Rule, arity = 1): Ufunc => ({ arity, f });
const rounding = (f: Rule): Ufunc => ({ arity: 1, b: same, i: same, f });
const bitwise = (def: OpDef): Ufunc => ({ arity: 2, b: op(def), i: op(def) });

function comparison(relation: "eq" | "ne" | "lt" | "le" | "gt" | "ge"): Ufunc {
  const by =
    (prefix: string): Rule =>
    ({ builder }, x, y) =>
      builder.compare((prefix + relation) as arith.IntPredicate, x, y);
  const [u, i] = relation === "eq" || relation === "ne" ? [by(""), by("")] : [by("u"), by("s")];
  return { arity: 2, tests: true, b: u, u, i, f: by(relation === "ne" ? "u" : "o") };
}

function classifying(ifWhole: boolean, f: Rule): Ufunc {
  const i: Rule = ({ builder }, x) => builder.compare(ifWhole ? "eq" : "ne", x, x);
  return { arity: 1, tests: true, b: i, i, f };
}

function extremum(ofBools: OpDef, unsigned: OpDef, signed: OpDef, float: OpDef): Ufunc {
  return { arity: 2, b: op(ofBools), u: op(unsigned), i: op(signed), f: op(float) };
}

/** Integer division by zero gives zero. */
function dividing(rule: Rule): Rule {
  return (context, x, y) => {
    const { builder, arePositive } = context;
    const result = rule(context, x, y);
    return arePositive ? result : builder.select(builder.compare("eq", y, 0), 0, result);
  };
}

/** Whether a remainder with the dividend's sign must move on by one divisor to get the divisor's. */
function overshoots({ builder, dtype }: Context, rest: Value, divisor: Value): Value {
  const [less, differs] = dtype.kind === "f" ? (["olt", "one"] as const) : (["slt", "ne"] as const);
  const signs = [rest, divisor].map((value) => builder.compare(less, value, 0));
  if (numberOf(signs[1]) === 0) return signs[0];
  return builder.and(builder.compare(differs, rest, 0), builder.value(arith.XOrI, signs));
}

function remainder(truncating: OpDef): Rule {
  return (context, x, y) => {
    const { builder, arePositive } = context;
    const rest = builder.value(truncating, [x, y]);
    return arePositive ? rest : builder.select(overshoots(context, rest, y), builder.add(rest, y), rest);
  };
}

const floorDivideInts: Rule = (context, x, y) => {
  const { builder, arePositive } = context;
  const quotient = builder.value(arith.DivSI, [x, y]);
  if (arePositive) return quotient;
  return builder.select(overshoots(context, builder.value(arith.RemSI, [x, y]), y), builder.sub(quotient, 1), quotient);
};

/** Flooring `x / y` would be wrong where that quotient rounds up to a whole number, as 1 / 0.1 does. */
const floorDivideFloats: Rule = (context, x, y) => {
  const { builder } = context;
  const rest = builder.value(arith.RemF, [x, y]);
  const whole = libdevice("rint")(context, builder.value(arith.DivF, [builder.sub(x, rest), y]));
  const floored = builder.select(overshoots(context, rest, y), builder.sub(whole, 1), whole);
  return builder.select(builder.compare("oeq", y, 0), builder.value(arith.DivF, [x, y]), floored);
};

/** By squaring, with a step for each bit that the exponent can have. */
const powerOfInts: Rule = ({ builder }, x, y) => {
  const steps = numberOf(y)?.toString(2).length ?? elementOf(y.type).bits;
  let [result, square] = [builder.constant(1, x.type), x];
  for (let bit = 0; bit < steps; bit++, square = builder.mul(square, square)) {
    const isSet = builder.compare("ne", builder.and(y, 1n << BigInt(bit)), 0);
    result = builder.select(isSet, builder.mul(result, square), result);
  }
  return result;
};

const powerOfFloats: Rule = (context, x, y) => {
  const { builder } = context;
  const exponent = numberOf(y) ?? Number.NaN;
  if (exponent === 0.5) return builder.value(math.Sqrt, [x]);
  if (exponent === -1) return builder.binary(arith.DivF, 1, x);
  if (![0, 1, 2, 3, 4].includes(exponent)) return libdevice("pow")(context, x, y);
  return new Array<Value>(exponent)
    .fill(x)
    .reduce((product, factor) => builder.mul(factor, product), builder.constant(1, x.type));
};

/** A count of the width or more shifts every bit out. */
function shift(def: OpDef<Record<never, never>>): Rule {
  return ({ builder }, x, count) => {
    const { bits } = elementOf(x.type);
    if (def === arith.ShRSI) return builder.binary(def, x, builder.binary(arith.MinUI, count, bits - 1));
    return builder.select(builder.compare("ult", count, bits), builder.binary(def, x, count), 0);
  };
}

function sign(less: "slt" | "ult" | "olt"): Rule {
  return ({ builder }, x) =>
    builder.select(builder.compare(less, 0, x), 1, builder.select(builder.compare(less, x, 0), -1, x));
}

const magnitudeIs =
  (predicate: arith.FloatPredicate): Rule =>
  ({ builder }, x) =>
    builder.compare(predicate, builder.value(math.AbsF, [x]), Infinity);

const LIBDEVICE_NAMES = "tan sinh cosh tanh expm1 log10 log1p cbrt erfc erfinv lgamma tgamma".split(" ");
const INVERSES = "sin cos tan sinh cosh tanh".split(" ");

/** Only ops that Triton compiles too: it has no `arith.negf`, for one. */
export const UFUNCS: Readonly<Record<string, Ufunc>> = {
  add: { arity: 2, b: op(arith.OrI), i: op(arith.AddI), f: op(arith.AddF) },
  subtract: { arity: 2, b: "refused", i: op(arith.SubI), f: op(arith.SubF) },
  multiply: { arity: 2, b: op(arith.AndI), i: op(arith.MulI), f: op(arith.MulF) },
  divide: real(op(arith.DivF), 2),
  floor_divide: { arity: 2, u: dividing(op(arith.DivUI)), i: dividing(floorDivideInts), f: floorDivideFloats },
  remainder: { arity: 2, u: dividing(op(arith.RemUI)), i: dividing(remainder(arith.RemSI)), f: remainder(arith.RemF) },
  fmod: { arity: 2, u: dividing(op(arith.RemUI)), i: dividing(op(arith.RemSI)), f: op(arith.RemF) },
  power: { arity: 2, i: powerOfInts, f: powerOfFloats },
  negative: {
    arity: 1,
    b: "refused",
    i: ({ builder }, x) => builder.sub(0, x),
    f: ({ builder }, x) => builder.mul(x, -1),
  },
  positive: { arity: 1, b: "refused", i: same, f: same },
  absolute: { arity: 1, b: same, u: same, i: op(math.AbsI), f: op(math.AbsF) },
  sign: { arity: 1, b: "refused", u: sign("ult"), i: sign("slt"), f: sign("olt") },
  maximum: extremum(arith.OrI, arith.MaxUI, arith.MaxSI, arith.MaximumF),
  minimum: extremum(arith.AndI, arith.MinUI, arith.MinSI, arith.MinimumF),
  fmax: extremum(arith.OrI, arith.MaxUI, arith.MaxSI, arith.MaxNumF),
  fmin: extremum(arith.AndI, arith.MinUI, arith.MinSI, arith.MinNumF),
  bitwise_and: bitwise(arith.AndI),
  bitwise_or: bitwise(arith.OrI),
  bitwise_xor: bitwise(arith.XOrI),
  invert: { arity: 1, b: ({ builder }, x) => builder.not(x), i: ({ builder }, x) => builder.not(x) },
  left_shift: { arity: 2, i: shift(arith.ShLI) },
  right_shift: { arity: 2, u: shift(arith.ShRUI), i: shift(arith.ShRSI) },
  equal: comparison("eq"),
  not_equal: comparison("ne"),
  less: comparison("lt"),
  less_equal: comparison("le"),
  greater: comparison("gt"),
  greater_equal: comparison("ge"),
  isnan: classifying(false, ({ builder }, x) => builder.compare("une", x, x)),
  isinf: classifying(false, magnitudeIs("oeq")),
  isfinite: classifying(true, magnitudeIs("olt")),
  floor: rounding(op(math.Floor)),
  ceil: rounding(op(math.Ceil)),
  trunc: rounding(libdevice("trunc")),
  rint: real(libdevice("rint")),
  fabs: real(op(math.AbsF)),
  sqrt: real(op(math.Sqrt)),
  exp: real(op(math.Exp)),
  exp2: real(op(math.Exp2)),
  log: real(op(math.Log)),
  log2: real(op(math.Log2)),
  sin: real(op(math.Sin)),
  cos: real(op(math.Cos)),
  erf: real(op(math.Erf)),
  arctan2: real(libdevice("atan2"), 2),
  hypot: real(libdevice("hypot"), 2),
  copysign: real(libdevice("copysign"), 2),
  ...Object.fromEntries(LIBDEVICE_NAMES.map((name) => [name, real(libdevice(name))])),
  ...Object.fromEntries(INVERSES.map((name) => [`arc${name}`, real(libdevice(`a${name}`))])),
};

export const UFUNC_ALIASES: Readonly<Record<string, string>> = {
  ...{ abs: "absolute", mod: "remainder", true_divide: "divide", pow: "power", bitwise_not: "invert", fix: "trunc" },
  ...Object.fromEntries([...INVERSES, "tan2"].map((name) => [`a${name}`, `arc${name}`])),
};
