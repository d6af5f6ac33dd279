// What WGSL leaves open must not show in results. `npm test` runs this on naga too.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { compile } from "../../src/driver/index.js";
import { type JitDevice, openDevice } from "../../src/jit/index.js";
import { machineHas } from "../support/machine.js";
import { kernelFor } from "./cases.js";

const GPUS = machineHas.webgpu
  ? [
      ["webgpu", { portable: true }],
      ["webgpu", {}],
    ]
  : [];
const [MIN, MAX] = [-(2 ** 31), 2 ** 31 - 1];
const [MIN64, MAX64] = [-(2n ** 63n), 2n ** 63n - 1n];

const CONVOLUTION = `
      at = tl.arange(0, 4096)
      total = tl.zeros((4096,), tl.float32)
      for i in tl.static_range(7):
          for j in tl.static_range(7):
              row, column = at // 64 + i - 3, at % 64 + j - 3
              total += tl.load(x + row * 64 + column, (row >= 0) & (row < 64) & (column >= 0) & (column < 64))
      tl.store(y + at, total)`;

const carrying = (size: number) => `
      t = tl.load(x + tl.arange(0, ${size}))
      for i in range(tl.load(y).to(tl.int32)):
          t = t * 2 + i
      tl.store(x + tl.arange(0, ${size}), t)`;

describe.each([["interp", {}], ["wasm", {}], ...GPUS])("on %s %o", (target, options) => {
  let device: JitDevice;
  beforeAll(async () => {
    device = await openDevice(target, options);
  });
  afterAll(() => device.close());

  /** Each array is its values, or its type and values. */
  async function run(body: string, arrays, scalars = {}) {
    const entries = Object.entries(arrays).map(([name, data]) => [
      name,
      Array.isArray(data) ? device.tensor(data[1], data[0]) : device.tensor(data),
    ]);
    await device.launch(kernelFor({ body, arrays, scalars }), [1], { ...Object.fromEntries(entries), ...scalars });
    return Object.fromEntries(
      await Promise.all(entries.map(async ([name, tensor]) => [name, [...(await tensor.read())]])),
    );
  }

  const rangeOf = ([start, end, step]: bigint[]) => {
    const values = [];
    for (let i = start; step > 0 ? i < end : step < 0 && i > end; i += step) values.push(i);
    return values;
  };

  const UPWARD = [
    [0, 2e9, 1.5e9],
    [MAX - 15, MAX, 2],
    [MIN, MAX, MAX],
    [MAX, MIN, 5],
    [MAX - 3, MAX, 1],
  ];
  const DOWNWARD = [
    [MIN + 3, MIN, -1],
    [MAX, MIN, MIN],
    [0, -2e9, -1.5e9],
    [MIN, 0, -3],
  ];
  const WIDE = [
    [MAX64 - 15n, MAX64, 2n],
    [MIN64, MAX64, MAX64],
    [MIN64 + 3n, MIN64, -2n],
  ];
  const RANGES = [
    ...[...UPWARD, ...DOWNWARD].map((bounds) => ["i32", bounds]),
    ...WIDE.map((bounds) => ["i64", bounds]),
    ["u32", [0, MAX, 2 ** 30 + 1]],
  ];

  test.each(RANGES)("the counter of a range of %s %o does not wrap", async (type, bounds) => {
    const expected = rangeOf(bounds.map(BigInt));
    for (const step of ["tl.load(b + 2)", bounds[2]]) {
      const body = `n = 0\nfor i in range(tl.load(b), tl.load(b + 1), ${step}):\n    tl.store(y + n % 16, i)\n    n += 1\ntl.store(y + 16, n)`;
      const { y } = await run(body, { b: [type, bounds], y: new BigInt64Array(17) });
      expect(y.slice(0, Number(y[16]))).toEqual(expected);
    }
  });

  test("a loop that loads a dot's operands early loads none past its end", async () => {
    const body = `
      at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
      total = tl.zeros((16, 16), tl.float32)
      for k in range(0, n, 1500000000):
          a = tl.load(x + at + k // 1500000000 * 256)
          total += tl.dot(a, a)
      tl.store(y + at, total)`;
    const { y } = await run(body, { x: new Float32Array(512).fill(1), y: new Float32Array(256) }, { n: 2e9 });
    expect(y).toEqual(Array(256).fill(32));
  });

  test("maximum, minimum, clamp and their reductions pass over NaN", async () => {
    const body = `
      at = tl.arange(0, 4)
      a, b = tl.load(x + at), tl.load(x + 4 + at)
      tl.store(y + at, tl.maximum(a, b))
      tl.store(y + 4 + at, tl.minimum(a, b))
      tl.store(y + 8 + at, tl.clamp(a, 2.0, 4.0))
      tl.store(y + 12, tl.max(a))
      tl.store(y + 13, tl.min(b))`;
    const { y } = await run(body, { x: Float32Array.of(NaN, 3, NaN, 5, 3, NaN, NaN, 1), y: new Float32Array(14) });
    expect(y).toEqual([3, 3, NaN, 5, 3, 3, NaN, 1, 2, 3, 2, 4, 5, 1]);
  });

  test("f16 rounds to nearest even, and keeps its subnormals and infinities", async () => {
    const x = Float32Array.of(2049, 2051, -2049.001, 65519, 65520, 1.5 * 2 ** -24, -Infinity, NaN);
    const body = "at = tl.arange(0, 8)\ntl.store(h + at, tl.load(x + at))\ntl.store(x + at, tl.load(h + 7 - at))";
    const rounded = [2048, 2052, -2050, 65504, Infinity, 2 ** -23, -Infinity, NaN];
    expect(await run(body, { x, h: ["fp16", new Float32Array(8)] })).toEqual({ h: rounded, x: rounded.toReversed() });
  });

  test("constants that are infinite, or that make a result so, compile", async () => {
    const body = `
      v, at = tl.load(x), tl.arange(0, 512)
      tl.store(y + at, tl.load(x + at) / 0.0)
      tl.store(x, v / 0.0)
      tl.store(x + 1, v * float('-inf'))
      tl.store(x + 2, v + float('nan'))
      tl.store(x + 3, v % 0.0)
      tl.store(x + 4, tl.log(tl.full((), 0.0, tl.float32)))`;
    const { x, y } = await run(body, { x: new Float32Array(512).fill(1), y: new Float32Array(512) });
    expect(x.slice(0, 5)).toEqual([Infinity, -Infinity, NaN, NaN, -Infinity]);
    expect(y).toEqual(Array(512).fill(Infinity));
  });

  test("a pointer goes through an integer and back", async () => {
    const body = `
      at = tl.arange(0, 4)
      address = x.to(tl.int64)
      for i in range(n):
          address += 4
      tl.store(y + at, tl.load((address + at).to(tl.pointer_type(tl.uint8))))
      words = (x + 8).to(tl.int64).to(tl.pointer_type(tl.uint16))
      tl.store(y + 4 + at, tl.load(words + at) >> 8)
      tl.store(y + 8, (words + 3).to(tl.int64) - address)
      tl.store((y.to(tl.int64) + 36).to(tl.pointer_type(tl.int32)), address % 8)`;
    const { y } = await run(body, { x: Uint8Array.from(Array(16).keys()), y: new Int32Array(10) }, { n: 3 });
    expect(y).toEqual([12, 13, 14, 15, 9, 11, 13, 15, 2, 4]);
  });

  test("an integer keeps all its bits as a pointer", async () => {
    const body = `
      at = tl.arange(0, 2)
      p = tl.load(x + at).to(tl.pointer_type(tl.float32))
      tl.store(y + at, p.to(tl.int64))
      for i in range(n):
          p = tl.where(at == 0, p + (1 << 33), p - 1)
      tl.store(y + 2 + at, p.to(tl.int64))`;
    const { y } = await run(body, { x: BigInt64Array.of(0x800000000010n, -16n), y: new BigInt64Array(4) }, { n: 2 });
    expect(y).toEqual([0x800000000010n, -16n, 0x801000000010n, -24n]);
  });

  test("a loop carries more than one WGSL function may hold", async () => {
    const x = Float32Array.from({ length: 2 ** 16 }, (_, at) => at % 1000);
    const results = await run(carrying(2 ** 16), { x, y: Float32Array.of(2) }, { num_warps: 1 });
    expect(results.x).toEqual([...x.map((value) => 4 * value + 1)]);
  });
});

