import { describe, expect, test } from "vitest";
import { compile, load } from "../../src/driver/index.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { add, kernelOf, numbersOf, range, testDevice } from "./support.js";

describe.each([...NATIVE_TARGETS, "interp"])("launches on %s", (target) => {
  test("a JavaScript value has the type that the contract gives it", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      @triton.jit
      def store(out, value):
          tl.store(out, value)
    `);
    const typeOf = async (value) => {
      await device.launch(kernel, [1], { out: device.zeros(1, "i64"), value });
      return device.cacheEntries()[0].variant.match(/value=(\w+)/)[1];
    };
    const values = [7, -(2 ** 31), 2 ** 31, 0.5, 1e30, 7n, 2n ** 63n, true];
    const types = [];
    for (const value of values) types.push(await typeOf(value));
    expect(types).toEqual(["i32", "i32", "i64", "fp32", "fp32", "i64", "u64", "i1"]);
  });

  test("a whole number is a float where the kernel uses it as one, and an annotation decides", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      @triton.jit
      def scale(x, wide, factor, big: tl.int64):
          tl.store(x, tl.load(x) * factor)
          tl.store(wide, big * big)
    `);
    const [x, wide] = [device.tensor([3]), device.zeros(1, "i64")];
    for (const factor of [2, 0.25, 1, 16]) await device.launch(kernel, [1], { x, wide, factor, big: 2 ** 20 });
    expect([await numbersOf(x), await numbersOf(wide)]).toEqual([[24], [2n ** 40n]]);
    expect(device.cacheStats()).toEqual({ hits: 3, misses: 1 });
  });

  test("a whole number that is also counted with stays an integer", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      @triton.jit
      def update(mean, count, n):
          tl.store(mean, tl.load(mean) / n)
          tl.store(count, tl.load(count) + n)
    `);
    const [mean, count] = [device.tensor([10]), device.tensor([100000001], "i32")];
    await device.launch(kernel, [1], { mean, count, n: 5 });
    expect([await numbersOf(mean), await numbersOf(count)]).toEqual([[2], [100000006]]);
  });

  test("a branch that is dead at compile time says nothing of a type", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      @triton.jit
      def either(out, x):
          if isinstance(x.dtype, tl.pointer_type):
              tl.store(x, 1.0)
          else:
              tl.store(out, x)
    `);
    const out = device.zeros(1, "i32");
    await device.launch(kernel, [1], { out, x: 16777217 });
    expect(await numbersOf(out)).toEqual([16777217]);
  });

  test("a heuristic sees each shape of one tensor", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      @triton.heuristics({"COLS": lambda args: args["x"].shape[-1]})
      @triton.jit
      def count(x, COLS: tl.constexpr):
          tl.store(x, tl.load(x) * 10 + COLS)
    `);
    const x = device.zeros(6, "i32");
    for (const shape of [[6], [2, 3], [3, 2]]) await device.launch(kernel, [1], { x: x.reshape(shape) });
    expect((await x.read())[0]).toBe(632);
  });

  test("None, strings, tuples, dtypes, defaults and heuristics reach the kernel and the grid", async () => {
    const device = await testDevice(target);
    const kernel = kernelOf(`
      @triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(args["n"])})
      @triton.jit
      def fill(out, bias, n, BLOCK: tl.constexpr, MODE: tl.constexpr, PAIR: tl.constexpr, TYPE: tl.constexpr, step=0.5):
          value = (tl.arange(0, BLOCK) * step + PAIR[1]).to(TYPE)
          if bias is not None:
              value += tl.load(bias).to(TYPE)
          if MODE == "negate":
              value = -value
          tl.store(out + tl.arange(0, BLOCK), value, mask=tl.arange(0, BLOCK) < n)
    `);
    const out = device.zeros(5);
    const blocks = [];
    const grid = (meta) => [blocks.push(meta.BLOCK) && 1];
    const args = { out, bias: null, n: 3, MODE: "keep", PAIR: [0, 1], TYPE: { python: "tl.float32" }, num_stages: 3 };
    await device.launch(kernel, grid, args);
    expect(await numbersOf(out)).toEqual([1, 1.5, 2, 0, 0]);
    await device.launch(kernel, grid, { ...args, n: 5, step: undefined });
    expect(await numbersOf(out)).toEqual([1, 1.5, 2, 2.5, 3]);
    await device.launch(kernel, grid, {
      ...args,
      bias: device.tensor([10]),
      MODE: "negate",
      TYPE: { python: "tl.int32" },
      step: 1.5,
    });
    expect(await numbersOf(out)).toEqual([-11, -12, -14, 2.5, 3]);
    expect(blocks).toEqual([4, 8, 4]);
  });

  test("arguments may be the same array, overlap, or start anywhere", async () => {
    const device = await testDevice(target);
    const x = device.tensor(range(40));
    await device.launch(add, [1], { x_ptr: x, y_ptr: x, out_ptr: x, n: 32, BLOCK: 32 });
    const doubled = range(40).map((i) => (i < 32 ? 2 * i : i));
    expect(await numbersOf(x)).toEqual(doubled);
    await device.launch(add, [1], { x_ptr: x, y_ptr: x.subarray(3), out_ptr: x.subarray(1), n: 32, BLOCK: 32 });
    expect(await numbersOf(x)).toEqual(
      doubled.map((old, i) => (i >= 1 && i <= 32 ? doubled[i - 1] + doubled[i + 2] : old)),
    );
  });

  test("a launch that is still compiling keeps the arguments that it was given", async () => {
    const device = await testDevice(target);
    const [x, out] = [device.tensor([1, 1, 1, 1]), device.zeros(4)];
    const [grid, args] = [[1], { x_ptr: x, y_ptr: out, out_ptr: out, BLOCK: 4 }];
    for (args.n = 2; args.n <= 4; args.n++) device.launch(add, grid, args);
    grid[0] = 0;
    expect(await numbersOf(out)).toEqual([3, 3, 2, 1]);
  });

  test("twelve inputs add up within eight bindings", async () => {
    const device = await testDevice(target, { portable: true });
    const names = range(12).map((k) => `x${k}`);
    const kernel = kernelOf(`
      @triton.jit
      def total(${names}, out):
          i = tl.arange(0, 8)
          tl.store(out + i, ${names.map((name) => `tl.load(${name} + i)`).join(" + ")})
    `);
    const inputs = Object.fromEntries(names.map((name, k) => [name, device.tensor(Array(8).fill(k + 1))]));
    const out = device.zeros(8);
    await device.launch(kernel, [1], { ...inputs, out });
    expect(await numbersOf(out)).toEqual(Array(8).fill(78));
  });

  test("a grid of 65,537 runs each program once", async () => {
    const device = await testDevice(target, { portable: true });
    const kernel = kernelOf(`
      @triton.jit
      def count(cells, size):
          tl.atomic_add(cells + tl.program_id(0), 1)
          if tl.program_id(0) == 65536:
              tl.store(size, tl.num_programs(0))
    `);
    const [cells, size] = [device.zeros(70000, "i32"), device.zeros(1, "i32")];
    await device.launch(kernel, [65537], { cells, size });
    expect((await cells.read()).findIndex((cell, index) => cell !== Number(index < 65537))).toBe(-1);
    expect(await numbersOf(size)).toEqual([65537]);
  });

  const stages = target === "interp" ? ["ttir", "views"] : ["ttir", "views", "layout", "vector", "low"];

  test.each(stages)("a dump of %s runs, and holds a launch to its promises", async (emit) => {
    const device = await testDevice(target);
    const options = {
      emit,
      constexprs: { BLOCK: 16 },
      signature: "n=i32:16",
      target: target === "webgpu" ? target : "wasm",
    };
    const dump = load(compile(add, options)).kernel("add");
    const [x, out] = [device.tensor(range(32)), device.zeros(32)];
    await device.launch(dump, [2], { x_ptr: x, y_ptr: x, out_ptr: out, n: 32 });
    expect(await numbersOf(out)).toEqual(range(32).map((i) => 2 * i));
    await expect(device.launch(dump, [2], { x_ptr: x, y_ptr: x, out_ptr: out, n: 31 })).rejects.toThrow(
      "'n' divisible by 16",
    );
  });
});

test.each([
  [{ n: undefined }, "kernel 'add': argument 'n' is missing"],
  [{ n: undefined, BLOCK: undefined }, "arguments 'n', 'BLOCK' are missing"],
  [{ BLOK: 4 }, "it has no parameter 'BLOK'; did you mean 'BLOCK'?"],
  [{ x_ptr: new Float32Array(4) }, "argument 'x_ptr' is a Float32Array, not a tensor of this device"],
  [{ x_ptr: 5 }, "argument 'x_ptr' is 5, not a tensor"],
  [{ BLOCK: () => 4 }, "'BLOCK' is a constexpr, which cannot be a function"],
  [{ BLOCK: 3 }, /add\.tk:9:\d+: error: .*power of two/],
  [{ n: 2n ** 64n }, "not a valid u64"],
  [{ num_warps: 3 }, "num_warps must be a power of two, not 3"],
])("%o is refused, even after a good launch", async (change, message) => {
  const device = await testDevice("wasm");
  const x = device.zeros(4);
  const args = { x_ptr: x, y_ptr: x, out_ptr: x, n: 4, BLOCK: 4 };
  await device.launch(add, [1], args);
  await expect(device.launch(add, [1], { ...args, ...change })).rejects.toThrow(message);
});

test("what is no kernel, or no set of arguments, is refused", async () => {
  const device = await testDevice("wasm");
  await expect(device.launch("add", [1], {})).rejects.toThrow('cannot launch "add"');
  await expect(device.launch(add, [1], [1, 2])).rejects.toThrow("give the arguments by name");
});

test("a signature is held against the tensors, but for signedness", async () => {
  const device = await testDevice("wasm");
  const x = device.tensor([1, 2], "u32");
  const args = { x_ptr: x, y_ptr: x, out_ptr: x, n: 2, BLOCK: 2 };
  await expect(device.launch(add.with({ signature: "x_ptr=*fp32" }), [1], args)).rejects.toThrow(
    "argument 'x_ptr' is a tensor of u32, but the parameter is *fp32",
  );
  await device.launch(add.with({ signature: "*i32,*i32,*i32,i32" }), [1], args);
  expect(await numbersOf(x)).toEqual([2, 4]);
});

test.each(["ttir", "views", "low"])("a dump of %s takes arguments by names beyond ASCII", async (emit) => {
  const source = kernelOf(`
    @triton.jit
    def subtract(出力, α, β):
        tl.store(出力, α - β)`);
  const dump = compile(source, { emit, signature: "*i32,i32,i32" });
  const device = await testDevice("wasm");
  const 出力 = device.zeros(1, "i32");
  await device.launch(load(dump).kernel(), [1], { 出力, α: 7, β: 2 });
  expect(await numbersOf(出力)).toEqual([5]);
});
