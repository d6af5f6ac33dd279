// The places where a row is split, at every alignment, and the orders that fusion has to keep.
import { describe, expect, test } from "vitest";
import { kernelOf, range, testDevice } from "../jit/support.js";
import { expectAsInterpreted, pattern } from "./support.js";

const kernel = (parameters, body) => `
@triton.jit
def kernel(x, y, out${parameters && `, ${parameters}`}):
${body}
`;

describe("bounds", () => {
  test("a window may start and end in any lane", async () => {
    const source = kernel(
      "low, high",
      `
      i = tl.arange(0, 64)
      v = tl.load(x + i, mask=(i >= low) & (i < high), other=2.0)
      tl.store(out + i, v + tl.sum(v) + tl.cumsum(v), mask=i != 9)`,
    );
    const ends = [-3, 2, 4, 15, 16, 17, 63, 70];
    await expectAsInterpreted(source, {}, ...ends.flatMap((low) => ends.map((high) => ({ low, high }))));
  });

  test("a window wraps with its index", async () => {
    const source = kernel(
      "start, n",
      `
      i = tl.arange(0, 32)
      tl.store(out + i, tl.load(x + i, mask=start + i < n, other=9.0))`,
    );
    const starts = [2 ** 31 - 3, 2 ** 31 - 18, 2 ** 31 - 32];
    await expectAsInterpreted(source, {}, ...starts.flatMap((start) => [7, start + 2].map((n) => ({ start, n }))));
  });

  test("a transposed tile may be ragged on both sides", async () => {
    const source = kernel(
      "m, n",
      `
      r = tl.arange(0, 16)[:, None]
      c = tl.arange(0, 32)[None, :]
      v = tl.load(x + r * 40 + c, mask=(r < m) & (c < n), other=3.0)
      tl.store(out + c * 20 + r, v + tl.load(y + c * 17 + r), mask=c < n + 2)`,
    );
    const sizes = [0, 3, 8, 13, 32];
    await expectAsInterpreted(source, {}, ...sizes.flatMap((m) => sizes.map((n) => ({ m, n }))));
  });

  test("max ignores NaN, unless there is nothing else", async () => {
    const source = kernel(
      "",
      `
      v = tl.load(x + tl.program_id(0) * 32 + tl.arange(0, 32))
      tl.store(out + tl.program_id(0), tl.max(v))
      tl.store(y + tl.program_id(0), tl.min(v))`,
    );
    const rows = [() => Number.NaN, (i) => (i % 3 ? Number.NaN : i), (i) => (i === 30 ? -Infinity : Number.NaN)];
    await expectAsInterpreted(source, { grid: [3], x: rows.flatMap((row) => range(32).map(row)) });
  });
});

describe("whole tiles and bands", () => {
  const tile = (statements) =>
    kernel(
      "m, n, M: tl.constexpr, N: tl.constexpr",
      `
      r = tl.arange(0, M)[:, None]
      c = tl.arange(0, N)[None, :]
      v = tl.load(x + r * (n * 3) + c, mask=(r < m) & (c < n), other=2.0)
      ${statements}`,
    );
  const launches = [
    [4, 4],
    [8, 32],
    [4, 256],
  ].flatMap(([M, N]) => [
    { M, N, m: M, n: N },
    { M, N, m: M - 1, n: N },
    { M, N, m: M, n: N - 1 },
  ]);

  test.each([
    ["sums along and across", "tl.store(out + r, tl.sum(v, 1)[:, None]); tl.store(y + c, tl.sum(v, 0)[None, :])"],
    ["extremes", "tl.store(out + r, tl.max(v, 1)[:, None]); tl.store(y + r, tl.argmin(v, 1)[:, None])"],
    ["scans along and across", "tl.store(out + r * N + c, tl.cumsum(v, 1)); tl.store(y + r * N + c, tl.cumsum(v, 0))"],
    ["a mask that is constant", "tl.store(out + r, tl.sum(tl.load(y + r * N + c, (r < m) & (c < N - 6)), 1)[:, None])"],
    ["a remainder that may wrap", "tl.store(out + r * N + c, v + tl.load(y + r + (c + 32 - n % 32) % 32))"],
    ["a remainder that differs by row", "tl.store(out + r * N + c, v + tl.load(y + (c + 5 * r) % 32))"],
  ])("%s", async (_, statements) => {
    await expectAsInterpreted(tile(statements), { length: 3200 }, ...launches);
  });
});

