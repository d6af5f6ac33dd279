// What Triton has added, or fixed, since 3.6.
import { describe, expect, test } from "vitest";
import { closeTo, count, errorOf, ints, kernelText, onEveryTarget, Runner, shown, Typed, ttirOf } from "./support.js";

const AGGREGATES = `
  @triton.aggregate
  class Line:
      slope: tl.tensor
      shift: tl.constexpr = 10

      @triton.jit
      def __add__(self, other):
          return Line(self.slope + other.slope, self.shift)

      @triton.jit
      def __rmul__(self, factor):
          return Line(factor * self.slope)

      @triton.jit
      def __neg__(self):
          return Line(-self.slope)

      @triton.jit
      def __getitem__(self, x):
          return self.slope * x + self.shift

  Fixed = tl.constexpr

  @triton.aggregate
  class Capped(Line):
      cap: Fixed = 14

  @triton.jit
  def sizes():
      return 2, 4`;

onEveryTarget((run) => {
  test("softmax normalises along the axis that it is given", async () => {
    const x = [1, 3, 1, 1, 2, 2, 3, 1].map(Math.log);
    for (const options of ["dim=1", "-1", "1, keep_dims=True", "dim=1, ieee_rounding=True"]) {
      const rows = await run.value(`tl.softmax(x.reshape(4, 2), ${options})`, { x });
      expect(rows).toEqual(closeTo([0.25, 0.75, 0.5, 0.5, 0.5, 0.5, 0.75, 0.25]));
    }
    expect(await run.value("x.reshape(2, 2, 2).softmax(1)", { x })).toEqual(
      closeTo([0.5, 0.75, 0.5, 0.25, 0.4, 2 / 3, 0.6, 1 / 3]),
    );
  });

  test("topk takes either end", async () => {
    expect(await run.value("tl.topk(x, 2, descending=False)", { x: [3, 1, 4, 2] })).toEqual([1, 2]);
    expect(await run.value("tl.topk(x, 1)", { x: [3, 1, 4, 2] })).toEqual([4]);
  });

  test("aggregates inherit, have operators, and are copied with changes", async () => {
    const value = (code) => run.value(`a = Capped(tl.arange(0, 4))\n${code}`, {}, { module: AGGREGATES });
    const replaced = "b = tl.aggregate_replace(a, slope=a.slope * 2)\ntl.minimum(b.slope + b.shift, b.cap)";
    expect(await value(replaced)).toEqual([10, 12, 14, 14]);
    expect(await value("(a + -(tl.full([], 3, tl.int32) * a))[5]")).toEqual([10, 0, -10, -20]);
  });

  test("scales at the ends of their range cancel", async () => {
    const code = `
      a = tl.full([4, 64], 3.5, tl.float32).to(tl.float8e4nv)
      tl.dot_scaled(a, sa.reshape(4, 2), "e4m3", a.T, sb.reshape(4, 2), "e4m3", tl.full([4, 4], 1, tl.float32))`;
    const exponents = [0, 0, 1, 3, 2, 0, 5, 5];
    const [sa, sb] = [exponents, exponents.map((exponent) => 254 - exponent)];
    const expected = count(16).map((at) =>
      [0, 1].reduce((sum, k) => sum + 32 * 3.5 ** 2 * 2 ** (sa[2 * (at >> 2) + k] + sb[2 * (at & 3) + k] - 254), 1),
    );
    expect(await run.value(code, { sa: new Typed("u8", sa), sb: new Typed("u8", sb) })).toEqual(expected);
  });

  test.each(["i32", "fp32", "i16", "u8", "fp16"] as const)("atomic loads and stores of %s", async (dtype) => {
    const body = "i = tl.arange(0, 4)\ntl.atomic_store(out + i, tl.atomic_load(x + i, mask=i < 3) + 1, mask=i > 0)";
    const [x, out] = [new Typed(dtype, [1, 2, 3, 4]), new Typed(dtype, [9, 9, 9, 9])];
    expect(await run.out(body, { x, out })).toEqual([9, 3, 4, 1]);
  });
});

