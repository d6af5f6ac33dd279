import { expect } from "vitest";
import { lowerKernel } from "../../src/driver/index.js";
import { kernelOf, testDevice } from "../jit/support.js";

/** Small whole numbers, so that sums are exact in any order. */
export function pattern(length, seed = 1) {
  return Float32Array.from({ length }, (_, index) => ((index * 7 + seed * 3) % 11) - 5);
}

/**
 * Runs a kernel with the arrays `x`, `y` and `out` on the interpreter and on Wasm, strict and relaxed, once for each
 * set of further arguments. Every array must come out the same.
 */
export async function expectAsInterpreted(source, { grid = [1], length = 1024, x, dtype = "fp32" }, ...launches) {
  const kernel = kernelOf(source).with({ verify: true });
  const [reference, ...devices] = await Promise.all([
    testDevice("interp"),
    testDevice("wasm", { portable: true, threads: 1 }),
    testDevice("wasm", { threads: 1 }),
  ]);
  const run = async (device, args) => {
    const tensors = [x ?? pattern(length), pattern(length, 2), pattern(length, 3)].map((data) =>
      device.tensor(data, dtype),
    );
    await device.launch(kernel, grid, { x: tensors[0], y: tensors[1], out: tensors[2], ...args });
    const results = await Promise.all(tensors.map((tensor) => tensor.read()));
    return results.map((result) => Array.from(result, (value) => value + 0).join());
  };
  for (const args of launches.length > 0 ? launches : [{}]) {
    const expected = await run(reference, args);
    for (const device of devices) expect(await run(device, args), JSON.stringify(args)).toEqual(expected);
  }
}

/** The kernel at a stage of the Wasm path. */
export function lowered(source, stage, constexprs = {}) {
  return lowerKernel(kernelOf(source).with({ verify: true, constexprs }), stage, { target: "wasm" });
}
