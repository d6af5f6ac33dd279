import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test } from "vitest";
import { host } from "#host";
import { emitModule } from "../../src/aot/emit-module.js";
import { load } from "../../src/driver/index.js";
import { compile } from "../../src/index.js";
import { requestAdapter } from "../../src/runtime/webgpu/adapter.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { projectPath, readProjectFile, scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { outputOf, runProgram } from "../support/programs.js";
import { add, kernelOf, numbersOf, range, testDevice } from "./support.js";

const addModule = emitModule(add, { constexprs: { BLOCK: 64 } });

function importText(code) {
  return import(/* @vite-ignore */ pathToFileURL(join(scratchFolder({ "kernel.mjs": code }), "kernel.mjs")).href);
}

async function deviceOf(module, target, options = {}) {
  const gpu = target === "webgpu" ? await (await requestAdapter(host)).requestDevice() : undefined;
  onTestFinished(() => gpu?.destroy());
  const device = await module.openDevice(target, { ...options, device: gpu });
  onTestFinished(() => device.close());
  return device;
}

describe.each(NATIVE_TARGETS)("an emitted module on %s", (target) => {
  test.each([{ threads: 1 }, { threads: 2 }, { threads: 1, portable: true }])(
    "runs any arguments with %j",
    async (options) => {
      const module = await importText(addModule.code);
      const device = await deviceOf(module, target, options);
      const [x, out] = [device.tensor(range(101)), device.zeros(101)];
      const grid = (meta) => [module.cdiv(meta.n, meta.BLOCK)];
      await device.launch(module.add, grid, { x_ptr: x, y_ptr: x, out_ptr: out, n: 100 });
      expect(await numbersOf(out)).toEqual([...range(100).map((i) => 2 * i), 0]);
      await device.launch(module.add, grid, { x_ptr: x.subarray(1), y_ptr: x, out_ptr: out, n: 100, BLOCK: 64 });
      expect(await numbersOf(out)).toEqual([...range(100).map((i) => 2 * i + 1), 0]);
      await device.launch(module.add, grid, { x_ptr: x, y_ptr: out, out_ptr: x.subarray(1), n: 64 });
      expect(await numbersOf(x)).toEqual(range(101).map((i) => (i >= 1 && i <= 64 ? 3 * i - 2 : i)));
    },
  );

  test("takes arrays that overlap, however large it is", async () => {
    const matmul = load(readProjectFile("examples", "matmul.tk")).kernel();
    const module = await importText(compile(matmul, { emit: "js", target }));
    const device = await deviceOf(module, target);
    const [a_ptr, b_ptr] = [device.tensor([1, 2, 3, 4, 0, 0, 0, 0]), device.tensor([0, 1, 1, 0])];
    await device.launch(module.matmul, [1, 1], { a_ptr, b_ptr, c_ptr: a_ptr.subarray(4), M: 2, N: 2, K: 2 });
    expect(await numbersOf(a_ptr)).toEqual([1, 2, 3, 4, 2, 1, 4, 3]);
  });

  test("captures a graph", async () => {
    const module = await importText(addModule.code);
    const device = await deviceOf(module, target);
    const [x, y] = [device.tensor([1, 2, 3]), device.tensor([10, 20, 30])];
    const graph = await device.capture(() => device.launch(module.add, [1], { x_ptr: x, y_ptr: y, out_ptr: x, n: 2 }));
    await graph.run();
    expect(await numbersOf(x)).toEqual([21, 42, 3]);
  });

  test("runs on the library's device too", async () => {
    const [module, device] = [await importText(addModule.code), await testDevice(target)];
    const x = device.tensor([1, 2, 3]);
    for (const _ of range(2)) await device.launch(module.add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 3 });
    expect(await numbersOf(x)).toEqual([4, 8, 12]);
    expect(device.cacheStats()).toEqual({ hits: 1, misses: 1 });
  });

  test("has a build for the limits that were named, beside the portable one", async () => {
    const limits = { maxComputeInvocationsPerWorkgroup: 128 };
    const module = await importText(compile(add, { emit: "js", constexprs: { BLOCK: 4 }, limits }));
    expect(module.add.instances[0].variants.some(({ needs }) => needs.maxThreads === 128)).toBe(true);
    for (const portable of [false, true]) {
      const device = await testDevice(target, { portable });
      const [x, out] = [device.tensor([1, 2, 3]), device.zeros(3)];
      await device.launch(module.add, [1], { x_ptr: x, y_ptr: x, out_ptr: out, n: 3 });
      expect(await numbersOf(out)).toEqual([2, 4, 6]);
    }
  });

  test("refuses what it was not compiled for", async () => {
    const module = await importText(compile(add, { emit: "js", signature: "*fp32:16,*fp32,*fp32,i32:16,64" }));
    const device = await deviceOf(module, target);
    const x = device.zeros(64);
    const launch = (change) =>
      device.launch(module.add, [1], { x_ptr: x, y_ptr: x, out_ptr: device.zeros(64), n: 16, ...change });
    await expect(launch({ BLOCK: 32 })).rejects.toThrow("it was compiled with BLOCK = 64, not 32");
    await expect(launch({ n: 5 })).rejects.toThrow("'n' divisible by 16");
    await expect(launch({ x_ptr: x.subarray(1) })).rejects.toThrow("'x_ptr' aligned to 16 bytes");
    await expect(launch({ y_ptr: device.zeros(64, "fp16") })).rejects.toThrow(
      "a tensor of fp16, but the parameter is *fp32",
    );
    await expect(launch({ n: undefined })).rejects.toThrow("argument 'n' is missing");
    await expect(launch({ n: { value: 16, dtype: "fp32" } })).rejects.toThrow("'n' of type i32, not fp32");
    await expect(launch({ m: 1 })).rejects.toThrow("no parameter 'm'");
    await expect(device.launch({ ...module.add, format: 3 }, [1], {})).rejects.toThrow("a later release");
  });
});