describe("flat indices", () => {
  const starts = [0, 5, 32, -37, 2 ** 31 - 50];

  test.each([2, 8, 12, 16, 21])("quotient and remainder by the constant %i", async (C) => {
    const source = kernel(
      "start, C: tl.constexpr",
      `
      i = start + tl.arange(0, 128)
      v = tl.load(x + 100 + i % C) * 16 + tl.load(y + ((i // C) & 63)) + (77 >> (i % C & 3))
      tl.store(out + tl.arange(0, 128), v)`,
    );
    await expectAsInterpreted(source, {}, ...starts.map((start) => ({ start, C })));
  });

  test("// and % by a number that comes at run time, with a mask on the remainder", async () => {
    const source = kernel(
      "start, c",
      `
      i = start + tl.arange(0, 128)
      v = tl.load(x + 100 + i % c, mask=i % c >= 6, other=1.0) * 16 + tl.load(y + ((i // c) & 63))
      tl.store(out + tl.arange(0, 128), v)`,
    );
    await expectAsInterpreted(source, {}, ...starts.flatMap((start) => [3, 20, 64, -20].map((c) => ({ start, c }))));
  });

  test.each([
    "tl.minimum(tl.maximum(i, -9), c)",
    "tl.where((i >= -9) & (i < c), i, 3)",
    "tl.where(i < c, i + 40, i) & 255",
    "tl.where(i < c, c - i, i - c) & 255",
  ])("the index %s", async (index) => {
    const source = kernel(
      "start, c",
      `
      i = start + tl.arange(0, 128)
      tl.store(out + tl.arange(0, 128), tl.load(x + 100 + (${index})))`,
    );
    await expectAsInterpreted(source, {}, ...starts.flatMap((start) => [-4, 50, 200].map((c) => ({ start, c }))));
  });

  test.each(["i32", "u32"])("loaded %s are divided exactly", async (dtype) => {
    const source = kernel(
      "",
      `
      i = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
      a, b = tl.load(x + i // 16), tl.load(x + i % 16)
      tl.store(out + i, a // b)
      tl.store(y + i, a % b)`,
    );
    const x = [1, -1, 2, 3, -3, 7, 49, 2 ** 31 - 1, -(2 ** 31), 2 ** 31 - 2, 715827882, 65535, -65537, -2, 46341, 98];
    await expectAsInterpreted(source, { dtype, x: dtype === "u32" ? Uint32Array.from(x) : x });
  });

  test("an index that is widened wraps first", async () => {
    const source = kernel(
      "start",
      `
      i = (start + tl.arange(0, 64)).to(tl.int64)
      tl.store(out + tl.arange(0, 64), tl.load(x + 300 + i % 100))`,
    );
    await expectAsInterpreted(source, {}, ...starts.map((start) => ({ start })));
  });
});

describe("order", () => {
  test.each([
    ["a shifted copy onto itself", "tl.store(x + i + 1, tl.load(x + i))"],
    ["a reversal in place", "tl.store(x + 63 - i, tl.load(x + i))"],
    ["an update through repeated indices", "tl.store(x + i // 8, tl.load(x + i // 8) + 1)"],
    ["a swap", "a = tl.load(x + i); b = tl.load(y + i); tl.store(x + i, b); tl.store(y + i, a)"],
    ["a load after a store", "tl.store(x + i, i); tl.store(out + i, tl.load(x + i) + tl.load(x + i + 1))"],
    ["a transposition in place", "p = x + j[:, None] * 8 + j[None, :]; tl.store(p, tl.load(p).T)"],
  ])("%s", async (_, statements) => {
    await expectAsInterpreted(kernel("", `\n      i = tl.arange(0, 64); j = tl.arange(0, 8)\n      ${statements}`), {});
  });

  test("carried tiles trade places, and outlive their buffers", async () => {
    const source = kernel(
      "n",
      `
      i = tl.arange(0, 8)[:, None] * 8 + tl.arange(0, 8)[None, :]
      first = tl.load(x + i)
      a, b = first, tl.load(y + i)
      for k in range(n):
          tl.store(x + i, b)
          if k % 2 == 0:
              a = tl.dot(a.T, b, a) % 7
          a, b = b + first, a
      tl.store(out + i, a - b)`,
    );
    await expectAsInterpreted(source, {}, ...[0, 2, 5].map((n) => ({ n })));
  });

  test("a carried tile is split and joined in its own buffer", async () => {
    const source = kernel(
      "n",
      `
      i = tl.arange(0, 32)
      v = tl.load(x + i)
      for k in range(n):
          even, odd = tl.split(v.reshape(16, 2))
          old, v = v, tl.join(odd + k, even).reshape(32)
          tl.store(y + i, old)
          v = v.reshape(4, 8).T.reshape(32) if k == 1 else v
      tl.store(out + i, v)`,
    );
    await expectAsInterpreted(source, {}, ...[0, 2, 5].map((n) => ({ n })));
  });
});

