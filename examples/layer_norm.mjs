import { check, loadExample, openChosenDevice, random, sum } from "./support.mjs";

const layerNorm = loadExample("layer_norm.tk").kernel("layer_norm");
const device = await openChosenDevice();

const [rows, cols, eps] = [16, 300, 1e-5];
const [x, gain, bias] = [random(rows * cols), random(cols), random(cols)];
const out = device.zeros(rows * cols, "fp32");
const inputs = { x_ptr: device.tensor(x), gain_ptr: device.tensor(gain), bias_ptr: device.tensor(bias) };
await device.launch(layerNorm, [rows], { ...inputs, out_ptr: out, cols, eps, BLOCK: 512 });

await check("layer norm", out, (i) => {
  const col = i % cols;
  const mean = sum(cols, (j) => x[i - col + j]) / cols;
  const variance = sum(cols, (j) => (x[i - col + j] - mean) ** 2) / cols;
  return ((x[i] - mean) / Math.sqrt(variance + eps)) * gain[col] + bias[col];
});
await device.close();
