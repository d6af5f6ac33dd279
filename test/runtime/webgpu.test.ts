import { describe, expect, onTestFinished, test, vi } from "vitest";
import { host } from "#host";
import { DeviceError } from "../../src/runtime/errors.js";
import { requestAdapter } from "../../src/runtime/webgpu/adapter.js";
import { STORAGE_USAGE, USAGE } from "../../src/runtime/webgpu/flags.js";
import { machineHas } from "../support/machine.js";
import { handDevice, STEP, wgslKernel } from "./support.js";

const step = STEP.webgpu;

async function applicationDevice() {
  const gpu = await (await requestAdapter(host)).requestDevice();
  onTestFinished(() => gpu.destroy());
  return gpu;
}

describe("auto", () => {
  const hostWith = (loadWebGpu) => ({ ...host, lacksGpu: undefined, loadWebGpu });
  const withAdapter = (adapter) => hostWith(async () => ({ requestAdapter: async () => adapter }));

  test("is wasm without WebGPU, without an adapter, or with a software one", async () => {
    const requestDevice = vi.fn();
    const hosts = [
      hostWith(() => Promise.reject(new DeviceError("none"))),
      withAdapter(null),
      withAdapter({ info: { isFallbackAdapter: true }, features: new Set(), limits: {}, requestDevice }),
      withAdapter({ info: { architecture: "swiftshader" }, features: new Set(), limits: {}, requestDevice }),
    ];
    for (const each of hosts) expect((await handDevice("auto", {}, each)).target).toBe("wasm");
    expect(requestDevice).not.toHaveBeenCalled();
  });

  test("does not load WebGPU on a machine with no GPU", async () => {
    const loadWebGpu = vi.fn();
    expect((await handDevice("auto", {}, { ...host, lacksGpu: () => true, loadWebGpu })).target).toBe("wasm");
    expect(loadWebGpu).not.toHaveBeenCalled();
  });

  test.runIf(machineHas.webgpu)("is webgpu with a hardware adapter", async () => {
    const real = await requestAdapter(host);
    const { features, limits } = real;
    const adapter = {
      info: { description: "a GPU" },
      features,
      limits,
      requestDevice: (asked) => real.requestDevice(asked),
    };
    expect((await handDevice("auto", {}, withAdapter(adapter))).target).toBe("webgpu");
  });

  test("a named target never falls back", async () => {
    await expect(handDevice("webgpu", {}, withAdapter(null))).rejects.toThrow("WebGPU found no adapter");
    await expect(handDevice("cuda")).rejects.toThrow('there is no target "cuda"');
    await expect(handDevice("wasm", { threads: 0 })).rejects.toThrow("'threads' must be a whole number from 1 up");
  });
});

