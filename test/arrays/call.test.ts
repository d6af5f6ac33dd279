// `device.call`: what is compiled and allocated when, and what a wrong call or function says.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { check, load } from "../../src/index.js";
import { openDevice } from "../../src/jit/index.js";
import { machineHas } from "../support/machine.js";

const HEAD = "import numpy as np\nimport tilec\nimport triton\nimport triton.language as tl\n";

function functionOf(parameters: string, body: string, before = "") {
  return load(`${HEAD}${before}\n@tilec.jit\ndef f(${parameters}):\n    ${body}\n`, { fileName: "f.tk" }).kernel("f");
}

async function open(target = "wasm") {
  const device = await openDevice(target, { threads: 1 });
  onTestFinished(() => device.close());
  return device;
}

const valuesOf = async (tensor) => [...(await tensor.read())];

/** Three launches, with two temporaries between them. */
const CENTRE = "return x * a - np.exp(x - x.max(0)).sum(1).max()";
const centre = (a) => [1, 2, 3, 4].map((x) => expect.closeTo(x * a - 2, 4));

describe.each(["interp", "wasm", ...(machineHas.webgpu ? ["webgpu"] : [])])("on %s", (target) => {
  test("a function compiles once for each set of shapes, whatever its scalars", async () => {
    const [device, fn] = [await open(target), functionOf("x, k", "return x[k] * k")];
    const x = device.tensor(Array.from({ length: 34 }, (_, i) => i));
    for (const k of [0, 1, 16, 3]) expect(await valuesOf(await device.call(fn, { x, k }))).toEqual([k * k]);
    expect(device.cacheStats().misses).toBe(1);
    expect(await valuesOf(await device.call(fn, { x: x.reshape([17, 2]), k: 2 }))).toEqual([8, 10]);
    expect(device.cacheStats().misses).toBe(2);
  });

  test("a repeated call allocates nothing, and sees new scalars, tensors and contents", async () => {
    const [device, fn] = [await open(target), functionOf("x, a", CENTRE)];
    const [x, other] = [1, 2].map(() => device.tensor([1, 2, 3, 4], "fp32", [2, 2]));
    const run = async (args) => {
      const result = await device.call(fn, args);
      const values = await valuesOf(result);
      result.dispose();
      return values;
    };
    await run({ x, a: 2 });
    const allocate = vi.spyOn(device.engine, "allocate");
    for (const a of [2, 2, 2, 3, 3, 3]) expect(await run({ x, a })).toEqual(centre(a));
    await x.write([0, 0, 0, 0]);
    expect(await run({ x, a: 3 })).toEqual([-2, -2, -2, -2]);
    expect(await run({ x: other, a: 3 })).toEqual(centre(3));
    expect(allocate).not.toHaveBeenCalled();
  });

  test("calls that are not awaited keep their order and their own results", async () => {
    const [device, fn] = [await open(target), functionOf("x", "x += 1\n    return x.cumsum() * x.max()")];
    const x = device.zeros(2);
    const results = await Promise.all([1, 2, 3, 4].map(() => device.call(fn, { x })));
    expect(await Promise.all(results.map(valuesOf))).toEqual([1, 4, 9, 16].map((square) => [square, 2 * square]));
  });

  test("a captured call runs again into the same results", async () => {
    const [device, fn] = [await open(target), functionOf("x, a", CENTRE)];
    const x = device.zeros([2, 2]);
    const results = [];
    const graph = await device.capture(async () => results.push(await device.call(fn, { x, a: 5 })));
    await x.write([1, 2, 3, 4]);
    await graph.run();
    expect(await valuesOf(results[0])).toEqual(centre(5));
    results[0].dispose();
    await expect(graph.run()).rejects.toThrow("disposed");
  });

  test("arguments may overlap", async () => {
    const [device, fn] = [await open(target), functionOf("x, y", "y[:] = x * 2\n    return x + 1")];
    const whole = device.tensor(Array.from({ length: 5001 }, (_, i) => i));
    const result = await device.call(fn, { x: whole.subarray(0, 5000), y: whole.subarray(1) });
    expect(await valuesOf(result)).toEqual(Array.from({ length: 5000 }, (_, i) => Math.max(1, 2 * i - 1)));
  });

  test("a function launches Triton kernels on its own arrays", async () => {
    const kernel = `@triton.jit
def scale(x_ptr, out_ptr, n, a, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + i, tl.load(x_ptr + i, i < n) * a, i < n)`;
    const body = `out = np.zeros_like(x)
    scale[lambda meta: (triton.cdiv(3, meta["BLOCK"]),)]((x + 1)[0], out[1], 3, x.sum(), BLOCK=2)
    for i in tilec.forall(2):
        out[i, 0] += 1
    return out, out.sum(1)`;
    const device = await open(target);
    const results = await device.call(functionOf("x", body, kernel), {
      x: device.tensor([1, 2, 3, 0, 0, 4], "fp32", [2, 3]),
    });
    expect(await Promise.all(results.map(valuesOf))).toEqual([
      [1, 0, 0, 21, 30, 40],
      [1, 91],
    ]);
  });
});

