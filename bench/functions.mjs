// Times functions of arrays on either target: beside the peers, beside our own kernels, and beside plain JavaScript.
import { cdiv, openDevice } from "tilec";
import { decoding, named } from "./decoder.mjs";
import { functionWorkloads } from "./function-workloads.mjs";
import { fastestPeer, loadKernels, rateOf, timeLaunch, timeWorkload } from "./measure.mjs";
import { checkedError, medianMs, pick, randomInputs, sampleIndices, workloadsFor } from "./workloads.mjs";

const functionNamed = (name) => loadKernels("functions.tk").kernel(name);

const PARAMETERS = {
  block: ["x", "w", "b", "r", "gain", "bias"],
  softmax: ["x"],
  layer_norm: ["x", "gain", "bias"],
  matmul: ["a", "b"],
};

function timeCalls(device, fn, args) {
  return medianMs(async (count) => {
    for (let i = 0; i < count; i++) (await device.call(fn, args))?.dispose();
    await device.synchronize();
  });
}

const tensorsOf = (device, { inputShapes }, inputs) =>
  inputs.map((data, index) => device.tensor(data, "fp32", inputShapes[index]));

async function timeFunction(device, workload) {
  const [fn, inputs, indices] = [functionNamed(workload.kernel), randomInputs(workload), sampleIndices(workload)];
  const tensors = tensorsOf(device, workload, inputs);
  const args = Object.fromEntries(PARAMETERS[workload.kernel].map((name, index) => [name, tensors[index]]));
  const ms = await timeCalls(device, fn, args);
  checkedError(workload, inputs, indices, pick(await (await device.call(fn, args)).read(), indices));
  return { ms, rate: rateOf(workload, ms) };
}

async function timeDecoder(device, workload) {
  const { layers, heads, width, context, tokens } = workload.sizes;
  const inputs = randomInputs(workload);
  const [keys, values] = [0, 1].map(() => device.zeros([layers, heads, context, width / heads]));
  const args = { ...named(tensorsOf(device, workload, inputs)), keys, values };
  await device.synchronize();
  const start = performance.now();
  const decode = loadKernels("../examples/decoder.tk").kernel("decode");
  const step = async (token, position) => {
    const next = await device.call(decode, { ...args, token, position });
    const [chosen] = await next.read();
    next.dispose();
    return Number(chosen);
  };
  await step(0, 0);
  const seconds = (performance.now() - start) / 1000;
  const { runBatch, sample } = decoding(workload.sizes, step);
  const ms = await medianMs(runBatch);
  checkedError(workload, inputs, sampleIndices(workload), await sample());
  return { ms, rate: `${Math.round((1000 * tokens) / ms)} tokens/s, the first in ${seconds.toFixed(1)} s` };
}

const besidePeers = (time) => async (device, name) => ({
  ...(await time(device, functionWorkloads()[name])),
  ...fastestPeer(device.target, name),
});

async function besideKernel(device, name, configs) {
  const workload = workloadsFor(device.target)[name];
  const baselineMs = await timeWorkload(device, workload, configs[workload.kernel] ?? [{}]);
  return { ...(await timeFunction(device, workload)), baseline: "our kernel", baselineMs };
}

async function saxpy(device, _, configs) {
  const workload = workloadsFor(device.target).add;
  const [{ n }, inputs, indices] = [workload.sizes, randomInputs(workload), sampleIndices(workload)];
  const [[x, y], a, fn] = [tensorsOf(device, workload, inputs), 0.5, functionNamed("saxpy")];
  await device.call(fn, { x, y, a });
  checkedError({ reference: ([x, y], i) => a * x[i] + y[i] }, inputs, indices, pick(await y.read(), indices));
  const ms = await timeCalls(device, fn, { x, y, a });
  const times = [];
  for (const config of configs.add)
    times.push(
      await timeLaunch(device, functionNamed("saxpy_tiles"), [cdiv(n, config.BLOCK)], { x, y, a, n, ...config }),
    );
  return { ms, rate: rateOf(workload, ms), baseline: "our kernel", baselineMs: Math.min(...times) };
}

function plainMandelbrot(real, imaginary, counts, limit) {
  for (let row = 0; row < imaginary.length; row++) {
    for (let col = 0; col < real.length; col++) {
      let x = real[col];
      let y = imaginary[row];
      let count = 0;
      for (; count < limit && x * x + y * y <= 4; count++) {
        const next = x * x - y * y + real[col];
        y = 2 * x * y + imaginary[row];
        x = next;
      }
      counts[row * real.length + col] = count;
    }
  }
}

async function mandelbrot(device) {
  const [size, limit] = [768, 256];
  const [real, imaginary] = [-2, -1.25].map((start) =>
    Float32Array.from({ length: size }, (_, i) => start + (2.5 * i) / size),
  );
  const [expected, counts] = [new Int32Array(size * size), device.zeros([size, size], "i32")];
  const baselineMs = await medianMs((count) => {
    for (let i = 0; i < count; i++) plainMandelbrot(real, imaginary, expected, limit);
  });
  const args = { real: device.tensor(real), imaginary: device.tensor(imaginary), counts, limit };
  const ms = await timeCalls(device, functionNamed("mandelbrot"), args);
  // JavaScript computes in f64, and at the set's edge any rounding changes the count.
  const differing = (await counts.read()).filter((count, i) => count !== expected[i]).length;
  if (differing > 0.01 * expected.length) throw new Error(`wrong result: ${differing} counts differ`);
  return { ms, rate: `${(expected.length / ms / 1000).toFixed(1)} Mpixels/s`, baseline: "JavaScript", baselineMs };
}

const MEASURES = {
  block_4096: besidePeers(timeFunction),
  block_64: besidePeers(timeFunction),
  decode: besidePeers(timeDecoder),
  softmax: besideKernel,
  layer_norm: besideKernel,
  matmul: besideKernel,
  saxpy,
  mandelbrot,
};

export const names = Object.keys(MEASURES);

/** `configs` are those of kernels.tk on this target. */
export async function measureFunction(name, target, options, configs) {
  const device = await openDevice(target, options);
  const row = await MEASURES[name](device, name, configs);
  await device.close();
  return row;
}
