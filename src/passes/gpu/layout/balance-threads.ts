/**
 * Moves the size of a workgroup away from `num_warps` where a thread would hold far too much or too little. Each op is
 * written out for all of a thread's elements, so too many spill and take long to compile. With too few, most of the
 * time goes on addresses, or on a reduction between threads. A kernel with a dot keeps its size.
 *   before:  module attributes {threads = 32} { view.load : tensor<1024x16xf32> }
 *   after:   module attributes {threads = 512} { view.load : tensor<1024x16xf32> }
 */

import type { WebGpuTarget } from "../../../abi/target.js";
import {
  byteSize,
  definePass,
  elementOf,
  isLoop,
  laneCount,
  type Op,
  scf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { floorToPowerOfTwo, workgroupOf } from "../workgroup.js";

/** Elements of the largest tile for each thread. A gathered one has an address of its own. */
const MOST_PER_THREAD = { plain: 32, gathered: 16 };
const FEWEST_PER_REDUCING_THREAD = 16;
const FEWEST_BYTES_PER_THREAD = 32;
/** Any more leave each too few registers. */
const MOST_THREADS = 512;
/** A greater step would leave the GPU idle on a small grid. */
const MOST_SHRINKING = 4;
/** A loop spreads the cost of a reduction. One that writes is a second pass, and small workgroups crowd its cache. */
const FEWEST_THREADS = { straight: 64, looping: 128, writingInLoop: 256 };
/** With more ops than this on each element, as in a random number, the reduction is not what takes the time. */
const MOST_OPS = 80;

export const balanceThreads = definePass("balance-threads", "Fits the workgroup to its tiles.", (module) => {
  const { threads, target } = workgroupOf(module);
  const ops = module.body.walk();
  if (ops.some((op) => op.is(tt.Dot))) return;
  const elements = ops.flatMap((op) => op.results).reduce((most, result) => Math.max(most, laneCount(result)), 1);
  const isLargest = (value: Value): boolean => laneCount(value) === elements;
  const gathers = (op: Op): boolean => op.is(view.Make) && view.partsOf(op.result).indices.some(isLargest);
  const needed = elements / MOST_PER_THREAD[ops.some(gathers) ? "gathered" : "plain"];

  const reduces = ops.some((op) => op.is(tt.Reduce) && isLargest(op.source));
  const isLight = ops.filter((op) => op.has("elementwise") && isLargest(op.result)).length <= MOST_OPS;
  const fewestEach = reduces && isLight ? FEWEST_PER_REDUCING_THREAD : fewestIfPointwise(ops, isLargest);
  const enough = Math.max(elements / fewestEach, threads / MOST_SHRINKING, fewestThreads(ops, target));
  const fewer = Math.min(threads, enough);
  const more = floorToPowerOfTwo(Math.min(needed, MOST_THREADS, target.maxThreads));
  module.attrs = { ...module.attrs, threads: Math.max(fewer, more) };
});

/** The elements that a thread needs. Only narrow ones gain from being more than `num_warps` makes them. */
function fewestIfPointwise(ops: readonly Op[], isLargest: (value: Value) => boolean): number {
  if (ops.some((op) => op.regions.length > 0 && !op.is(scf.If))) return 0;
  const moved = ops.filter(view.isAccess).map(view.viewOf).filter(isLargest);
  const sizes = new Set(moved.map(({ type }) => byteSize(elementOf(type))));
  return Math.min(...sizes) < 4 ? FEWEST_BYTES_PER_THREAD / Math.max(2, ...sizes) : 0;
}

function fewestThreads(ops: readonly Op[], { subgroups }: WebGpuTarget): number {
  const loops = ops.filter(isLoop);
  const writes = loops.some(({ regions }) => regions.some((body) => body.walk().some((op) => op.has("writes"))));
  const fewest = FEWEST_THREADS[writes ? "writingInLoop" : loops.length > 0 ? "looping" : "straight"];
  // Only a workgroup that fills the largest subgroup may shuffle.
  return Math.max(fewest, subgroups?.maxSize ?? 0);
}
