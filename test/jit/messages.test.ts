// Prints and assertions in compiled code, against the interpreter's.
import { describe, expect, test } from "vitest";
import { CompileError } from "../../src/index.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { scratchFolder } from "../support/files.js";
import { add, kernelOf, numbersOf, range, testDevice } from "./support.js";

/** What a launch prints and throws. `argsOn` makes its arguments. */
async function outcomeOf(target, kernel, grid, argsOn, options = {}) {
  const lines = [];
  const device = await testDevice(target, { debug: true, onPrint: (line) => lines.push(line), ...options });
  const error = await device.launch(kernel, grid, argsOn(device)).catch((thrown) => thrown);
  return { lines, error, device };
}

const guarded = kernelOf(`
  @triton.jit
  def guarded(x, limit):
      rows = tl.program_id(0) * 2 + tl.arange(0, 2)
      values = tl.load(x + rows[:, None] * 4 + tl.arange(0, 4)[None, :])
      print("at", tl.program_id(0))
      tl.device_assert(values < limit, "too large")
      tl.store(x + rows * 4, tl.sum(values, axis=1))
`);

describe.each(NATIVE_TARGETS)("with debug on %s", (target) => {
  test("every type and shape prints as in the interpreter, from loops and branches", async () => {
    const kernel = kernelOf(`
      @triton.jit
      def talk(x, n):
          values = tl.load(x + tl.arange(0, 4))
          print("start")
          for i in range(n):
              if (i + tl.program_id(1)) % 2 == 0:
                  print("trip", i, values.reshape(2, 2).trans() + i)
          print("narrow", values.to(tl.float16), values.to(tl.bfloat16), values.to(tl.int8), values > 0)
          print("wide", values.to(tl.int64) << 40, values.to(tl.int32).to(tl.uint32), values.to(tl.int32).to(tl.uint64))
          tl.device_print("bits", values, hex=True)
    `);
    const argsOn = (device) => ({ x: device.tensor([0.1, -2.5, 100, -7]), n: 3 });
    const [expected, found] = [
      await outcomeOf("interp", kernel, [2, 2], argsOn),
      await outcomeOf(target, kernel, [2, 2], argsOn),
    ];
    expect(expected.lines).toContain("pid (1, 1, 0) idx (1, 0) trip: (operand 1) -1.5");
    expect([found.error, found.lines]).toEqual([undefined, expected.lines]);
  });

  test("the first assertion that fails is a located error, and the device goes on", async () => {
    const argsOn = (device, limit = 14) => ({ x: device.tensor(range(32), "i32"), limit });
    const { lines, error, device } = await outcomeOf(target, guarded, [4], argsOn);
    expect(error).toBeInstanceOf(CompileError);
    expect(error.message).toMatch(/^test.tk:9:5: error: device_assert failed: too large \(program 1, lane \(1, 2\)\)/);
    expect(lines.splice(0)).toEqual((await outcomeOf("interp", guarded, [4], argsOn)).lines);

    const args = argsOn(device, 99);
    const graph = await device.capture(() => device.launch(guarded, [1], args));
    expect((await numbersOf(args.x)).slice(0, 5)).toEqual([6, 1, 2, 3, 22]);
    await graph.run();
    expect(lines).toEqual(range(2).map(() => "pid (0, 0, 0) idx () at: 0"));
    await args.x.subarray(0, 1).write([99]);
    await expect(graph.run()).rejects.toThrow("(program 0, lane (0, 0))");
  });

  test("a full log says so, and loses no failure", async () => {
    const kernel = kernelOf(`
      @triton.jit
      def flood(n):
          for i in range(n):
              print("", tl.arange(0, 1024))
          assert n < 0, "at the end"
    `);
    let [count, last] = [0, ""];
    const onPrint = (line) => ([count, last] = [count + 1, line]);
    const { error } = await outcomeOf(target, kernel, [1], () => ({ n: 1100 }), { onPrint });
    expect([count, last]).toEqual([1020 * 1024 + 1, expect.stringContaining("the rest is lost")]);
    expect(error.message).toContain("device_assert failed: at the end");
  });

  test("stored code is kept apart from that without a log", async () => {
    const persist = scratchFolder();
    const argsOn = (device) => ({ x: device.zeros(8, "i32"), limit: 0 });
    const outcomes = [];
    for (const debug of [false, true, true, false]) {
      const { error, device } = await outcomeOf(target, guarded, [1], argsOn, { debug, persist });
      outcomes.push([error?.message.slice(0, 11), device.cacheStats().misses]);
    }
    expect(outcomes).toEqual([
      [undefined, 1],
      ["test.tk:9:5", 1],
      ["test.tk:9:5", 0],
      [undefined, 0],
    ]);
  });

  test("a kernel with neither gets no log", async () => {
    const argsOn = (device) => ({
      x_ptr: device.zeros(1),
      y_ptr: device.zeros(1),
      out_ptr: device.zeros(1),
      n: 1,
      BLOCK: 1,
    });
    const { error, device } = await outcomeOf(target, add, [1], argsOn);
    expect([error, device.log.tensor]).toEqual([undefined, undefined]);
  });
});

test("an assertion is reported in place of the trap that it guards against", async () => {
  const kernel = kernelOf(`
    @triton.jit
    def poke(x, at):
        assert at < 1
        tl.store(x + at, 1.0)
  `);
  const { error } = await outcomeOf("wasm", kernel, [1], (device) => ({ x: device.zeros(1), at: 2 ** 28 }));
  expect(error.message).toContain("device_assert failed: at < 1");
});
