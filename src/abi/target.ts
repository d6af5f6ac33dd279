/** What generated code may rely on. A module keeps its target as an attribute, so a dump can be compiled further. */
export type Target = WasmTarget | WebGpuTarget;

export type WasmTarget = {
  readonly kind: "wasm";
  readonly relaxedSimd: boolean;
  /** The module imports a shared memory, as threads need. */
  readonly sharedMemory: boolean;
};

export type WebGpuTarget = {
  readonly kind: "webgpu";
  readonly maxBindings: number;
  readonly maxWorkgroupBytes: number;
  readonly maxThreads: number;
  readonly shaderF16: boolean;
  /** The driver picks a subgroup size from this range for each shader. */
  readonly subgroups?: { readonly minSize: number; readonly maxSize: number };
  /** The shape of a subgroup matrix product with f16 operands and f32 results. */
  readonly subgroupMatrix?: { readonly m: number; readonly n: number; readonly k: number };
};

export const PORTABLE_WASM: WasmTarget = { kind: "wasm", relaxedSimd: false, sharedMemory: false };

/** WebGPU's default limits, and no optional feature. */
export const PORTABLE_WEBGPU: WebGpuTarget = {
  kind: "webgpu",
  maxBindings: 8,
  maxWorkgroupBytes: 16384,
  maxThreads: 256,
  shaderF16: false,
};
