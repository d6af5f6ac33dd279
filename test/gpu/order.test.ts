// A missing barrier seldom shows in a result, so these count them.
import { expect, test } from "vitest";
import { lowerKernel } from "../../src/driver/index.js";
import { gpu } from "../../src/ir/index.js";
import { kernelFor } from "./cases.js";

const inLoop = (trips: string, ...places: string[]) =>
  `for i in range(${trips}):\n${places.map((place) => `    tl.store(x + ${place}, i)`).join("\n")}`;

test.each([
  ["rows that move on by a whole tile", inLoop("n", "i * 1024 + 64 * r + c"), 0],
  ["rows that move on by half a tile", inLoop("n", "i * 512 + 64 * r + c"), 1],
  ["columns that move along their rows", inLoop("2", "i * 32 + 64 * r + c"), 0],
  ["columns that run into the next row", inLoop("3", "i * 32 + 64 * r + c"), 1],
  ["columns that move by any distance", inLoop("2", "i * n + 64 * r + c"), 1],
  ["two halves of the same rows", inLoop("n", "i * 1024 + 64 * r + c", "i * 1024 + 32 + 64 * r + c"), 0],
  ["two parts of the same rows that overlap", inLoop("1", "64 * r + c", "16 + 64 * r + c"), 1],
  ["two parts whose second reaches the next row", inLoop("1", "64 * r + c", "48 + 64 * r + c"), 1],
  ["two tiles that lie apart by any distance", inLoop("1", "64 * r + c", "n + 64 * r + c"), 1],
  [
    "a tile that the other reaches on the next trip",
    inLoop("n", "i * 512 + 32 * r + c", "i * 512 + 256 + 32 * r + c"),
    2,
  ],
])("stores to %s", (_, stores, barriers) => {
  const body = `r, c = tl.arange(0, 16)[:, None], tl.arange(0, 32)[None, :]\n${stores}`;
  const kernel = kernelFor({ body, arrays: { x: ["i32", 0] }, scalars: { n: 0 } }).with({ signature: "*i32:16,i32" });
  expect(lowerKernel(kernel, "vector", { target: "webgpu" }).body.opsOf(gpu.Barrier)).toHaveLength(barriers);
});

test.each([
  ["are read back", "tl.store(y + at, at, at < 999)\ntl.store(x + at, tl.load(y + at))", 1],
  ["are changed in place", "tl.store(y + at, tl.load(y + at) + 1)", 0],
])("halves that a neighbouring thread stores %s", (_, lines, barriers) => {
  const body = `at = n + tl.arange(0, 1024)\n${lines}`;
  const kernel = kernelFor({ body, arrays: { x: ["fp16", 0], y: ["fp16", 0] }, scalars: { n: 0 } });
  const options = { target: "webgpu", features: ["subgroups"] } as const;
  const { body: lowered } = lowerKernel(kernel.with({ signature: "*fp16:16,*fp16:16,i32" }), "vector", options);
  expect(lowered.opsOf(gpu.Shuffle)).not.toHaveLength(0);
  expect(lowered.opsOf(gpu.Barrier)).toHaveLength(barriers);
});
