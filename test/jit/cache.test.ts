import { expect, test } from "vitest";
import { load } from "../../src/driver/index.js";
import { ADD_SOURCE, add, IMPORTS, kernelOf, numbersOf, testDevice } from "./support.js";

function launcherOf(device, kernel = add) {
  const [x_ptr, y_ptr, out_ptr] = [0, 1, 2].map(() => device.zeros(64));
  return (change = {}) => device.launch(kernel, [1], { x_ptr, y_ptr, out_ptr, n: 32, BLOCK: 32, ...change });
}

test("there is one compilation for each signature, set of constexprs and specialisation", async () => {
  const device = await testDevice("wasm");
  const launch = launcherOf(device);
  const x = device.zeros(64);
  const compiles = async (change) => {
    const before = device.cacheStats();
    await launch(change);
    const after = device.cacheStats();
    expect(after.hits + after.misses).toBe(before.hits + before.misses + 1);
    return after.misses > before.misses;
  };
  const distinct = [
    {},
    { n: 5 },
    { n: 1 },
    { BLOCK: 16 },
    { x_ptr: device.zeros(64, "fp16") },
    { x_ptr: x.subarray(1) },
    { x_ptr: x, out_ptr: x },
    { x_ptr: x, out_ptr: x.subarray(4) },
  ];
  for (const change of distinct) expect(await compiles(change)).toBe(true);
  const known = [
    ...distinct,
    { n: 16 },
    { n: 7 },
    { x_ptr: x },
    { x_ptr: x.subarray(3) },
    { BLOCK: 32n },
    { num_warps: 8 },
  ];
  for (const change of known) expect(await compiles(change)).toBe(false);
});

test("the listing says what each entry serves, the latest first", async () => {
  const device = await testDevice("wasm");
  const launch = launcherOf(device);
  const x = device.zeros(64);
  await launch({ x_ptr: x, out_ptr: x, n: 1 });
  await launch();
  await launch();
  expect(device.cacheEntries()).toEqual([
    { kernel: "add", variant: "x_ptr=*fp32:16, y_ptr=*fp32:16, out_ptr=*fp32:16, n=i32:16, BLOCK=32", hits: 1 },
    {
      kernel: "add",
      variant: "x_ptr=*fp32:16, y_ptr=*fp32:16, out_ptr=*fp32:16 is x_ptr, n=i32 is 1, BLOCK=32",
      hits: 0,
    },
  ]);
});

test("the same source, loaded again, is a hit", async () => {
  const device = await testDevice("wasm");
  await launcherOf(device)();
  await launcherOf(device, load(ADD_SOURCE).kernel())();
  expect(device.cacheStats()).toEqual({ hits: 1, misses: 1 });
});

test("an edit to a global, or to a helper in another file, is a miss", async () => {
  const device = await testDevice("wasm");
  const out = device.zeros(1, "i32");
  const run = async (global, helper) => {
    const source = `${IMPORTS}@triton.jit\ndef helper():\n    return ${helper}\n`;
    const resolveImport = (path) => (path.endsWith("other.py") ? { fileName: "other.py", source } : undefined);
    const snippet = `
      from other import helper
      K = tl.constexpr(${global})
      @triton.jit
      def store(out):
          tl.store(out, K + helper())
    `;
    await device.launch(kernelOf(snippet, { resolveImport }), [1], { out });
    return (await numbersOf(out))[0];
  };
  expect([await run(3, 0), await run(4, 0), await run(4, 10), await run(3, 0)]).toEqual([3, 4, 14, 3]);
  expect(device.cacheStats()).toEqual({ hits: 1, misses: 3 });
});

test("a launch may give a global another value", async () => {
  const device = await testDevice("wasm");
  const kernel = kernelOf(`
    K = tl.constexpr(3)
    @triton.jit
    def add_constant(out):
        tl.store(out, tl.load(out) + K)
  `);
  const out = device.zeros(1, "i32");
  for (const change of [{}, { K: 50 }, { K: 700 }]) await device.launch(kernel, [1], { out, ...change });
  expect(await numbersOf(out)).toEqual([753]);
});

test("do_not_specialize keeps one entry", async () => {
  const device = await testDevice("wasm");
  const kernel = load(ADD_SOURCE.replace("@triton.jit", '@triton.jit(do_not_specialize=["n"])')).kernel();
  const launch = launcherOf(device, kernel);
  for (const n of [1, 5, 16]) await launch({ n });
  expect(device.cacheStats()).toEqual({ hits: 2, misses: 1 });
});

test("beyond its size the cache drops the least recently used entry, which then compiles again", async () => {
  const device = await testDevice("wasm", { cacheSize: 2 });
  const launch = launcherOf(device);
  for (const BLOCK of [2, 4, 2, 8, 2]) await launch({ BLOCK });
  expect(device.cacheEntries().map(({ variant }) => variant.at(-1))).toEqual(["2", "8"]);
  await launch({ BLOCK: 4 });
  expect(device.cacheStats()).toEqual({ hits: 2, misses: 4 });
});

test("launches that are not awaited compile once", async () => {
  const device = await testDevice("wasm");
  const launch = launcherOf(device);
  await Promise.all([launch(), launch(), launch()]);
  expect(device.cacheStats()).toEqual({ hits: 2, misses: 1 });
});

