import { PRECOMPILED_FORMAT, type Precompiled } from "../abi/precompiled.js";
import { declaredVariant, isFunction } from "../driver/functions.js";
import type { CompileOptions, ConfiguredKernel } from "../driver/index.js";
import { announced, configure, targetsOf } from "../driver/options.js";
import { moduleCode, moduleDeclarations } from "./module-text.js";
import { precompile } from "./precompile.js";
import { precompileCall } from "./precompile-function.js";

export interface EmittedModule {
  readonly code: string;
  /** The text of its `.d.ts`. */
  readonly declarations: string;
}

export function emitModule(kernel: ConfiguredKernel, options: CompileOptions = {}): EmittedModule {
  return moduleOf([precompileKernel(kernel, options)]);
}

export function moduleOf(kernels: readonly Precompiled[]): EmittedModule {
  return { code: moduleCode(kernels), declarations: moduleDeclarations(kernels) };
}

/** A kernel or a function, for its signature. `onWarning` hears of a target that refuses it. */
export function precompileKernel(
  base: ConfiguredKernel,
  options: CompileOptions,
  onWarning = options.onNote,
): Precompiled {
  const kernel = configure(base, options);
  const header = { format: PRECOMPILED_FORMAT, name: kernel.name };
  const building = { ...options, targets: targetsOf(kernel, options), onNote: onWarning };
  if (isFunction(kernel))
    return { ...header, calls: [precompileCall({ kernel, call: declaredVariant(kernel) }, building)] };
  return { ...header, instances: [precompile(kernel, announced(kernel, options), building)] };
}
