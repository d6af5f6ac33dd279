// Arguments that are more than a tensor or a number, and what the library tells of a launch before it runs.
import { describe, expect, test } from "vitest";
import { check } from "../../src/index.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { add, kernelOf, numbersOf, range, testDevice } from "./support.js";

const describeScalar = kernelOf(`
  @triton.jit
  def describe(out, x, wide: tl.int64 = 0, K: tl.constexpr = 1):
      tl.store(out, x.dtype.primitive_bitwidth)
      tl.store(out + 1, x.dtype.is_floating())
      tl.store(out + 2, x + x)
      tl.store(out + 3, wide.dtype.primitive_bitwidth)
      tl.store(out + 4, isinstance(K, float))
`);

const nested = kernelOf(`
  @triton.jit
  def nested(io, named):
      source, target = io[0], io[1][0]
      at = tl.arange(0, io[1][1])
      values = tl.load(source + at) * named.scale
      if io[1][2] == "negate" and io[2] is None:
          values = -values
      tl.store(target + at, values + named[1])
`);

const nestedArguments = (source, target, scale = 2) => ({
  io: [source, [target, { constexpr: 4 }, "negate"], null],
  named: { items: [{ value: scale, dtype: "fp32" }, 100], fields: ["scale", "shift"] },
});

const copyBlock = kernelOf(`
  @triton.jit
  def copy_block(source, target):
      target.store([0, 0], source.load([1, 0]))
`);

describe.each([...NATIVE_TARGETS, "interp"])("on %s", (target) => {
  test("a scalar has the type that is stated, unless its parameter is annotated", async () => {
    const device = await testDevice(target);
    const out = device.zeros(5);
    const run = (args) => device.launch(describeScalar, [1], { out, ...args }).then(() => numbersOf(out));
    expect(await run({ x: { value: 2, dtype: "fp32" } })).toEqual([32, 1, 4, 64, 0]);
    expect(await run({ x: { value: 2, dtype: "i32" } })).toEqual([32, 0, 4, 64, 0]);
    expect(await run({ x: { value: 200, dtype: "u8" }, wide: { value: 1, dtype: "i32" } })).toEqual([8, 0, 144, 64, 0]);
    expect(await run({ x: { value: 1, dtype: "i64" }, K: { value: 2, dtype: "fp32" } })).toEqual([64, 0, 2, 64, 1]);
  });

  test("tuples nest, and their scalars are passed at run time", async () => {
    const device = await testDevice(target);
    const [source, out] = [device.tensor(range(4)), device.zeros(4)];
    await device.launch(nested, (meta) => [meta.io.length - 2], nestedArguments(source, out));
    expect(await numbersOf(out)).toEqual([100, 98, 96, 94]);
    await device.launch(nested, [1], nestedArguments(source, out, 3));
    expect(await numbersOf(out)).toEqual([100, 97, 94, 91]);
    expect(device.cacheStats().misses).toBe(1);
  });

  test("a descriptor pads what lies outside its shape", async () => {
    const device = await testDevice(target);
    const [base, out] = [device.tensor(range(8)), device.zeros(8)];
    const source = { base, shape: [2, 3], strides: [4, 1], blockShape: [2, 4] };
    const whole = { ...source, base: out, shape: [2, 4] };
    await device.launch(copyBlock, [1], { source, target: whole });
    expect(await numbersOf(out)).toEqual([4, 5, 6, 0, 0, 0, 0, 0]);
    await device.launch(copyBlock, [1], { source: { ...source, padding: "nan" }, target: whole });
    expect(await numbersOf(out)).toEqual([4, 5, 6, NaN, NaN, NaN, NaN, NaN]);
  });

  test("prepare tells what a launch writes, and runs nothing until it is asked to", async () => {
    const device = await testDevice(target);
    const [x, out] = [device.tensor(range(4)), device.zeros(4)];
    const prepared = await device.prepare(nested, [1], nestedArguments(x, out));
    expect(Object.keys(prepared.written)).toEqual(["io_1_0"]);
    expect(prepared.written.io_1_0).toBe(out);
    expect(await numbersOf(out)).toEqual([0, 0, 0, 0]);
    await prepared.run();
    expect(await numbersOf(out)).toEqual([100, 98, 96, 94]);
    const inPlace = await device.prepare(add, [1], { x_ptr: x.subarray(0, 2), y_ptr: out, out_ptr: x, n: 2, BLOCK: 2 });
    expect(Object.keys(inPlace.written)).toContain("out_ptr");
    expect(Object.keys(inPlace.written)).not.toContain("y_ptr");
    out.dispose();
    await expect(prepared.run()).rejects.toThrow("'io_1_0' is a tensor that was disposed");
  });
});

