// How many neighbouring elements one instruction may move. Layouts, bindings and accesses are all chosen from this.

import { axisPatterns, type IndexAnalysis, splitMask } from "../../analysis/index.js";
import { byteSize, elementOf, type Op, QUAD_BYTES, shapeOf, type Value, view } from "../../ir/index.js";
import { type Bits, bitsOfAxis, type Layout, layoutOf } from "./bit-layout.js";

/** What assign-bindings notes on a load or store. */
export type RunNotes = {
  /** How many neighbours a thread moves at once, if more than one. */
  readonly "gpu.run"?: number;
  /** The mask may change within a run. */
  readonly "gpu.ragged"?: boolean;
};

/** The first contiguous axis from the end that is longer than 1, or -1. */
export function contiguousAxis(accessed: Value): number {
  const shape = shapeOf(accessed.type);
  return axisPatterns(accessed).findLastIndex((pattern, axis) => pattern === "contiguous" && shape[axis] > 1);
}

/** The index bits of the longest run of a view that is contiguous, aligned to its length, and at most a quad. */
export function alignedRun(accessed: Value, analysis: IndexAnalysis): Bits {
  const axis = contiguousAxis(accessed);
  if (axis < 0) return [];
  const { array, offset, strides, indices } = view.partsOf(accessed);
  const shape = shapeOf(accessed.type);
  const terms = [offset, ...strides.filter((_, other) => other !== axis && shape[other] > 1), ...indices];
  const alignment = Math.min(analysis.divisor(array), QUAD_BYTES) / byteSize(elementOf(accessed.type));
  const length = Math.min(alignment, ...terms.map((term) => analysis.divisor(term)));
  return bitsOfAxis(shape, axis).slice(0, Math.log2(Math.max(1, length)));
}

/** The index bits of as many neighbours as fill a word. Storing less at a time needs atomics, to spare the rest. */
export function wordRun(accessed: Value): Bits {
  const axis = contiguousAxis(accessed);
  const perWord = Math.max(1, 4 / byteSize(elementOf(accessed.type)));
  return axis < 0 ? [] : bitsOfAxis(shapeOf(accessed.type), axis).slice(0, Math.log2(perWord));
}

/** The part of a run that a thread holds in this layout. */
export function heldRun(run: Bits, { registers }: Layout): Bits {
  const length = run.findIndex((bit) => !registers.includes(bit));
  return length < 0 ? run : run.slice(0, length);
}

/** For an access's mask, the longest aligned runs in which it is all on or all off, and on at most up to some lane. */
export function maskRuns(access: Op, analysis: IndexAnalysis): { uniform: number; prefix: number } {
  const mask = view.maskOf(access);
  const axis = contiguousAxis(view.viewOf(access));
  if (!mask || axis < 0) return { uniform: Infinity, prefix: Infinity };
  const { windows, restAxes } = splitMask(mask);
  if (restAxes.includes(axis)) return { uniform: 1, prefix: 1 };
  const along = windows.filter((window) => window.axis === axis);
  const prefix = Math.min(...along.map(({ low }) => analysis.divisor(low)));
  return { uniform: Math.min(prefix, ...along.map(({ high }) => analysis.divisor(high))), prefix };
}

/** The layout of the tile that an access moves. A scalar's has no bits at all. */
export function layoutOfAccess(access: Op): Layout {
  const [tile] = [...access.results, ...view.valuesOf(access)];
  return tile.type.kind === "tensor" ? layoutOf(tile) : { registers: [], threads: [] };
}
