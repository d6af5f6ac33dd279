/**
 * Functions of arrays, from the front end's `array` dialect to kernels in `ttir`.
 *
 *   indices, nest          where a kernel reads each array, and which loops it has
 *   grouping, fuse         which kernel computes each op
 *   blocks, tiling         how the loops become programs and tiles
 *   lower-group, emitter   the `ttir` of a fused group
 *   dependence, widen      the `ttir` of a `forall`
 *   likeness, plan         the launches, and the temporaries between them
 */
import type { Pass } from "../../ir/index.js";
import { cleanup, dce } from "../cleanup/index.js";
import { fuse, separate } from "./fuse.js";
import { hoistLoads } from "./hoist-loads.js";
import { narrowCounters } from "./narrow-counters.js";
import { narrowDoubles } from "./narrow-doubles.js";
import { splitLong } from "./split-long.js";

export { cpuMachine, gpuMachine, type Machine } from "./blocks.js";
export { refuseDoubles } from "./narrow-doubles.js";
export { type LaunchSummary, type PlanOptions, planFunction } from "./plan.js";
export { verifyFunction } from "./verify.js";

export function arrayPasses(optimize: boolean): readonly Pass[] {
  return optimize
    ? [narrowDoubles, hoistLoads, dce, narrowCounters, cleanup, splitLong, fuse]
    : [narrowDoubles, splitLong, separate];
}
