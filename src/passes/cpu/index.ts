import { cleanup, cse, dce, licm } from "../cleanup/index.js";
import { expandMath, lowerNarrowFloats, widenNarrowInts } from "../legalize/index.js";
import type { TargetStages } from "../stages.js";
import { bufferize } from "./layout/bufferize.js";
import { contract } from "./layout/contract.js";
import { fuse } from "./layout/fuse.js";
import { holdTiles } from "./layout/hold.js";
import { schedule } from "./layout/schedule.js";
import { allocateScratch } from "./layout/scratch.js";
import { guardDivision } from "./low/guard-division.js";
import { isNative } from "./low/native.js";
import { selectOps } from "./low/select-ops.js";
import { splitWide } from "./low/split-wide.js";
import { vectorize } from "./vector/vectorize.js";

export { describeLayouts } from "./describe.js";

export const cpuStages: TargetStages = {
  layout: [contract, bufferize, dce, schedule, holdTiles, fuse, dce, allocateScratch],
  vector: [vectorize, cleanup],
  low: [
    lowerNarrowFloats(),
    expandMath({ isNative }),
    widenNarrowInts,
    cleanup,
    // An op on splats has now become a scalar one, which WebAssembly may lack though it has the vector one.
    expandMath({ isNative }),
    selectOps,
    guardDivision,
    splitWide,
    licm,
    cse,
    dce,
  ],
};
