// The same launches under tilec and under real Triton, on one NVIDIA GPU. Triton's results are the reference too.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { openDevice } from "tilec";
import { describeGpu, PERIOD, samplesOf, valueAt, WORKLOADS } from "../gpu-workloads.mjs";
import { loadKernels, rateOf, timeLaunch } from "../measure.mjs";

export const title = "Speed beside Triton on CUDA";
export const names = Object.keys(WORKLOADS);
export const machine = describeGpu;

/** Relative to the largest sampled result. */
const TOLERANCE = { fp32: 1e-4, fp16: 2e-3, bf16: 1e-2, i32: 0 };
const BYTES = { fp32: 4, fp16: 2, bf16: 2, i32: 4 };

/** One process serves all workloads, since PyTorch takes seconds to load. It ends when its input does. */
let python;

async function runTriton(workload, samples) {
  if (!python) {
    const script = fileURLToPath(new URL("../triton_times.py", import.meta.url));
    const child = spawn(process.env.PYTHON ?? "python3", [script], { stdio: ["pipe", "pipe", "inherit"] });
    for (const source of [child, child.stdin]) source.on("error", () => child.stdout.push(null));
    child.unref();
    child.stdin.unref();
    python = { child, answers: createInterface({ input: child.stdout })[Symbol.asyncIterator]() };
  }
  python.child.stdout.ref();
  python.child.stdin.write(`${JSON.stringify({ ...workload, period: PERIOD, samples })}\n`);
  const { done, value } = await python.answers.next();
  if (done) throw new Error("this suite needs Python with Triton and PyTorch, and a CUDA GPU");
  python.child.stdout.unref();
  return JSON.parse(value);
}

async function makeArray(device, array, turn) {
  const period = Float64Array.from({ length: PERIOD }, (_, index) => valueAt(index, turn, array));
  const once = await device.tensor(period, array.dtype).readBytes();
  const bytes = new Uint8Array(array.length * BYTES[array.dtype]);
  for (let start = 0; start < bytes.length; start += once.length)
    bytes.set(once.subarray(0, bytes.length - start), start);
  return device.fromBytes(bytes, array.dtype);
}

function checkResult(actual, expected, dtype) {
  const allowed = TOLERANCE[dtype] * Math.max(...expected.map(Math.abs));
  const wrong = expected.findIndex((value, turn) => !(Math.abs(actual[turn] - value) <= allowed));
  if (wrong >= 0) throw new Error(`wrong result: ${actual[wrong]}, where Triton has ${expected[wrong]}`);
}

export async function measure(name, { portable }) {
  const workload = WORKLOADS[name];
  const entries = Object.entries(workload.arrays);
  const [outputName, output] = entries.at(-1);
  const samples = samplesOf(output);
  const triton = await runTriton(workload, samples);

  const device = await openDevice("webgpu", { portable });
  const kernel = loadKernels(workload.file).kernel(workload.kernel);
  const inputs = {};
  for (const [turn, [parameter, array]] of entries.slice(0, -1).entries())
    inputs[parameter] = await makeArray(device, array, turn);
  let ms = Infinity;
  for (const { grid, args } of workload.launches) {
    const out = device.zeros(output.length, output.dtype);
    ms = Math.min(ms, await timeLaunch(device, kernel, grid, { ...inputs, [outputName]: out, ...args }));
    const result = await out.read();
    checkResult(
      samples.map((index) => result[index]),
      triton.samples,
      output.dtype,
    );
    out.dispose();
  }
  await device.close();
  const bytes = entries.reduce((sum, [, { length, dtype }]) => sum + length * BYTES[dtype], 0);
  return {
    ms,
    rate: rateOf({ flops: workload.flops, bytes }, ms),
    baseline: `Triton ${triton.version}`,
    baselineMs: triton.ms,
  };
}
