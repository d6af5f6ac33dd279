// What a cached launch costs the host. The kernels are given next to nothing to do.
import { cdiv, load, openDevice } from "tilec";
import { loadKernels } from "../measure.mjs";

export const title = "Host time of a cached launch, against its budget";

const BUDGET_MS = { wasm: 0.002, webgpu: 0.02 };
/** Few enough that the host never has to wait for the GPU. */
const BATCH = 500;
const ROUNDS = 101;

const strides = { stride_am: 4, stride_ak: 1, stride_bk: 4, stride_bn: 1, stride_cm: 4, stride_cn: 1 };
const sizes = { M: 4, N: 4, K: 0 };
const autotuned = `
import triton
import triton.language as tl

@triton.autotune(configs=[triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 32})], key=["n"])
@triton.heuristics({"EVEN": lambda args: args["n"] % args["BLOCK"] == 0})
@triton.jit
def copy(x_ptr, out_ptr, n, BLOCK: tl.constexpr, EVEN: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = None if EVEN else offsets < n
    tl.store(out_ptr + offsets, tl.load(x_ptr + offsets, mask), mask)
`;

/** [kernel, grid, arguments], from three arrays. */
const LAUNCHES = {
  add: (x_ptr, y_ptr, out_ptr) => [
    loadKernels("kernels.tk").kernel("add"),
    [1],
    { x_ptr, y_ptr, out_ptr, n: 16, BLOCK: 16 },
  ],
  matmul: (a_ptr, b_ptr, c_ptr) => [
    loadKernels("kernels.tk").kernel("matmul"),
    [1, 1],
    { a_ptr, b_ptr, c_ptr, ...sizes, ...strides, BLOCK_M: 4, BLOCK_N: 4, BLOCK_K: 4 },
  ],
  autotuned: (x_ptr, out_ptr) => [
    load(autotuned).kernel(),
    ({ n, BLOCK }) => [cdiv(n, BLOCK)],
    { x_ptr, out_ptr, n: 16 },
  ],
};

export const names = Object.keys(BUDGET_MS).flatMap((target) =>
  Object.keys(LAUNCHES).map((name) => `${target}_${name}`),
);

export async function measure(name, { portable }) {
  const [target, workload] = name.split("_");
  const device = await openDevice(target, { portable });
  const [kernel, grid, args] = LAUNCHES[workload](...[0, 1, 2].map(() => device.zeros(32)));
  const samples = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    for (let i = 0; i < BATCH; i++) await device.launch(kernel, grid, args);
    samples.push((performance.now() - start) / BATCH);
    await device.synchronize();
  }
  await device.close();
  const ms = samples.sort((a, b) => a - b)[ROUNDS >> 1];
  return { ms, rate: `${(1000 * ms).toFixed(2)} µs`, baseline: "the budget", baselineMs: BUDGET_MS[target] };
}
