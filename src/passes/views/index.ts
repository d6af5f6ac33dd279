import type { Pass } from "../../ir/index.js";
import { cleanup } from "../cleanup/index.js";
import { carryScalars } from "./carry-scalars.js";
import { findNegations } from "./find-negations.js";
import { lowerPointers } from "./lower-pointers.js";
import { narrowOffsets } from "./narrow-offsets.js";
import { narrowRanges } from "./narrow-ranges.js";
import { raiseViews } from "./raise-views.js";
import { raiseWindows } from "./raise-windows.js";
import { trustMasks } from "./trust-masks.js";
import { versionEdges } from "./version-edges.js";
import { versionStrides } from "./version-strides.js";

export const viewsPasses: readonly Pass[] = [
  findNegations,
  lowerPointers,
  narrowOffsets,
  cleanup,
  narrowRanges,
  trustMasks,
  carryScalars,
  raiseViews,
  raiseWindows,
  versionStrides,
  cleanup,
  versionEdges,
  cleanup,
];
