import { canonicalize, cse, dce, licm } from "../cleanup/index.js";
import { expandMath, lowerNarrowFloats, widenNarrowInts } from "../legalize/index.js";
import type { TargetStages } from "../stages.js";
import { bufferize } from "./layout/bufferize.js";
import { flattenBranches } from "./layout/flatten-branches.js";
import { fuse } from "./layout/fuse.js";
import { holdTiles } from "./layout/hold.js";
import { holdRepeats } from "./layout/hold-repeats.js";
import { interleavePrograms } from "./layout/interleave.js";
import { prefetch } from "./layout/prefetch.js";
import { keepInRegisters } from "./layout/registers.js";
import { relaxFloats } from "./layout/relax.js";
import { rememberTiles } from "./layout/remember.js";
import { schedule } from "./layout/schedule.js";
import { allocateScratch } from "./layout/scratch.js";
import { skipPadding } from "./layout/skip-padding.js";
import { tabulate } from "./layout/tabulate.js";
import { touchRows } from "./layout/touch-rows.js";
import { guardDivision } from "./low/guard-division.js";
import { loadIndices } from "./low/load-indices.js";
import { narrowDivisions } from "./low/narrow-divisions.js";
import { isNative } from "./low/native.js";
import { selectOps } from "./low/select-ops.js";
import { splitWide } from "./low/split-wide.js";
import { buildRows } from "./rows/build-rows.js";
import { findStretches } from "./rows/find-stretches.js";
import { splitZones } from "./rows/split-zones.js";
import { unswitchRows } from "./rows/unswitch-rows.js";
import { versionNests } from "./rows/version-nests.js";
import { vectorize } from "./vector/vectorize.js";

export { describeLayouts } from "./describe.js";

const TIDY = [licm, cse, dce];

export const cpuStages: TargetStages = {
  layout: [
    interleavePrograms,
    relaxFloats,
    dce,
    keepInRegisters,
    flattenBranches,
    rememberTiles,
    holdRepeats,
    tabulate,
    bufferize,
    dce,
    skipPadding,
    schedule,
    holdTiles,
    fuse,
    prefetch,
    touchRows,
    dce,
    allocateScratch,
  ],
  vector: [versionNests, buildRows, splitZones, findStretches, unswitchRows, vectorize, canonicalize, ...TIDY],
  // Nothing is canonicalized after the math is expanded: that could turn a vector op into a scalar one that is missing.
  low: [
    loadIndices,
    narrowDivisions,
    lowerNarrowFloats(),
    expandMath({ isNative }),
    widenNarrowInts,
    cse,
    selectOps,
    guardDivision,
    splitWide,
    ...TIDY,
  ],
};
