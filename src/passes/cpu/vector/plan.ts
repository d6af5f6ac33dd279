/** What is worked out once for a nest, before any code is built. */

import { backwardSlice } from "../../../analysis/index.js";
import {
  arith,
  type cpu,
  numberOf,
  type Op,
  type OpOf,
  type Shape,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { isAtomic } from "../layout/accesses.js";
import { instructionsOf } from "../layout/cost.js";
import { isLeaf } from "../layout/nest-builder.js";
import { DIVISIONS, LANES } from "../machine.js";

/** A range or a window, and the axis of the nest that it lies along. */
export interface Leaf {
  readonly op: Op;
  readonly axis: number;
}

export interface NestPlan {
  readonly shape: Shape;
  readonly ops: readonly Op[];
  /** Outermost first, without the vector axis. */
  readonly outerAxes: readonly number[];
  readonly vectorAxis: number | undefined;
  readonly transposing: boolean;
  /** The size of the vector axis, or 1. */
  readonly length: number;
  /** Vectors for each trip of the innermost loop. */
  readonly unroll: number;
  /** With this, each trip takes one vector from each of four rows that follow along it: see bands.ts. */
  readonly bandAxis?: number;
  readonly leaves: ReadonlyMap<Value, Leaf>;
  /** For each mask, windows that are all on wherever it is. */
  readonly windowsOf: ReadonlyMap<Value, readonly Value[]>;
  /** The windows of the main mask. The innermost loop is split where they begin and end. */
  readonly bounds: readonly Value[];
  /** Windows that are known to be on in every lane. */
  readonly fullWindows: readonly Value[];
  /** The values that addresses, masks and costly quotients are computed from, which are best kept straight. */
  readonly addressing: ReadonlySet<Value>;
}

export const MAX_UNROLL = 4;

/** Several vectors at once hide the latency of long chains, until they no longer fit in registers. */
const UNROLLING = [
  { upToInstructions: 40, unroll: MAX_UNROLL },
  { upToInstructions: 80, unroll: 2 },
] as const;

export function planNest({ attrs, regions: [body] }: OpOf<typeof cpu.Nest>): NestPlan {
  const { shape, order, vectorized, transposing = false } = attrs;
  const ops = body.ops.slice(0, -1).filter((op) => shape.length === 1 || !isLeaf(op));
  const vectorAxis = vectorized ? order.at(-1) : undefined;
  const length = vectorAxis === undefined ? 1 : shape[vectorAxis];
  const leaves = findLeaves(ops, shape.length);
  const windowsOf = findWindows(ops, leaves);
  const instructions = ops.reduce((sum, op) => sum + instructionsOf(op), 0);
  const wanted = ops.some(isAtomic)
    ? 1
    : UNROLLING.find(({ upToInstructions }) => instructions <= upToInstructions)?.unroll;
  return {
    shape,
    ops,
    outerAxes: order.filter((axis) => axis !== vectorAxis),
    vectorAxis,
    transposing,
    length,
    unroll: Math.min(wanted ?? 1, Math.ceil(length / LANES)),
    leaves,
    windowsOf,
    bounds: vectorized ? mainWindows(ops, windowsOf) : [],
    fullWindows: [],
    addressing: backwardSlice(ops.flatMap(addressingOperands), ({ op }) =>
      op?.has("pure") && op.block === body ? op.operands : [],
    ),
  };
}

function findLeaves(ops: readonly Op[], rank: number): Map<Value, Leaf> {
  const leaves = new Map<Value, Leaf>();
  for (const op of ops) {
    const leaf = op.is(tt.Reshape) ? op.named.source.op : rank === 1 ? op : undefined;
    if (!leaf || !isLeaf(leaf)) continue;
    leaves.set(op.result, { op: leaf, axis: shapeOf(op.result.type).findIndex((size) => size > 1) });
  }
  return leaves;
}

function findWindows(ops: readonly Op[], leaves: ReadonlyMap<Value, Leaf>): Map<Value, Value[]> {
  const windowsOf = new Map<Value, Value[]>();
  for (const op of ops) {
    if (leaves.get(op.result)?.op.is(view.Window)) windowsOf.set(op.result, [op.result]);
    if (!op.is(arith.AndI) && !op.is(tt.Broadcast)) continue;
    windowsOf.set(op.result, [...new Set(op.operands.flatMap((operand) => windowsOf.get(operand) ?? []))]);
  }
  return windowsOf;
}

/** Outside the mask of a write there is often nothing to do, so that is the best one to split at. */
function mainWindows(ops: readonly Op[], windowsOf: ReadonlyMap<Value, readonly Value[]>): readonly Value[] {
  const tightest = (masked: readonly Op[]): readonly Value[] | undefined =>
    masked
      .map((op) => windowsOf.get((op.is(arith.Select) ? op.named.condition : view.maskOf(op)) as Value) ?? [])
      .filter((windows) => windows.length > 0)
      .sort((a, b) => b.length - a.length)[0];
  const masked = ops.filter((op) => view.isAccess(op) || op.is(arith.Select));
  return tightest(masked.filter((op) => op.has("writes"))) ?? tightest(masked) ?? [];
}

function addressingOperands(op: Op): readonly Value[] {
  if (op.is(view.Make)) return view.partsOf(op.result).indices;
  if (DIVISIONS.includes(op.def)) return numberOf(op.operands[1]) === undefined ? [op.result] : [];
  const mask = view.isAccess(op) ? view.maskOf(op) : undefined;
  return mask ? [mask] : [];
}
