// The runtime that `--emit js` puts in every module. It is bundled on its own, and has no compiler.
import type { Device, DeviceOptions } from "../api.js";
import { RuntimeDevice } from "../device/device.js";
import { openEngine } from "../device/open.js";
import type { Host } from "../host/host.js";
import { startNodeWorker, type WorkerThreads } from "../host/node-worker.js";
import { host as webHost } from "../host/web-host.js";

export { cdiv } from "../numbers.js";

interface Builtins {
  getBuiltinModule?(name: "os"): { availableParallelism(): number };
  getBuiltinModule?(name: "worker_threads"): WorkerThreads;
}

export async function openDevice(target = "auto", options: DeviceOptions = {}): Promise<Device> {
  return new RuntimeDevice(await openEngine(findHost(), target, options), options);
}

/** From 20.16 on, Node hands out its threads without an import. */
function findHost(): Host {
  const node = (globalThis as { process?: Builtins }).process;
  if (!node?.getBuiltinModule) return webHost;
  const threads = node.getBuiltinModule("worker_threads");
  return {
    ...webHost,
    cores: node.getBuiltinModule("os").availableParallelism(),
    sharesMemory: true,
    startsWorkersLate: false,
    startWorker: (script, listener) => startNodeWorker(threads, script, listener),
  };
}
