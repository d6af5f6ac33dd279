import { expect, test } from "vitest";
import { describeAdapter } from "../../src/runtime/webgpu/adapter.js";

test.each([
  [{ vendor: "nvidia", device: "nvidia-h200", description: "NVIDIA: 580" }, "nvidia-h200 (NVIDIA: 580)"],
  [{ vendor: "mesa", device: "llvmpipe-llvm-23-", description: "llvmpipe: Mesa 26" }, "llvmpipe: Mesa 26"],
  [{ vendor: "apple", architecture: "metal-3", device: "", description: "" }, "apple metal-3"],
  [{}, "an unnamed adapter"],
])("the adapter %j is called %s", (info, name) => {
  expect(describeAdapter(info)).toBe(`WebGPU on ${name}`);
});
