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

describe.each([...NATIVE_TARGETS, "interp"])("as in Triton, on %s", (target) => {
  /** Each launch adds the first BLOCK of 100 ones to a cell that holds 1. */
  async function summing(decoration, module = "") {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      ${module.replaceAll("\n", "\n      ")}
      @triton.autotune(${decoration})
      @triton.jit
      def total(x, out, n, fresh, BLOCK: tl.constexpr):
          i = tl.arange(0, BLOCK)
          tl.atomic_add(out, tl.sum(tl.load(x + i, mask=i < n, other=0)))
    `);
    const [x, out] = [device.tensor(Array(100).fill(1), "i32"), device.tensor([1], "i32")];
    return async (change = {}) => {
      await device.launch(kernel, [1], { x, out, n: 100, fresh: 16, ...change });
      return (await numbersOf(out))[0];
    };
  }
  const pruning = (text) => `prune_configs_by={"early_config_prune": ${text}}`;

  test.each([
    [configs(128, 256), [100, 200, 50]],
    [`configs=[triton.Config({"BLOCK": 128}, num_stages=s) for s in (1, 2)]`, [100, 200, 50]],
    [`${configs(128, 256)}, ${pruning("lambda configs, args, **kwargs: configs[:1]")}`, [100, 200, 50]],
    [configs(128), [101, 201, 251]],
  ])(
    "reset_to_zero clears an array for the first launch of each key, unless there is one config: %s",
    async (given, sums) => {
      const launch = await summing(`${given}, key=["n"], reset_to_zero=["out"]`);
      expect([await launch(), await launch({ fresh: 3 }), await launch({ n: 50 })]).toEqual(sums);
    },
  );

  test("reset_to_zero leaves alone a launch that names its config", async () => {
    const launch = await summing(`${configs(128, 256)}, key=[], reset_to_zero=["out"]`);
    expect(await launch({ BLOCK: 128 })).toBe(101);
  });

  test.each([
    ["makes", "def prune(configs, args, **kwargs):\n    return [triton.Config({'BLOCK': b}) for b in (128, 256)]"],
    [
      "edits",
      "def prune(configs, args, **kwargs):\n    for c in configs:\n        c.kwargs['BLOCK'] = triton.next_power_of_2(args['n'])\n    return configs",
    ],
    [
      "yields",
      "def prune(configs, args, **kwargs):\n    for b in (128, 256):\n        yield triton.Config({'BLOCK': b})",
    ],
    ["makes, taking no keywords,", "def prune(configs, args):\n    return [triton.Config({'BLOCK': 128})]"],
  ])("the configs that early_config_prune %s are taken", async (_, prune) => {
    const launch = await summing(`${configs(2, 4)}, key=["n"], ${pruning("prune")}`, prune);
    expect(await launch()).toBe(101);
  });

  test("it is an error to prune every config", async () => {
    const launch = await summing(`${configs(2, 4)}, key=[], ${pruning("lambda configs, args, **kwargs: []")}`);
    await expect(launch()).rejects.toThrow("leaves no config");
  });

  test("perf_model chooses the configs to time", async () => {
    const model = `{"perf_model": lambda n, BLOCK, **others: abs(BLOCK - n), "top_k": 1}`;
    const launch = await summing(`${configs(1, 2, 128)}, key=[], prune_configs_by=${model}`);
    expect(await launch()).toBe(101);
  });

  test("a config's pre_hook sees the arguments of every launch", async () => {
    const hook = "def hook(args):\n    if args['fresh'] == 32:\n        args['out'].zero_()";
    const launch = await summing(`[triton.Config({"BLOCK": 128}, pre_hook=hook)], key=[]`, hook);
    expect([await launch(), await launch({ fresh: 32 }), await launch()]).toEqual([101, 100, 200]);
  });

  test("a pre_hook that would change an array in another way is refused", async () => {
    const launch = await summing(`[triton.Config({"BLOCK": 128}, pre_hook=lambda args: args["out"].add_(1))], key=[]`);
    await expect(launch()).rejects.toThrow("a pre_hook calls add_() on 'out'");
  });

  test("a heuristic sees the config's options, and may return a function", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(
      `
      def scaling(factor):
          @triton.jit
          def scale(x):
              return x * factor
          return scale
      @triton.autotune([triton.Config({}, num_warps=2, num_stages=5)], key=[])
      @triton.heuristics({"F": lambda args: scaling(args["num_warps"] * args["num_stages"] + args["n"])})
      @triton.jit
      def apply(out, n, F: tl.constexpr):
          tl.store(out, F(tl.load(out)))
    `,
      {},
      "apply",
    );
    const out = device.tensor([1], "i32");
    for (const n of [0, 16]) await device.launch(kernel, [1], { out, n });
    expect(await numbersOf(out)).toEqual([260]);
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
