import { describeValue } from "../../abi/values.js";
import type { DeviceOptions } from "../api.js";
import { DeviceError, messageOf } from "../errors.js";
import type { Host } from "../host/host.js";
import { isCount } from "../numbers.js";
import { WasmEngine } from "../wasm/engine.js";
import { isSoftware, requestAdapter, requestDevice } from "../webgpu/adapter.js";
import { WebGpuEngine } from "../webgpu/engine.js";

/** The engines that run compiled code. */
export type NativeEngine = WasmEngine | WebGpuEngine;

export function checkCounts(options: DeviceOptions): void {
  for (const name of ["threads", "cacheSize"] as const) {
    const value = options[name];
    if (value === undefined || (isCount(value) && value > 0)) continue;
    throw new DeviceError(`'${name}' must be a whole number from 1 up, not ${describeValue(value)}`);
  }
}

export async function openEngine(host: Host, target: string, options: DeviceOptions): Promise<NativeEngine> {
  checkCounts(options);
  if (target === "wasm") return openWasm(host, options);
  if (target !== "webgpu" && target !== "auto") {
    throw new DeviceError(`there is no target ${describeValue(target)} here; try "auto", "wasm" or "webgpu"`);
  }
  if (options.device && !options.device.queue) {
    throw new DeviceError(`'device' must be a GPUDevice, not ${describeValue(options.device)}`);
  }
  if (options.device) return WebGpuEngine.open(options.device, options);
  if (target === "webgpu") return WebGpuEngine.open(await requestDevice(await requestAdapter(host), options), options);
  const hardware = await requestHardware(host, options).catch(messageOf);
  return typeof hardware === "string" ? openWasm(host, options, hardware) : WebGpuEngine.open(hardware, options);
}

let threadedEngines = 0;

/** The workers of a dropped device end only when the event loop turns, which a loop of launches never makes it do. */
async function openWasm(host: Host, options: DeviceOptions, whyNoGpu?: string): Promise<WasmEngine> {
  const engine = new WasmEngine(host, options, whyNoGpu);
  if (engine.target.sharedMemory && threadedEngines++ > 0) await nextTurn();
  return engine;
}

/** Unlike a timer, a message is neither delayed in a hidden tab nor faked by a test runner. */
async function nextTurn(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  await new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
  port1.close();
}

/** A GPU, or why there is none. A software adapter is far slower than WebAssembly, so it counts as none. */
async function requestHardware(host: Host, options: DeviceOptions): Promise<GPUDevice | string> {
  if (host.lacksGpu?.()) return "this machine shows no GPU";
  const adapter = await requestAdapter(host);
  return isSoftware(adapter.info) ? "WebGPU's only adapter is a software one" : requestDevice(adapter, options);
}
