/**
 * Decides how many threads run one program: 32 for each of `num_warps`, or else enough for the largest tile. Dots may
 * need more.
 *   before:  module attributes {numWarps = 4}
 *   after:   module attributes {numWarps = 4, threads = 128}
 */
import {
  definePass,
  laneCount,
  type Module,
  type Op,
  type OpOf,
  scf,
  tt,
  view,
  webGpuTargetOf,
} from "../../../ir/index.js";
import { sumOf } from "../bit-layout.js";
import { floorToPowerOfTwo } from "../workgroup.js";
import { suitsMatrixUnits } from "./use-matrix-units.js";

const THREADS_PER_WARP = 32;
/**
 * Beyond this, a thread's results of a dot no longer fit its registers beside the operands. Matrix units
 * allow more, which is worth it only once a workgroup has ample threads.
 */
const MOST_SUMS = { plain: 64, matrix: 128 };

/** For each thread. More than `liked` make long code, and more than `most` spill. */
const CROWDED_WORDS = { liked: 128, most: 170 };
const SUMS_IN_A_SCAN = 8;
/** This many threads can use all the registers that a workgroup may have. */
const AMPLE_THREADS = 256;

const ceilToPowerOfTwo = (value: number): number => 2 ** Math.ceil(Math.log2(Math.max(1, value)));

const clamp = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);
const largest = (ops: readonly Op[]): number =>
  ops.flatMap((op) => op.results).reduce((most, value) => Math.max(most, laneCount(value)), 1);

export const chooseThreads = definePass("choose-threads", "Decides the size of a workgroup.", (module) => {
  const { maxThreads } = webGpuTargetOf(module);
  const wanted = Math.max(hintedThreads(module), threadsForSharing(module));
  const needed = Math.max(threadsForSums(module), Math.min(threadsForCrowds(module), 2 * AMPLE_THREADS));
  module.attrs = { ...module.attrs, threads: floorToPowerOfTwo(clamp(wanted, needed, maxThreads)) };
});

/** How many times over the dots' tiles would fill the registers of a workgroup. More threads would not add any. */
export function overflowOf(module: Module): number {
  const { maxThreads } = webGpuTargetOf(module);
  return Math.max(threadsForSums(module) / maxThreads, threadsForCrowds(module) / Math.min(maxThreads, AMPLE_THREADS));
}

function hintedThreads(module: Module): number {
  const { numWarps } = module.attrs;
  return numWarps === undefined ? suitedThreads(module) : numWarps * THREADS_PER_WARP;
}

function threadsForSums(module: Module): number {
  const target = webGpuTargetOf(module);
  return module.body.opsOf(tt.Dot).reduce((most, dot) => {
    const [liked, fewest] = [MOST_SUMS.plain, MOST_SUMS.matrix].map((sums) => largest([dot]) / sums);
    return Math.max(most, suitsMatrixUnits(dot, target) ? clamp(AMPLE_THREADS, fewest, liked) : liked);
  }, 1);
}

/** The words that several dots take: their results, and half of their operands. */
function crowdedWords(dots: readonly OpOf<typeof tt.Dot>[]): number {
  if (dots.length < 2) return 0;
  return sumOf(dots.map(({ named: { a, b }, result }) => laneCount(result) + (laneCount(a) + laneCount(b)) / 2));
}

/** The dots of a loop keep their tiles from trip to trip. Elsewhere, about half are alive at a time. */
function threadsForCrowds({ body }: Module): number {
  const dots = body.opsOf(tt.Dot);
  const crowds = dots.map(({ block, parent }) => {
    const words = crowdedWords(dots.filter((other) => other.block === block));
    return parent?.is(scf.For) ? words : words / 2;
  });
  return ceilToPowerOfTwo(Math.max(0, ...crowds) / CROWDED_WORDS.most);
}

/** A loop that stores as it multiplies is a scan over chunks. Few programs run it, so each needs many threads. */
function threadsForSharing(module: Module): number {
  const isInScan = ({ block, parent }: Op): boolean =>
    parent?.is(scf.For) === true && block?.opsOf(view.Store).length !== 0;
  const dots = module.body.opsOf(tt.Dot);
  const forScans = largest(dots.filter(isInScan)) / SUMS_IN_A_SCAN;
  return Math.min(AMPLE_THREADS, Math.max(forScans, ceilToPowerOfTwo(crowdedWords(dots) / CROWDED_WORDS.liked)));
}

function suitedThreads({ body }: Module): number {
  const dots = body.opsOf(tt.Dot);
  if (dots.length > 0) return clamp(largest(dots) / 16, THREADS_PER_WARP, 128);
  const elements = largest(body.walk());
  // Two quads for each thread keep enough loads in flight. Long rows need more threads, to stay in registers.
  return Math.max(clamp(elements / 8, THREADS_PER_WARP, 256), elements / 32);
}
