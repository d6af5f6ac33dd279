// The target of a compilation ahead of time, when there is no device to ask.
import { PORTABLE_WASM, PORTABLE_WEBGPU, type Target, type WasmTarget, type WebGpuTarget } from "../abi/target.js";
import { describeValue } from "../abi/values.js";
import { CompileError, suggestName } from "../ir/diagnostics.js";
import type { Feature, TargetOptions } from "./compile-options.js";

/** What each feature adds to the portable target. Subgroups may have any size that WebGPU allows. */
const FEATURES = {
  "relaxed-simd": { wasm: { relaxedSimd: true } },
  threads: { wasm: { sharedMemory: true } },
  "shader-f16": { webgpu: { shaderF16: true, exactUnpack: true } },
  subgroups: { webgpu: { subgroups: { minSize: 4, maxSize: 128 } } },
} as const satisfies Record<Feature, Additions>;

interface Additions {
  readonly wasm?: Partial<WasmTarget>;
  readonly webgpu?: Partial<WebGpuTarget>;
}

/** WebGPU's names for the limits that generated code depends on. */
const GPU_LIMITS = {
  maxStorageBuffersPerShaderStage: "maxBindings",
  maxComputeWorkgroupStorageSize: "maxWorkgroupBytes",
  maxComputeInvocationsPerWorkgroup: "maxThreads",
} as const satisfies Record<keyof NonNullable<TargetOptions["limits"]>, keyof WebGpuTarget>;

const FEATURE_NAMES = Object.keys(FEATURES) as readonly Feature[];

export function targetFor(kind: "wasm", options: TargetOptions): WasmTarget;
export function targetFor(kind: "webgpu", options: TargetOptions): WebGpuTarget;
export function targetFor(kind: Target["kind"], options: TargetOptions): Target;
export function targetFor(kind: Target["kind"], { features = [], limits = {} }: TargetOptions): Target {
  if (!Array.isArray(features)) throw new CompileError(`the features must be a list, not ${describeValue(features)}`);
  const additions = features.map((name): Additions => FEATURES[oneOf("feature", name, FEATURE_NAMES)]);
  const changed = Object.entries(limits).map(([name, value]) => {
    const field = GPU_LIMITS[oneOf("limit", name, Object.keys(GPU_LIMITS) as (keyof typeof GPU_LIMITS)[])];
    if (!Number.isSafeInteger(value) || value < 1) throw new CompileError(`the limit ${name} cannot be ${value}`);
    return { [field]: value };
  });
  if (kind === "wasm") return Object.assign({ ...PORTABLE_WASM }, ...additions.map(({ wasm }) => wasm));
  return Object.assign({ ...PORTABLE_WEBGPU }, ...additions.map(({ webgpu }) => webgpu), ...changed);
}

/** Bare code has no runtime to test the device first, so it converts f16 in the way that is right everywhere. */
export function untestedTargetFor(kind: Target["kind"], options: TargetOptions): Target {
  const target = targetFor(kind, options);
  return target.kind === "webgpu" ? { ...target, shaderF16: false, exactUnpack: undefined } : target;
}

/** Checks a name that a caller without types may have misspelt. */
export function oneOf<Name extends string>(what: string, name: string, known: readonly Name[]): Name {
  if (known.includes(name as Name)) return name as Name;
  const help = suggestName(String(name), known) ?? `choose from ${known.join(", ")}`;
  throw new CompileError(`there is no ${what} '${name}'`, undefined, help);
}