test("a module imports nothing, and opens with what it assumes", () => {
  const code = compile(add, { emit: "js", signature: "*fp32:16,*fp32,*fp32,i32:16,64" });
  expect(code).not.toMatch(/\bimport\b\s*[("{*\w]|\brequire\((?!"node:worker_threads"\)\.parentPort)/);
  expect(code.split("\n")[1]).toMatch(
    /^\/\/ add assumes.* BLOCK is 64, x_ptr is aligned to 16 bytes, n is divisible by 16\.$/,
  );
});

test("names and strings from a kernel stay inert, and defaults hold", async () => {
  const kernel = kernelOf(`
    @triton.jit
    def delete(größe, __proto__: tl.constexpr, TEXT: tl.constexpr, step=2.0):
        tl.store(größe, step)
  `);
  const TEXT = '</script>*/ ` + process.exit(1) + ` "\n\u2028';
  const code = compile(kernel, { emit: "js", constexprs: { TEXT, ["__proto__"]: [1n << 70n] } });
  expect(code).not.toContain("</script>");
  const module = await importText(code);
  const device = await deviceOf(module, "wasm");
  const größe = device.zeros(1);
  await device.launch(module.delete, (meta) => [Number(meta.TEXT === TEXT)], { größe });
  expect(await numbersOf(größe)).toEqual([2]);
});

test("a kernel that WebGPU refuses still runs on wasm", async () => {
  const notes = [];
  const code = compile(add, { emit: "js", signature: "*fp64,*fp64,*fp64,i32,4", onNote: (note) => notes.push(note) });
  expect(notes).toEqual([expect.stringContaining("runs on wasm only")]);
  const module = await importText(code);
  const device = await deviceOf(module, "auto");
  const x = device.tensor([0.1], "fp64");
  await device.launch(module.add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 1 });
  expect(await numbersOf(x)).toEqual([0.2]);
});

test.runIf(machineHas.webgpu)("auto is the one target that a module has code for", async () => {
  const gpu = await (await requestAdapter(host)).requestDevice();
  onTestFinished(() => gpu.destroy());
  const forWasm = await importText(compile(add, { emit: "js", signature: "*fp64,*fp64,*fp64,i32,4" }));
  expect((await forWasm.openDevice(undefined, { device: gpu })).target).toBe("wasm");
  expect(forWasm.cdiv(5, 4)).toBe(2);
  const forGpu = await importText(compile(add, { emit: "js", target: "webgpu", constexprs: { BLOCK: 4 } }));
  await expect(forGpu.openDevice()).rejects.toThrow("WebGPU is not available here");
});

const USE = `
  import { add, cdiv, openDevice } from "./add.mjs";
  const n = 1 << 22;
  const device = await openDevice("wasm", { threads: 2 });
  const [x, out] = [device.tensor(new Float32Array(n).fill(1)), device.zeros(n, "fp32")];
  for (let round = 0; round < 30; round++) {
    await device.launch(add, (meta) => [cdiv(n, meta.BLOCK)], { x_ptr: x, y_ptr: out, out_ptr: out, n });
  }
  console.log((await out.read()).every((value) => value === 30));
`;

test("a script that leaves its threaded device open still ends", () => {
  expect(outputOf(process.execPath, ["use.mjs"], scratchFolder({ "add.mjs": addModule.code, "use.mjs": USE }))).toBe(
    "true\n",
  );
});

test("the declarations accept a right use, and refuse a wrong one", () => {
  const typeCheck = (use, more = "") => {
    const folder = scratchFolder({ "add.d.mts": addModule.declarations, "use.mts": use });
    const flags = `--noEmit --strict --target es2023 --module nodenext use.mts${more}`.split(" ");
    return runProgram(process.execPath, [projectPath("node_modules", "typescript", "bin", "tsc"), ...flags], folder);
  };
  expect(typeCheck(USE)).toEqual({ status: 0, output: "" });
  const withoutWebGpu = typeCheck(USE.replace("console.log", "void "), " --lib es2023");
  expect(withoutWebGpu).toEqual({ status: 0, output: "" });
  expect(typeCheck(`${USE} device.wrap({}, "fp32");`).output).toContain("GPUBuffer");
  expect(typeCheck(USE.replace('"fp32"', '"fp16"')).output).toContain('Tensor<"fp16">');
  expect(typeCheck(USE.replace("out, n }", "out }")).output).toContain("'n' is missing");
});
