import { check, loadExample, openChosenDevice, random, time } from "./support.mjs";

const program = loadExample("fused.tk");
const device = await openChosenDevice();

const [rows, cols] = [2048, 1024];
const [x, residual, bias] = [rows * cols, rows * cols, cols].map((length) => device.tensor(random(length)));
const [fused, stepwise] = [device.zeros(rows * cols, "fp32"), device.zeros(rows * cols, "fp32")];
const launch = (name, args) => device.launch(program.kernel(name), [rows], { ...args, cols, BLOCK: 1024 });

await time("one kernel", device, () =>
  launch("fused", { x_ptr: x, bias_ptr: bias, residual_ptr: residual, out_ptr: fused }),
);
await time("four kernels", device, async () => {
  await launch("bias_step", { x_ptr: x, bias_ptr: bias, out_ptr: stepwise });
  await launch("gelu_step", { x_ptr: stepwise });
  await launch("residual_step", { x_ptr: stepwise, residual_ptr: residual });
  await launch("norm_step", { x_ptr: stepwise });
});

const expected = await stepwise.read();
await check("one kernel against four", fused, (i) => expected[i]);
await device.close();