describe("dot", () => {
  const product = (store) =>
    kernel(
      "m, n, k, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr",
      `
      r = tl.arange(0, M)[:, None]
      c = tl.arange(0, N)[None, :]
      d = tl.arange(0, K)
      acc = tl.zeros((M, N), tl.int32 if x.dtype.element_ty.is_int() else x.dtype.element_ty)
      for step in range(0, k, K):
          a = tl.load(x + r * 24 + step + d[None, :], mask=d[None, :] < k - step, other=0)
          b = tl.load(y + c * 24 + step + d[:, None], mask=d[:, None] < k - step, other=0)
          acc = tl.dot(a, b, acc, out_dtype=acc.dtype)
      ${store}`,
    );
  const shapes = [
    [16, 16, 8],
    [1, 32, 4],
    [8, 2, 2],
    [2, 4, 1],
  ].map(([M, N, K]) => ({ M, N, K }));
  const launches = shapes.flatMap((shape) =>
    [
      [5, 9, 11],
      [0, 3, 7],
      [16, 32, 16],
    ].map(([m, n, k]) => ({ m, n, k, ...shape })),
  );

  test.each(["fp32", "fp64", "i8"])("of %s, in any shape, with ragged edges", async (dtype) => {
    const source = product("tl.store(out + r * 32 + c, acc, mask=(r < m) & (c < n))");
    await expectAsInterpreted(source, { dtype }, ...launches);
  });

  test("computes a masked row that a reduction still sees", async () => {
    const source = product("tl.store(out + r * 32 + c, acc + tl.sum(acc, 0)[None, :], mask=(r < m) & (c < n))");
    await expectAsInterpreted(source, {}, ...launches.slice(0, 3));
  });

  test("computes the rows that a later trip stores", async () => {
    const source = kernel(
      "n",
      `
      r = tl.arange(0, 16)[:, None]
      i = r * 16 + tl.arange(0, 16)[None, :]
      acc = tl.zeros((16, 16), tl.float32)
      for k in range(n):
          acc = tl.dot(tl.load(x + i), tl.load(y + i + k), acc)
          tl.store(out + i, acc, mask=r < 4 * k)`,
    );
    await expectAsInterpreted(source, {}, { n: 5 });
  });
});

test("programs that run four at a time each run once", async () => {
  const source = kernel(
    "n",
    `
      i = tl.program_id(0) * 512 + tl.arange(0, 512)
      total = tl.sum(tl.load(x + i, mask=i < n, other=1.0))
      tl.atomic_add(out + tl.program_id(0) + 150 * tl.program_id(1), total + tl.program_id(0))`,
  );
  await expectAsInterpreted(source, { grid: [130, 2], length: 2 ** 16 }, { n: 2 ** 16 }, { n: 40_001 });
});

test.each([
  ["i8", 8],
  ["i16", 16],
])("%s is loaded with its sign", async (dtype, bits) => {
  const source = kernel("", "\n      i = tl.arange(0, 8); tl.store(out + i, tl.load(x + i).to(tl.int32) >> 12)");
  await expectAsInterpreted(source, { dtype, x: [0, 1, -1, 99, -99, 2 ** (bits - 1) - 1, -(2 ** (bits - 1)), -2] });
});

test("a long sum of bf16 does not stall", async () => {
  const device = await testDevice("wasm", { threads: 1 });
  const [x, out] = [device.tensor(new Float32Array(16384).fill(1), "bf16"), device.tensor(pattern(1), "bf16")];
  const source = kernel("", "\n      tl.store(out, tl.sum(tl.load(x + tl.arange(0, 16384))))");
  await device.launch(kernelOf(source), [1], { x, y: x, out });
  expect([...(await out.read())]).toEqual([16384]);
});

test("a chain of thousands of ops compiles", async () => {
  const source = kernel(
    "",
    `
      i = tl.arange(0, 8)
      v = tl.load(x + i)
      for k in tl.static_range(1000):
          v = tl.maximum(-v, v - 1)
      tl.store(out + i, v)`,
  );
  await expectAsInterpreted(source, {});
}, 60_000);

describe("a stretch whose guess fails at once reads nothing through it", () => {
  const FAR = 400_000_000;
  test.each([
    ["a falling line or a flat value", `tl.where(row != n, row * 64 + 63 - i, ${FAR})`, "row != n"],
    ["groups of a chosen line", "tl.where(row != n, far + i, 0) // 16", "row == n"],
    ["groups of a line under a ceiling", "tl.minimum(far + i + row, n) // 16", "row != 9"],
    ["groups of a line over a floor", "tl.maximum(i + row - far, n) >> 4", "row != 9"],
  ])("%s", async (_, index, mask) => {
    const source = kernel(
      "n, far",
      `
      row, i = tl.arange(0, 4)[:, None], tl.arange(0, 64)[None, :]
      tl.store(out + row * 64 + i, tl.load(x + (${index}), mask=${mask}, other=3.0))`,
    );
    await expectAsInterpreted(source, {}, { n: 3, far: 2_000_000_000 });
  });
});