// WebGPU refuses a loop that waits.
describe.each(["interp", "wasm"] as const)("atomic_poll on %s", (target) => {
  const run = new Runner(target);

  test("ends once the flag is set", async () => {
    const body = 'tl.store(out, tl.atomic_poll(flag, 1, sem="acquire", scope="gpu") + 6)';
    expect(await run.out(body, { flag: ints(1), out: ints(0) })).toEqual([7]);
  });

  test.each([0, 5000])("says which lanes saw their value within %d ns", async (timeout) => {
    const body = `i = tl.arange(0, 4)\ntl.store(out + i, tl.atomic_poll(flags + i, i, timeout_ns=${timeout}))`;
    expect(await run.out(body, { flags: new Typed("i64", [0n, 5n, 2n, 5n]), out: ints(9, 9, 9, 9) })).toEqual([
      1, 0, 1, 0,
    ]);
  });
});

test("expect_zero is checked by the interpreter", async () => {
  const run = new Runner("interp");
  expect(await run.value("tl.expect_zero(x, x < 1)", { x: [0, 2] })).toEqual([0, 2]);
  await expect(run.value("tl.expect_zero(x, x > 1)", { x: [0, 2] })).rejects.toThrow(/not zero/);
});

test.each([
  ["isinstance(N.type, tl.constexpr_type), isinstance(x.type, tl.constexpr_type)", "(True, False)"],
  ["N.type == tl.constexpr_type(3), N.type == tl.constexpr_type(4), 'a'.type.value", "(True, False, 'a')"],
  ["(x, N).type == tl.tuple_type([tl.int32, tl.constexpr_type(3)])", "True"],
  ["(5, 6).type == tl.constexpr_type((5, 6))", "True"],
  ["isinstance(a, Line), isinstance(Line(x), Capped), isinstance(x, Line)", "(True, False, False)"],
  ["a.cap, a._replace(cap=2).cap", "(14, 2)"],
  ["tl.aggregate_replace(a, slop=x)", "there is no field 'slop'"],
  ["declared, both, tl.arange(0, sizes()[0] * 4)", "(5, (2, 4), int32[8])"],
  ["(y := -7) // 2", "int32"],
])("%s: %s", (expression, expected) => {
  const setUp =
    "N: tl.constexpr = 3\nx = 1\na = Capped(x)\nboth: tl.constexpr = sizes()\ndeclared: tl.constexpr\ndeclared = 5";
  expect(shown(`(${expression})`, { setUp, module: AGGREGATES })).toBe(expected);
});

describe("tl.const", () => {
  const lower = (body, annotation = "tl.const") =>
    ttirOf(kernelText(`p: ${annotation}, q, n`, body, "@triton.jit\ndef put(p):\n    tl.store(p, 1)"), {
      signature: "*i32,*i32,i32",
    });

  test.each([
    ["tl.store(p + tl.arange(0, 4), 1)", 3],
    ["tl.atomic_add(p, 1)", 3],
    ["tl.atomic_cas(p, 0, 1)", 3],
    ["tl.atomic_store(p, 1)", 3],
    ["tl.store(tl.make_block_ptr(p, [n], [1], [0], [4], [0]), 1)", 3],
    ["put(p + n)", 7],
  ])("refuses %s", (body, line) => {
    expect(errorOf(() => lower(body)).message).toMatch(
      new RegExp(`^kernel.tk:${line}:5: error: cannot store to a constant`),
    );
  });

  test.each(["'const'", "tl.pointer_type(tl.int32, const=True)", "'*ki32'"])("may be written %s", (annotation) => {
    expect(errorOf(() => lower("tl.store(p, 1)", annotation)).message).toContain("constant pointer");
  });

  test("does not mix with other pointers at run time", () => {
    expect(errorOf(() => lower("tl.store(p if n else q, 1)")).message).toContain("const_pointer<int32>");
  });

  test("allows loads, and a cast takes it away", () => {
    const body = "tl.static_assert(p.dtype.is_const())\ntl.store(p.to(tl.pointer_type(tl.int32)) + 1, tl.load(p))";
    expect(lower(body)).toContain("tt.store");
  });
});
