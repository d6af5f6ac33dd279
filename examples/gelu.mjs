import { cdiv } from "tilec";
import { check, loadExample, normalCdf, openChosenDevice, random } from "./support.mjs";

const gelu = loadExample("gelu.tk").kernel("gelu");
const device = await openChosenDevice();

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
