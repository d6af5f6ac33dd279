// A recording as an ES module, for a bundler's plugin.
import { TARGET_KINDS } from "../driver/targets.js";
import type { KernelModule, Reporter } from "./kernel-module.js";
import { moduleCode } from "./module-text.js";
import { recordedKernels, typedRecording } from "./recorded-kernels.js";
import type { Revived } from "./revive.js";

export function moduleOfRecording(variants: readonly Revived[], { onWarning }: Reporter): KernelModule {
  return {
    bringsCompiler: false,
    describe: () => typedRecording(variants),
    code: (runtime) => moduleCode(recordedKernels(variants, { targets: TARGET_KINDS, onNote: onWarning }), runtime),
  };
}
