import { cdiv } from "tilec";
import { check, loadExample, openChosenDevice, random, sum } from "./support.mjs";

const attention = loadExample("attention.tk").kernel("attention");
const device = await openChosenDevice();

const [heads, length, DIM] = [2, 100, 32];
const size = heads * length * DIM;
const scale = 1 / Math.sqrt(DIM);
const [q, k, v] = [random(size), random(size), random(size)];
const out = device.zeros(size, "fp32");
const inputs = { q_ptr: device.tensor(q), k_ptr: device.tensor(k), v_ptr: device.tensor(v) };
await device.launch(attention, [cdiv(length, 32), heads], {
  ...inputs,
  out_ptr: out,
  length,
  scale,
  DIM,
  BM: 32,
  BN: 32,
});

await check("attention", out, (i) => {
  const [head, dim] = [i - (i % (length * DIM)), i % DIM];
  const weight = (key) => Math.exp(scale * sum(DIM, (d) => q[i - dim + d] * k[head + key * DIM + d]));
  return sum(length, (key) => weight(key) * v[head + key * DIM + dim]) / sum(length, weight);
});
await device.close();
