// An array of 16-bit elements may be bound as one of f16. Each access then moves one element, and none needs an atomic.
import { allocationOf, type IndexAnalysis } from "../../analysis/index.js";
import { byteSize, elementOf, laneCount, type Module, type Op, view, webGpuTargetOf } from "../../ir/index.js";
import { sumOf } from "./bit-layout.js";
import { timesRun } from "./layout/work.js";
import { alignedRun, prefixRun } from "./runs.js";

const elementsOf = (accesses: readonly Op[]): number =>
  sumOf(accesses.map((access) => timesRun(access) * laneCount(view.viewOf(access))));

/** That pays if the stores which might fill only half a word outweigh the accesses which could move whole ones. */
export function suitsHalves(accesses: readonly Op[], module: Module, analysis: IndexAnalysis): boolean {
  const isPlain = (access: Op): boolean =>
    (access.is(view.Load) || access.is(view.Store)) && byteSize(elementOf(view.viewOf(access).type)) === 2;
  if (!webGpuTargetOf(module).shaderF16 || !accesses.every(isPlain)) return false;
  const movesWords = (access: Op): boolean => {
    const run = alignedRun(view.viewOf(access), analysis);
    return (access.is(view.Store) ? prefixRun(run, view.maskOf(access), analysis) : run).length > 0;
  };
  const partial = accesses.filter((access) => access.is(view.Store) && !movesWords(access));
  return partial.length > 0 && elementsOf(partial) >= elementsOf(accesses.filter(movesWords));
}

export function accessesByAllocation(module: Module): Op[][] {
  const groups = new Map<number | undefined, Op[]>();
  for (const access of module.body.walk().filter(view.isAccess)) {
    const allocation = allocationOf(module, view.arrayOf(access));
    if (!groups.get(allocation)?.push(access)) groups.set(allocation, [access]);
  }
  return [...groups.values()];
}
