// How many neighbouring elements one instruction may move. Layouts, bindings and accesses are all chosen from this.

import { divisorOver, type IndexAnalysis, splitMask } from "../../analysis/index.js";
import { byteSize, elementOf, type Op, QUAD_BYTES, shapeOf, type Value, view } from "../../ir/index.js";
import { type Bits, bitsBelow, bitsOfAxis, type Layout, layoutOf } from "./bit-layout.js";

/** What assign-bindings notes on a load or store. A list has register bits of its layout. */
export type RunNotes = {
  /** The neighbours that a thread moves at once. */
  readonly "gpu.run"?: Bits;
  /** The neighbours that a thread stores, where their address is not known to be aligned to a word. */
  readonly "gpu.unaligned"?: Bits;
  /** How many such threads, next to each other in a subgroup, have consecutive 16-bit elements. */
  readonly "gpu.chain"?: number;
  /** The elements that have one address, and are loaded once. */
  readonly "gpu.repeats"?: Bits;
  /** The mask may change among the elements of one instruction. */
  readonly "gpu.ragged"?: boolean;
  /** From prefetch: the lanes that the mask turns off may be given anything. */
  readonly "gpu.unfilled"?: boolean;
};

/** The index bits that leave a tile as it is, or the address of a view. */
export function equalBits(value: Value, analysis: IndexAnalysis): Bits {
  const { steps } = analysis.of(value);
  return bitsBelow(2 ** steps.length).filter((_, position) => steps[position] === 0);
}

/** The index bits that move the address by 1, 2, 4 and so on, for a run of up to `bytes`. */
export function consecutiveRun(accessed: Value, bytes: number, analysis: IndexAnalysis): Bits {
  const { steps } = analysis.of(accessed);
  const run: number[] = [];
  for (let step = 1; step * byteSize(elementOf(accessed.type)) < bytes && steps.includes(step); step *= 2) {
    run.push(2 ** steps.indexOf(step));
  }
  return run;
}

/** The index bits of the longest run of a view that is contiguous, aligned to its length, and at most a quad. */
export function alignedRun(accessed: Value, analysis: IndexAnalysis): Bits {
  const bytes = Math.min(analysis.divisor(view.partsOf(accessed).array), QUAD_BYTES);
  const run = consecutiveRun(accessed, bytes, analysis);
  const alignment = divisorOver(analysis.of(accessed), (position) => !run.includes(2 ** position));
  return run.slice(0, Math.log2(alignment));
}

/** The part of a run that a thread holds in this layout. */
export function heldRun(run: Bits, { registers }: Layout): Bits {
  const length = run.findIndex((bit) => !registers.includes(bit));
  return length < 0 ? run : run.slice(0, length);
}

/** How many neighbouring threads of a subgroup hold one pair after another of a view's 16-bit elements. */
export function chainOfPairs(accessed: Value, lanes: Bits, analysis: IndexAnalysis): number {
  if (byteSize(elementOf(accessed.type)) !== 2) return 1;
  const pairs = consecutiveRun(accessed, Infinity, analysis).slice(1);
  const length = lanes.findIndex((bit, place) => bit !== pairs[place]);
  return 2 ** (length < 0 ? lanes.length : length);
}

/** The longest start of a run in which the lanes that a mask leaves on come first. */
export function prefixRun(run: Bits, mask: Value | undefined, analysis: IndexAnalysis): Bits {
  if (!mask || run.length === 0) return run;
  const equal = heldRun(run, { registers: equalBits(mask, analysis), threads: [] });
  const shape = shapeOf(mask.type);
  const axis = shape.findIndex((_, each) => run.every((bit, place) => bit === bitsOfAxis(shape, each)[place]));
  const { windows, restAxes } = splitMask(mask);
  if (axis < 0 || restAxes.includes(axis)) return equal;
  const starts = windows.filter((window) => window.axis === axis).map(({ low }) => analysis.divisor(low));
  return run.slice(0, Math.max(equal.length, Math.log2(Math.min(...starts))));
}

/** The layout of the tile that an access moves. A scalar's has no bits at all. */
export function layoutOfAccess(access: Op): Layout {
  const [tile] = [...access.results, ...view.valuesOf(access)];
  return tile.type.kind === "tensor" ? layoutOf(tile) : { registers: [], threads: [] };
}
