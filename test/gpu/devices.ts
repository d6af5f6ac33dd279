import { host } from "#host";
import type { WebGpuTarget } from "../../src/abi/target.js";
import { openDevice } from "../../src/jit/index.js";
import { requestAdapter, requestDevice, targetOf } from "../../src/runtime/webgpu/adapter.js";

/** This machine's GPU, with code made as for one that differs by `changes`. */
export async function openGpuAs(changes: Partial<WebGpuTarget>, options = {}) {
  const gpuDevice = await requestDevice(await requestAdapter(host), options);
  const target = Object.assign(await targetOf(gpuDevice, options), changes);
  const device = await openDevice("webgpu", { ...options, device: gpuDevice });
  const close = async () => {
    await device.close();
    gpuDevice.destroy();
  };
  return { device, target, close };
}
