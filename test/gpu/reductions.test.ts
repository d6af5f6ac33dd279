// Reductions in every mix of registers, lanes and subgroups.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { compile } from "../../src/driver/index.js";
import { openDevice } from "../../src/jit/index.js";
import { machineHas } from "../support/machine.js";
import { type Case, kernelFor, runCase } from "./cases.js";

/** The result goes back to every element, so each thread's copy of it is seen. */
const reducing = (reduction: string, [rows, columns, axis, num_warps]: readonly number[]): Case => ({
  body: `
      at = tl.arange(0, ${rows})[:, None] * ${columns} + tl.arange(0, ${columns})[None, :]
      t = tl.load(x + at)
      tl.store(y + at, (${reduction.replaceAll("axis", `${axis}`)}).broadcast_to(${rows}, ${columns}))`,
  arrays: { x: ["i32", rows * columns, -999, 999], y: ["i32", rows * columns] },
  scalars: { num_warps },
});

const SHAPES = [
  [1, 4096, 1, 8],
  [2, 2048, 1, 8],
  [8, 256, 1, 2],
  [32, 16, 1, 1],
  [64, 8, 0, 2],
  [64, 128, 0, 8],
];

test("the code for the sum of a whole huge tile is no longer than for a large one", () => {
  const lengthFor = (rows: number) => {
    const kernel = kernelFor(reducing("tl.sum(t)[None, None]", [rows, 256, 1, 4]));
    return compile(kernel.with({ signature: "*i32,*i32", numWarps: 4 }), { emit: "wgsl" }).length;
  };
  expect(lengthFor(4096)).toBeLessThan(1.2 * lengthFor(256));
});

describe.runIf(machineHas.webgpu)("on WebGPU", () => {
  let [interpreter, devices] = [];
  beforeAll(async () => {
    interpreter = await openDevice("interp");
    devices = [await openDevice("webgpu", { portable: true }), await openDevice("webgpu")];
  });
  afterAll(() => Promise.all([interpreter, ...devices].map((device) => device.close())));

  const expectRight = async (testCase: Case) => {
    const expected = (await runCase(interpreter, testCase)).map(String);
    for (const device of devices) expect((await runCase(device, testCase)).map(String)).toEqual(expected);
  };

  test.each(SHAPES)("a tile of %i by %i is reduced along axis %i by %i warps", (...shape) =>
    expectRight(reducing("tl.sum(t, axis, keep_dims=True) * 4096 + tl.argmax(t, axis, keep_dims=True)", shape)),
  );

  test("a whole tile that is cut into chunks is summed", () =>
    expectRight(reducing("tl.sum(t)[None, None]", [256, 256, 1, 4])));

  test.each(SHAPES.filter(([, , axis]) => axis === 1))(
    "all threads agree on a row of %i by %i, though the order of combining matters",
    async (...shape) => {
      const testCase = reducing("tl.reduce((t | 1, t), axis, affine, keep_dims=True)[1]", shape);
      for (const device of devices) {
        const [, results] = await runCase(device, testCase);
        expect([...results]).toEqual([...results].map((_, index) => results[index - (index % shape[1])]));
      }
    },
  );
});
