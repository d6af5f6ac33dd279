// Runs functions of arrays on each target, and compares their results and arguments with those under real NumPy.
import { execFileSync } from "node:child_process";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { compile, load } from "../../src/driver/index.js";
import { type JitDevice, openDevice } from "../../src/jit/index.js";
import { JitPlanner } from "../../src/jit/planner.js";
import { decodeElements } from "../../src/runtime/device/elements.js";
import { hasTriton, PYTHON } from "../python/support.js";
import { projectPath, readProjectFile } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { expectTritonAccepts } from "../support/triton.js";

/**
 * The arguments as `oracle.py` reads them, and an expression or a body. `launches` is the most that fusion may leave,
 * `doubles` says that WebGPU must refuse it, and the interpreter is too slow for what is `large`.
 * The body sees the functions of an `example`, or else those below.
 */
export type Case = [
  args: string,
  body: string,
  options?: { launches?: number; doubles?: true; large?: true; example?: string },
];

const PRELUDE = `
import math
import numpy as np
import tilec
from scipy.special import erf

def gelu(x):
    return 0.5 * x * (1 + erf(x / math.sqrt(2)))

def softmax(x, axis=-1):
    weights = np.exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)

def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
`;

const textsOf = (args: string) => Object.fromEntries(Array.from(args.matchAll(/(\w+)=(\S+)/g), ([, ...pair]) => pair));

function sourceOf([args, body, { example } = {}]: Case): string {
  const code = body.includes("\n") ? body : `\n    return ${body}`;
  return `${example ? readProjectFile("examples", example) : PRELUDE}\n@tilec.jit\ndef f(${Object.keys(textsOf(args))}):${code}\n`;
}

const TOLERANCES = { fp16: 1e-2, fp32: 2e-5, fp64: 1e-12 };
const bytesOf = ({ bytes }) => new Uint8Array(Buffer.from(bytes, "base64"));

function upload(given, device: JitDevice) {
  const copy = (value) =>
    value?.bytes === undefined ? value : device.fromBytes(bytesOf(value), value.dtype, value.shape);
  return Object.fromEntries(Object.entries(given).map(([name, value]) => [name, copy(value)]));
}

async function expectLike(tensor, expected, label: string): Promise<void> {
  expect([tensor.dtype, tensor.shape], label).toEqual([expected.dtype, expected.shape]);
  const [got, wanted] = [await tensor.read(), decodeElements(bytesOf(expected), expected.dtype)];
  const scale = [...wanted].reduce((most, x) => (Number.isFinite(x) ? Math.max(most, Math.abs(x)) : most), 1);
  const allowed = (TOLERANCES[expected.dtype] ?? 0) * scale;
  const isWrong = (x, at) => x !== got[at] && !Object.is(x, got[at]) && !(Math.abs(Number(x - got[at])) <= allowed);
  const at = wanted.findIndex(isWrong);
  if (at >= 0) expect.fail(`${label}: element ${at} is ${got[at]}, not ${wanted[at]}`);
}

export function testAgainstNumpy(cases: readonly Case[]): void {
  let answers = [];
  beforeAll(() => {
    if (!machineHas.python) return;
    const input = JSON.stringify(cases.map((each) => ({ source: sourceOf(each), texts: textsOf(each[0]) })));
    const oracle = projectPath("test/arrays/oracle.py");
    answers = JSON.parse(execFileSync(PYTHON, [oracle], { input, maxBuffer: 2 ** 29, encoding: "utf8" }));
  });
  test.runIf(hasTriton)("Triton accepts the ttir", async () => {
    const device = await openDevice("interp");
    const dumps = cases.flatMap((each, index) => {
      const planner = new JitPlanner(load(sourceOf(each)).kernel("f"), {
        target: index % 2 || each[2]?.doubles ? "wasm" : "webgpu",
      });
      const { kernels } = planner.planFor(upload(answers[index].given, device));
      return kernels.map((kernel, number) => [`${index}_${number}.ttir`, compile(kernel)]);
    });
    expectTritonAccepts(dumps);
  });
  for (const setting of ["interp", "wasm", "webgpu", "wasm, not optimised"]) {
    const [target, plain] = setting.split(", ");
    describe.runIf(machineHas.python && (target !== "webgpu" || machineHas.webgpu))(`on ${setting}:`, () => {
      let device: JitDevice;
      beforeAll(async () => {
        device = await openDevice(target, { threads: 2 });
      });
      afterAll(() => device.close());
      for (const [index, each] of cases.entries()) {
        const [texts, body, { launches = Infinity, doubles, large } = {}] = each;
        test.skipIf(large && target === "interp")(`${texts}: ${body.replace(/\s+/g, " ").slice(0, 150)}`, async () => {
          const { given, after, results } = answers[index];
          const fn = load(sourceOf(each)).kernel("f").with({ optimize: !plain, verify: true });
          const args = upload(given, device);
          if (doubles && target === "webgpu")
            return expect(device.call(fn, args)).rejects.toThrow(/:\d+:\d+: error: WebGPU has no 64-bit floats/);
          const got = [(await device.call(fn, args)) ?? []].flat();
          expect(got.length).toBe(results.length);
          for (const [at, result] of results.entries()) await expectLike(got[at], result, `result ${at}`);
          for (const name in after) await expectLike(args[name], after[name], name);
          if (!plain) expect(device.planOf(fn, args).launches.length, "launches").toBeLessThanOrEqual(launches);
        });
      }
    });
  }
}