/** For each function, at most how many bytes its variables have. A struct is taken to be all quads. */
function variableBytes(code: string): number[] {
  const quads = new Set(
    [...code.matchAll(/(?:let|var) (\w+) = (?!(?:f32|u32|bool)\(\);|\w+u;)/g)].map(([, name]) => name),
  );
  const sizeOf = (name: string, type?: string) => {
    const members = type && code.match(new RegExp(`struct ${type} \\{(.*)\\}`))?.[1].split(":").length - 1;
    return members ? 16 * members : (type ? type.startsWith("vec") : quads.has(name)) ? 16 : 4;
  };
  return code
    .split(/^fn /m)
    .slice(1)
    .map((body) =>
      [...body.matchAll(/\bvar (\w+)(?:: (\w+))?/g)].reduce((sum, [, name, type]) => sum + sizeOf(name, type), 0),
    );
}

test.each([
  ["a convolution of masked loads", CONVOLUTION, 4],
  ["a huge tile that a loop carries", carrying(2 ** 17), 1],
])("no function has over 8,192 bytes of variables for %s", (_, body, numWarps) => {
  const kernel = kernelFor({ body, arrays: { x: [], y: [] } }).with({ signature: "x=*fp32:16,y=*fp32:16", numWarps });
  const code = compile(kernel, { emit: "wgsl" });
  expect(code).not.toContain("var<private>");
  expect(Math.max(...variableBytes(code))).toBeLessThanOrEqual(8192);
});
