// What a cached launch costs the host. The kernels are given next to nothing to do.
import { cdiv, load, openDevice } from "tilec";
import { loadKernels } from "../measure.mjs";

export const title = "Host time of a cached launch";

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

export const names = ["wasm", "webgpu"].flatMap((target) =>
  [...Object.keys(LAUNCHES), "graph", "graph_after_wait"].map((name) => `${target}_${name}`),
);

/** A function that makes BATCH launches. Those of the graph take turns among all the kernels. */
async function batchOf(device, workload) {
  const isGraph = workload.startsWith("graph");
  const makers = isGraph ? Object.values(LAUNCHES) : [LAUNCHES[workload]];
  const launches = makers.map((make) => make(...[0, 1, 2].map(() => device.zeros(32))));
  const launchAll = async () => {
    for (let i = 0; i < BATCH; i++) await device.launch(...launches[i % launches.length]);
  };
  if (!isGraph) return launchAll;
  const graph = await device.capture(launchAll);
  return () => graph.run();
}

export async function measure(name, { portable }) {
  const [, target, workload] = name.match(/(.*?)_(.*)/);
  const device = await openDevice(target, { portable });
  const runBatch = await batchOf(device, workload);
  const samples = [];
  for (let round = 0; round < ROUNDS; round++) {
    // On WebGPU, the run that follows a wait was encoded during it. The one after that pays in full.
    if (workload === "graph") await runBatch();
    const start = performance.now();
    await runBatch();
    samples.push((performance.now() - start) / BATCH);
    await device.synchronize();
  }
  await device.close();
  const ms = samples.sort((a, b) => a - b)[ROUNDS >> 1];
  return { ms, rate: `${(1000 * ms).toFixed(2)} µs` };
}
