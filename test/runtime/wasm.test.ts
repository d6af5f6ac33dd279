import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { host } from "#host";
import { Heap } from "../../src/runtime/wasm/heap.js";
import { handDevice, STEP, wasmKernel } from "./support.js";

const MiB = 2 ** 20;

describe("memory", () => {
  test.each([1, 2])("a tensor survives the memory's growth, with %i threads", async (threads) => {
    const device = await handDevice("wasm", { threads });
    const x = device.tensor([1, 2, 3, 4], "i32");
    await device.launch(STEP.wasm, [0], { x, n: 0 });
    device.zeros(256 * MiB, "u8");
    await device.launch(STEP.wasm, [4], { x, n: 0 });
    expect(await x.read()).toEqual(Int32Array.of(2, 4, 6, 8));
  });

  test.each([1, 2])("addresses above 2 GiB work, and the end is a clear error, with %i threads", async (threads) => {
    const device = await handDevice("wasm", { threads });
    const held = [1, 2, 3].map(() => device.zeros(768 * MiB, "u8"));
    const x = device.tensor([1, 2, 3, 4], "i32");
    expect(x.allocation.span.address).toBeGreaterThan(2 ** 31);
    expect(() => device.zeros(2048 * MiB, "u8")).toThrow(
      "out of memory: cannot allocate 2048 MiB with 2304 MiB in use",
    );
    await device.launch(STEP.wasm, [4], { x, n: 0 });
    expect(await x.read()).toEqual(Int32Array.of(2, 4, 6, 8));
    expect(await held[2].subarray(768 * MiB - 1).read()).toEqual(Uint8Array.of(0));
  });

  test("100,000 rounds of allocate, launch and dispose leave it flat", async () => {
    const device = await handDevice("wasm", { threads: 1 });
    const sizes = new Set();
    for (let round = 0; round < 100_000; round++) {
      const x = device.zeros(1 + (round % 1000), "i32");
      await device.launch(STEP.wasm, [1], { x, n: round });
      x.dispose();
      sizes.add(device.engine.heap.bytes.length);
    }
    expect(sizes.size).toBe(1);
  });

  test("live blocks never overlap, and freed ones merge", () => {
    const steps = fc.array(fc.record({ size: fc.nat(300_000), free: fc.option(fc.nat()) }), { maxLength: 60 });
    const property = fc.property(steps, (script) => {
      const heap = new Heap({ shared: false });
      const live = [];
      for (const { size, free } of script) {
        const span = heap.allocate(size);
        expect(span.size).toBeGreaterThanOrEqual(size);
        expect(
          live.some((other) => other.address < span.address + span.size && span.address < other.address + other.size),
        ).toBe(false);
        live.push(span);
        if (free !== null) heap.free(live.splice(free % live.length, 1)[0]);
      }
      for (const span of live) heap.free(span);
      expect(heap.gaps.sizeEndingAt(heap.bytes.length)).toBe(heap.bytes.length - 65536);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test("an allocation looks at none of 100,000 holes that are too small", () => {
    const heap = new Heap({ shared: false });
    const spans = Array.from({ length: 200_000 }, () => heap.allocate(16));
    for (let index = 0; index < spans.length; index += 2) heap.free(spans[index]);
    let looks = 0;
    const size = { get: () => ++looks && 64 };
    for (const gap of heap.gaps.byStart.values()) if (gap.size === 64) Object.defineProperty(gap, "size", size);
    for (let count = 0; count < 20_000; count++) heap.allocate(256);
    expect(looks).toBe(0);
    expect(heap.allocate(16).address).toBeLessThan(spans.at(-1).address);
    expect(looks).toBeGreaterThan(0);
  });

  test.each([false, true])("a thousand tensors take a few growths, and touch no page; shared: %s", (shared) => {
    const heap = new Heap({ shared });
    const grow = vi.spyOn(heap.memory, "grow");
    const before = process.memoryUsage.rss();
    for (let count = 0; count < 1000; count++) heap.allocate(MiB);
    expect(grow.mock.calls.length).toBeLessThan(20);
    expect(process.memoryUsage.rss() - before).toBeLessThan(100 * MiB);
  });

  test("a full memory still finds a gap that only just fits", () => {
    const heap = new Heap({ shared: false });
    const sizes = [33 * MiB, 64, 32 * MiB, 64];
    const [larger, , smaller] = sizes.map((size) => heap.allocate(size));
    heap.allocate(4096 * MiB - 65 * MiB - 128 - 65536);
    heap.free(larger);
    heap.free(smaller);
    expect(heap.allocate(33 * MiB)).toEqual(larger);
  });

  test("a new tensor is zero where a faulty kernel wrote beyond the last one", async () => {
    const device = await handDevice("wasm", { threads: 1 });
    await device.launch(STEP.wasm, [1000], { x: device.zeros(1, "i32"), n: 1 });
    expect(await device.zeros(1000, "i32").read()).toEqual(new Int32Array(1000));
  });
});

test("a trap names the kernel and the cause, and the device goes on", async () => {
  const device = await handDevice("wasm");
  const x = device.tensor([1], "i32");
  await expect(device.launch(STEP.wasm, [2 ** 24], { x, n: 0 })).rejects.toThrow(/kernel 'step': .*out of bounds/);
  await device.launch(STEP.wasm, [1], { x, n: 1 });
  expect(await x.read()).toEqual(Int32Array.of(5));
});

describe("threads", () => {
  /**
   * After some idle turns, a program adds its thread's scratch address to x[pid]. On a thread whose scratch is not
   * `spare`, it first traps if `mode` is 1. If that is 2, it sets the second word at `spare` and spins for ever.
   */
  const mark = wasmKernel(
    "mark",
    "x:*i32 spare:i32 mode:i32",
    `(if (i32.ne (local.get $scratch) (local.get $spare)) (then
       (if (i32.eq (local.get $mode) (i32.const 1)) (then unreachable))
       (if (i32.eq (local.get $mode) (i32.const 2)) (then
         (i32.atomic.store offset=4 (local.get $spare) (i32.const 1))
         (loop $forever (br $forever))))))
     (loop $turn
       (i32.store (local.get $scratch) (local.tee $i (i32.add (local.get $i) (i32.const 1))))
       (br_if $turn (i32.lt_u (local.get $i) (i32.const 200000))))
     (drop (i32.atomic.rmw.add (i32.add (local.get $x) (i32.shl (local.get $pid) (i32.const 2))) (local.get $scratch)))`,
    64,
  );

  async function threadsOf(device, programs = 200, args = {}) {
    const x = device.zeros(programs, "i32");
    await device.launch(mark, [programs], { x, spare: 0, mode: 0, ...args });
    return [...new Set(await x.read())].sort((a, b) => a - b);
  }

  /** Workers start in their own time, and on a busy machine may never all meet in one launch. Gives the scratch address of each thread. */
  async function warmUp(device, threads) {
    const seen = new Set();
    while (seen.size < threads) {
      for (const address of await threadsOf(device)) seen.add(address);
      await new Promise(setImmediate);
    }
    return [...seen].sort((a, b) => a - b);
  }

  function watchedHost() {
    const workers = [];
    const startWorker = (...request) => workers[workers.push(host.startWorker(...request)) - 1];
    return { workers, host: { ...host, startWorker } };
  }

  test("every program runs once, on threads with scratch of their own", async () => {
    const device = await handDevice("wasm", { threads: 3 });
    const addresses = await warmUp(device, 3);
    expect(addresses).toEqual([0, 64, 128].map((offset) => addresses[0] + offset));
    for (let programs = 1; programs < 60; programs++) {
      device.zeros(MiB);
      expect(addresses).toEqual(expect.arrayContaining(await threadsOf(device, programs)));
    }
  });

  test("where workers start only once the event loop turns, a loop of launches still gets them", async () => {
    const startWorker = (...request) => {
      const started = new Promise(setImmediate).then(() => host.startWorker(...request));
      let worker = null;
      started.then((real) => (worker = real));
      const forward = (method) => (message) =>
        worker ? worker[method](message) : started.then((real) => real[method](message));
      return Object.fromEntries(["post", "hold", "release", "terminate"].map((method) => [method, forward(method)]));
    };
    const device = await handDevice("wasm", { threads: 2 }, { ...host, startsWorkersLate: true, startWorker });
    let most = 0;
    for (let round = 0; round < 500 && most < 2; round++) most = (await threadsOf(device)).length;
    expect(most).toBe(2);
  });

  test("a short script starts no worker", async () => {
    const watched = watchedHost();
    const device = await handDevice("wasm", { threads: 2 }, watched.host);
    await device.launch(STEP.wasm, [1], { x: device.zeros(1, "i32"), n: 1 });
    expect(watched.workers).toEqual([]);
  });

  test("without shared memory there is one thread", async () => {
    const device = await handDevice("wasm", { threads: 4 }, { ...host, sharesMemory: false });
    expect(device.description).toMatch(/1 thread$/);
    expect(await threadsOf(device)).toHaveLength(1);
  });

  test("where workers are forbidden, the calling thread does it all", async () => {
    const startWorker = () => {
      throw new Error("forbidden");
    };
    const device = await handDevice("wasm", { threads: 2 }, { ...host, startWorker });
    expect(await threadsOf(device, 1000)).toHaveLength(1);
  });

  test("a trap on a worker fails the launch, and the worker goes on", async () => {
    const device = await handDevice("wasm", { threads: 2 });
    const addresses = await warmUp(device, 2);
    const untilItJoins = async () => {
      for (;;) await threadsOf(device, 200, { spare: addresses[0], mode: 1 });
    };
    await expect(untilItJoins()).rejects.toThrow("kernel 'mark': unreachable");
    expect(await warmUp(device, 2)).toEqual(addresses);
  });

  test("a worker that dies fails the launch, and the device goes on", async () => {
    const watched = watchedHost();
    const device = await handDevice("wasm", { threads: 2 }, watched.host);
    const [main] = await warmUp(device, 2);
    // A launch may also yield for a worker that is merely slow, whose death would then fail nothing.
    const isSpinning = () => device.engine.heap.bytes[main + 4] === 1;
    const watch = setInterval(() => isSpinning() && watched.workers[0].terminate());
    onTestFinished(() => clearInterval(watch));
    const untilItJoins = async () => {
      for (;;) await threadsOf(device, 200, { spare: main, mode: 2 });
    };
    await expect(untilItJoins()).rejects.toThrow("kernel 'mark': a worker thread died");
    expect(await threadsOf(device)).toEqual([main]);
  });
});
