import type { Module } from "../../ir/index.js";
import { describeLayouts } from "../../passes/cpu/index.js";
import { formatSize } from "../words.js";
import type { CpuExplanation } from "./report.js";
import { sourceLineOf } from "./source-line.js";
import { distinct, type TargetReport } from "./target.js";

/** The second-level cache of a modest core. */
const CACHE_BYTES = 256 * 1024;

export function explainCpu(layout: Module): TargetReport<CpuExplanation> {
  const { scratchBytes, tiles } = describeLayouts(layout);
  const warnings =
    scratchBytes < CACHE_BYTES
      ? []
      : [
          `the tiles are too large for a CPU core's cache: they take ${formatSize(scratchBytes)} of scratch memory; try a smaller BLOCK`,
        ];
  const located = tiles.map(({ location, ...tile }) => ({ ...tile, at: sourceLineOf(location) }));
  return { explanation: { scratchBytes, tiles: distinct(located) }, warnings };
}
