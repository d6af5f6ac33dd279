import { prepare } from "../driver/compile.js";
import type { CompileOptions, ConfiguredKernel } from "../driver/index.js";
import { moduleCode, moduleDeclarations } from "./module-text.js";
import { precompile } from "./precompile.js";

interface EmittedModule {
  readonly code: string;
  /** The text of its `.d.ts`. */
  readonly declarations: string;
}

export function emitModule(kernel: ConfiguredKernel, options: CompileOptions = {}): EmittedModule {
  const request = prepare(kernel, options);
  const kernels = [precompile(request.kernel, request.plan, { ...options, targets: request.targets })];
  return { code: moduleCode(kernels), declarations: moduleDeclarations(kernels) };
}
