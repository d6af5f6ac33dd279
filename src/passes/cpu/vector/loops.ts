/** Builds the loops of one nest. Each row is split into an interior without masks, a masked edge and an exterior. */

import { Block, Builder, type cpu, type OpOf, type Value } from "../../../ir/index.js";
import { LANES } from "../machine.js";
import type { Sharing } from "./atomics.js";
import { boundsOfRow, type RowBounds, roundDown, startsAtZero, windowsAlongRow } from "./bounds.js";
import { Stretch } from "./lines.js";
import { type NestPlan, planNest } from "./plan.js";
import type { Total } from "./reducers.js";
import { type Position, Row } from "./row.js";
import { buildSquares } from "./squares.js";
import { count, flatten, NO_TOTALS, regroup, type Totals, Trips } from "./trips.js";

export function buildLoops(nest: OpOf<typeof cpu.Nest>, sharing: Sharing): void {
  const [builder, plan] = [Builder.before(nest), planNest(nest)];
  const trips = new Trips(builder, plan, sharing);
  const { transposing, vectorized } = nest.attrs;
  const descend = ([axis, ...inner]: readonly number[], position: Position): void => {
    if (transposing && inner.length === 0) buildSquares(trips, position, axis);
    else if (axis !== undefined)
      count(builder, plan.shape[axis], 1, (index) => descend(inner, position.with(axis, index)));
    else if (vectorized) buildRow(trips, position);
    else trips.single(position, builder.int(0), NO_TOTALS);
  };
  descend(
    plan.outerAxes,
    plan.shape.map(() => builder.int(0)),
  );
}

function buildRow(trips: Trips, position: Position): void {
  const { builder, plan, folds } = trips;
  const bounds = boundsOfRow(builder, plan, position);
  let totals: Totals = new Map([...folds].map(([op, fold]) => [op, fold.start(builder)]));
  if (!startsAtZero(plan) || isPiecewise(plan, position)) {
    totals = buildPieces(trips, position, bounds, totals);
  } else {
    const edge = roundDown(builder, bounds.high, LANES * plan.unroll);
    totals = trips.zone(position, { kind: "interior" }, [builder.int(0), edge], totals);
    if (windowsAlongRow(plan).length > 0)
      totals = trips.zone(position, { kind: "edge" }, [edge, bounds.exterior], totals);
  }
  totals = trips.zone(position, { kind: "exterior" }, [bounds.exterior, builder.int(plan.length)], totals);
  for (const [op, fold] of folds) fold.finish?.(builder, totals.get(op) as Total, position);
}

/** Whether some address or mask is straight only piece by piece. A trial run in a block of its own shows it. */
function isPiecewise(plan: NestPlan, position: Position): boolean {
  if (plan.addressing.size === 0 || plan.length <= 2 * LANES) return false;
  const trial = new Builder(new Block());
  const stretch = new Stretch(trial.int(0), plan.length);
  new Row(trial, plan, position, { kind: "interior", stretch });
  for (const op of trial.block.ops) op.erase();
  return stretch.isLimited;
}

/** Goes through the interior stretch by stretch. A vector that no stretch covers is treated as an edge. */
function buildPieces(trips: Trips, position: Position, { low, high, exterior }: RowBounds, initial: Totals): Totals {
  const { builder } = trips;
  const piece = ([start, ...before]: Value[]): readonly Value[] => {
    const isInside = builder.and(builder.compare("sge", start, low), builder.compare("slt", start, high));
    const stretch = (): Value[] => buildStretch(trips, position, start, high, regroup(initial, before));
    const [reached, ...after] = builder.ifElse(isInside, stretch, () => [start, ...before]);
    const single = (): Value[] => [
      builder.add(start, LANES),
      ...flatten(trips.single(position, start, regroup(initial, after))),
    ];
    return builder.ifElse(builder.compare("eq", reached, start), single, () => [reached, ...after]);
  };
  const goesOn = (carried: Value[]): Value[] => [builder.compare("slt", carried[0], exterior), ...carried];
  const [, ...results] = builder.whileLoop([builder.int(0), ...flatten(initial)], goesOn, piece);
  return regroup(initial, results);
}

/** Gives the position that it has reached, and then the totals. */
function buildStretch(trips: Trips, position: Position, start: Value, high: Value, totals: Totals): Value[] {
  const { builder, plan } = trips;
  const stretch = new Stretch(start, plan.length);
  const row = trips.rowAt(position, { kind: "interior", stretch });
  const end = roundDown(builder, stretch.end(builder, high), LANES);
  if (plan.unroll === 1) return [end, ...flatten(trips.loop(row, [start, end], totals))];
  // The unrolled loop is for where no access is masked off, which is nearly everywhere in a padded convolution.
  const masks = row.uniformMasks();
  const areAllOn = [...masks.values()].reduce((all, isOn) => builder.and(all, isOn), builder.bool(true));
  const length = builder.select(areAllOn, roundDown(builder, builder.sub(end, start), LANES * plan.unroll), 0);
  const middle = builder.add(start, length);
  const unrolled = trips.loop(row, [start, middle], totals, { unroll: plan.unroll, masksOn: [...masks.keys()] });
  return [end, ...flatten(trips.loop(row, [middle, end], unrolled))];
}
