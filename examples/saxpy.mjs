import { cdiv } from "tilec";
import { check, loadExample, openChosenDevice, random } from "./support.mjs";

const saxpy = loadExample("saxpy.tk").kernel("saxpy");
const device = await openChosenDevice();

// 1000 fills whole vectors of four, and 1003 ends inside one. The elements past n must stay as they are.
for (const n of [1000, 1003]) {
  const [x, y] = [random(1024), random(1024)];
  const result = device.tensor(y);
  await device.launch(saxpy, [cdiv(n, 256)], { a: 2.5, x_ptr: device.tensor(x), y_ptr: result, n, BLOCK: 256 });
  await check(`saxpy, n = ${n}`, result, (i) => (i < n ? 2.5 * x[i] + y[i] : y[i]));
}
await device.close();