test("a malformed argument is refused by name", async () => {
  const [device, other] = [await testDevice("wasm"), await testDevice("interp")];
  const out = device.zeros(8);
  const scalar = (x) => device.launch(describeScalar, [1], { out, x });
  await expect(scalar({ value: 1, dtype: "float" })).rejects.toThrow(`'x' has the dtype "float"; the types are fp64`);
  await expect(scalar({ value: 1.5, dtype: "i32" })).rejects.toThrow("'x' is 1.5, which is not a valid i32");
  await expect(scalar({ value: "1", dtype: "i32" })).rejects.toThrow(`'x' has the value "1"`);
  await expect(scalar([other.zeros(1)])).rejects.toThrow("'x_0' is a tensor of another device");
  const endless = [];
  endless.push(endless);
  await expect(scalar(endless)).rejects.toThrow("nests deeper than the limit");
  const good = { base: out, shape: [2, 4], strides: [4, 1], blockShape: [2, 4] };
  const copy = (change) => device.launch(copyBlock, [1], { source: { ...good, ...change }, target: good });
  await expect(copy({ strides: [1, 2] })).rejects.toThrow("'source' is a descriptor, whose last stride must be 1");
  await expect(copy({ shape: [8] })).rejects.toThrow("for each axis");
  await expect(device.launch(describeScalar, [1], { out, x: 1, K: [out] })).rejects.toThrow("'K' is a constexpr");
});

describe("check", () => {
  const kinds = async (...launch) => (await check(...launch)).findings.map(({ kind }) => kind);

  test("finds a stray access with its line, and leaves the tensors alone", async () => {
    const device = await testDevice("wasm");
    const [x, out] = [device.tensor(range(8)), device.zeros(4)];
    const { passed, findings } = await check(add, [1], { x_ptr: x, y_ptr: x, out_ptr: out, n: 5, BLOCK: 8 });
    expect(passed).toBe(false);
    expect(findings).toMatchObject([{ severity: "error", kind: "out-of-bounds" }]);
    expect(findings[0].text).toMatch(/^add\.tk:\d+:\d+: error: .*tl\.store.*\^/s);
    expect(await numbersOf(out)).toEqual([0, 0, 0, 0]);
  });

  test("tells parts of one tensor that overlap from those that do not", async () => {
    const x = (await testDevice("wasm")).tensor(range(40));
    const args = (start) => ({
      x_ptr: x.subarray(21, 29),
      y_ptr: x,
      out_ptr: x.subarray(start, start + 8),
      n: 8,
      BLOCK: 4,
    });
    expect(await kinds(add, [2], args(29))).toEqual([]);
    expect(await kinds(add, [2], args(21))).toEqual([]);
    expect(await kinds(add, [2], args(22))).toEqual(["read-write-race"]);
  });

  test("takes tuples, and compares the targets that it is told to", async () => {
    const device = await testDevice("wasm");
    const args = nestedArguments(device.tensor(range(4)), device.zeros(4));
    expect(await check(nested, [1], args, { targets: NATIVE_TARGETS })).toEqual({ passed: true, findings: [] });
    await expect(check(nested, [1], args, { targets: ["cuda"] })).rejects.toThrow("there is no target 'cuda'");
  });
});
