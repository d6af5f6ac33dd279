/**
 * A nest that reduces takes a band of four rows at once, in place of four vectors of one row. A total across the rows
 * is then loaded and stored once for all four, and the lanes of four totals along them are combined together.
 */

import { type Builder, cpu, type Op, view } from "../../../ir/index.js";
import { isAtomic, isFold } from "../layout/accesses.js";
import { LANES } from "../machine.js";
import { type Fold, type RunningFold, runningFold } from "./folds.js";
import { addressIn, EACH_LANE, storeLanes } from "./memory.js";
import { MAX_UNROLL, type NestPlan } from "./plan.js";
import { reducerFor, type Total } from "./reducers.js";
import type { Position } from "./row.js";
import { shuffled, TURNS } from "./shuffles.js";

/** The plan by bands, if its rows have no bounds and four of their vectors fit in registers. */
export function withBands(plan: NestPlan): NestPlan {
  const { ops, shape, outerAxes, vectorAxis, bounds, unroll, length } = plan;
  const bandAxis = outerAxes.at(-1);
  if (vectorAxis === undefined || bandAxis === undefined || shape[bandAxis] < LANES || bounds.length > 0) return plan;
  // A prefetch works best when it goes through memory in order.
  const gains = ops.some(isFold) && !ops.some((op) => isAtomic(op) || op.is(cpu.Prefetch));
  return gains && unroll === Math.min(MAX_UNROLL, length / LANES) ? { ...plan, bandAxis, unroll: 1 } : plan;
}

export function rowsOfBand(builder: Builder, first: Position, axis: number): Position[] {
  return EACH_LANE.map((row) => first.with(axis, builder.add(first[axis], row)));
}

/** Each step is in another row, and the total has the parts of them all. */
export function runningFoldOfBand(fold: Fold, axis: number): RunningFold {
  const ofRow = runningFold(fold);
  return {
    start: (builder) => EACH_LANE.flatMap(() => ofRow.start(builder)),
    advance: (builder, total, steps) => byRow(total).flatMap((own, row) => ofRow.advance(builder, own, [steps[row]])),
    finish(builder, total, position) {
      if (!(fold as Op).is(cpu.Scan)) storeTotals(builder, fold, byRow(total), position, axis);
    },
  };
}

function byRow(total: Total): Total[] {
  const parts = total.length / LANES;
  return EACH_LANE.map((row) => total.slice(row * parts, (row + 1) * parts));
}

/** Turns the totals over while it combines their lanes, so that each row ends up in one lane. */
function storeTotals(builder: Builder, fold: Fold, [a, b, c, d]: Total[], position: Position, axis: number): void {
  const reducer = reducerFor(fold.regions[0]);
  const merge = (first: Total, second: Total, round: keyof typeof TURNS): Total => {
    const [low, high] = TURNS[round].map((lanes) => shuffled(builder, first, lanes, second));
    return reducer.combine(builder, low, high);
  };
  const results = reducer.result(builder, merge(merge(a, b, "interleave"), merge(c, d, "interleave"), "joinPairs"));
  for (const [part, place] of cpu.foldOperands(fold).totals.entries()) {
    const lanes = { address: addressIn(builder, place, position), offset: 0, step: view.partsOf(place).strides[axis] };
    storeLanes(builder, results[part], lanes);
  }
}
