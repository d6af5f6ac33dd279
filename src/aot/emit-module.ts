import { PRECOMPILED_FORMAT, type PrecompiledKernel } from "../abi/precompiled.js";
import { prepare } from "../driver/compile.js";
import type { CompileOptions, ConfiguredKernel } from "../driver/index.js";
import { moduleCode, moduleDeclarations } from "./module-text.js";
import { precompile } from "./precompile.js";

export interface EmittedModule {
  readonly code: string;
  /** The text of its `.d.ts`. */
  readonly declarations: string;
}

export function emitModule(kernel: ConfiguredKernel, options: CompileOptions = {}): EmittedModule {
  return moduleOf([precompileKernel(kernel, options)]);
}

export function moduleOf(kernels: readonly PrecompiledKernel[]): EmittedModule {
  return { code: moduleCode(kernels), declarations: moduleDeclarations(kernels) };
}

export function precompileKernel(base: ConfiguredKernel, options: CompileOptions): PrecompiledKernel {
  const { kernel, plan, targets } = prepare(base, options);
  return {
    format: PRECOMPILED_FORMAT,
    name: kernel.name,
    instances: [precompile(kernel, plan, { ...options, targets })],
  };
}
