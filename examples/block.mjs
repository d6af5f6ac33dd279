import { check, loadExample, normalCdf, openChosenDevice, random, sum } from "./support.mjs";

const block = loadExample("block.tk").kernel();
const device = await openChosenDevice();

const [rows, depth, cols] = [20, 48, 100];
const [x, w, b, r] = [rows * depth, depth * cols, cols, rows * cols].map(random);
const result = await device.call(block, {
  x: device.tensor(x).reshape([rows, depth]),
  w: device.tensor(w).reshape([depth, cols]),
  b: device.tensor(b),
  r: device.tensor(r).reshape([rows, cols]),
});

const hidden = r.map((residual, i) => {
  const linear = sum(depth, (k) => x[Math.floor(i / cols) * depth + k] * w[k * cols + (i % cols)]) + b[i % cols];
  return linear * normalCdf(linear) + residual;
});
await check(`block, shape [${result.shape}]`, result, (i) => {
  const row = hidden.subarray(i - (i % cols));
  const mean = sum(cols, (j) => row[j]) / cols;
  return (hidden[i] - mean) / Math.sqrt(sum(cols, (j) => (row[j] - mean) ** 2) / cols + 1e-5);
});
await device.close();
