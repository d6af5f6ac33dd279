// Work that the CPU path leaves out or does in another way must not show in any result.
import { describe, expect, test } from "vitest";
import { arith, cpu, numberOf } from "../../src/ir/index.js";
import { kernelOf, testDevice } from "../jit/support.js";
import { expectAsInterpreted, lowered, pattern } from "./support.js";

describe("a table of a function", () => {
  const source = `@triton.jit
def k(x, out, scale, BLOCK: tl.constexpr = 1024):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    v = tl.load(x + i).to(tl.float32)
    tl.store(out + i, v * (1 + tl.erf(v * scale)))`;
  const ALL = 2 ** 16;
  const REPEATS = 40;

  test.each([
    ["fp16", "fp16", { threads: 1 }],
    ["bf16", "bf16", { threads: 1, portable: true }],
    ["fp16", "fp32", { threads: 2 }],
  ])("from %s to %s gives what the function gives, %j", async (from, to, options) => {
    const [device, kernel] = [await testDevice("wasm", options), kernelOf(source).with({ verify: true })];
    const bits = Uint16Array.from({ length: REPEATS * ALL }, (_, index) => index);
    const x = device.fromBytes(new Uint8Array(bits.buffer), from);
    for (const scale of [0.7, 1.3]) {
      const [direct, lookedUp] = [ALL, REPEATS * ALL].map((length) => device.zeros(length, to));
      await device.launch(kernel, [direct.length / 1024], { x, out: direct, scale });
      await device.launch(kernel, [lookedUp.length / 1024], { x, out: lookedUp, scale });
      const [expected, actual] = [await direct.read(), await lookedUp.read()];
      expect(expected.filter((value) => value > 1).length).toBeGreaterThan(10000);
      expect(actual.findIndex((value, index) => !Object.is(value, expected[index % ALL]))).toBe(-1);
    }
  });

  test("keeps its bytes while other buffers come and go", async () => {
    const normalize = kernelOf(`@triton.jit
def k(x, out):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    v = tl.erf(tl.load(x + i).to(tl.float32))
    running = tl.cumsum(v, 0)
    tl.store(out + i, tl.flip(running) - tl.max(running, 0))`);
    const device = await testDevice("wasm", { threads: 1 });
    const x = device.tensor(
      Float32Array.from({ length: 300 * 1024 }, (_, index) => (index % 1024) / 256 - 2),
      "fp16",
    );
    const [first, all] = [1, 300].map((programs) => device.zeros(programs * 1024, "fp32"));
    for (const out of [first, all]) await device.launch(normalize, [out.length / 1024], { x, out });
    expect((await all.read()).slice(-1024)).toEqual(await first.read());
  });

  test("is not made for f32", () => {
    expect(lowered(source, "layout").body.opsOf(cpu.BatchSize)).toEqual([]);
  });
});

test.each([3, 16, 18, 56])("a costly tile that repeats after %d lanes is computed for one period", async (period) => {
  for (const shape of ["tl.arange(0, 256)", "tl.arange(0, 2)[:, None] * 128 + tl.arange(0, 128)[None, :]"]) {
    await expectAsInterpreted(
      `@triton.jit
def k(x, y, out, n):
    i = tl.program_id(0) * 256 + ${shape}
    power = tl.exp2(tl.load(x + (i + 5) % ${period} + i // 256))
    tl.store(out + i, power * 2 + tl.load(y + i) * power, mask=i < n)`,
      { grid: [4] },
      { n: 1024 },
      { n: 777 },
    );
  }
});

test("a branch that only computes is taken in each row", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, n):
    rows, columns = tl.arange(0, 8)[:, None], tl.arange(0, 16)[None, :]
    last, total = tl.zeros([8, 16], tl.float32), tl.zeros([8, 16], tl.float32)
    for start in range(0, n, 16):
        on = start + columns < n
        v = tl.load(x + rows + 8 * (start + columns), mask=on)
        if start == 0:
            next_last, next_total = v, total + 1
        else:
            next_last, next_total = last - v, total + last * v
        last, total = tl.where(on, next_last, last), tl.where(on, next_total, total)
    tl.store(out + rows * 16 + columns, last)
    tl.store(y + tl.arange(0, 8), tl.sum(total, 1))`,
    {},
    ...[5, 16, 45, 128].map((n) => ({ n })),
  );
});

test("each part of a cat reads only its own array", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    column, row = i % 112, i // 112
    a = tl.load(x + row * 32 + column, mask=column < 32)
    b = tl.load(y + row * 49 + column - 32, mask=(column >= 32) & (column < 81))
    c = tl.load(x + row + tl.where(column < 81, 1 << 29, 0), mask=column >= 81)
    tl.store(out + i, tl.where(column < 32, a * 2, tl.where(column < 81, b + 1, c)))`,
    { grid: [4] },
  );
});

