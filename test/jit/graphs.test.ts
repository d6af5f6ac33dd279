import { describe, expect, test, vi } from "vitest";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { machineHas } from "../support/machine.js";
import { kernelOf, numbersOf, range, testDevice } from "./support.js";

/** Its result depends on the order of launches. */
const step = kernelOf(`
  @triton.jit
  def step(x, n):
      at = x + tl.program_id(0)
      tl.store(at, tl.load(at) * 3 + n)
`);
const stepped = (start, terms) => terms.reduce((x, n) => (Math.imul(x, 3) + n) | 0, start);

describe.each([...NATIVE_TARGETS, "interp"])("a graph on %s", (target) => {
  test("runs its launches once, and again in order with the scalars that they had", async () => {
    const device = await testDevice(target);
    const x = device.tensor([1, 2], "i32");
    const [terms, args] = [range(300), { x, n: 0 }];
    const grid = vi.fn(() => [1]);
    const graph = await device.capture(async () => {
      for (args.n of terms) await device.launch(step, grid, args);
    });
    let expected = stepped(1, terms);
    expect(await numbersOf(x)).toEqual([expected, 2]);

    const before = device.cacheStats();
    for (const runs of [1, 1, 3]) {
      for (const _ of range(runs)) graph.run();
      for (const _ of range(runs)) expected = stepped(expected, terms);
      expect(await numbersOf(x)).toEqual([expected, 2]);
    }
    expect([grid.mock.calls.length, device.cacheStats()]).toEqual([terms.length, before]);
  });

  test("takes its turn among launches and writes, and keeps launches that nobody awaited", async () => {
    const device = await testDevice(target, { cacheSize: 1 });
    const x = device.zeros(1, "i32");
    const graph = await device.capture(() => {
      x.write([100]);
      for (const n of [1, 16, 5]) device.launch(step, [1], { x, n });
      device.launch(step, [0], { x, n: 7 });
    });
    x.write([2]);
    device.launch(step, [1], { x, n: 4 });
    graph.run();
    device.launch(step, [1], { x, n: 9 });
    device.zeros(2 ** 22);
    graph.run();
    expect(await numbersOf(x)).toEqual([stepped(2, [4, 1, 16, 5, 9, 1, 16, 5])]);
  });

  test("keeps what a pre_hook clears, and none of the autotuner's trials", async () => {
    const device = await testDevice(target);
    const tuned = kernelOf(`
      @triton.autotune([triton.Config({"B": b}, pre_hook=lambda args: args["sum"].zero_()) for b in (1, 2)], key=[])
      @triton.jit
      def tally(sum, calls, B: tl.constexpr):
          tl.store(sum, tl.load(sum) + 5)
          tl.store(calls, tl.load(calls) + 1)
    `);
    const [sum, calls] = [device.tensor([9], "i32"), device.zeros(1, "i32")];
    const graph = await device.capture(async () => {
      await device.launch(step, [1], { x: calls, n: 0 });
      await device.launch(tuned, [1], { sum, calls });
      await device.launch(step, [1], { x: sum, n: 2 });
    });
    await graph.run();
    expect([await numbersOf(sum), await numbersOf(calls)]).toEqual([[17], [4]]);
  });

  test("may run inside a capture, where a second capture may not open", async () => {
    const device = await testDevice(target);
    const x = device.zeros(1, "i32");
    const inner = await device.capture(() => device.launch(step, [1], { x, n: 2 }));
    const outer = await device.capture(async () => {
      await expect(device.capture(() => {})).rejects.toThrow("another capture is open");
      await inner.run();
      await device.launch(step, [1], { x, n: 3 });
    });
    await outer.run();
    expect(await numbersOf(x)).toEqual([stepped(0, [2, 2, 3, 2, 3])]);
  });

  test("runs nothing once a tensor is disposed, or the device closed", async () => {
    const device = await testDevice(target);
    const [x, y] = [device.zeros(1, "i32"), device.zeros(8, "i32")];
    const graph = await device.capture(async () => {
      await device.launch(step, [1], { x, n: 2 });
      await device.launch(step, [1], { x: y.subarray(4), n: 2 });
    });
    graph.run();
    y.dispose();
    await expect(graph.run()).rejects.toThrow("kernel 'step': the graph's argument 'x' is a tensor that was disposed");
    expect(await numbersOf(x)).toEqual([8]);
    const empty = await device.capture(() => {});
    await empty.run();
    await device.close();
    await expect(empty.run()).rejects.toThrow("closed");
  });

  test("is not made if the work fails, and the device goes on", async () => {
    const device = await testDevice(target);
    const x = device.zeros(1, "i32");
    await expect(device.capture(() => device.launch(step, [1], { x }))).rejects.toThrow(/\bn\b/);
    await expect(device.capture(Promise.resolve())).rejects.toThrow("takes a function, not a Promise");
    await (await device.capture(() => device.launch(step, [1], { x, n: 2 }))).run();
    expect(await numbersOf(x)).toEqual([8]);
  });
});

describe.runIf(machineHas.webgpu)("a graph on WebGPU", () => {
  test("packs arrays beyond the device's bindings, whatever is packed in between", async () => {
    const device = await testDevice("webgpu", { portable: true });
    const names = range(11).map((index) => `a${index}`);
    const gather = kernelOf(`
      @triton.jit
      def gather(out, ${names}):
          tl.store(out, tl.load(out) + ${names.map((name) => `tl.load(${name})`).join(" + ")})
    `);
    const out = device.zeros(1);
    const filled = (length, value) =>
      Object.fromEntries(names.map((name) => [name, device.tensor(new Float32Array(length).fill(value))]));
    const graph = await device.capture(async () => {
      await device.launch(gather, [1], { out, ...filled(4, 1) });
      await device.launch(gather, [1], { out, ...filled(64, 10) });
    });
    await graph.run();
    await device.launch(gather, [1], { out, ...filled(1024, 100) });
    await graph.run();
    expect(await numbersOf(out)).toEqual([11 * 133]);
  });

  test("uploads nothing when it runs again, and is encoded while the host waits", async () => {
    const device = await testDevice("webgpu");
    const x = device.zeros(1, "i32");
    const graph = await device.capture(() => Promise.all(range(200).map((n) => device.launch(step, [1], { x, n }))));
    await graph.run();
    await device.synchronize();
    const { gpuDevice } = device;
    const spies = [
      vi.spyOn(gpuDevice, "createCommandEncoder"),
      vi.spyOn(gpuDevice, "createBindGroup"),
      vi.spyOn(gpuDevice.queue, "writeBuffer"),
      vi.spyOn(gpuDevice.queue, "submit"),
    ];
    await graph.run();
    expect(spies.map((spy) => spy.mock.calls.length)).toEqual([0, 0, 0, 1]);
    await graph.run();
    expect(spies.map((spy) => spy.mock.calls.length)).toEqual([2, 0, 0, 3]);
  });
});
