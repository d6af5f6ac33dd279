import { demand, floatLike, intLike, numberLike, type TypeConstraint } from "../../constraints.js";
import type { Value } from "../../core.js";
import { defineOp, type LaneFunction, type NoAttrs, type OpDef } from "../../definition.js";
import { bitsOf, fromBits, type Lane, readingAs, type Signedness, toLane } from "../../lanes.js";
import { elementOf, f64, type ScalarType, type Type } from "../../types.js";
import { demandSameShape, type Unary } from "../families.js";

interface Cast {
  readonly from: TypeConstraint;
  readonly to: TypeConstraint;
  readonly width?: "wider" | "narrower" | "as wide";
  readonly convert: (from: ScalarType, to: ScalarType) => LaneFunction;
  /** The casts whose result this one turns back into their operand. */
  readonly undoes?: () => readonly OpDef[];
}

const WIDTH_CHANGE = { wider: 1, narrower: -1, "as wide": 0 } as const;

function cast(name: string, summary: string, { from, to, width, convert, undoes }: Cast): OpDef<NoAttrs, Unary> {
  return defineOp({
    name: `arith.${name}`,
    summary,
    traits: ["pure", "elementwise"],
    operands: { source: from },
    result: to,
    syntax: "$0 attrs : type($0) to type(result)",
    verify(op) {
      demandSameShape(op);
      const change = Math.sign(elementOf(op.result.type).bits - elementOf(op.named.source.type).bits);
      demand(!width || change === WIDTH_CHANGE[width], `the result must be ${width}`);
    },
    evaluate: ({ operands: [source], result }) => convert(source, result),
    fold: ({ operands: [source], type }) => undoCast(source, type, undoes?.() ?? []),
  });
}

/** The value of `type` that `source` is, or was made from by one of the `reversible` casts. */
export function undoCast(source: Value, type: Type, reversible: readonly OpDef[]): Value | undefined {
  const original = source.op && reversible.includes(source.op.def) ? source.op.source : undefined;
  return [source, original].find((value) => value?.type === type);
}

function byValue(signedness: Signedness): Cast["convert"] {
  return (from, to) => {
    const read = readingAs(signedness, from.bits);
    const viaDouble = from.bits === 64 && to.kind === "float" && to !== f64;
    return (lane) => toLane(viaDouble ? roundToOdd(read(lane) as bigint) : read(lane), to);
  };
}

/** Keeps a trace of the bits that a double drops, so that rounding it again gives the right float. */
function roundToOdd(value: bigint): Lane {
  if (value < 0n) return -roundToOdd(-value);
  return value >> 53n === 0n || (value & 0xfffn) === 0n ? value : (value & ~0xfffn) | 0x800n;
}

function saturating(signedness: Signedness): Cast["convert"] {
  return (_, to) => {
    const bits = BigInt(Math.max(32, to.bits) - (signedness === "signed" ? 1 : 0));
    const [lowest, highest] = [signedness === "signed" ? -(1n << bits) : 0n, (1n << bits) - 1n];
    return (lane) => toLane(lane < lowest ? lowest : lane > highest ? highest : Math.trunc(lane as number) || 0, to);
  };
}

export const reinterpreting: Cast["convert"] = (from, to) => (lane) => fromBits(bitsOf(lane, from), to);

const rounding: Cast["convert"] = (_, to) => (lane) => toLane(lane, to);
const ints = { from: intLike, to: intLike };
const floats = { from: floatLike, to: floatLike, convert: rounding };
const toFloat = { from: intLike, to: floatLike };
const toInt = { from: floatLike, to: intLike };

export const ExtSI = cast("extsi", "Widens an integer by copying its sign bit.", {
  ...ints,
  width: "wider",
  convert: byValue("signed"),
});
export const ExtUI = cast("extui", "Widens an integer with zeros.", {
  ...ints,
  width: "wider",
  convert: byValue("unsigned"),
});
export const TruncI = cast("trunci", "Keeps the low bits of an integer.", {
  ...ints,
  width: "narrower",
  convert: byValue("signed"),
  undoes: () => [ExtSI, ExtUI],
});
export const ExtF = cast("extf", "Widens a float, exactly.", { ...floats, width: "wider" });
export const TruncF = cast("truncf", "Narrows a float, rounding to nearest even.", {
  ...floats,
  width: "narrower",
  undoes: () => [ExtF],
});
export const SIToFP = cast("sitofp", "The float nearest to a signed integer.", {
  ...toFloat,
  convert: byValue("signed"),
});
export const UIToFP = cast("uitofp", "The float nearest to an unsigned integer.", {
  ...toFloat,
  convert: byValue("unsigned"),
});
export const FPToSI = cast("fptosi", "Truncates a float to a signed integer. Out of range it gives any value.", {
  ...toInt,
  convert: saturating("signed"),
});
export const FPToUI = cast("fptoui", "Truncates a float to an unsigned integer. Out of range it gives any value.", {
  ...toInt,
  convert: saturating("unsigned"),
});
export const Bitcast: OpDef<NoAttrs, Unary> = cast("bitcast", "Reads the bits of a number as another type.", {
  from: numberLike,
  to: numberLike,
  width: "as wide",
  convert: reinterpreting,
  undoes: () => [Bitcast],
});
