/**
 * Decides how many threads run one program: 32 for each of `num_warps`, or else enough for the largest tile.
 *   before:  module attributes {numWarps = 4}
 *   after:   module attributes {numWarps = 4, threads = 128}
 */
import { definePass, elementCount, type Module, type Op, shapeOf, tt, webGpuTargetOf } from "../../../ir/index.js";
import { floorToPowerOfTwo } from "../workgroup.js";
import { suitsMatrixUnits } from "./use-matrix-units.js";

const THREADS_PER_WARP = 32;
/** Beyond this, a thread's results of a dot no longer fit its registers beside the operands. */
const MOST_SUMS = { plain: 64, matrix: 128 };

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
const largest = (ops: readonly Op[]): number =>
  ops.flatMap((op) => op.results).reduce((most, { type }) => Math.max(most, elementCount(shapeOf(type))), 1);

export const chooseThreads = definePass("choose-threads", "Decides the size of a workgroup.", (module) => {
  const target = webGpuTargetOf(module);
  const needed = module.body.opsOf(tt.Dot).reduce((most, dot) => {
    const sums = suitsMatrixUnits(dot, target) ? MOST_SUMS.matrix : MOST_SUMS.plain;
    return Math.max(most, largest([dot]) / sums);
  }, 1);
  const { numWarps } = module.attrs;
  const wanted = numWarps === undefined ? suitedThreads(module) : numWarps * THREADS_PER_WARP;
  module.attrs = { ...module.attrs, threads: floorToPowerOfTwo(clamp(wanted, needed, target.maxThreads)) };
});

function suitedThreads({ body }: Module): number {
  const dots = body.opsOf(tt.Dot);
  if (dots.length > 0) return clamp(largest(dots) / 16, THREADS_PER_WARP, 128);
  const elements = largest(body.walk());
  // Two quads for each thread keep enough loads in flight. Long rows need more threads, to stay in registers.
  return Math.max(clamp(elements / 8, THREADS_PER_WARP, 256), elements / 32);
}
