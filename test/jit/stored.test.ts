// What earlier releases wrote must go on working. The files of fixtures/stored are never regenerated, only added to.
import { describe, expect, test } from "vitest";
import { load } from "../../src/driver/index.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { readProjectFile } from "../support/files.js";
import { numbersOf, range, testDevice } from "./support.js";

const stored = (name) => readProjectFile("fixtures", "stored", name);

async function rowSums(device, fileName) {
  const [x_ptr, out_ptr] = [device.tensor(range(6)), device.zeros(2)];
  await device.launch(load(stored(fileName), { fileName }).kernel(), [2], { x_ptr, out_ptr, n: 3 });
  return numbersOf(out_ptr);
}

describe.each(NATIVE_TARGETS)("on %s", (target) => {
  test("a stored ttir file runs", async () => {
    expect(await rowSums(await testDevice(target), "row_sums.ttir")).toEqual([3, 12]);
  });

  test("the kernel of a module of format 1 runs", async () => {
    const device = await testDevice(target);
    const [x, out] = [device.tensor(range(6)), device.zeros(6)];
    await device.launch(JSON.parse(stored("module.format1.json")), [2], { x_ptr: x, y_ptr: x, out_ptr: out, n: 5 });
    expect(await numbersOf(out)).toEqual([0, 2, 4, 6, 8, 0]);
  });

  test("so does one with reductions, whose WGSL repeats its lines", async () => {
    const device = await testDevice(target);
    const [x_ptr, out_ptr] = [device.tensor([1, 3, 2, 2].map(Math.log)), device.zeros(4)];
    await device.launch(JSON.parse(stored("softmax.format1.json")), [2], { x_ptr, out_ptr, cols: 2 });
    expect(await numbersOf(out_ptr)).toEqual([0.25, 0.75, 0.5, 0.5].map((share) => expect.closeTo(share, 5)));
  });
});

test("tuning results of version 1 still spare the tuning", async () => {
  const device = await testDevice("wasm", { threads: 1, portable: true });
  device.loadTuning(stored("tuning.version1.json"));
  expect(await rowSums(device, "row_sums.tk")).toEqual([3, 12]);
  expect(device.cacheEntries().map(({ variant }) => variant)).toEqual([expect.stringContaining("BLOCK=4")]);
});
