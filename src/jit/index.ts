// What the tools, the command line and the playground use. The public library in ../index.ts is a part of it.
export type { Trial, TuningProgress } from "./autotune.js";
export {
  compile,
  type Dump,
  dumpStages,
  emitModule,
  lowerKernel,
} from "./compile.js";
export type { CompileOptions, Feature } from "./compile-options.js";
export { toPythonArguments } from "./constants.js";
export { JitDevice, openDevice } from "./device.js";
export { EMIT_STAGES, type EmitStage } from "./emit-stages.js";
export { JitKernel, type KernelSettings } from "./kernel.js";
export { type JitProgram, load } from "./load.js";
export { type LaunchPlan, planLaunch } from "./plan.js";
