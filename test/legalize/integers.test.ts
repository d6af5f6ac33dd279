import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { PORTABLE_WEBGPU } from "../../src/abi/target.js";
import {
  arith,
  type Builder,
  f32,
  i1,
  i8,
  i16,
  i32,
  i64,
  type Lane,
  math,
  type OpDef,
  type ScalarType,
  toLane,
  tt,
  type Value,
} from "../../src/ir/index.js";
import { expandMath, splitI64, widenNarrowInts } from "../../src/passes/legalize/index.js";
import { scalarFunction } from "./harness.js";

type Compute = (builder: Builder, a: Value, b: Value) => Value;

/** Integers of every length, and those beside a power of two, where carries and roundings go wrong. */
const integer = fc.oneof(
  fc.tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n)).map(([bits, shift]) => bits >> shift),
  fc
    .tuple(fc.constantFrom(1n, -1n, 0x1000001n, 0x1000003n), fc.bigInt(0n, 64n), fc.bigInt(-2n, 2n))
    .map(([digits, shift, offset]) => (digits << shift) + offset),
);

const DIVISIONS = [arith.DivSI, arith.DivUI, arith.RemSI, arith.RemUI];
const PLAIN = [arith.AddI, arith.SubI, arith.MulI, arith.AndI, arith.OrI, arith.XOrI, tt.MulHiUI];
const EXTREMES = [arith.MinSI, arith.MinUI, arith.MaxSI, arith.MaxUI];
const PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"] as const;

function operations(type: ScalarType): [string, Compute][] {
  const each = (defs: OpDef[], compute: (def: OpDef) => Compute) =>
    defs.map((def): [string, Compute] => [def.name, compute(def)]);
  const nonzero = (builder: Builder, x: Value) => builder.select(builder.compare("eq", x, 0), 7, x);
  return [
    ...each([...PLAIN, ...EXTREMES], (def) => (builder, a, b) => builder.binary(def, a, b)),
    ...each(DIVISIONS, (def) => (builder, a, b) => builder.binary(def, a, nonzero(builder, b))),
    ...each(
      [arith.ShLI, arith.ShRSI, arith.ShRUI],
      (def) => (builder, a, b) => builder.binary(def, a, builder.and(b, type.bits - 1)),
    ),
    ...each([math.AbsI], (def) => (builder, a) => builder.value(def, [a])),
    ...each([arith.SIToFP, arith.UIToFP], (def) => (builder, a) => builder.cast(def, a, f32)),
    ...each([arith.TruncI], (def) => (builder, a) => builder.cast(def, a, i1)),
    ...PREDICATES.map((predicate): [string, Compute] => [
      predicate,
      (builder, a, b) => builder.compare(predicate, a, b),
    ]),
    [
      "arith.fptosi",
      (builder, a) => builder.cast(arith.FPToSI, builder.mul(builder.cast(arith.SIToFP, a, f32), 0.75), type),
    ],
    [
      "arith.fptoui",
      (builder, a) => builder.cast(arith.FPToUI, builder.mul(builder.cast(arith.UIToFP, a, f32), 0.75), type),
    ],
    [
      "scf.for",
      (builder, a, b) => {
        const start = builder.binary(arith.ShRSI, a, 1);
        const bounds = [start, builder.add(start, builder.and(b, 15)), 2] as const;
        return builder.forLoop(bounds, [b], (counter, [sum]) => [builder.add(builder.mul(sum, 3), counter)])[0];
      },
    ],
  ];
}

/** How an operand is made from two words. The passes take short cuts for extensions and constants. */
const FORMS = ["whole", "signed", "unsigned", "constant"] as const;

function operand(builder: Builder, form: string, [low, high]: Value[], value: bigint, type: ScalarType): Value {
  if (form === "constant") return builder.constant(value, type);
  if (type !== i64) return builder.cast(arith.TruncI, low, type);
  const extended = builder.cast(form === "signed" ? arith.ExtSI : arith.ExtUI, low, i64);
  return form === "whole"
    ? builder.or(extended, builder.binary(arith.ShLI, builder.cast(arith.ExtUI, high, i64), 32))
    : extended;
}

/** The result in types that every target has. */
function words(builder: Builder, result: Value): Value[] {
  if (result.type === i64)
    return [0, 32].map((shift) => builder.cast(arith.TruncI, builder.binary(arith.ShRUI, result, shift), i32));
  return result.type === f32 ? [result] : [arith.ExtSI, arith.ExtUI].map((def) => builder.cast(def, result, i32));
}

describe.each([
  ["split-i64", i64, splitI64],
  ["widen-narrow-ints on i8", i8, widenNarrowInts],
  ["widen-narrow-ints on i16", i16, widenNarrowInts],
] as const)("%s", (_, type, pass) => {
  it.each(operations(type))("keeps the meaning of %s", (_name, compute) => {
    const form = fc.constantFrom(...FORMS);
    const property = fc.property(integer, integer, form, form, (a, b, formOfA, formOfB) => {
      const build = (builder: Builder, x: Value[]) =>
        words(
          builder,
          compute(builder, operand(builder, formOfA, x, a, type), operand(builder, formOfB, x.slice(2), b, type)),
        );
      const [before, after] = [[], [pass]].map((passes) =>
        scalarFunction([i32, i32, i32, i32], build, passes, PORTABLE_WEBGPU),
      );
      const lanes = [a, a >> 32n, b, b >> 32n].map((word) => toLane(word, i32));
      expect(after(...lanes)).toEqual(before(...lanes));
      expect(after.module.body.walk().flatMap((op) => op.results.map((result) => result.type))).not.toContain(type);
    });
    fc.assert(property, { numRuns: type === i64 ? 250 : 60, seed: 1 });
  });
});

describe.each([i8, i32, i64])("division of $text by a constant", (type) => {
  it.each(DIVISIONS)("$name becomes multiplications with the same result", (def) => {
    const divisor = fc.oneof(fc.bigInt(-20n, 1000n), integer).filter((value) => BigInt.asIntN(type.bits, value) !== 0n);
    const property = fc.property(divisor, fc.array(integer, { minLength: 8 }), (constant, dividends) => {
      const build = (builder: Builder, [x]: Value[]) => [builder.binary(def, x, constant)];
      const [before, after] = [[], [expandMath({ isNative: () => false })]].map((passes) =>
        scalarFunction([type], build, passes),
      );
      expect(after.module.body.opsOf(def)).toEqual([]);
      const besideMultiples = dividends.map((x) => (x / constant) * constant - 1n);
      for (const x of [...dividends, ...besideMultiples].map((value): Lane => toLane(value, type))) {
        expect(after(x)).toEqual(before(x));
      }
    });
    fc.assert(property, { numRuns: 200, seed: 1 });
  });
});
