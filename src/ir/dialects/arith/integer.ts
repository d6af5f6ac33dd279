import { intLike } from "../../constraints.js";
import type { Value } from "../../core.js";
import { defineOp, type FoldContext, type LaneFunction, type NoAttrs, type OpDef } from "../../definition.js";
import { readingAs, type Signedness, wrappingTo } from "../../lanes.js";
import { type Binary, commonType, SAME_TYPE_SYNTAX } from "../families.js";
import { isConstant } from "./constant.js";

interface IntegerOp {
  readonly reads?: Signedness;
  readonly commutative?: true;
  /** The meaning up to 32 bits, and in 64. The result is then wrapped. */
  readonly narrow: (lhs: number, rhs: number) => number;
  readonly wide: (lhs: bigint, rhs: bigint) => bigint;
  /** `x op identity` is x. */
  readonly identity?: number;
  /** `x op absorbing[0]` is `absorbing[1]`. */
  readonly absorbing?: readonly [number, number];
  /** What `x op x` is. */
  readonly withItself?: "itself" | 0;
}

function integerOp(name: string, summary: string, spec: IntegerOp): OpDef<NoAttrs, Binary> {
  return defineOp({
    name: `arith.${name}`,
    summary,
    operands: { lhs: intLike, rhs: intLike },
    traits: spec.commutative ? ["pure", "elementwise", "commutative"] : ["pure", "elementwise"],
    syntax: SAME_TYPE_SYNTAX,
    infer: commonType,
    evaluate: ({ result }) => evaluateInteger(spec, result.bits),
    fold: (context) => foldInteger(spec, context),
  });
}

function evaluateInteger({ reads = "signed", narrow, wide }: IntegerOp, bits: number): LaneFunction {
  const read = readingAs(reads, bits);
  if (bits === 64) return (lhs, rhs) => BigInt.asIntN(64, wide(read(lhs) as bigint, read(rhs) as bigint));
  const wrap = wrappingTo(bits);
  return (lhs, rhs) => wrap(narrow(read(lhs) as number, read(rhs) as number));
}

function foldInteger(spec: IntegerOp, { operands }: FoldContext): ReturnType<NonNullable<OpDef["fold"]>> {
  const [lhs, rhs] = operands;
  const folded = foldByRight(spec, lhs, rhs) ?? (spec.commutative && foldByRight(spec, rhs, lhs));
  if (folded !== undefined || lhs !== rhs) return folded;
  return spec.withItself === "itself" ? lhs : spec.withItself;
}

function foldByRight({ identity, absorbing }: IntegerOp, lhs: Value, rhs: Value): Value | number | undefined {
  if (identity !== undefined && isConstant(rhs, identity)) return lhs;
  return absorbing && isConstant(rhs, absorbing[0]) ? absorbing[1] : undefined;
}

export const AddI = integerOp("addi", "Integer sum, wrapped to the element width.", {
  narrow: (a, b) => a + b,
  wide: (a, b) => a + b,
  commutative: true,
  identity: 0,
});
export const SubI = integerOp("subi", "Integer difference, wrapped to the element width.", {
  narrow: (a, b) => a - b,
  wide: (a, b) => a - b,
  identity: 0,
  withItself: 0,
});
export const MulI = integerOp("muli", "Integer product, wrapped to the element width: in i8, 100 * 3 is 44.", {
  narrow: Math.imul,
  wide: (a, b) => a * b,
  commutative: true,
  identity: 1,
  absorbing: [0, 0],
});

const quotient: IntegerOp = { narrow: (a, b) => a / b, wide: (a, b) => (b === 0n ? 0n : a / b), identity: 1 };
const remainder: IntegerOp = { narrow: (a, b) => a % b, wide: (a, b) => (b === 0n ? 0n : a % b), absorbing: [1, 0] };
const NO_TRAP = "A zero divisor gives any value, and never traps.";

export const DivSI = integerOp("divsi", `Signed quotient, rounded toward zero. ${NO_TRAP}`, quotient);
export const DivUI = integerOp("divui", `Unsigned quotient. ${NO_TRAP}`, { ...quotient, reads: "unsigned" });
export const RemSI = integerOp("remsi", `Signed remainder, with the sign of the dividend. ${NO_TRAP}`, remainder);
export const RemUI = integerOp("remui", `Unsigned remainder. ${NO_TRAP}`, { ...remainder, reads: "unsigned" });

export const AndI = integerOp("andi", "Bitwise and.", {
  narrow: (a, b) => a & b,
  wide: (a, b) => a & b,
  commutative: true,
  identity: -1,
  absorbing: [0, 0],
  withItself: "itself",
});
export const OrI = integerOp("ori", "Bitwise or.", {
  narrow: (a, b) => a | b,
  wide: (a, b) => a | b,
  commutative: true,
  identity: 0,
  absorbing: [-1, -1],
  withItself: "itself",
});
export const XOrI = integerOp("xori", "Bitwise exclusive or.", {
  narrow: (a, b) => a ^ b,
  wide: (a, b) => a ^ b,
  commutative: true,
  identity: 0,
  withItself: 0,
});

const ANY_IF_OVERSIZED = "A count of the element width or more gives any value.";

export const ShLI = integerOp("shli", `Shift left. ${ANY_IF_OVERSIZED}`, {
  narrow: (a, b) => a << b,
  wide: (a, b) => a << (b & 63n),
  identity: 0,
});
export const ShRSI = integerOp("shrsi", `Shift right, copying the sign bit. ${ANY_IF_OVERSIZED}`, {
  narrow: (a, b) => a >> b,
  wide: (a, b) => a >> (b & 63n),
  identity: 0,
});
export const ShRUI = integerOp("shrui", `Shift right, bringing in zeros. ${ANY_IF_OVERSIZED}`, {
  narrow: (a, b) => a >>> b,
  wide: (a, b) => a >> (b & 63n),
  reads: "unsigned",
  identity: 0,
});

const extremum = { commutative: true, withItself: "itself" } as const;
const smaller: IntegerOp = { ...extremum, narrow: Math.min, wide: (a, b) => (a < b ? a : b) };
const larger: IntegerOp = { ...extremum, narrow: Math.max, wide: (a, b) => (a > b ? a : b) };

export const MinSI = integerOp("minsi", "The smaller of two signed integers.", smaller);
export const MinUI = integerOp("minui", "The smaller of two unsigned integers.", { ...smaller, reads: "unsigned" });
export const MaxSI = integerOp("maxsi", "The larger of two signed integers.", larger);
export const MaxUI = integerOp("maxui", "The larger of two unsigned integers.", { ...larger, reads: "unsigned" });
