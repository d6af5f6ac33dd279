import { cdiv } from "tilec";
import { check, loadExample, openChosenDevice, random } from "./support.mjs";

const everySecond = loadExample("stride2.tk").kernel("every_second");
const device = await openChosenDevice();

const n = 1000;
const x = random(2 * n);
const out = device.zeros(n, "fp32");
await device.launch(everySecond, [cdiv(n, 128)], { x_ptr: device.tensor(x), out_ptr: out, n, BLOCK: 128 });

await check("stride 2", out, (i) => x[2 * i]);
await device.close();
