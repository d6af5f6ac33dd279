// Flat indices, taken apart as torch.compile does it.
import { beforeAll, describe, expect, test } from "vitest";
import { lowerKernel } from "../../src/driver/index.js";
import { gpu, shaderAttr } from "../../src/ir/index.js";
import { openDevice } from "../../src/jit/index.js";
import { machineHas } from "../support/machine.js";
import { type Case, kernelFor, runCase } from "./cases.js";
import { openGpuAs } from "./devices.js";

/** The mask on the program's number shows that the index is not negative, as a launch would by its grid. */
const flat = (lines: string, dtype = "bf16", scalars = {}): Case => ({
  body: `i = (tl.program_id(0) & 3) * 1024 + tl.arange(0, 1024)\n${lines}`,
  arrays: { x: [dtype, 16384], y: [dtype, 16384] },
  scalars: { ...scalars, num_warps: 4 },
  grid: [3],
});

const CASES = {
  permuted: flat("tl.store(y + i % 96 + 128 * (i // 96), tl.load(x + i % 32 + 96 * (i // 32 % 7) + 32 * (i // 224)))"),
  bytes: flat("tl.store(y + i % 24 + 32 * (i // 24), tl.load(x + i % 40))", "i8"),
  repeated: flat("tl.store(y + i, tl.load(x + i // 192) * tl.load(x + i % 192))"),
  concatenated: flat(`c = i % 64
low = c.to(tl.int64) < 32
tl.store(y + i, tl.where(low, tl.load(x + i + 32, low), tl.load(x + 32 * (i // 64) + (c - 32) % 16, ~low)))`),
  padded: flat(`c, r = i % 56, i // 56
on = c.to(tl.int64) < 49
tl.store(y + i, tl.load(x + c + 49 * r, on, 7) + tl.load(x + r, on, 3))`),
  "rows of odd length": flat("tl.store(y + i % 64 + 49 * (i // 64), tl.load(x + i), i % 64 < 49)"),
  "rows with gaps": flat("tl.store(y + 1 + i % 64 + 67 * (i // 64), tl.load(x + i), tl.load(x + i + 5) > -3)"),
  "integers with the bits of NaN and subnormals, at odd places": flat(
    "tl.store(y + 3 * i, (i * 21 + 1).to(tl.int16))\ntl.store(x + 5 * i, tl.load(y + 3 * i))",
    "i16",
  ),
  "constants with the bits of an infinity, NaN and minus zero, at odd places": flat(
    "tl.store(y + 5 * i, 0x7c00)\ntl.store(y + 5 * i + 1, -1)\ntl.store(y + 5 * i + 2, -0x8000)",
    "i16",
  ),
  "in place, with gaps": flat("tl.store(y + i, tl.load(y + i, tl.load(x + i // 2) > 0, 9) + 1, i % 96 < 80)", "fp32"),
  "in place, inside bounds": flat("tl.store(y + i, tl.load(y + i, (i >= 600) & (i < n)) + 1)", "fp32", { n: 2501 }),
  "cut short": flat("tl.store(y + i % 96 + 128 * (i // 96), tl.load(x + i % 48, i < n), i < n)", "fp16", { n: 2501 }),
  "partly below zero": flat("tl.store(y + i, tl.load(x + 4096 + (i - 1536) % 32 + 64 * ((i - 1536) // 32)))"),
  "a divisor in i64": flat(
    "k = n.to(tl.int64) * n\ntl.store(y + i, tl.load(x + i % k + 2 * (i // (k << 32))))",
    "fp16",
    { n: 16 },
  ),
};

describe("the code", () => {
  const lowered = (name: keyof typeof CASES) => {
    const signature = Object.values(CASES[name].arrays).map(([dtype]) => `*${dtype}:16`);
    const kernel = kernelFor(CASES[name]).with({ signature: signature.join(), numWarps: 4 });
    return lowerKernel(kernel, "vector", { target: "webgpu" });
  };

  test.each([
    ["permuted", 1, 4],
    ["bytes", 1, 2],
    ["repeated", 2, 4],
    ["concatenated", 2, 4],
  ] as const)(
    "for a %s index has %i loads and one store of %i words for each of a thread's two runs",
    (name, loads, words) => {
      const module = lowered(name);
      const counts = [gpu.Load, gpu.Store, gpu.Atomic, gpu.SharedStore].map((def) => module.body.opsOf(def).length);
      expect(counts).toEqual([2 * loads, 2, 0, 0]);
      expect(shaderAttr(module, "bindings").at(-1).words).toBe(words);
    },
  );
});

describe.runIf(machineHas.webgpu)("WebGPU gives the interpreter's results", () => {
  let [interpreter, devices] = [];
  beforeAll(async () => {
    interpreter = await openDevice("interp");
    const gpus = [await openGpuAs({}, { portable: true }), await openGpuAs({ shaderF16: false }), await openGpuAs({})];
    devices = gpus.map(({ device }) => device);
    return () => Promise.all([interpreter, ...gpus].map((each) => each.close()));
  });

  test.each(Object.entries(CASES))("%s", async (_, testCase) => {
    const expected = (await runCase(interpreter, testCase)).map(String);
    for (const device of devices) expect((await runCase(device, testCase)).map(String)).toEqual(expected);
  });
});
