// The public library. Everything here must keep working in every later release, so it shows less than `jit` has.
import type { LoadOptions } from "./frontend/api.js";
import * as diagnostics from "./ir/diagnostics.js";
import type { CompileOptions, EmitStage } from "./jit/index.js";
import * as jit from "./jit/index.js";
import type { Device as BareDevice, DeviceOptions, Launchable, TargetName } from "./runtime/api.js";

export type { DType } from "./abi/types.js";
export type { ImportedFile, ImportResolver, LoadOptions } from "./frontend/api.js";
export type { CompileOptions, EmitStage, Feature } from "./jit/index.js";
export type {
  Argument,
  Arguments,
  CacheEntry,
  CacheStats,
  Constexpr,
  DeviceOptions,
  Grid,
  Launchable,
  Meta,
  TargetName,
  Tensor,
} from "./runtime/api.js";
export { DeviceError } from "./runtime/errors.js";
export { cdiv } from "./runtime/numbers.js";

/** A fault in the source or the options. `message` has the place, the line and a caret. */
export interface CompileError extends Error {
  readonly name: "CompileError";
}
export const CompileError: new (message: string) => CompileError = diagnostics.CompileError;

export interface Kernel extends Launchable {
  readonly parameters: readonly { readonly name: string; readonly constexpr: boolean }[];
}

export interface Program {
  /** The file's `@triton.jit` functions, in order. */
  readonly kernels: readonly Kernel[];
  /** The name may be left out when the file has one kernel that no other calls. */
  kernel(name?: string): Kernel;
}

export interface Device extends BareDevice {
  /** The autotuner's choices so far, as JSON. */
  saveTuning(): string;
  /** Adds choices that `saveTuning` gave. Damaged text is refused whole. */
  loadTuning(text: string): void;
}

/** Reads a file of Triton kernels, a `.ttir` file or a dump of a later stage. It runs none of the file's host code. */
export function load(source: string | Uint8Array, options?: LoadOptions): Program {
  return jit.load(source, options);
}

/** The kernel at one stage of the pipeline. */
export function compile(kernel: Kernel, options: CompileOptions & { readonly emit: "wasm" }): Uint8Array;
export function compile(
  kernel: Kernel,
  options?: CompileOptions & { readonly emit?: Exclude<EmitStage, "wasm"> },
): string;
export function compile(kernel: Kernel, options?: CompileOptions): string | Uint8Array;
export function compile(kernel: Kernel, options?: CompileOptions): string | Uint8Array {
  return jit.compile(kernel as jit.JitKernel, options);
}

/** `auto`, the default, is WebGPU where there is a hardware adapter, and WebAssembly elsewhere. */
export function openDevice(target?: TargetName | "auto", options?: DeviceOptions): Promise<Device> {
  return jit.openDevice(target, options);
}