test("the launches of a repeated call are one graph", async () => {
  const [device, fn] = [await open(), functionOf("x, a", CENTRE)];
  const args = { x: device.tensor([1, 2, 3, 4], "fp32", [2, 2]), a: 2 };
  (await device.call(fn, args)).dispose();
  const resolve = vi.spyOn(device, "resolve");
  expect(await valuesOf(await device.call(fn, args))).toEqual(centre(2));
  expect(resolve).not.toHaveBeenCalled();
});

test("layers share their kernels and their temporaries", async () => {
  const device = await open();
  const fn = functionOf("x, w", "for layer in w:\n        x = np.tanh(x @ layer)\n    return x");
  const { launches, temporaries } = device.planOf(fn, { x: device.zeros([32, 32]), w: device.zeros([10, 32, 32]) });
  expect([launches.length, new Set(launches.map(({ kernel }) => kernel)).size, temporaries]).toEqual([
    10,
    1,
    [4096, 4096],
  ]);
});

test("a whole number that serves only as a float shares the code for floats", async () => {
  const [device, fn] = [await open(), functionOf("x, a", "return x * a")];
  for (const a of [2, 0.5, 3])
    expect(await valuesOf(await device.call(fn, { x: device.tensor([4]), a }))).toEqual([4 * a]);
  expect(device.cacheStats().misses).toBe(1);
  expect((await device.call(fn, { x: device.tensor([4], "i32"), a: 2 })).dtype).toBe("i32");
});

test("a scalar that decides a shape is compiled in", async () => {
  const [device, fn] = [await open(), functionOf("n, a", "return np.arange(n, dtype=np.int32) * a")];
  expect(await valuesOf(await device.call(fn, { n: 2, a: 5 }))).toEqual([0, 5]);
  expect(await valuesOf(await device.call(fn, { n: 3, a: 5 }))).toEqual([0, 5, 10]);
  expect(await valuesOf(await device.call(fn, { n: 3, a: 2 }))).toEqual([0, 2, 4]);
  expect(device.cacheStats().misses).toBe(2);
});

test("arguments may be tuples, typed scalars or left to their defaults, in a check too", async () => {
  const [device, fn] = [await open(), functionOf("pair, *, a, b=100", "x, y = pair\n    return x * a + y + b")];
  const args = { pair: [device.tensor([1], "i8"), device.tensor([2], "i8")], a: { value: 100, dtype: "i32" } };
  const result = await device.call(fn, args);
  expect([result.dtype, await valuesOf(result)]).toEqual(["i32", [202]]);
  expect(await check(fn, [], args, { targets: ["wasm"] })).toEqual({ passed: true, findings: [] });
});

