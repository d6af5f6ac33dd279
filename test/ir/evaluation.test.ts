import { expect, test } from "vitest";
import {
  arith,
  Block,
  Builder,
  constantOf,
  f16,
  f32,
  i1,
  i8,
  i32,
  i64,
  math,
  tt,
  vectorType,
} from "../../src/ir/index.js";

const builder = new Builder(new Block());

test.each([
  [arith.MulI, i8, [100, 3], 44],
  [arith.MulI, i32, [2147483647, 2147483647], 1],
  [arith.AddI, i1, [1, 1], 0],
  [arith.AddI, i64, [2n ** 63n - 1n, 1n], -(2n ** 63n)],
  [arith.DivSI, i32, [-7, 2], -3],
  [arith.DivUI, i8, [-2, 2], 127],
  [arith.RemSI, i64, [-7n, 2n], -1n],
  [arith.ShRUI, i8, [-128, 7], 1],
  [arith.ShRUI, i64, [-1n, 60n], 15n],
  [arith.MaxUI, i32, [-1, 5], -1],
  [tt.MulHiUI, i32, [-1, -1], -2],
  [math.AbsI, i8, [-128], -128],
  [arith.AddF, f16, [2048, 1], 2048],
  [arith.DivF, f32, [1, -0], -Infinity],
  [arith.RemF, f32, [-7.5, 2], -1.5],
  [arith.MaxNumF, f32, [NaN, 2], 2],
  [arith.MaximumF, f32, [NaN, 2], NaN],
  [math.RoundEven, f32, [2.5], 2],
  [math.RoundEven, f32, [-0.5], -0],
])("$0.name in $1.text of $2 is $3", (def, type, lanes, expected) => {
  const operands = lanes.map((lane) => builder.constant(lane, type));
  expect(constantOf(builder.value(def, operands))).toBe(expected);
});

test.each([
  [arith.ExtSI, i1, 1, i32, -1],
  [arith.ExtUI, i8, -1, i64, 255n],
  [arith.FPToSI, f32, -2.75, i32, -2],
  [arith.UIToFP, i32, -1, f32, 2 ** 32],
  // Just above a tie in f32, which a double in between would lose.
  [arith.SIToFP, i64, 2n ** 60n + 2n ** 36n + 1n, f32, 2 ** 60 + 2 ** 37],
  [arith.Bitcast, f32, -2, i32, -(2 ** 30)],
])("$0.name of the $1.text $2 to $3.text is $4", (def, from, lane, to, expected) => {
  expect(constantOf(builder.cast(def, builder.constant(lane, from), to))).toBe(expected);
});

test.each([
  ["oeq", 0],
  ["one", 0],
  ["une", 1],
  ["ult", 1],
  ["ord", 0],
  ["uno", 1],
])("%s with a NaN is %i", (predicate, expected) => {
  expect(constantOf(builder.compare(predicate, builder.constant(NaN, f32), 1))).toBe(expected);
});

test("vector constants fold lane by lane", () => {
  const sum = builder.add(builder.constant([0, 1, 2, 3], vectorType(4, i32)), 10);
  expect(sum.op.attrs.value).toEqual([10, 11, 12, 13]);
});

test("a bitcast to NaN is not folded, since the payload would be lost", () => {
  expect(builder.cast(arith.Bitcast, builder.int(-1), f32).op.def).toBe(arith.Bitcast);
});