test.each([">", "<"])("an extreme by %s that is written out keeps NaN from any lane", async (order) => {
  const x = pattern(1024).fill(-Infinity, 64, 128).fill(Infinity, 128, 192);
  for (let row = 3; row < 16; row++) x[64 * row + 4 * (row - 3) + (row % 4)] = Number.NaN;
  await expectAsInterpreted(
    `@triton.jit
def extreme(a, b):
    return tl.where((a ${order} b) | (a != a), a, b)

@triton.jit
def k(x, y, out, n):
    rows, columns = tl.arange(0, 16), tl.arange(0, 64)
    v = tl.load(x + rows[:, None] * 64 + columns[None, :], mask=columns[None, :] < n, other=2)
    tl.store(out + rows, tl.reduce(v, 1, extreme))`,
    { x },
    { n: 64 },
    { n: 21 },
  );
});

test.each([49, 50, 51])("a row of %d touches only the lanes that are on", async (length) => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out):
    rows, columns = tl.arange(0, 8)[:, None], tl.arange(0, 64)[None, :]
    on = columns < ${length}
    index = tl.load(y + rows * ${length} + columns, mask=on, other=1 << 27).to(tl.int32) + 5
    tl.store(out + rows * ${length} + columns, tl.load(x + 3 * index, mask=on), mask=on)`,
    {},
  );
});

test("an index is the one that was loaded, though its memory is written before its use", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out):
    i = tl.arange(0, 64)
    index = tl.load(x + i)
    tl.store(x + i, 100)
    tl.store(out + i, tl.load(y + 20 + index * 3))`,
    { dtype: "i32" },
  );
});

test.each(["fp32", "fp16", "i8", "fp64"])("lanes of %s are exchanged at any distance", async (dtype) => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, distance):
    i = tl.arange(0, 32)
    tl.store(out + i, tl.gather(tl.load(x + i), i ^ distance, 0))
    tl.store(out + 32 + i, tl.load(y + ((i + 64) ^ distance)))
    tl.store(out + 64 + i, tl.load(y + ((i + 65) ^ distance)))`,
    { dtype },
    ...[0, 1, 2, 3, 4, 7, 22].map((distance) => ({ distance })),
  );
});

test.each([3, 7, 100, 16383])("small numbers are divided by %d exactly", async (divisor) => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out):
    i = tl.program_id(0) * 1024 + tl.arange(0, 1024)
    small = (tl.load(x + i) & 32767) - 16384
    tl.store(out + i, small // ${divisor})
    tl.store(y + i, small % ${divisor} + ((small & 16383).to(tl.uint32) // ${divisor}).to(tl.int32))`,
    { grid: [32], length: 2 ** 15, x: Int32Array.from({ length: 2 ** 15 }, (_, index) => index), dtype: "i32" },
  );
});

test.each([4, 36, 50, 96])("any combiner takes in the padding of a row of %d at once", async (length) => {
  await expectAsInterpreted(
    `@triton.jit
def merge(sum, count, other_sum, other_count):
    return sum + other_sum, count + other_count

@triton.jit
def k(x, y, out, n):
    rows, columns = tl.arange(0, 4), tl.arange(0, 256)
    on = (rows[:, None] < n) & (columns[None, :] < ${length})
    v = tl.load(x + rows[:, None] * ${length} + columns[None, :], mask=on, other=3)
    sums, counts = tl.reduce((v, tl.where(on, 1.0, 2.0)), 1, merge)
    tl.store(out + rows, sums)
    tl.store(y + rows, counts)`,
    {},
    { n: 4 },
    { n: 2 },
  );
});

test("a column equals an i64 label only if the upper bits agree too", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, label: tl.int64):
    columns = tl.arange(0, 64) - 8
    tl.store(out + 8 + columns, tl.where(columns == label, 1, 0) + tl.where(label != columns, 0, 2))`,
    {},
    ...[5, -3, 2 ** 32 + 5, -(2 ** 32) - 3, 2 ** 30].map((label) => ({ label })),
  );
});

test("a remainder of an index that passes zero does not repeat", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, start):
    i = tl.arange(0, 256)
    tl.store(out + i, tl.exp2(tl.load(x + 20 + (start + i) % 12)))
    tl.store(y + i, tl.exp2(tl.load(x + (start + i).to(tl.uint32) % 12)))`,
    {},
    ...[7, -100, 2 ** 31 - 100].map((start) => ({ start })),
  );
});

