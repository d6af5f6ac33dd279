// What docs/numerics.md promises of float arithmetic on WebAssembly, with and without relaxed SIMD.
import { describe, expect, test } from "vitest";
import { kernelOf, range, testDevice } from "../jit/support.js";

const ROUNDING = range(64).map((i) => Math.fround(Math.sin(i + 1) * 1000));

describe.each([
  ["strict", true],
  ["relaxed", false],
])("%s", (_, portable) => {
  /** Stores the expression, in which `x` and `y` are two loads of the same numbers. */
  async function compute(expression, numbers, scalar = 0.5) {
    const device = await testDevice("wasm", { portable, threads: 1 });
    const source = `
@triton.jit
def kernel(xs, ys, out, s: tl.float32):
    i = tl.arange(0, ${numbers.length})
    x, y = tl.load(xs + i), tl.load(ys + i)
    tl.store(out + i, ${expression})
`;
    const [xs, ys, out] = range(3).map(() => device.tensor(Float32Array.from(numbers)));
    await device.launch(kernelOf(source), [1], { xs, ys, out, s: scalar });
    return [...(await out.read())];
  }

  test.each([41, 3, 0.1, 2 ** -140, 2 ** 127, 0, Infinity])("a quotient by %d is correctly rounded", async (number) => {
    const divisor = Math.fround(number);
    expect(await compute("x / s", range(64), divisor)).toEqual(range(64).map((i) => Math.fround(i / divisor)));
  });

  test.each([41, 8, -0.25, 2 ** -126, 2 ** 127])("so is one by the constant %d", async (divisor) => {
    const quotients = await compute(`x / ${divisor.toExponential()}`, ROUNDING);
    expect(quotients).toEqual(ROUNDING.map((x) => Math.fround(x / divisor)));
  });

  test("a row divided by its largest value reaches 1", async () => {
    expect((await compute("x / tl.max(x)", range(64).with(63, 82)))[63]).toBe(1);
  });

  test.each(["x * s - x * s", "x * s - y * s", "x * y - y * x"])("%s is zero", async (expression) => {
    expect(await compute(expression, ROUNDING, 0.1)).toEqual(ROUNDING.map(() => 0));
  });

  test("a product that is used twice is rounded once for both", async () => {
    const products = ROUNDING.map((x) => Math.fround(x * Math.fround(0.1)));
    const fractions = products.map((product) => Math.fround(product - Math.floor(product)));
    expect(await compute("x * s - tl.floor(x * s)", ROUNDING, 0.1)).toEqual(fractions);
  });

  test("a multiply-add rounds alike as a scalar and in a vector", async () => {
    const differences = await compute("tl.fma(x, x, -1.0) - tl.fma(s, s, -1.0)", range(4).fill(1.0003), 1.0003);
    expect(differences).toEqual([0, 0, 0, 0]);
  });

  test("sums are not regrouped", async () => {
    expect(await compute("(x + 12582912.0) - 12582912.0", [0.25, 1.5, 2.5, -3.75])).toEqual([0, 2, 2, -4]);
  });

  test.each([
    ["x + 0.0", [0, 0, Infinity, Number.NaN]],
    ["x * 0.0", [0, -0, Number.NaN, Number.NaN]],
    ["x - y", [0, 0, Number.NaN, Number.NaN]],
    ["tl.where(x == y, x, s)", [0, -0, Infinity, 0.5]],
    ["tl.maximum(x, s)", [0.5, 0.5, Infinity, 0.5]],
    ["tl.minimum(s, x, propagate_nan=tl.PropagateNan.ALL)", [0, -0, 0.5, Number.NaN]],
  ])("%s keeps zeros, infinity and NaN", async (expression, expected) => {
    expect(await compute(expression, [0, -0, Infinity, Number.NaN])).toEqual(expected);
  });

  test("a sum of negative zeros is one", async () => {
    expect((await compute("tl.sum(x)", range(32).fill(-0)))[0]).toBe(-0);
  });
});
