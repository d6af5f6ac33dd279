/** What generated code may rely on. A module keeps its target as an attribute, so a dump can be compiled further. */
export type Target = WasmTarget | WebGpuTarget;
export type TargetKind = Target["kind"];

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
  /** From here on, each holds only of a device that has passed a test: WGSL promises less. `f16(x)` rounds to nearest even, and an array of f16 keeps any bits. */
  readonly shaderF16: boolean;
  /** `unpack2x16float` keeps subnormals, infinities and NaN. */
  readonly exactUnpack?: boolean;
  /** `max` and `min` of a number and NaN give the number. */
  readonly maxIgnoresNaN?: boolean;
  /** Subgroups are full, and the driver picks their size from this range for each shader. */
  readonly subgroups?: { readonly minSize: number; readonly maxSize: number };
  /** The shape of a subgroup matrix product with f16 operands and f32 results. */
  readonly subgroupMatrix?: { readonly m: number; readonly n: number; readonly k: number };
  /** Hardware of its own multiplies those matrices, far faster than plain arithmetic does. */
  readonly tensorCores?: boolean;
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

/** For a target that was read from a dump or a recording. */
export function isTarget(value: unknown): value is Target {
  if ((value as Target | undefined)?.kind !== "webgpu") return (value as Target | undefined)?.kind === "wasm";
  const { maxBindings, maxWorkgroupBytes, maxThreads, subgroups, subgroupMatrix } = value as WebGpuTarget;
  const sizes = [
    ...[maxBindings, maxWorkgroupBytes, maxThreads],
    ...(subgroups ? [subgroups.minSize, subgroups.maxSize] : []),
    ...(subgroupMatrix ? [subgroupMatrix.m, subgroupMatrix.n, subgroupMatrix.k] : []),
  ];
  return sizes.every((size) => Number.isSafeInteger(size) && size > 0);
}

/** Code that was compiled for `needs` runs on `device`, if its memory is of the same kind. */
export function offers(device: Target, needs: Target): boolean {
  if (device.kind === "wasm") return needs.kind === "wasm" && (device.relaxedSimd || !needs.relaxedSimd);
  if (needs.kind === "wasm") return false;
  const { subgroups, subgroupMatrix } = device;
  const knowsSizes =
    subgroups &&
    needs.subgroups &&
    needs.subgroups.minSize <= subgroups.minSize &&
    needs.subgroups.maxSize >= subgroups.maxSize;
  const hasMatrix = (["m", "n", "k"] as const).every((size) => needs.subgroupMatrix?.[size] === subgroupMatrix?.[size]);
  return (
    (["maxBindings", "maxWorkgroupBytes", "maxThreads"] as const).every((limit) => needs[limit] <= device[limit]) &&
    (["shaderF16", "exactUnpack", "maxIgnoresNaN"] as const).every((form) => !needs[form] || device[form]) &&
    (!needs.subgroups || knowsSizes === true) &&
    (!needs.subgroupMatrix || hasMatrix)
  );
}
