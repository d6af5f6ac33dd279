// The compiler as one function: a kernel, a variant and a target in; a stage or code out.
export { compile, compileTogether, lowerKernel } from "./compile.js";
export type { CompileOptions, Feature } from "./compile-options.js";
export { ConfiguredKernel, type KernelSettings } from "./configured.js";
export { type Dump, dumpStages } from "./dumps.js";
export { EMIT_STAGES, type EmitStage } from "./emit-stages.js";
export { isFunction } from "./functions.js";
export { type LoadedProgram, load } from "./load.js";
