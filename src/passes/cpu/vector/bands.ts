/**
 * A nest that reduces takes a band of four rows at once, in place of four vectors of one row. A total across the rows
 * is then loaded and stored once for all four, and the lanes of four totals along them are combined together.
 */

import { type Builder, byteSize, cpu, elementOf, type Op, shapeOf, type Value, view } from "../../../ir/index.js";
import { isAtomic, isFold } from "../layout/accesses.js";
import { CACHE_LINE_BYTES, LANES } from "../machine.js";
import { type Fold, type RunningFold, runningFold } from "./folds.js";
import { addressIn, EACH_LANE, storeLanes } from "./memory.js";
import { MAX_UNROLL, type NestPlan } from "./plan.js";
import { reducerFor, type Total } from "./reducers.js";
import type { Position } from "./row.js";
import { shuffled, TURNS } from "./shuffles.js";

/** The axis to take bands along, if the rows have no bounds and four of their vectors fit in registers. */
export function bandAxisOf({ ops, shape, outerAxes, bounds, unroll, length }: NestPlan): number | undefined {
  const axis = outerAxes.at(-1);
  if (axis === undefined || shape[axis] < LANES || bounds.length > 0) return undefined;
  // A prefetch works best when it goes through memory in order.
  const gains = ops.some(isFold) && !ops.some((op) => isAtomic(op) || op.is(cpu.Prefetch));
  return gains && unroll === Math.min(MAX_UNROLL, length / LANES) ? axis : undefined;
}

/**
 * Whether no array is streamed through by rows that follow one another. Bands would take its cache lines out of order,
 * and the hardware would stop prefetching them.
 */
export function keepsStreams(builder: Builder, { ops, shape, length }: NestPlan, axis: number): Value {
  const tests = ops.filter(view.isAccess).flatMap(({ operands: [place] }) => {
    const { array, strides, indices } = view.partsOf(place);
    const rowBytes = length * byteSize(elementOf(place.type));
    const isStreamed = !array.definedBy(cpu.Scratch) && shapeOf(place.type).join() === shape.join();
    if (!isStreamed || rowBytes < CACHE_LINE_BYTES) return [];
    return indices.length > 0 ? builder.bool(false) : builder.compare("ugt", strides[axis], 2 * length);
  });
  return tests.reduce((all, test) => builder.and(all, test), builder.bool(true));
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
