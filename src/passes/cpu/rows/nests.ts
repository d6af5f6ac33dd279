/** What the passes on rows ask about a nest. */

import { type cpu, type Op, type OpOf, scf, shapeOf, tt, view } from "../../../ir/index.js";
import { isAtomic } from "../layout/accesses.js";
import { instructionsIn, isTranscendental } from "../layout/cost.js";
import { isLeaf } from "../layout/nest-builder.js";
import { LANES } from "../machine.js";
import type { Row } from "./row-builder.js";
import type { Window } from "./windows.js";

export type Nest = OpOf<typeof cpu.Nest>;

export const LONGEST_SHORT_ROW = 128;
export const MAX_UNROLL = 4;

/** Several vectors at once hide the latency of long chains, until they no longer fit in registers. */
const UNROLLING = [
  { upToInstructions: 40, unroll: MAX_UNROLL },
  { upToInstructions: 320, unroll: 2 },
] as const;

export function axesOf({ attrs: { order, vectorized } }: Nest): { outerAxes: readonly number[]; vectorAxis?: number } {
  return vectorized ? { outerAxes: order.slice(0, -1), vectorAxis: order.at(-1) } : { outerAxes: order };
}

export function rowLengthOf(nest: Nest): number {
  return nest.attrs.shape[axesOf(nest).vectorAxis ?? -1] ?? 1;
}

/** Whether this is one of several rows that each spend much of their time outside their loop. */
export function isShortRow({ attrs, parent }: Row): boolean {
  return attrs.length <= LONGEST_SHORT_ROW && parent?.is(scf.For) === true;
}

/** Without the ranges and windows that only a reshape uses. */
export function opsOf({ attrs: { shape }, regions: [body] }: Nest): Op[] {
  return body.ops.slice(0, -1).filter((op) => shape.length === 1 || !isLeaf(op));
}

/** The range or window that the op is or reshapes, and the axis of the nest that it lies along. */
export function leafOf(op: Op): { leaf: Op; axis: number } | undefined {
  const leaf = op.is(tt.Reshape) ? op.source.op : op;
  return leaf && isLeaf(leaf) ? { leaf, axis: shapeOf(op.result.type).findIndex((size) => size > 1) } : undefined;
}

export function windowsOf(nest: Nest): { window: Window; axis: number }[] {
  return opsOf(nest).flatMap((op) => {
    const { leaf, axis = -1 } = leafOf(op) ?? {};
    return leaf?.is(view.Window) ? { window: leaf, axis } : [];
  });
}

/** How many vectors a trip of the innermost loop is best given. */
export function unrollFor(ops: readonly Op[]): number {
  // A function is one long chain, which needs few registers for its length.
  const instructions = instructionsIn(ops) / (ops.some(isTranscendental) ? 2 : 1);
  const wanted = UNROLLING.find(({ upToInstructions }) => instructions <= upToInstructions)?.unroll ?? 1;
  return ops.some(isAtomic) ? 1 : wanted;
}

/** Gives a row the longer trip that its ops now allow, if its span is a multiple of that many lanes. */
export function unrollUpTo(row: Row, multiple: number): void {
  const unroll = Math.min(unrollFor(row.regions[0].ops), Math.min(multiple, row.attrs.length) / LANES);
  if (unroll > row.attrs.unroll) row.attrs = { ...row.attrs, unroll };
}
