import { check, loadExample, openChosenDevice, random, sum } from "./support.mjs";

const softmax = loadExample("softmax.tk").kernel("softmax");
const device = await openChosenDevice();

const [rows, cols] = [64, 781];
const x = random(rows * cols);
const out = device.zeros(rows * cols, "fp32");
await device.launch(softmax, [rows], { x_ptr: device.tensor(x), out_ptr: out, cols, BLOCK: 1024 });

const totals = Array.from({ length: rows }, (_, row) => sum(cols, (col) => Math.exp(x[row * cols + col])));
await check("softmax", out, (i) => Math.exp(x[i]) / totals[Math.floor(i / cols)], 1e-7);
await device.close();
