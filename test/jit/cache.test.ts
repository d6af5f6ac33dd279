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
