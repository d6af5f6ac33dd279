// The functions of libdevice that are written in Triton, against exact arithmetic and tabulated values.
import { expect, test } from "vitest";
import { count, ints, kernelText, onEveryTarget, Runner, Typed, ttirOf } from "./support.js";

const DIRECTIONS = ["rd", "ru", "rz"];
const LARGEST = (2 - 2 ** -23) * 2 ** 127;
const TINIEST = 2 ** -149;

/** A float as a whole number of units of 2^-149, so a product is in units of 2^-298. */
const units = (x: number): bigint => BigInt(x * 2 ** 149);
const floatOf = (bits: number): number => new Float32Array(Uint32Array.of(bits).buffer)[0];

/** The largest fp32 that is not above a size, or the smallest not below it, by bisection on its bits. */
function roundSize(compare: (candidate: number) => bigint, up: boolean): number {
  let bits = 0;
  for (let bit = 2 ** 30; bit >= 1; bit /= 2)
    if (bits + bit < 0x7f800000 && compare(floatOf(bits + bit)) <= 0n) bits += bit;
  return floatOf(up && compare(floatOf(bits)) < 0n ? bits + 1 : bits);
}

function rounded(exact: bigint, direction: string): number {
  const [sign, size] = exact < 0n ? [-1, -exact] : [1, exact];
  return sign * roundSize((candidate) => (units(candidate) << 149n) - size, direction === (sign < 0 ? "rd" : "ru"));
}

/** Floats of both signs whose exponents are spread over `octaves`. */
const spread = (seed: number, octaves: number): number[] =>
  count(64).map((i) => Math.fround(Math.sin(seed * (i + 1)) * 2 ** (((i * seed) % octaves) - octaves / 2)));

onEveryTarget((run) => {
  test("arithmetic rounds down, up and toward zero", async () => {
    const [x, y] = [spread(3, 40), spread(7, 60)];
    // Every other addend all but cancels its product.
    const z = spread(11, 90).map((value, i) => (i % 2 ? value : -Math.fround(x[i] * y[i])));
    const exact = {
      "add_$(x, y)": (i) => (units(x[i]) + units(y[i])) << 149n,
      "sub_$(x, y)": (i) => (units(x[i]) - units(y[i])) << 149n,
      "mul_$(x, y)": (i) => units(x[i]) * units(y[i]),
      "fma_$(x, y, z)": (i) => units(x[i]) * units(y[i]) + (units(z[i]) << 149n),
    };
    for (const [index, [call, exactAt]] of Object.entries(exact).entries()) {
      for (const direction of call.startsWith("fma") ? DIRECTIONS : [DIRECTIONS[index]]) {
        const results = await run.value(`libdevice.${call.replace("$", direction)}`, { x, y, z });
        expect(results).toEqual(count(64).map((i) => rounded(exactAt(i), direction)));
      }
    }
  });

  test.each(DIRECTIONS)("sqrt_%s", async (direction) => {
    const x = spread(5, 200).map(Math.abs).with(0, 9).with(1, 0);
    const roots = x.map((value) => roundSize((root) => units(root) ** 2n - (units(value) << 149n), direction === "ru"));
    expect(await run.value(`libdevice.sqrt_${direction}(x)`, { x })).toEqual(roots);
  });

  test("integers round to fp32 in each direction", async () => {
    const n = ints(2 ** 24 + 1, -(2 ** 24) - 1, -(2 ** 31), 0);
    expect(await run.value("libdevice.int2float_rd(n)", { n })).toEqual([2 ** 24, -(2 ** 24) - 2, -(2 ** 31), 0]);
    const wide = new Typed("u64", [2n ** 64n - 1n, 5n]);
    expect(await run.value("libdevice.ull2float_rz(wide)", { wide })).toEqual([2 ** 64 - 2 ** 40, 5]);
    expect(await run.value("libdevice.ll2float_ru(wide)", { wide })).toEqual([-1, 5]);
  });

  test("operands that fit no overload are promoted", async () => {
    const powers = await run.value("libdevice.pow(2.0, n)", { n: new Typed("i16", [3, -1]) });
    expect(powers).toEqual([expect.closeTo(8, 5), expect.closeTo(0.5, 5)]);
  });

  test("jn and yn take an order for each lane", async () => {
    const inputs = { n: ints(0, 2, 5, 3, 10, 2, 20, 1), x: [1, 1, 10, -2, 5, 50, 20, 2] };
    const relativeTo = async (name, values) =>
      (await run.value(`libdevice.${name}(n, x)`, inputs)).map((value, i) => value / values[i]);
    const one = expect.closeTo(1, 4);
    const j = [0.7651977, 0.1149035, -0.2340615, -0.1289432, 0.001467803, -0.0597128, 0.1647478, 0.5767248];
    const y = [0.08825696, -1.650683, 0.135403, Number.NaN, -25.12911, 0.09579317, -0.2854895, -0.1070324];
    expect(await relativeTo("jn", j)).toEqual(count(8).map(() => one));
    expect(await relativeTo("yn", y)).toEqual(y.map((value) => (Number.isNaN(value) ? value : one)));
  });
});

test.each(["interp", "wasm"] as const)("the ends of the range, on %s", async (target) => {
  const run = new Runner(target);
  const inputs = {
    x: [LARGEST, -LARGEST, TINIEST, -TINIEST, 0, -0, Infinity, Number.NaN],
    y: [2, 2, 0.5, 0.5, 1, 1, -1, 1],
  };
  const rest = [0, -0, -Infinity, Number.NaN];
  expect(await run.value("libdevice.mul_rd(x, y)", inputs)).toEqual([LARGEST, -Infinity, 0, -TINIEST, ...rest]);
  expect(await run.value("libdevice.mul_ru(x, y)", inputs)).toEqual([Infinity, -LARGEST, TINIEST, -0, ...rest]);
  expect(await run.value("libdevice.sub_rd(x, x)", { x: [1, 0] })).toEqual([-0, -0]);
  const doubles = { x: new Typed("fp64", [1 + 2 ** -40, -1e300, 1e-300, -Infinity]) };
  expect(await run.value("libdevice.double2float_ru(x)", doubles)).toEqual([
    1 + 2 ** -23,
    -LARGEST,
    TINIEST,
    -Infinity,
  ]);
  const edges = { n: ints(3, 0, -1, 60), x: [0, 0, 1, 0.5] };
  expect(await run.value("libdevice.jn(n, x)", edges)).toEqual([0, 1, Number.NaN, 0]);
  expect(await run.value("libdevice.yn(n, x)", edges)).toEqual([-Infinity, -Infinity, Number.NaN, -Infinity]);
  expect(await run.value("libdevice.jn(2, tl.sum(x))", { x: [1] })).toEqual([expect.closeTo(0.1149035, 6)]);
  await run.close();
});

test("directed rounding of fp64 arithmetic is refused", () => {
  const source = kernelText("p: '*fp64'", "tl.store(p, libdevice.add_rd(tl.load(p), 1.0))");
  expect(() => ttirOf(source)).toThrow(/:3:17: error: .*directed rounding takes fp32, but is given fp64/);
});
