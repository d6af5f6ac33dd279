import { check, loadExample, openChosenDevice, random } from "./support.mjs";

const program = loadExample("levels.tk");
const device = await openChosenDevice();

// Each level gets the first n elements, and must leave the others as they are.
for (const level of ["arrays", "elements", "tiles"]) {
  for (const n of [1000, 1003]) {
    const [x, y] = [random(1024), random(1024)];
    const result = device.tensor(y);
    await device.call(program.kernel(level), { a: 2.5, x: device.tensor(x).subarray(0, n), y: result.subarray(0, n) });
    await check(`${level}, n = ${n}`, result, (i) => (i < n ? 2.5 * x[i] + y[i] : y[i]));
  }
}
await device.close();
