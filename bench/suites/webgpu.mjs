// The kernels of kernels.tk on the GPU, beside the fastest WebGPU library.
import { openDevice } from "tilec";
import { CONFIGS, describeGpu } from "../gpu-workloads.mjs";
import { fastestPeer, rateOf, timeWorkload } from "../measure.mjs";
import { workloadsFor } from "../workloads.mjs";

export const title = "Speed-up over the fastest WebGPU library";

const WORKLOADS = workloadsFor("webgpu");

export const names = Object.keys(WORKLOADS);
export const machine = describeGpu;

export async function measure(name, { portable }) {
  const workload = WORKLOADS[name];
  const device = await openDevice("webgpu", { portable });
  const ms = await timeWorkload(device, workload, CONFIGS[workload.kernel]);
  await device.close();
  return { ms, rate: rateOf(workload, ms), ...fastestPeer("webgpu", name) };
}