test("rows that are touched ahead may lie outside the memory", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, n, stride):
    rows, columns = tl.arange(0, 8)[:, None], tl.arange(0, 64)[None, :]
    total = tl.zeros([8, 64], tl.float32)
    for start in range(0, n, 8):
        total += tl.load(x + (start + rows) * stride + columns, mask=start + rows < n, other=0)
    tl.store(out + tl.arange(0, 64), tl.sum(total, 0))`,
    { dtype: "fp16", length: 8192 },
    { n: 11, stride: 600 },
    { n: 1, stride: 2 ** 27 + 1 },
  );
});

test("a quotient that is the same along a row is computed before it", async () => {
  const source = `@triton.jit
def k(x, y, out, n):
    i = (tl.program_id(0) & 15) * 64 + tl.arange(0, 64)
    tl.store(out + i, tl.load(x + i) * (i // 192 % 3) + (i - n) // 128 + i // 96)`;
  await expectAsInterpreted(source, { grid: [16] }, { n: 0 }, { n: 320 }, { n: 333 });
  const divisions = lowered(source, "vector").body.opsOf(arith.DivUI);
  const by192 = divisions.filter(({ operands }) => numberOf(operands[1]) === 192);
  expect(by192.map(({ parent }) => parent.def.name)).toEqual(["tt.func"]);
});

test("the starts of rows that a loop comes back to are computed once", async () => {
  const source = `@triton.jit
def k(x, y, out, n):
    i = tl.program_id(0) * 8 + tl.arange(0, 8)[:, None]
    row = i % 3 * 32 + i // 3 % 2 * 96 + i // 6 % 2 * 192 + i // 12 * 384
    for start in range(0, n, 8):
        j = start + tl.arange(0, 8)[None, :]
        tl.store(out + row + j, tl.load(x + 32 * i + j), mask=j < n)`;
  await expectAsInterpreted(source, { grid: [3] }, { n: 32 }, { n: 13 });
  const nests = lowered(source, "layout").body.opsOf(cpu.Nest);
  expect(nests.map(({ regions: [body] }) => body.opsOf(arith.DivSI).length > 0)).toEqual([true, false, false]);
});

test("offsets of sums and equations may be collected, though they wrap", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, n):
    i = tl.arange(0, 64)
    a, b = tl.load(x + i).to(tl.int32), tl.load(y + i).to(tl.int32)
    tl.store(out + i, (a + n + b * 3 + 2147483645 == n - 2147483647) + 2 * (b + n < 0) + 4 * (a + 2 != n))`,
    {},
    { n: 3 },
    { n: 2147483646 },
  );
});

test.each(["fp16", "bf16"])("%s is gathered through indices of 64 bits", async (dtype) => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out):
    i = tl.arange(0, 64)
    index = tl.load(y + i).to(tl.int64) * 7
    index = tl.where(index < 0, index + 100, index)
    tl.store(out + i, tl.load(x + 3 * index, mask=i < 49, other=2.0).to(tl.float32) * 2)`,
    { dtype },
  );
});

test.each([
  ["tl.where(on, e, 1.0)", "on"],
  ["tl.where(on, 1.0, e)", "on"],
  ["tl.where(on, e, e)", "on"],
  ["e", "on"],
  ["tl.where(on, e, 1.0)", "j < n + 2"],
])("padding is left out only where it is hidden: a sum of %s, and a store under %s", async (summed, mask) => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, n):
    i, j = tl.arange(0, 4)[:, None] * 64, tl.arange(0, 64)[None, :]
    on = j < n
    e = tl.exp2(tl.load(x + i + j, mask=on, other=3.0))
    tl.store(out + i + j, e + tl.sum(${summed}, 1)[:, None], mask=${mask})`,
    {},
    { n: 49 },
    { n: 3 },
  );
});

test("a line goes on from one vector of a trip to the next, through a wrap and within stretches", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, n, size):
    i = tl.arange(0, 256)
    lines = ((n - 3 * i) ^ (i * 1073741827) ^ (i % 8)) >> 9
    tl.store(out + i, tl.load(x + i % size + i // size * 64) + lines % 1000 + (i == n))`,
    {},
    { n: 77, size: 49 },
    { n: -2147483600, size: 22 },
  );
});

test("rows that meet one vector run four at a time, and each gets its own result", async () => {
  await expectAsInterpreted(
    `@triton.jit
def k(x, y, out, n):
    i = tl.arange(0, 512)
    row = tl.load(x + tl.program_id(0) * n + i, i < n, 0)
    tl.store(out + tl.program_id(0), tl.sum(row * tl.load(y + i, i < n, 0)))`,
    { grid: [70], length: 70 * 512 },
    { n: 512 },
    { n: 301 },
  );
});
