import { expect, test } from "vitest";
import { errorOf, ints, kernelText, onEveryTarget, Typed, ttirOf } from "./support.js";

onEveryTarget((run) => {
  const SUM = "total = 0\nfor i in range(start, end, step):\n    total += i\ntl.store(out, total)";

  test("a constexpr step counts down", async () => {
    const source = kernelText("out, start, end, step: tl.constexpr", SUM);
    expect(await run.launch(source, { out: ints(0), start: 9, end: -1, step: -3 })).toEqual({ out: [18] });
  });

  test.each([
    [9, -1, -3, 18],
    [1, 10, 4, 15],
    [0, 5, -1, 0],
    [0, 5, 0, 0],
  ])("a run-time range(%i, %i, %i) sums to %i", async (start, end, step, sum) => {
    expect(await run.out(SUM, { out: ints(-1), start, end, step })).toEqual([sum]);
  });

  test("specialising on a value does not change what compiles", async () => {
    for (const n of [5, 1, 16]) {
      const out = await run.out("tl.store(out, n.to(tl.int64) * 3)", { out: new Typed("i64", [0n]), n });
      expect(out).toEqual([BigInt(3 * n)]);
    }
  });

  test("a counter has its last value after the loop", async () => {
    const code = "for i in range(1, n, 3): pass\nfor j in range(n, 0, -4): pass\ntl.join(i, j)";
    expect(await run.value(code, { n: 10 })).toEqual([7, 2]);
  });

  test("a pointer is true, and None is false", async () => {
    const body = "if bias:\n    tl.store(out, tl.load(bias))";
    expect(await run.out(body, { out: [0], bias: [3] })).toEqual([3]);
    expect(await run.out(body, { out: [0], bias: null })).toEqual([0]);
  });

  test("a variable outlives an unrolled loop", async () => {
    expect(await run.value("for i in tl.static_range(2):\n    v = i + 4\nv")).toEqual([5]);
  });

  test("a return within two branches skips the rest", async () => {
    const body = `
      if n > 0:
          if n > 5:
              return
          x = n * 10
          p = out + 1
      else:
          x = -1
          p = out
      tl.store(p, x)`;
    const results = [];
    for (const n of [0, 3, 9]) results.push(await run.out(body, { out: ints(7, 7), n }));
    expect(results).toEqual([
      [-1, 7],
      [7, 30],
      [7, 7],
    ]);
  });

  test("a helper returns from several places, and from an unrolled loop", async () => {
    const module = `
      @triton.jit
      def bucket(n):
          if n < 0:
              return -1, n
          for i in tl.static_range(3):
              if n < 10 * (i + 1):
                  if n != 15:
                      return i, n * 2
          return 99, n * 3`;
    const results = [];
    for (const n of [-4, 5, 15, 25, 40]) results.push(await run.value("tl.join(*bucket(n))", { n }, { module }));
    expect(results).toEqual([
      [-1, -4],
      [0, 10],
      [99, 45],
      [2, 50],
      [99, 120],
    ]);
  });

  test("only the chosen side of a conditional expression runs", async () => {
    const body = "old = tl.atomic_add(out, 5) if n > 2 else tl.atomic_add(out + 1, 7)\ntl.store(out + 2, old)";
    expect(await run.out(body, { out: ints(1, 2, 0), n: 3 })).toEqual([6, 2, 1]);
    expect(await run.out(body, { out: ints(1, 2, 0), n: 0 })).toEqual([1, 9, 2]);
  });

  test("a loop carries an aggregate that has an __init__", async () => {
    const module = `
      @tl.core._aggregate
      class Cursor:
          at: tl.tensor
          STEP: tl.constexpr
          @triton.constexpr_function
          def __init__(self, at, STEP):
              self.at = at
              self.STEP = tl.constexpr(STEP)
          @staticmethod
          def start(at):
              return Cursor(at, 3)
          @triton.jit
          def moved(self):
              return Cursor(self.at + self.STEP, self.STEP)`;
    const code = `
      cursor = Cursor.start(tl.arange(0, 2))
      for _ in range(n):
          cursor = cursor.moved()
      cursor.at + tl.arange(0, cursor.STEP - 1)`;
    expect(await run.value(code, { n: 4 }, { module })).toEqual([12, 14]);
  });

  test("loops and branches carry tuples and named tuples", async () => {
    const module = `
      from typing import NamedTuple
      class Pair(NamedTuple):
          low: tl.tensor
          high: tl.tensor
          @triton.jit
          def next(self):
              return Pair(self.high, self.low + self.high)`;
    const code = `
      pair = Pair(0, high=1)
      while pair.high < n:
          if pair.high != 1000:
              pair = pair.next()
      tl.join(pair.low, pair[1])`;
    expect(await run.value(code, { n: 20 }, { module })).toEqual([13, 21]);
  });

  test("a recursion ends on a constexpr, and functions are constexpr arguments", async () => {
    const module = `
      @triton.jit
      def twice(x):
          return 2 * x
      @triton.jit
      def repeat(f: tl.constexpr, x, times: tl.constexpr):
          return x if times == 0 else repeat(f, f(x), times - 1)`;
    expect(await run.value("repeat(twice, x, 5)", { x: [1, 3] }, { module })).toEqual([32, 96]);
  });
});

test.each([
  ["for i in range(2):\n    v = i\ntl.store(p, v)", "5:17", /'v' is not defined here.*inside a loop/],
  ["if n > 0:\n    v = 1\ntl.store(p, v)", "5:17", /'v' is not defined here.*one arm/],
  [
    "acc = 0\nfor i in range(n):\n    acc += tl.load(p + tl.arange(0, 8))",
    "5:9",
    /'acc' is int32 before the loop, but fp32\[8\]/,
  ],
  ["v = 0\nif n > 0:\n    v = 1.0", "4:5", /'v' is fp32 if the condition holds, but int32/],
  ["for i in range(n):\n    if i > 1:\n        return", "5:13", /a loop cannot contain 'return'/],
  ["for i in range(n):\n    break", "4:9", /'break' is not part of Triton/],
  ["if tl.arange(0, 4) > 1:\n    pass", "3:8", /a condition must be a single value.*tl.where/s],
  ["for i in range(0, n, 0):\n    pass", "3:14", /step of a range cannot be zero/],
])("%j is refused", (body, place, message) => {
  const error = errorOf(() => ttirOf(kernelText("p, n", body), { signature: "*fp32,i32" }));
  expect(error.message).toContain(`:${place}: error`);
  expect(error.message).toMatch(message);
});

test("a dead arm is not looked at", () => {
  const body = "if p is not None and FLAG:\n    tl.store(p, nonsense)\nelse:\n    tl.debug_barrier()";
  expect(ttirOf(kernelText("p, FLAG: tl.constexpr = True", body), { constexprs: { p: null } })).toContain(
    "gpu.barrier",
  );
});

test("a loop carries only what changes", () => {
  const body = `
    block = tl.make_block_ptr(p, (n, n), (n, 1), (0, 0), (4, 4), (1, 0))
    for i in range(n):
        tl.store(block, 1.0)
        block = tl.advance(block, (0, 4))`;
  expect(ttirOf(kernelText("p, n", body), { optimize: false })).toMatch(
    /iter_args\(%block\w* = %c0_i32\w*\) -> \(i32\)/,
  );
});