describe.runIf(machineHas.webgpu)("WebGPU", () => {
  test("portable asks for nothing optional", async () => {
    const { engine } = await handDevice("webgpu", { portable: true });
    expect(engine.target).toEqual({
      kind: "webgpu",
      maxBindings: 8,
      maxWorkgroupBytes: 16384,
      maxThreads: 256,
      shaderF16: false,
    });
    expect(engine.gpu.device.features.has("subgroups")).toBe(false);
  });

  test.each([0, 1, 2])("a grid above 65,535 on axis %i goes in parts", async (axis) => {
    const device = await handDevice("webgpu", { portable: true });
    const count = wgslKernel("count", "x:*i32", [[0]], `b0[pid[${axis}]] += i32(args.grid[${axis}]);`);
    const x = device.zeros(70000, "i32");
    await device.launch(count, [1, 1, 1].with(axis, 65537), { x });
    expect((await x.read()).findIndex((cell, index) => cell !== (index < 65537 ? 65537 : 0))).toBe(-1);
  });

  test("arrays that share a binding are packed, with their overlap, and copied back", async () => {
    const device = await handDevice("webgpu");
    const body = "b0[args.b / 4] += b0[args.a / 4]; b0[args.c / 4 + 1] *= 10;";
    const kernel = wgslKernel("packed", "a:*i32 b:*i32 c:*i32", [[0, 1, 2]], body);
    const [a, whole] = [device.tensor([7, 100], "i32"), device.tensor([0, 1, 2, 3, 4, 5, 6, 7, 8], "i32")];
    const args = { a: a.subarray(1), b: whole.subarray(6, 7), c: whole.subarray(5, 8) };
    device.launch(kernel, [1], args);
    device.launch(kernel, [1], { ...args, a, c: device.zeros(5000, "i32") });
    expect([...(await whole.read())]).toEqual([0, 1, 2, 3, 4, 5, 1067, 7, 8]);
  });

  test("launches share submissions and bind groups", async () => {
    const gpu = await applicationDevice();
    const device = await handDevice("webgpu", { device: gpu });
    const x = device.zeros(1, "i32");
    const [submit, createBindGroup] = [vi.spyOn(gpu.queue, "submit"), vi.spyOn(gpu, "createBindGroup")];
    let expected = 0;
    for (let n = 0; n < 1000; n++) {
      await device.launch(step, [1], { x, n });
      expected = (expected * 2 + n) | 0;
    }
    expect(await x.read()).toEqual(Int32Array.of(expected));
    expect(submit.mock.calls.length).toBeLessThan(30);
    expect(createBindGroup).toHaveBeenCalledOnce();
  });

  test("a disposed tensor's buffer serves the next of its size, zeroed in turn with the launches", async () => {
    const gpu = await applicationDevice();
    const device = await handDevice("webgpu", { device: gpu });
    const createBindGroup = vi.spyOn(gpu, "createBindGroup");
    for (let n = 1; n <= 20; n++) {
      const x = n % 4 === 1 ? device.tensor([0], "i32") : device.zeros(1, "i32");
      await device.launch(step, [1], { x, n });
      if (n % 5 === 0) expect(await x.read()).toEqual(Int32Array.of(n));
      x.dispose();
    }
    expect(createBindGroup).toHaveBeenCalledOnce();
  });

  test("an application's buffer is used in place, and is ready for the application's next submission", async () => {
    const gpu = await applicationDevice();
    const device = await handDevice("webgpu", { device: gpu });
    const buffer = gpu.createBuffer({ size: 12, usage: STORAGE_USAGE });
    gpu.queue.writeBuffer(buffer, 0, Int32Array.of(1, 2, 3));
    const x = device.wrap(buffer, "i32");
    for (let round = 0; round < 4; round++) await device.launch(step, [3], { x, n: 0 });
    const staging = gpu.createBuffer({ size: 12, usage: USAGE.mapRead | USAGE.copyTarget });
    const encoder = gpu.createCommandEncoder();
    encoder.copyBufferToBuffer(buffer, 0, staging, 0, 12);
    gpu.queue.submit([encoder.finish()]);
    x.dispose();
    await device.close();
    await staging.mapAsync(1);
    expect([...new Int32Array(staging.getMappedRange())]).toEqual([16, 32, 48]);
    expect([...(await (await handDevice("webgpu", { device: gpu })).wrap(buffer, "i32").read())]).toEqual([16, 32, 48]);
  });

  test("a tensor gives its buffer and range, with its launches submitted", async () => {
    const device = await handDevice("webgpu");
    const x = device.tensor([1, 2, 3, 4], "i32");
    const other = await handDevice("webgpu", { device: device.gpuDevice });
    for (let round = 0; round < 4; round++) await device.launch(step, [4], { x, n: 0 });
    const { buffer, offset, size } = await x.subarray(1, 3).gpuRange();
    expect([offset, size]).toEqual([4, 8]);
    expect([...(await other.wrap(buffer, "i32", 3).read())]).toEqual([16, 32, 48]);
    await device.launch(step, [4], { x, n: 0 });
    expect([...(await other.wrap(buffer, "i32", [1, 2]).read())]).toEqual([32, 64]);

    const again = device.wrap(buffer, "i32", 2);
    expect(again.allocation).toBe(x.allocation);
    again.dispose();
    expect(() => device.wrap(buffer, "i32", 5)).toThrow("16 bytes is too small for 5 i32 elements");
    expect([...(await x.read())]).toEqual([32, 64, 96, 128]);
    await expect((await handDevice("wasm")).zeros(1).gpuRange()).rejects.toThrow("needs a tensor of a webgpu device");
  });

  test("an unfit buffer is refused", async () => {
    const gpu = await applicationDevice();
    const device = await handDevice("webgpu", { device: gpu });
    const buffer = (size, usage) => gpu.createBuffer({ size, usage });
    expect(() => device.wrap(buffer(16, USAGE.uniform), "i32")).toThrow("STORAGE usage");
    expect(() => device.wrap(buffer(6, USAGE.storage), "i16")).toThrow("multiple of 4");
    await expect(device.wrap(buffer(16, USAGE.storage), "i32").read()).rejects.toThrow("COPY_SRC");
    const cpu = await handDevice("wasm");
    expect(() => cpu.wrap(buffer(16, USAGE.storage), "i32")).toThrow("needs a webgpu device");
  });

  test("a rejected shader is an error, and the device goes on", async () => {
    const device = await handDevice("webgpu");
    const x = device.tensor([1], "i32");
    const broken = wgslKernel("broken", "x:*i32", [[0]], "b0[0] = nonsense;");
    await expect(device.launch(broken, [1], { x })).rejects.toThrow(
      /kernel 'broken': the device rejected the shader: .*nonsense/s,
    );
    await device.launch(step, [1], { x, n: 1 });
    expect(await x.read()).toEqual(Int32Array.of(3));
  });

  test("a launch that fails validation is an error at the next read, and the device goes on", async () => {
    const gpu = await applicationDevice();
    const device = await handDevice("webgpu", { device: gpu });
    const buffer = gpu.createBuffer({ size: 16, usage: STORAGE_USAGE });
    const [gone, x] = [device.wrap(buffer, "i32"), device.tensor([1], "i32")];
    buffer.destroy();
    await device.launch(step, [1], { x: gone, n: 1 });
    await expect(x.read()).rejects.toThrow(/kernel 'step': .*destroyed/);
    await device.launch(step, [1], { x, n: 1 });
    expect(await x.read()).toEqual(Int32Array.of(3));
  });

  test("a lost device says so, and never gives zeros", async () => {
    const gpu = await applicationDevice();
    const device = await handDevice("webgpu", { device: gpu });
    const x = device.tensor([1], "i32");
    await device.launch(step, [1], { x, n: 1 });
    gpu.destroy();
    await expect(x.read()).rejects.toThrow("the GPU device was lost, and is closed");
    await expect(device.launch(step, [1], { x, n: 1 })).rejects.toThrow("kernel 'step': the GPU device was lost");
    await expect(device.synchronize()).rejects.toThrow("lost");
    expect(() => device.zeros(1)).toThrow("lost");
  });

  test("rounds of allocate, launch and dispose hold on to few buffers and reports", async () => {
    const device = await handDevice("webgpu");
    const { stream, faults } = device.engine.gpu;
    let most = 0;
    for (let round = 0; round < 5000; round++) {
      const x = device.zeros(1 + (round % 500), "i32");
      await device.launch(step, [1], { x, n: round });
      x.dispose();
      most = Math.max(most, stream.retired.length + faults.backlog);
    }
    await device.synchronize();
    expect(most).toBeLessThan(200);
  });
});
