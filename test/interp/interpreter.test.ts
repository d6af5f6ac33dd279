// The conformance cases and the fuzzer test what kernels compute. This tests what only the interpreter does.
import { describe, expect, test } from "vitest";
import { formatElement, interpret } from "../../src/backends/interp/index.js";
import { lowerKernel } from "../../src/driver/index.js";
import { roundingTo, typeOfDType } from "../../src/ir/index.js";
import { asBytes } from "../../src/runtime/device/elements.js";
import { Runner, Typed } from "../frontend/support.js";
import { kernelOf } from "../jit/support.js";
import { kernelWith } from "../tools/support.js";

describe.each(["ttir", "views"])("on %s", (stage) => {
  function run(statements, launch = {}) {
    const kernel = kernelOf(kernelWith(...statements)).with({ signature: "*i32,*i32" });
    const memory = Int32Array.of(1, 2, 3, -4, 0, 0, 0, 0);
    const args = [memory.subarray(0, 4), memory.subarray(4)].map(asBytes);
    interpret(lowerKernel(kernel, stage), { grid: [1], args, ...launch });
    return [...memory.subarray(4)];
  }

  test("an access is out of bounds even where it lands in another array", () => {
    expect(() => run(["tl.store(out + i, tl.load(x + i + 1))"])).toThrow(
      "test.tk:7:23: error: out-of-bounds read: offset 4 is out of bounds for x, which has 4 elements (program 0, lane 3)",
    );
    expect(() => run(["tl.store(out - 1, 5)"])).toThrow("out-of-bounds write: offset -1 is out of bounds for out");
  });

  test("a lane that is off may point anywhere", () => {
    expect(run(["tl.store(out + i, tl.load(x + i.to(tl.int64) * 2**50, i == 0, 7))"])).toEqual([1, 7, 7, 7]);
  });

  test("an observer that takes the faults sees the launch through", () => {
    const faults = [];
    const observer = { fault: ({ element }) => faults.push(element) };
    expect(run(["tl.store(out + i, tl.load(x + i + 2))"], { observer })).toEqual([3, -4, 0, 0]);
    expect(faults).toEqual([{ array: "x", offset: 4 }]);
  });

  test("a pointer survives as an integer", () => {
    const through = (bytes) => [
      `p = (x.to(tl.int64) + ${bytes}).to(tl.pointer_type(tl.int32))`,
      "tl.store(out, tl.load(p))",
    ];
    expect(run(through(8))).toEqual([3, 0, 0, 0]);
    expect(() => run(through(64))).toThrow("out of bounds of every array");
  });

  test("device_assert stops the launch", () => {
    expect(() => run(['tl.device_assert(tl.load(x + i) > 0, "positive")'])).toThrow(
      "device_assert failed: positive (program 0, lane 3)",
    );
  });

  test("device_print gives a line for each lane", () => {
    const lines = [];
    const statements = [
      'tl.device_print("x", tl.load(x + 2 + tl.arange(0, 2)))',
      'tl.device_print("third", pid / 3)',
      'tl.device_print("bits", -pid, hex=True)',
    ];
    run(statements, { grid: [2], programs: [[1, 0, 0]], print: (line) => lines.push(line) });
    expect(lines).toEqual([
      "pid (1, 0, 0) idx (0) x: 3",
      "pid (1, 0, 0) idx (1) x: -4",
      "pid (1, 0, 0) idx () third: 0.33333334",
      "pid (1, 0, 0) idx () bits: 0xffffffff",
    ]);
  });
});

test.each([
  [0.1, "fp32", "0.1"],
  [0.1, "bf16", "0.1"],
  [1 / 3, "fp16", "0.3333"],
  [1 / 3, "fp64", "0.3333333333333333"],
  [65504, "fp16", "65504"],
  [-Infinity, "fp32", "-inf"],
])("%s as %s is shown as %s", (value, dtype, text) => {
  expect(formatElement(roundingTo(typeOfDType(dtype))(value), dtype)).toBe(text);
});

test("a pointer keeps all 64 bits of an address", async () => {
  const addresses = [0x800000000010n, -16n, -(2n ** 63n), 0x123456789abcdef0n];
  const through = (code) => new Runner("interp").value(code, { x: new Typed("i64", addresses) }, { dtype: "i64" });
  expect(await through("x.to(tl.pointer_type(tl.int32)).to(tl.int64)")).toEqual(addresses);
  expect(await through("(x.to(tl.pointer_type(tl.int32)) + 3).to(tl.int64)")).toEqual(addresses.map((at) => at + 12n));
  expect(await through("(out.to(tl.pointer_type(tl.int8)) + x).to(tl.int64) - out.to(tl.int64)")).toEqual(addresses);
});
