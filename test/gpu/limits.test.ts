// What WebGPU lacks is hidden, or refused with its place in the source.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { PORTABLE_WEBGPU } from "../../src/abi/target.js";
import { emitWgsl } from "../../src/backends/wgsl/index.js";
import { compile, lowerKernel } from "../../src/driver/index.js";
import { lower } from "../../src/driver/pipeline.js";
import { type JitDevice, openDevice } from "../../src/jit/index.js";
import { machineHas } from "../support/machine.js";
import { CASES, kernelFor } from "./cases.js";

const wgslOf = (body: string, type = "i32", options = {}): string =>
  compile(kernelFor({ body, arrays: { x: [type, 1] } }).with({ signature: `x=*${type}:16` }), {
    emit: "wgsl",
    ...options,
  });

test.each([
  ["f64", "tl.store(x, tl.load(x) + 1)", "fp64", "no 64-bit floats"],
  [
    "a pointer made from an integer",
    "tl.store(tl.load(x).to(tl.pointer_type(tl.int32)), 1)",
    "i64",
    "made from an integer",
  ],
  ["a stored pointer", "tl.store(x, (x + 1).to(tl.int64))", "i64", "cannot be stored"],
  ["a lock", "while tl.atomic_cas(x, 0, 1) == 1:\n    pass", "i32", "waits for another program"],
  ["polling a counter", "while tl.atomic_add(x, 0) < 4:\n    pass", "i32", "waits for another program"],
  ["a 64-bit maximum", "tl.atomic_max(x, 1)", "i64", "no 64-bit atomics"],
])("%s is refused", (_, body, type, reason) => {
  expect(() => wgslOf(body, type)).toThrow(new RegExp(`:\\d+:\\d+: error: .*${reason}[^]*--target wasm`));
});

test("a queue of work is no lock", () => {
  expect(wgslOf("while tl.atomic_add(x, 1) < 100:\n    pass")).toContain("atomicAdd");
});

test("a feature is used only where it is asked for", () => {
  const body = "tl.store(x, tl.sum(tl.load(x + tl.arange(0, 1024)).to(tl.float32)))";
  expect(wgslOf(body, "fp16")).not.toContain("enable");
  expect(wgslOf(body, "fp16", { features: ["subgroups"] })).toContain("enable subgroups;");
});

test("code that no test of the device comes before has no form that needs one", () => {
  const body = "tl.store(x, tl.maximum(tl.load(x), tl.load(x + 1)) + 1)";
  expect(wgslOf(body, "fp16", { features: ["shader-f16"] })).not.toMatch(/f16\(|2x16float|\bmax\(v_/);
});

test("the code for a huge tile is no longer than for a large one", () => {
  const softmax = (n: number) => `at = x + tl.arange(0, ${n})\nt = tl.exp(tl.load(at))\ntl.store(at, t / tl.sum(t))`;
  const [large, huge] = [2 ** 15, 2 ** 20].map((n) => wgslOf(softmax(n), "fp32").split("\n").length);
  expect(huge).toBe(large);
});

describe.runIf(machineHas.webgpu).each([{ portable: true }, {}])("on a device opened with %o", (options) => {
  let device: JitDevice;
  beforeAll(async () => {
    device = await openDevice("webgpu", options);
  });
  afterAll(() => device.close());

  async function run(body: string, x, grid = [1]) {
    const tensor = device.tensor(x);
    await device.launch(kernelFor({ body, arrays: { x: ["fp32", 0] } }), grid, { x: tensor });
    return [...(await tensor.read())];
  }

  test("tanh does not overflow", async () => {
    const body = "at = tl.arange(0, 8)\ntl.store(x + at, tl.extra.libdevice.tanh(tl.load(x + at, at < 5)), at < 5)";
    expect(await run(body, Float32Array.of(-200, -50, 0, 50, 200))).toEqual([-1, -1, 0, 1, 1]);
  });

  test("a maximum is padded with minus infinity", async () => {
    const body = "at = tl.arange(0, 4)\ntl.store(x, tl.max(tl.load(x + at, at < 3, -float('inf'))))";
    expect(await run(body, Float32Array.of(-3, -2, -5))).toEqual([-2, -2, -5]);
  });

  test("programs that store one byte each spare their neighbours", async () => {
    const bytes = await run("tl.store(x + tl.program_id(0), tl.program_id(0) - 3)", new Int8Array(8).fill(85), [7]);
    expect(bytes).toEqual([-3, -2, -1, 0, 1, 2, 3, 85]);
  });

  test("constants that WGSL would refuse do no harm where they are not used", async () => {
    const body = "v = tl.load(x)\ntl.store(x, tl.where(v > 0, v, v // 0 + (v << 40)))";
    expect(await run(body, Int32Array.of(5))).toEqual([5]);
  });
});

test.each(["fp16", "bf16", "fp8e4nv", "fp8e5"])(
  "a dot of %s goes to subgroup matrices where the target has them",
  (type) => {
    const kernel = kernelFor(CASES["a bf16 dot of transposed operands with a ragged depth"]).with({
      signature: `a=*${type},b=*${type},c=*fp32,depth=i32`,
    });
    const subgroups = { minSize: 32, maxSize: 32 };
    const target = { ...PORTABLE_WEBGPU, shaderF16: true, subgroups, subgroupMatrix: { m: 16, n: 16, k: 16 } };
    const codeFor = (each) =>
      emitWgsl(lower(lowerKernel(kernel, "views", { target: "webgpu" }), "low", { target: each })).code;
    expect(codeFor(target)).toContain("subgroupMatrixMultiplyAccumulate");
    expect(codeFor({ ...target, subgroups: { minSize: 8, maxSize: 32 } })).not.toContain("subgroupMatrix");
  },
);
