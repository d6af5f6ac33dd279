import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { DeviceError, messageOf } from "../runtime/errors.js";
import type { Host } from "../runtime/host/host.js";
import { startNodeWorker } from "../runtime/host/node-worker.js";
import { lacksGpu } from "./gpu-signs.js";
import { importPackage } from "./import-package.js";

/** Without these, Dawn hides subgroup matrices, and f16 on NVIDIA's Vulkan driver. */
const DAWN_TOGGLES = ["allow_unsafe_apis", "vulkan_enable_f16_on_nvidia"];

/** Some of Node's own modules take milliseconds to load, which most commands need not spend. */
const loadBuiltin = createRequire(import.meta.url);

function setV8Flags(flags: string): void {
  const v8: typeof import("node:v8") = loadBuiltin("node:v8");
  v8.setFlagsFromString(flags);
}

/** Dawn shuts down when this object is collected, even under devices that are still open. */
let dawn: Promise<GPU> | undefined;

export const host: Host = {
  cores: availableParallelism(),
  sharesMemory: true,
  startsWorkersLate: false,
  startWorker: (script, listener) => startNodeWorker(loadBuiltin("node:worker_threads"), script, listener),
  enableRelaxedSimd: () => setV8Flags("--experimental-wasm-relaxed-simd"),
  compileOptimized(binary) {
    setV8Flags("--no-liftoff --no-wasm-lazy-compilation");
    try {
      return new WebAssembly.Module(binary);
    } finally {
      setV8Flags("--liftoff --wasm-lazy-compilation");
    }
  },
  lacksGpu,
  loadWebGpu() {
    if ("Deno" in globalThis && navigator.gpu) return Promise.resolve(navigator.gpu);
    dawn ??= loadDawn();
    return dawn;
  },
  adapterAdvice: "install a GPU driver, or a software one for Vulkan such as Mesa's lavapipe, or use the wasm target",
};

async function loadDawn(): Promise<GPU> {
  // With no GPU to choose from, Mesa's device selection only prints errors about the missing display.
  if (lacksGpu()) process.env.NODEVICE_SELECT ??= "1";
  try {
    const { create } = await importPackage<{ create(flags: string[]): GPU }>("webgpu");
    return create([`enable-dawn-features=${DAWN_TOGGLES.join(",")}`]);
  } catch (error) {
    const missing = (error as { code?: string }).code === "ERR_MODULE_NOT_FOUND";
    throw new DeviceError(
      missing
        ? "WebGPU in Node needs the optional package 'webgpu'; install it with `npm install webgpu`"
        : `the package 'webgpu' did not load: ${messageOf(error)}`,
    );
  }
}
