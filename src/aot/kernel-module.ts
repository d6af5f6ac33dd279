import type { TypedKernel } from "./kernel-types.js";

/** What an application gets for an import of kernels, through a bundler's plugin. */
export interface KernelModule {
  /** Its kernels are compiled at launch. */
  readonly bringsCompiler: boolean;
  /** Its kernels with the types of their arguments, for which nothing is compiled. */
  describe(): TypedKernel[];
  /** `runtime` names the module that has the standalone runtime, so that several can share it. */
  code(runtime: string): string;
}

export interface Reporter {
  /** What was chosen for the user, such as an inferred signature. */
  onNote(note: string): void;
  onWarning(warning: string): void;
}