test("a kernel's heuristics see the scalars of the call", async () => {
  const kernel = `@triton.heuristics({"BLOCK": lambda args: triton.next_power_of_2(args["n"])})
@triton.jit
def fill(x_ptr, n, BLOCK: tl.constexpr):
    tl.store(x_ptr + tl.arange(0, BLOCK), BLOCK, tl.arange(0, BLOCK) < n)`;
  const [device, fn] = [await open(), functionOf("x, n", "fill[(1,)](x, n)", kernel)];
  const x = device.zeros(4);
  for (const n of [3, 2]) await device.call(fn, { x, n });
  expect(await valuesOf(x)).toEqual([2, 2, 4, 0]);
});

test("a global that NumPy makes serves every set of shapes", async () => {
  const device = await open();
  const fn = functionOf(
    "x",
    "return (x * HALF + STEPS).astype(TYPE)",
    "HALF, TYPE = np.float32(0.5), np.int32\nSTEPS = np.arange(2)",
  );
  expect(await valuesOf(await device.call(fn, { x: device.tensor([2, 4]) }))).toEqual([1, 3]);
  expect(await valuesOf(await device.call(fn, { x: device.tensor([6]) }))).toEqual([3, 4]);
});

test("an index outside its axis fails in the interpreter, and stays inside the array in compiled code", async () => {
  const fn = functionOf("x, k", "return x[k]");
  const [interpreter, device] = [await open("interp"), await open()];
  await expect(interpreter.call(fn, { x: interpreter.zeros(3), k: 3 })).rejects.toThrow(/f.tk:8:12.*out of bounds/s);
  expect(await valuesOf(await device.call(fn, { x: device.tensor([1, 2, 3]), k: 99 }))).toEqual([3]);
});

test.each([
  ["return x + x.T", /8:12: error: the shapes do not broadcast: \(2, 30\) and \(30, 2\).*\n +2 +30\n +30 +2$/s],
  ["return x @ x", /8:12: error: a matrix product needs 30 and 2 to be equal: \(2, 30\) and \(2, 30\)/],
  ["return x.reshape(7, -1)", /8:12: error: an array with the shape \(2, 30\) cannot be reshaped to \(7, -1\)/],
  ["return x[x > 0]", /8:12: error: indexing by a boolean mask is not supported, since its shape depends on data/],
  ["return np.nonzero(x)", /8:12: error: numpy.nonzero is not supported, since its shape depends on data/],
  ["return x[:x.argmax()]", /8:12: error: a shape or a decision that depends on data is not supported/],
  ["return x if x.sum() > 0 else -x", /8:\d+: error: a shape or a decision that depends on data/],
  ["return np.sort(x)", /8:12: error: numpy.sort is not supported/],
  ["return x[2]", /8:12: error: .*out of/],
  ["return x.sum(2)", /8:12: error: axis 2 is out of bounds for an array with 2 axes/],
  ["return x[:0].max()", /8:12: error: an empty axis has no maximum/],
  ["return 'x'", /error: a result must be an array or a number/],
  [
    "for i in tilec.forall(2):\n        x[i] = x[i] * 2",
    /9:16: error: an operation on a whole array is not supported inside forall/,
  ],
  ["for i in tilec.forall(2):\n        break", /error: 'break' and 'return' cannot leave a forall/],
  [
    "last = 0\n    for i in tilec.forall(2):\n        last = last * x[i, 0]",
    /10:16: error: 'last' cannot be read here/,
  ],
])("%s is refused", async (body, message) => {
  const device = await open();
  await expect(device.call(functionOf("x", body), { x: device.zeros([2, 30]) })).rejects.toThrow(message);
});

test("a wrong call names what is wrong", async () => {
  const [device, fn] = [await open(), functionOf("left, a", "return left * a")];
  const left = device.zeros(1);
  await expect(device.call(fn, { left })).rejects.toThrow("argument 'a' is missing");
  await expect(device.call(fn, { lefd: left, a: 1 })).rejects.toThrow("no parameter 'lefd'");
  await expect(device.call(fn, { left: new Float32Array(1), a: 1 })).rejects.toThrow("make one with device.tensor()");
  await expect(device.call(undefined, {})).rejects.toThrow("under @tilec.jit");
  await expect(device.launch(fn, [1], { left, a: 1 })).rejects.toThrow("device.call runs");
});