/** Ways from a kernel to the helper `f`: what the module defines, the kernel's decorators, and its call. */
const WAYS = {
  "a dict": ['ACT = {"a": f}', "", 'ACT["a"](x)'],
  "a tuple": ["ACT = (f,)", "", "ACT[0](x)"],
  "a constexpr": ["", "", "FN(x)", { FN: { python: "f" } }],
  "a config": ["", '@triton.autotune(configs=[triton.Config({"FN": f})], key=[])', "FN(x)"],
  "a heuristic": ["", '@triton.heuristics({"FN": lambda args: f})', "FN(x)"],
  "a partial": ["from functools import partial\nACT = partial(f)", "", "ACT(x)"],
  "the method of an aggregate": [
    "@tl.core._aggregate\nclass A:\n    x: tl.tensor\n    def __init__(self, x):\n        self.x = x\n    @triton.jit\n    def act(self):\n        return f(self.x)",
    "",
    "A(x).act()",
  ],
  "the default of a dataclass": [
    "from dataclasses import dataclass\n@dataclass\nclass C:\n    act: object = f\nACT = C()",
    "",
    "ACT.act(x)",
  ],
};

test.each(Object.keys(WAYS))("an edit to a helper that is reached through %s is a miss", async (way) => {
  const [definitions, decorator, call, args] = WAYS[way];
  const device = await testDevice("wasm");
  const run = async (step) => {
    const helper = `@triton.jit\ndef f(x):\n    return x + ${step}\n`;
    const kernel = `@triton.jit\ndef k(p, FN: tl.constexpr = None):\n    x = tl.load(p)\n    tl.store(p, ${call})\n`;
    const p = device.zeros(1, "i32");
    await device.launch(load([IMPORTS, helper, definitions, decorator, kernel].join("\n")).kernel("k"), [1], {
      p,
      ...args,
    });
    return (await numbersOf(p))[0];
  };
  expect([await run(1), await run(2), await run(1)]).toEqual([1, 2, 1]);
  expect(device.cacheStats()).toEqual({ hits: 1, misses: 2 });
});

test("an edit that changes no code is a hit, but the interpreter's errors name the new line", async () => {
  const moved = load(`# A comment.\n${ADD_SOURCE}`, { fileName: "add.tk" }).kernel();
  const device = await testDevice("wasm");
  for (const kernel of [add, moved]) await launcherOf(device, kernel)();
  expect(device.cacheStats()).toEqual({ hits: 1, misses: 1 });
  const interp = await testDevice("interp");
  const lineOfFault = (kernel) =>
    launcherOf(interp, kernel)({ n: 128, BLOCK: 128 }).catch(({ message }) => Number(message.split(":")[1]));
  expect(await lineOfFault(moved)).toBe((await lineOfFault(add)) + 1);
});

test("a grid beyond the bound that the code assumes gets code of its own", async () => {
  const device = await testDevice("wasm");
  // From program 65536 on, the product wraps below zero.
  const kernel = kernelOf(`
    @triton.jit
    def last(out):
        if tl.program_id(0) == tl.num_programs(0) - 1:
            tl.store(out, (tl.program_id(0) * 32768) // 65536)
  `);
  const out = device.zeros(1, "i32");
  const run = (programs) => device.launch(kernel, [programs], { out }).then(() => numbersOf(out));
  expect([await run(3), await run(65536), await run(65537)]).toEqual([[1], [32767], [-32768]]);
  expect(device.cacheStats()).toEqual({ hits: 1, misses: 2 });
  expect(device.cacheEntries()[0].variant).toContain("up to 262144 programs");
});

test("a choice of the autotuner does not outlive an edit to a helper behind a dict", async () => {
  const source = (step) =>
    `
    @triton.jit
    def f(x):
        return x + ${step}
    ACT = {"a": f}
    @triton.autotune(configs=[triton.Config({"B": 1}), triton.Config({"B": 2})], key=[])
    @triton.jit
    def k(p, B: tl.constexpr):
        tl.store(p + tl.arange(0, B), ACT["a"](1.0))
  `.replaceAll("\n    ", "\n");
  const tune = async (step, saved) => {
    const device = await testDevice("wasm", { threads: 1 });
    if (saved) device.loadTuning(saved);
    const { trials } = await device.prepare(load(IMPORTS + source(step)).kernel("k"), [1], { p: device.zeros(2) });
    return { tried: trials.length, saved: device.saveTuning() };
  };
  const { saved } = await tune(1);
  expect([(await tune(1, saved)).tried, (await tune(2, saved)).tried]).toEqual([0, 2]);
});

test("a function whose kernels compile together runs although the cache holds only one", async () => {
  const device = await testDevice("wasm", { cacheSize: 1 });
  const source = "import tilec\n@tilec.jit\ndef f(x):\n    return x + 1, x[1:] * 2, x[2:] - 3\n";
  const fn = load(source).kernel("f").with({ optimize: false });
  const results = await device.call(fn, { x: device.tensor([1, 2, 3]) });
  expect(await Promise.all(results.map(numbersOf))).toEqual([[2, 3, 4], [4, 6], [0]]);
});
