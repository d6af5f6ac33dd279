import { cdiv } from "tilec";
import { check, loadExample, openChosenDevice, random } from "./support.mjs";

const add = loadExample("add.tk").kernel("add");
const device = await openChosenDevice();

const n = 100_000;
const [x, y] = [random(n), random(n)];
const out = device.zeros(n, "fp32");
const args = { x_ptr: device.tensor(x), y_ptr: device.tensor(y), out_ptr: out, n, BLOCK: 1024 };
await device.launch(add, (meta) => [cdiv(n, meta.BLOCK)], args);

await check("add", out, (i) => x[i] + y[i]);
await device.close();
