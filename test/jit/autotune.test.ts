import { describe, expect, test } from "vitest";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { kernelOf, numbersOf, testDevice } from "./support.js";

const configs = (...blocks) => `configs=[triton.Config({"BLOCK": block}) for block in (${blocks},)]`;

const doubling = (decoration) =>
  kernelOf(`
    @triton.autotune(${decoration})
    @triton.jit
    def double(x, n, m, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(x + i, tl.load(x + i, mask=i < n) * 2, mask=i < n)
  `);

const grid = (meta) => [Math.ceil(meta.n / meta.BLOCK)];

describe.each(NATIVE_TARGETS)("on %s", (target) => {
  test.each([', restore_value=["x"]', ""])("tuning leaves an in-place kernel its result%s", async (restore) => {
    const device = await testDevice(target);
    const kernel = doubling(`${configs(1, 2, 4)}, key=["n"]${restore}`);
    const x = device.tensor([1, 2, 3, 4]);
    device.launch(kernel, grid, { x, n: 4, m: 0 });
    expect(await numbersOf(x)).toEqual([2, 4, 6, 8]);
    expect(device.cacheStats().misses).toBe(3);
    await device.launch(kernel, grid, { x, n: 4, m: 0 });
    expect(await numbersOf(x)).toEqual([4, 8, 12, 16]);
  });

  test("a counter starts afresh for every timed run", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      @triton.autotune(${configs(1, 2)}, key=[], reset_to_zero=["count"])
      @triton.jit
      def append(count, out, BLOCK: tl.constexpr):
          tl.store(out + tl.atomic_add(count, 1), 7)
    `);
    const [count, out, neighbour] = [device.zeros(1, "i32"), device.zeros(16, "i32"), device.zeros(16, "i32")];
    await device.launch(kernel, [16], { count, out });
    expect([await numbersOf(count), await numbersOf(out), await numbersOf(neighbour)]).toEqual([
      [16],
      Array(16).fill(7),
      Array(16).fill(0),
    ]);
  });
});

test("there is one tuning for each key, in whatever order the arguments come", async () => {
  const device = await testDevice("wasm");
  const kernel = doubling(`${configs(16, 32)}, key=["n"]`);
  const x = device.zeros(128);
  const tunings = [];
  for (const args of [
    { x, n: 64, m: 8 },
    { m: 8, n: 64, x },
    { x, n: 64, m: 9 },
    { x, n: 128, m: 8 },
  ]) {
    await device.launch(kernel, grid, args);
    tunings.push(JSON.parse(device.saveTuning()).results.length);
  }
  expect(tunings).toEqual([1, 1, 1, 2]);
  expect((await device.prepare(kernel, grid, { n: 128, m: 1, x })).trials).toEqual([]);
});

test("the config with the least time wins, and one that does not compile is skipped", async () => {
  const device = await testDevice("wasm");
  const steps = new Set();
  const args = { x: device.zeros(64), n: 64, m: 0 };
  const onProgress = ({ step }) => steps.add(step);
  const { trials, constexprs } = await device.prepare(doubling(`${configs(3, 1, 64)}, key=["n"]`), grid, args, {
    onProgress,
  });
  expect(trials[0]).toMatchObject({
    label: "BLOCK=3",
    outcome: "skipped",
    reason: expect.stringContaining("power of two"),
  });
  const [fastest, slowest] = trials.slice(1).sort((a, b) => a.ms - b.ms);
  expect([fastest.chosen, slowest.chosen]).toEqual([true, false]);
  expect(`BLOCK=${constexprs.BLOCK}`).toBe(fastest.label);
  expect([...steps]).toEqual(["compiling", "timing"]);
  await expect(device.launch(doubling(`${configs(3, 5)}, key=[]`), grid, args)).rejects.toThrow("power of two");
});

test("a launch that names the config's constexprs is not tuned", async () => {
  const device = await testDevice("wasm");
  const x = device.tensor([1, 2, 3, 4]);
  await device.launch(doubling(`${configs(1, 4)}, key=["n"]`), [1], { x, n: 4, m: 0, BLOCK: 2 });
  expect(await numbersOf(x)).toEqual([2, 4, 3, 4]);
  expect(device.cacheStats().misses).toBe(1);
});

describe("saved results", () => {
  const kernel = doubling(`${configs(2, 4)}, key=["n"]`);

  async function compilations(text, launched = kernel) {
    const device = await testDevice("wasm");
    if (text) device.loadTuning(text);
    await device.launch(launched, grid, { x: device.zeros(4), n: 4, m: 0 });
    return { count: device.cacheStats().misses, saved: device.saveTuning(), variant: device.cacheEntries()[0].variant };
  }

  test("spare another device the tuning, unless the source, the device or the configs differ", async () => {
    const { saved } = await compilations();
    for (const label of ["BLOCK=2", "BLOCK=4"]) {
      expect(await compilations(saved.replace(/BLOCK=\d/, label))).toMatchObject({
        count: 1,
        variant: expect.stringContaining(label),
      });
    }
    expect((await compilations(saved, doubling(`${configs(2, 4)}, key=["n", "m"]`))).count).toBe(2);
    expect((await compilations(saved.replace("WebAssembly", "Other"))).count).toBe(2);
    expect((await compilations(saved.replace(/BLOCK=\d/, "BLOCK=1"))).count).toBe(2);
  });

  const result = { kernel: "k", source: "0123456789abcdef", device: "d", key: "n=4", config: "BLOCK=2" };
  const VERSION_1 = { format: "tilec-tuning", version: 1, results: [result] };

  test("of version 1 load, and are kept for the devices that they are for", async () => {
    const device = await testDevice("wasm");
    device.loadTuning(`\ufeff${JSON.stringify(VERSION_1)}`);
    expect(JSON.parse(device.saveTuning())).toEqual(VERSION_1);
  });

  test.each([
    ['{"format": "tilec-tu', "damaged"],
    [VERSION_1, "takes text, not an Object"],
    ["null", "their format is not"],
    [JSON.stringify({ ...VERSION_1, version: 2 }), "needs a later release"],
    [JSON.stringify({ ...VERSION_1, results: 3 }), "not a list"],
    [JSON.stringify({ ...VERSION_1, results: [result, { ...result, config: 4 }] }), 'result 2 has no "config"'],
  ])("such as %s are refused whole", async (text, message) => {
    const device = await testDevice("wasm");
    expect(() => device.loadTuning(text)).toThrow(message);
    expect(JSON.parse(device.saveTuning()).results).toEqual([]);
  });
});
