// The layouts that loads, stores and dots would choose for themselves.

import { axisPatterns, type IndexAnalysis } from "../../../analysis/index.js";
import {
  byteSize,
  elementCount,
  elementOf,
  numberOf,
  type Op,
  type Shape,
  shapeOf,
  type Value,
  view,
} from "../../../ir/index.js";
import { type Bits, bitsBelow, bitsOfAxis, dealBits, type Layout, without } from "../bit-layout.js";
import { alignedRun, contiguousAxis, heldRun, wordRun } from "../runs.js";

/** Memory serves the threads of this many low bits together, in sectors of this size. Neither affects results. */
const COALESCED_BITS = 5;
const SECTOR_BYTES = 32;

/** Up to `run` neighbours for each thread, and neighbouring threads next to each other. */
export function plainLayout(shape: Shape, threadBits: number, run = 4): Layout {
  const bits = bitsBelow(elementCount(shape));
  return dealBits(bits, bits.slice(0, Math.min(Math.log2(run), Math.max(0, bits.length - threadBits))), threadBits);
}

/** The bits of each axis of a view, from the axis along which addresses probably lie closest. */
function axesByDistance(accessed: Value): Bits[] {
  const shape = shapeOf(accessed.type);
  const { strides } = view.partsOf(accessed);
  const UNKNOWN = 64;
  const distances = axisPatterns(accessed).map((pattern, axis) => {
    if (axis === contiguousAxis(accessed)) return 0;
    if (pattern === "broadcast") return Infinity;
    return pattern === "gather" ? UNKNOWN : Math.abs(numberOf(strides[axis]) ?? UNKNOWN);
  });
  return [...shape.keys()]
    .filter((axis) => shape[axis] > 1)
    .sort((a, b) => distances[a] - distances[b] || b - a)
    .map((axis) => bitsOfAxis(shape, axis));
}

/** The neighbours that one thread would like to move together. Atomics move one word at a time. */
export function wantedRun(access: Op, analysis: IndexAnalysis): Bits {
  const accessed = view.viewOf(access);
  if (access.is(view.Load)) return alignedRun(accessed, analysis);
  if (!access.is(view.Store)) return [];
  const [aligned, word] = [alignedRun(accessed, analysis), wordRun(accessed)];
  return aligned.length > word.length ? aligned : word;
}

const leastRun = (access: Op): number => (access.is(view.Store) ? wordRun(access.named.view).length : 0);

export function coalescedLayout(access: Op, threadBits: number, analysis: IndexAnalysis): Layout {
  const accessed = view.viewOf(access);
  const axes = axesByDistance(accessed);
  const [nearest = [], second = []] = axes;
  const bits = axes.flat();
  const spare = Math.max(0, bits.length - threadBits);
  const run = wantedRun(access, analysis).slice(0, Math.max(spare, leastRun(access)));
  // Holding neighbouring rows too lets a thread transpose in its registers, and costs nothing if rows are long.
  const hasLongRows = 2 ** nearest.length * byteSize(elementOf(accessed.type)) >= SECTOR_BYTES;
  const rows = hasLongRows ? second.slice(0, Math.min(2, Math.max(0, spare - run.length))) : [];
  return dealBits(bits, [...run, ...rows], threadBits);
}

/** Whether an access in this layout is cheaper than a conversion to its own. */
export function isCoalescedEnough(access: Op, layout: Layout, analysis: IndexAnalysis): boolean {
  const accessed = view.viewOf(access);
  const run = heldRun(wantedRun(access, analysis), layout);
  if (run.length < leastRun(access)) return false;
  if (elementCount(shapeOf(accessed.type)) <= 2 << layout.threads.length) return true;
  const [nearest = []] = axesByDistance(accessed);
  const sector = nearest.slice(0, Math.log2(SECTOR_BYTES / byteSize(elementOf(accessed.type))));
  // Bits in registers are served by later instructions of the same thread, mostly from the cache.
  const later = without(sector, [...run, ...layout.threads.slice(0, COALESCED_BITS)]);
  return later.length <= 2 && without(later, layout.registers).length === 0;
}

/**
 * A block of results for each thread, as square as can be, since it reads one operand for each row and column.
 * Dots with the same rows all divide them as the one with `widest` columns does, so that what is computed for each row
 * passes from one to the next in registers.
 */
export function dotLayout(shape: Shape, widest: number, threadBits: number): Layout {
  const [rows, columns] = [bitsOfAxis(shape, shape.length - 2), bitsOfAxis(shape, shape.length - 1)];
  const batch = bitsBelow(elementCount(shape.slice(0, -2)), elementCount(shape.slice(-2)));
  const count = { rows: 0, columns: 0 };
  for (let left = threadBits - batch.length; left > 0; left--) {
    count[Math.log2(widest) - count.columns > rows.length - count.rows ? "columns" : "rows"]++;
  }
  const forThreads = (bits: Bits, wanted: number): number[] => {
    const first = Math.min(2, Math.max(0, bits.length - wanted));
    return Array.from({ length: wanted }, (_, position) => bits[first + position] ?? 0);
  };
  const [down, across] = [forThreads(rows, count.rows), forThreads(columns, count.columns)];
  // In each group of four threads, pairs then read the same quad of either operand, which halves the cost of a read.
  const order = [...across.slice(0, 1), ...down.slice(0, 1), ...across.slice(1), ...down.slice(1), ...batch];
  const threads = order.slice(0, threadBits);
  return { registers: without([...columns, ...rows, ...batch], threads), threads };
}

/** Whole rows in few threads, so that a reduction along them stays within a subgroup, and f16 fills whole quads. */
export function rowLayout(shape: Shape, threadBits: number): Layout {
  const [rows, columns] = [bitsOfAxis(shape, 0), bitsOfAxis(shape, 1)];
  const spare = Math.max(0, rows.length + columns.length - threadBits);
  const across = columns.slice(Math.min(3, spare)).slice(0, Math.max(0, threadBits - rows.length));
  const threads = dealBits([...across, ...rows], [], threadBits).threads;
  return { registers: without([...columns, ...rows], threads), threads };
}
