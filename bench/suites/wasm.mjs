// The kernels of kernels.tk on one thread, beside the fastest WebAssembly library.
import { openDevice } from "tilec";
import { fastestPeer, rateOf, timeWorkload } from "../measure.mjs";
import { workloadsFor } from "../workloads.mjs";

export const title = "Speed-up over the fastest WebAssembly library, one thread";

const WORKLOADS = workloadsFor("wasm");
const blocks = [1024, 16384].map((BLOCK) => ({ BLOCK }));
const squares = (...sizes) => sizes.map((size) => ({ BLOCK_M: size, BLOCK_N: size }));
export const CONFIGS = {
  add: blocks,
  gelu: blocks,
  transpose: squares(32, 64),
  matmul: squares(64, 128, 256).map((config) => ({ ...config, BLOCK_K: Math.min(config.BLOCK_M, 128) })),
  attention: squares(64, 128),
};

export const names = Object.keys(WORKLOADS);

export async function timeOnWasm(name, options) {
  const workload = WORKLOADS[name];
  const device = await openDevice("wasm", options);
  const ms = await timeWorkload(device, workload, CONFIGS[workload.kernel] ?? [{}]);
  await device.close();
  return { ms, rate: rateOf(workload, ms) };
}

export async function measure(name, { portable }) {
  return { ...(await timeOnWasm(name, { threads: 1, portable })), ...fastestPeer("wasm", name) };
}
