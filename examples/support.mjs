// What the examples share: finding their kernels, making inputs, and checking and timing results.
import { readFileSync } from "node:fs";
import { load, openDevice } from "tilec";

/** The kernels of a file beside this one. */
export function loadExample(fileName) {
  return load(readFileSync(new URL(fileName, import.meta.url), "utf8"), { fileName });
}

/** The device that the command line names: wasm, webgpu, interp, or else the best there is. */
export function openChosenDevice() {
  return openDevice(process.argv[2] ?? "auto");
}

let seed = 1;

/** Numbers between -2 and 2, the same on every run. */
export function random(length) {
  return Float32Array.from({ length }, () => {
    seed = (seed * 48271) % 2147483647;
    return (seed / 2147483647) * 4 - 2;
  });
}

export function sum(count, term) {
  let total = 0;
  for (let i = 0; i < count; i++) total += term(i);
  return total;
}

/** GELU is x times the normal distribution function, here by the midpoint rule. */
export const normalCdf = (x) =>
  0.5 + (x / 500 / Math.sqrt(2 * Math.PI)) * sum(500, (i) => Math.exp(-((((i + 0.5) * x) / 500) ** 2) / 2));

/** Compares each element of a tensor with `expected(index)`, and throws at the first that is off. */
export async function check(label, tensor, expected, tolerance = 1e-5) {
  const values = await tensor.read();
  values.forEach((value, i) => {
    const wanted = expected(i);
    if (!(Math.abs(value - wanted) <= tolerance * (1 + Math.abs(wanted)))) {
      throw new Error(`${label}: element ${i} is ${value}, not ${wanted}`);
    }
  });
  console.log(`${label}: all ${values.length} values are right`);
}

/** Prints the median time of `launch` on the device, after a first run that compiles. */
export async function time(label, device, launch) {
  const times = [];
  for (let run = 0; run <= 9; run++) {
    const start = performance.now();
    await launch();
    await device.synchronize();
    if (run > 0) times.push(performance.now() - start);
  }
  console.log(`${label}: ${times.sort((a, b) => a - b)[4].toFixed(2)} ms`);
}
