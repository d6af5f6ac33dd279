// Compiling at launch: bind the arguments, look in the cache, tune.
export type { Trial, TuningProgress } from "./autotune.js";
export { type Compiled, JitDevice, openDevice } from "./device.js";
export { type LaunchPlan, planLaunch } from "./plan.js";
export { toPythonArguments } from "./python-arguments.js";
