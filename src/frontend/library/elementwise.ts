/** The functions of `tl`, `tl.math` and `libdevice` that work lane by lane. */
import { arith, math, type NoAttrs, type OpDef, tt, withElement } from "../../ir/index.js";
import { type ExternFunction, externOverloads } from "../../ir/libdevice.js";
import { applyBinary, applyFamily, type OpFamily, select } from "../lower/arithmetic.js";
import { cast } from "../lower/casts.js";
import { bfloat16, dataTypeOf, float32, int1 } from "../lower/data-types.js";
import { commonType } from "../lower/promotion.js";
import { broadcastAll } from "../lower/shapes.js";
import { builderOf, constantTile, literalType, Tile, valuesOf } from "../lower/tile.js";
import { Native, type NativeBody, type NativeTable } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import {
  describe,
  fail,
  Instance,
  isNumber,
  isTruthy,
  type Operator,
  type PyValue,
  toItems,
} from "../python/values.js";
import { tileOf } from "./tiles.js";

export const PROPAGATE_NAN = {
  NONE: new Instance("tl.PropagateNan.NONE", {}),
  ALL: new Instance("tl.PropagateNan.ALL", {}),
};

function propagatesNan(mode: PyValue): boolean {
  if (mode === null || mode === PROPAGATE_NAN.NONE || mode === PROPAGATE_NAN.ALL) return mode === PROPAGATE_NAN.ALL;
  return fail(`propagate_nan cannot be ${describe(mode)}`, "use tl.PropagateNan.NONE or tl.PropagateNan.ALL");
}

/** The operands in one type and shape. Numbers are not weak here: they first take a type of their own. */
function alike(tiles: readonly Tile[]): Tile[] {
  const type = tiles.map(({ dtype }) => dtype).reduce((a, b) => commonType(a, b));
  return broadcastAll(tiles.map((tile) => cast(tile, type)));
}

function widened(frame: Frame, operands: readonly PyValue[]): Tile[] {
  const tiles = operands.map((operand) => tileOf(frame, operand));
  return alike(tiles.map((tile) => (tile.dtype === bfloat16 ? cast(tile, float32) : tile)));
}

const EXTREMA = {
  minimum: { signed: arith.MinSI, unsigned: arith.MinUI, float: arith.MinNumF, propagating: arith.MinimumF },
  maximum: { signed: arith.MaxSI, unsigned: arith.MaxUI, float: arith.MaxNumF, propagating: arith.MaximumF },
};

export function extremum(name: keyof typeof EXTREMA): NativeBody {
  const family = EXTREMA[name];
  return (frame, x, y, mode = null) =>
    applyFamily(
      `tl.${name}`,
      propagatesNan(mode) ? { ...family, float: family.propagating } : family,
      widened(frame, [x, y]),
    );
}

export function absolute(frame: Frame, x: PyValue): Tile {
  const tile = tileOf(frame, x);
  const isUnsigned = tile.dtype.isInteger && !tile.dtype.signed;
  return isUnsigned ? tile : applyFamily("tl.abs", { signed: math.AbsI, float: math.AbsF }, [tile]);
}

/** A function that Triton has for fp32 and fp64 only. */
function wideFloat(def: OpDef<NoAttrs>): NativeBody {
  return (frame, ...operands) => {
    const tiles = operands.map((operand) => tileOf(frame, isNumber(operand) ? Number(operand) : operand));
    const odd = tiles.find(({ dtype }) => dtype.kind !== "float" || dtype.bits < 32);
    if (odd)
      fail(
        `this function takes fp32 or fp64, but is given ${odd.dtype.name}`,
        "convert the argument with .to(tl.float32)",
      );
    return applyFamily(def.name, { float: def }, alike(tiles));
  };
}

function onCommonType(name: string, family: OpFamily): NativeBody {
  return (frame, ...operands) => applyFamily(name, family, alike(operands.map((x) => tileOf(frame, x))));
}

function operator(symbol: Operator): NativeBody {
  return (frame, x, y) => applyBinary(builderOf(frame), symbol, isNumber(y) ? tileOf(frame, x) : x, y);
}

