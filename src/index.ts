// The public library. Everything here must keep working in every later release, so it shows less than the folders have.

import { emitModule } from "./aot/emit-module.js";
import type { CompileOptions } from "./driver/compile-options.js";
import type { EmitStage } from "./driver/emit-stages.js";
import * as driver from "./driver/index.js";
import type { LoadOptions } from "./frontend/load-options.js";
import * as diagnostics from "./ir/diagnostics.js";
import * as jit from "./jit/index.js";
import { checkCheck, checkCompile, checkLoad, checkOpenDevice } from "./jit/public-calls.js";
import type {
  Argument,
  Arguments,
  Device as BareDevice,
  DeviceOptions,
  Grid,
  Launchable,
  Meta,
  PreparedLaunch,
  TargetName,
  Tensor,
  TensorDescriptor,
  Tuple,
} from "./runtime/api.js";
import * as errors from "./runtime/errors.js";
import * as numbers from "./runtime/numbers.js";
import type { CheckOptions, CheckResult } from "./tools/check/api.js";
import { checkTensors } from "./tools/check/tensors.js";

export type { DType } from "./abi/types.js";
export type { CompileOptions, Feature } from "./driver/compile-options.js";
export type { EmitStage } from "./driver/emit-stages.js";
export type { ImportedFile, ImportResolver, LoadOptions } from "./frontend/load-options.js";
export type {
  Argument,
  Arguments,
  CacheEntry,
  CacheStats,
  Callable,
  Constexpr,
  Device as BareDevice,
  DeviceOptions,
  GpuRange,
  Graph,
  Grid,
  Launchable,
  Meta,
  PreparedLaunch,
  Returned,
  Shape,
  TargetName,
  Tensor,
  TensorDescriptor,
  Tuple,
  TypedScalar,
} from "./runtime/api.js";
export { readTensor, readTensors } from "./runtime/files/tensors.js";
export type { CheckFinding, CheckOptions, CheckResult } from "./tools/check/api.js";

/** A fault in the source or the options. `message` has the place, the line and a caret. */
export interface CompileError extends Error {
  readonly name: "CompileError";
}
export const CompileError: new (message: string) => CompileError = diagnostics.CompileError;

/** A bad argument or a fault at run time. The message names the kernel, where there is one, and the cause. */
export interface DeviceError extends Error {
  readonly name: "DeviceError";
}
export const DeviceError: new (message: string) => DeviceError = errors.DeviceError;

/** `a / b`, rounded up: the number of blocks of size `b` that cover `a` elements. */
export const cdiv: (a: number, b: number) => number = numbers.cdiv;

/** What may be passed for a parameter that a kernel uses as a pointer, and for one that it uses as a number. */
export type PointerArgument = Tensor | TensorDescriptor | Tuple | readonly Tensor[] | null;
export type ScalarArgument = Exclude<Argument, Tensor | TensorDescriptor | string>;

export interface Kernel<Args = Arguments, M = Meta> extends Launchable<Args, M> {
  readonly parameters: readonly { readonly name: string; readonly constexpr: boolean }[];
}

export interface Program {
  /** The file's `@triton.jit` functions, in order. */
  readonly kernels: readonly Kernel[];
  /** The name may be left out when the file has one kernel that no other calls. */
  kernel(name?: string): Kernel;
}

export interface Device extends BareDevice {
  /** Compiles and tunes as `launch` does, and does not run. */
  prepare<Args extends Arguments, M = Meta>(
    kernel: Launchable<Args, M>,
    grid: Grid<NoInfer<M>>,
    args: NoInfer<Args>,
  ): Promise<PreparedLaunch>;
  /** The variants launched so far, as JSON for `tilec build`. `path` is where it will be saved, in Node. */
  saveRecording(options?: { readonly path?: string }): string;
  /** The autotuner's choices so far, as JSON. */
  saveTuning(): string;
  /** Adds choices that `saveTuning` gave. Damaged text is refused whole. */
  loadTuning(text: string): void;
}

/** Reads a file of Triton kernels, a `.ttir` file or a dump of a later stage. It runs none of the file's host code. */
export function load(source: string | Uint8Array, options?: LoadOptions): Program {
  return driver.load(source, checkLoad(source, options));
}

/** The kernel at one stage of the pipeline. */
export function compile(kernel: Kernel, options: CompileOptions & { readonly emit: "wasm" }): Uint8Array;
export function compile(
  kernel: Kernel,
  options?: CompileOptions & { readonly emit?: Exclude<EmitStage, "wasm"> },
): string;
export function compile(kernel: Kernel, options?: CompileOptions): string | Uint8Array;
export function compile(kernel: Kernel, options?: CompileOptions): string | Uint8Array {
  checkCompile(options);
  const configured = kernel as driver.ConfiguredKernel;
  return options?.emit === "js" ? emitModule(configured, options).code : driver.compile(configured, options);
}

/** `auto`, the default, is WebGPU where there is a hardware adapter, and WebAssembly elsewhere. */
export async function openDevice(target?: TargetName | "auto", options?: DeviceOptions): Promise<Device> {
  checkOpenDevice(target, options);
  return jit.openDevice(target, options);
}

/** Runs a launch in the interpreter, on copies of its tensors, and looks for stray accesses and races. */
export async function check(
  kernel: Kernel,
  grid: Grid,
  args: Arguments,
  options: CheckOptions = {},
): Promise<CheckResult> {
  checkCheck(options);
  return checkTensors(kernel, grid, args, options);
}
