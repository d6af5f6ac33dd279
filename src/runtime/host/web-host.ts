import { DeviceError } from "../errors.js";
import type { Host, HostWorker, WorkerListener } from "./host.js";

export const host: Host = {
  cores: globalThis.navigator?.hardwareConcurrency ?? 1,
  sharesMemory: globalThis.crossOriginIsolated === true && typeof Worker === "function",
  startsWorkersLate: true,
  startWorker,
  async loadWebGpu(): Promise<GPU> {
    const gpu: GPU | undefined = globalThis.navigator?.gpu;
    if (gpu) return gpu;
    throw new DeviceError("WebGPU is not available here: there is no navigator.gpu, and no { device } was given");
  },
  adapterAdvice: "it may be switched off in this browser",
};

function startWorker(script: string, listener: WorkerListener): HostWorker {
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const worker = new Worker(url);
  worker.onmessage = (event) => listener.onMessage(event.data);
  worker.onerror = (event) => {
    event.preventDefault();
    listener.onDeath(event.message || "it could not start");
  };
  return {
    post: (message) => worker.postMessage(message),
    hold() {},
    release() {},
    terminate() {
      worker.terminate();
      URL.revokeObjectURL(url);
    },
  };
}