export const MATH_FUNCTIONS: NativeTable = {
  "exp(x)": wideFloat(math.Exp),
  "exp2(x)": wideFloat(math.Exp2),
  "log(x)": wideFloat(math.Log),
  "log2(x)": wideFloat(math.Log2),
  "sin(x)": wideFloat(math.Sin),
  "cos(x)": wideFloat(math.Cos),
  "erf(x)": wideFloat(math.Erf),
  "sqrt(x)": wideFloat(math.Sqrt),
  "rsqrt(x)": wideFloat(math.Rsqrt),
  "floor(x)": wideFloat(math.Floor),
  "ceil(x)": wideFloat(math.Ceil),
  "sqrt_rn(x)": wideFloat(tt.PreciseSqrt),
  "div_rn(x, y)": wideFloat(tt.PreciseDivF),
  "abs(x)": absolute,
  "fdiv(x, y, ieee_rounding?)": (frame, x, y, isExact) =>
    onCommonType("tl.fdiv", { float: isTruthy(isExact) ? tt.PreciseDivF : arith.DivF })(frame, x, y),
  "fma(x, y, z)": onCommonType("tl.fma", { float: math.Fma }),
  "umulhi(x, y)": (frame, x, y) => {
    const operands = alike([tileOf(frame, x), tileOf(frame, y)]);
    const family = operands[0].dtype.bits < 32 ? {} : { signed: tt.MulHiUI, unsigned: tt.MulHiUI };
    return applyFamily("tl.umulhi", family, operands);
  },
};

export const ELEMENTWISE_FUNCTIONS: NativeTable = {
  "add(x, y, sanitize_overflow?)": operator("+"),
  "sub(x, y, sanitize_overflow?)": operator("-"),
  "mul(x, y, sanitize_overflow?)": operator("*"),
  "logical_and(input, other)": operator("and"),
  "logical_or(input, other)": operator("or"),
  "where(condition, x, y)": (frame, condition, x, y) => select(tileOf(frame, condition), x, y),
  "minimum(x, y, propagate_nan?)": extremum("minimum"),
  "maximum(x, y, propagate_nan?)": extremum("maximum"),
  "clamp(x, min, max, propagate_nan?)": (frame, x, min, max, mode) => {
    const tiles = widened(frame, [x, min, max]);
    const [first] = tiles;
    if (first.dtype.kind !== "float")
      fail(`tl.clamp takes floats, but is given ${first.dtype.name}`, "use tl.minimum and tl.maximum");
    const propagateNan = propagatesNan(mode) ? "all" : "none";
    return first.with(first.builder.value(tt.ClampF, valuesOf(tiles), { propagateNan }));
  },
};

/** The overload for exactly these types, or else one that fits once the Python numbers among them are converted. */
function pickOverload(overloads: readonly ExternFunction[], args: readonly PyValue[]): ExternFunction | undefined {
  const fits =
    (weak: boolean) =>
    ({ operands }: ExternFunction): boolean =>
      operands.length === args.length &&
      operands.map(dataTypeOf).every((type, i) => {
        const arg = args[i];
        if (!isNumber(arg)) return arg instanceof Tile && arg.dtype === type;
        return literalType(arg) === type || (weak && (type.kind === "float" || typeof arg !== "number"));
      });
  return overloads.find(fits(false)) ?? overloads.find(fits(true));
}

/** Where no overload fitted, earlier releases of Triton gave the operands one type, as in `pow(2.0, small_ints)`. */
function promoted(frame: Frame, args: readonly PyValue[]): readonly PyValue[] {
  const areNumbers = args.every((arg) => isNumber(arg) || (arg instanceof Tile && arg.dtype.kind !== "pointer"));
  return areNumbers && args.length > 1 ? alike(args.map((arg) => tileOf(frame, arg))) : args;
}

export function libdeviceFunction(name: string): Native | undefined {
  const overloads = externOverloads(name);
  if (overloads.length === 0) return undefined;
  return new Native(`libdevice.${name}`, "*args", (frame, given) => {
    const written = toItems(given);
    const args = pickOverload(overloads, written) ? written : promoted(frame, written);
    const overload = pickOverload(overloads, args);
    if (!overload) {
      const help = `it takes ${overloads.map(({ operands }) => `(${operands.join(", ")})`).join(" or ")}; convert with .to(...)`;
      return fail(`libdevice.${name} cannot take ${written.map(describe).join(" and ") || "no arguments"}`, help);
    }
    const builder = builderOf(frame);
    const tiles = args.map((arg, i) =>
      isNumber(arg) ? constantTile(builder, arg, dataTypeOf(overload.operands[i])) : (arg as Tile),
    );
    const operands = valuesOf(broadcastAll(tiles));
    const dtype = dataTypeOf(overload.result);
    const attrs = { symbol: overload.symbol, libname: "", libpath: "", pure: true };
    const result = tiles[0].with(
      builder.value(tt.ExternElementwise, operands, attrs, withElement(operands[0].type, dtype.ir)),
      dtype,
    );
    return overload.isPredicate ? cast(result, int1) : result;
  });
}
