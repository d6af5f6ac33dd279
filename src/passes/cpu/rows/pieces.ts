/**
 * `x // c`, `x % c`, `x < c` and `minimum(x, c)` of a rising line are lines themselves, but only piece by piece. Each
 * rule gives the piece that starts at some lane. It is exact in that first lane, however short the piece is.
 */

import {
  arith,
  type Builder,
  constantOf,
  elementOf,
  numberOf,
  type Op,
  type OpDef,
  type Value,
} from "../../../ir/index.js";
import { DIVISIONS } from "../machine.js";

/** The line where the piece starts, and the op's other operand. */
export interface PieceStart {
  readonly builder: Builder;
  readonly first: Value;
  readonly operand: Value;
  /** How far the line can rise before it wraps, read as signed or as unsigned. Nothing if it never does. */
  headroom(isSigned: boolean): Value | undefined;
}

export interface Piecewise {
  /** Whether the result rises with the line. If not, it stays the same. */
  readonly rises: boolean;
  /** The line passes the end of a piece at every multiple of this. */
  readonly period?: number;
  /** The first lane of the result, and by how much the line may rise within the piece: the least of `rooms`, unsigned. */
  build(start: PieceStart): { first: Value; rooms: readonly (Value | undefined)[] };
}

/** `constant` is the op's other operand, if that is known. */
type Rule = (op: Op, constant: Value | undefined, isMirrored: boolean) => Piecewise | undefined;

export function highest(builder: Builder, { type }: Value, isSigned: boolean): Value {
  return builder.constant(isSigned ? (1n << BigInt(elementOf(type).bits - 1)) - 1n : -1, type);
}

const division: Rule = ({ def }, constant) => {
  const isSigned = def === arith.DivSI || def === arith.RemSI;
  const rises = def === arith.RemSI || def === arith.RemUI;
  return {
    rises,
    period: numberOf(constant),
    build({ builder, first, operand: divisor, headroom }) {
      const quotient = builder.binary(isSigned ? arith.DivSI : arith.DivUI, first, divisor);
      const remainder = builder.sub(first, builder.mul(quotient, divisor));
      let room = builder.sub(builder.sub(divisor, 1), remainder);
      if (isSigned) {
        // Below zero the remainder rises to zero, and starts again after it.
        room = builder.select(builder.compare("slt", first, 0), builder.sub(0, remainder), room);
        room = builder.select(builder.compare("sgt", divisor, 0), room, 0);
      }
      return { first: rises ? remainder : quotient, rooms: [room, headroom(isSigned)] };
    },
  };
};

/** `x >> k` and `x & (2^k - 1)`. */
const bitField: Rule = ({ def }, constant) => {
  const given = BigInt(constantOf(constant) ?? 0);
  const lowBits = def === arith.AndI ? given : (1n << (given & 63n)) - 1n;
  if (lowBits <= 0n || (lowBits & (lowBits + 1n)) !== 0n) return undefined;
  return {
    rises: def === arith.AndI,
    period: Number(lowBits + 1n),
    build: ({ builder, first, operand }) => ({
      first: builder.binary(def, first, operand),
      rooms: [builder.sub(lowBits, builder.and(first, lowBits))],
    }),
  };
};

/** Only the part that passes unchanged is taken as a line. Where the bound holds it back, a piece is one lane. */
const clamp: Rule = ({ def }) => ({
  rises: true,
  build({ builder, first, operand: bound }) {
    const last = def === arith.MinSI ? bound : highest(builder, first, true);
    const passes = builder.compare(def === arith.MinSI ? "sle" : "sge", first, bound);
    return {
      first: builder.select(passes, first, bound),
      rooms: [builder.select(passes, builder.sub(last, first), 0)],
    };
  },
});

/** The answer stays the same until the line passes the limit, or else until it wraps. */
const comparison: Rule = ({ attrs }, _, isMirrored) => {
  const given = attrs.predicate as arith.IntPredicate;
  const predicate = isMirrored ? arith.mirrored(given) : given;
  if (predicate === "eq" || predicate === "ne") return undefined;
  return {
    rises: false,
    build({ builder, first, operand: limit }) {
      const holds = builder.compare(predicate, first, limit);
      const isLow = predicate[1] === "l" ? holds : builder.not(holds);
      const lastLow = ["le", "gt"].includes(predicate.slice(1)) ? limit : builder.sub(limit, 1);
      const last = builder.select(isLow, lastLow, highest(builder, first, predicate[0] === "s"));
      return { first: holds, rooms: [builder.sub(last, first)] };
    },
  };
};

const resizing: Rule = ({ def, result }) => {
  const element = elementOf(result.type);
  if (element.bits < 32) return undefined;
  return {
    rises: true,
    build: ({ builder, first, headroom }) => ({
      first: builder.cast(def, first, element),
      rooms: def === arith.TruncI ? [] : [headroom(def === arith.ExtSI)],
    }),
  };
};

const each = (defs: readonly OpDef[], rule: Rule): [OpDef, Rule][] => defs.map((def) => [def, rule]);

export const PIECEWISE: ReadonlyMap<OpDef, Rule> = new Map([
  ...each(DIVISIONS, division),
  ...each([arith.ShRSI, arith.ShRUI, arith.AndI], bitField),
  ...each([arith.MinSI, arith.MaxSI], clamp),
  ...each([arith.ExtSI, arith.ExtUI, arith.TruncI], resizing),
  [arith.CmpI, comparison],
]);
