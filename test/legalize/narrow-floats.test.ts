import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { decodeFloat, type NarrowFloat, roundFloat } from "../../src/abi/floats.js";
import { PORTABLE_WASM, PORTABLE_WEBGPU } from "../../src/abi/target.js";
import {
  arith,
  type Builder,
  bf16,
  f8e4m3,
  f8e5m2,
  f16,
  f32,
  f64,
  fromBits,
  i32,
  intType,
  math,
  type ScalarType,
  toLane,
  tt,
  type Value,
} from "../../src/ir/index.js";
import { expandMath, lowerNarrowFloats, widenNarrowInts } from "../../src/passes/legalize/index.js";
import { scalarFunction } from "./harness.js";

const PASSES = [lowerNarrowFloats(), expandMath({ isNative: () => false }), widenNarrowInts];

const fromWord = (builder: Builder, word: Value, type: ScalarType) =>
  builder.cast(arith.Bitcast, builder.cast(arith.TruncI, word, intType(type.bits)), type);

describe.each([f16, bf16, f8e4m3, f8e5m2])("$text", (type) => {
  const name = type.dtype as NarrowFloat;
  const patterns = Array.from({ length: 2 ** type.bits }, (_, bits) => bits);

  it("decodes every bit pattern, whatever the upper bits hold", () => {
    const decode = scalarFunction(
      [i32],
      (builder, [x]) => [builder.cast(arith.ExtF, fromWord(builder, x, type), f32)],
      PASSES,
    );
    const isWrong = (bits: number) => !Object.is(decode(bits | (bits << 16))[0], decodeFloat(bits, name));
    expect(patterns.filter(isWrong)).toEqual([]);
  });

  /** Values at, beside and halfway between neighbouring values of the format. */
  const nearTies = fc
    .tuple(
      fc.constantFrom(...patterns.filter((bits) => type.bits === 8 || (bits + 2) % 128 < 5)),
      fc.constantFrom(0, 0.5),
      fc.constantFrom(0, 2 ** -23, -(2 ** -24), 2 ** -40, -(2 ** -40)),
    )
    .map(([bits, part, nudge]) => {
      const step = decodeFloat(bits, name) - decodeFloat(bits % 2 ** (type.bits - 1) ? bits - 1 : bits + 1, name);
      return (decodeFloat(bits, name) + part * step) * (1 + nudge);
    });
  const anySingle = fc.integer().map((bits) => fromBits(bits, f32) as number);
  const inputs = fc.oneof(
    { arbitrary: nearTies, weight: 4 },
    anySingle,
    fc.constantFrom(Infinity, -Infinity, NaN, -0, 65520),
  );

  it.each([
    ["f32", "rtne", f32],
    ["f32", "rtz", f32],
    ["f64", "rtne", f64],
    ["f64", "rtz", f64],
  ] as const)("rounds %s by %s, as bits and as a value", (_, rounding, source) => {
    const build = (builder: Builder, [x]: Value[]) => {
      const narrow = builder.value(tt.FpToFp, [x], { rounding }, type);
      return [narrow, builder.cast(arith.ExtF, narrow, f32)];
    };
    const round = scalarFunction([source], build, PASSES);
    for (const input of fc.sample(inputs, { numRuns: 4000, seed: 1 })) {
      const x = toLane(input, source) as number;
      const [bits, value] = round(x);
      const expected = roundFloat(x, name, rounding);
      expect([decodeFloat(bits as number, name), value], String(x)).toEqual([expected, expected]);
    }
  });
});

describe.each([f16, bf16])("arithmetic in $text", (type) => {
  it.each([PORTABLE_WASM, PORTABLE_WEBGPU])("rounds each step of a chain for $kind", (target) => {
    const build = (builder: Builder, words: Value[]) => {
      const [a, b, c] = words.map((word) => fromWord(builder, word, type));
      const product = builder.mul(builder.add(a, b), builder.value(arith.NegF, [c]));
      const chosen = builder.select(builder.compare("olt", product, b), product, builder.value(math.AbsF, [a]));
      const steps = [
        product,
        builder.sub(chosen, 0.1),
        builder.binary(arith.MaxNumF, builder.binary(arith.DivF, a, c), 2),
      ];
      return steps.map((step) => builder.cast(arith.ExtF, step, f32));
    };
    const [before, after] = [[], PASSES].map((passes) => scalarFunction([i32, i32, i32], build, passes, target));
    const property = fc.property(fc.integer(), fc.integer(), fc.integer(), (...words) => {
      expect(after(...words)).toEqual(before(...words));
    });
    fc.assert(property, { numRuns: 2000, seed: 1 });
  });
});
