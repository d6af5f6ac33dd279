import { cdiv } from "tilec";
import { check, loadExample, openChosenDevice, random, sum } from "./support.mjs";

const gelu = loadExample("gelu.tk").kernel("gelu");
const device = await openChosenDevice();

/** GELU is x times the normal distribution function, here by the midpoint rule. */
const normalCdf = (x) =>
  0.5 + (x / 500 / Math.sqrt(2 * Math.PI)) * sum(500, (i) => Math.exp(-((((i + 0.5) * x) / 500) ** 2) / 2));

const n = 5000;
const x = random(n);
const out = device.zeros(n, "fp32");
const args = { x_ptr: device.tensor(x), out_ptr: out, n, BLOCK: 512 };

await device.launch(gelu, [cdiv(n, 512)], { ...args, APPROXIMATE: false });
await check("gelu by erf", out, (i) => x[i] * normalCdf(x[i]));

// The tanh form is only that close to the true function.
await device.launch(gelu, [cdiv(n, 512)], { ...args, APPROXIMATE: true });
await check("gelu by tanh", out, (i) => x[i] * normalCdf(x[i]), 5e-4);
await device.close();
