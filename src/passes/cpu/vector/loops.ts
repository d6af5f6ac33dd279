/** Builds the loops of one nest. Each row is split into an interior without masks, a masked edge and an exterior. */

import { arith, Builder, type cpu, numberOf, type OpOf, type Value } from "../../../ir/index.js";
import { LANES } from "../machine.js";
import type { Sharing } from "./atomics.js";
import { boundsOfRow, type RowBounds, roundDown, windowsAlongRow } from "./bounds.js";
import { Stretch } from "./lines.js";
import { type NestPlan, planNest } from "./plan.js";
import type { Total } from "./reducers.js";
import type { Position } from "./row.js";
import { buildSquares } from "./squares.js";
import { isPiecewise } from "./trial.js";
import { count, flatten, regroup, type Span, type Totals, Trips } from "./trips.js";
import { testWholeTile } from "./whole-tile.js";

type RowBuilder = (trips: Trips, position: Position, initial: Totals) => Totals;

export function buildLoops(nest: OpOf<typeof cpu.Nest>, sharing: Sharing): void {
  const [builder, plan] = [Builder.before(nest), planNest(nest)];
  const build = (version: NestPlan, row: RowBuilder = isPiecewise(version) ? buildRowInPieces : buildRow): undefined =>
    void buildVersion(new Trips(builder, version, sharing), row);
  const versions = testWholeTile(builder, plan);
  if (versions) {
    const { isWhole, whole, isStretched, ragged } = versions;
    builder.ifElse(
      isWhole,
      () => (isStretched ? build(whole, buildStraightRow) : build(whole)),
      () => build(ragged),
    );
  } else {
    build(plan);
  }
}

function buildVersion(trips: Trips, row: RowBuilder): void {
  const { builder, plan } = trips;
  const descend = ([axis, ...inner]: readonly number[], position: Position): void => {
    const next = (index: Value): undefined => void descend(inner, position.with(axis, index));
    if (axis === undefined) {
      if (plan.vectorAxis === undefined) trips.single(position);
      else withFolds(trips, position, row);
    } else if (inner.length === 0 && plan.transposing) buildSquares(trips, position, axis);
    // Even a single band gets a loop: at constant positions, its rows could come out with different ops to run.
    else if (axis === plan.bandAxis) builder.forLoop([0, plan.shape[axis], LANES], [], next);
    else count(builder, plan.shape[axis], 1, next);
  };
  descend(
    plan.outerAxes,
    plan.shape.map(() => builder.int(0)),
  );
}

function withFolds(trips: Trips, position: Position, row: RowBuilder): void {
  const { builder, folds } = trips;
  const totals = row(trips, position, new Map([...folds].map(([op, fold]) => [op, fold.start(builder)])));
  for (const [op, fold] of folds) fold.finish?.(builder, totals.get(op) as Total, position);
}

/** A row that is known to be one stretch. */
function buildStraightRow(trips: Trips, position: Position, initial: Totals): Totals {
  const { builder, plan } = trips;
  const stretch = new Stretch(builder.int(0), plan.length);
  const span: Span = [stretch.start, builder.int(plan.length)];
  return trips.zone(position, { kind: "interior", stretch }, span, initial, plan.unroll);
}

function buildRow(trips: Trips, position: Position, initial: Totals): Totals {
  const { builder, plan } = trips;
  const { high, exterior } = boundsOfRow(builder, plan, position);
  const unrolled = roundDown(builder, high, LANES * plan.unroll);
  let totals = trips.zone(position, { kind: "interior" }, [builder.int(0), unrolled], initial, plan.unroll);
  // Whole vectors that are left over get a loop of their own only if there are sure to be some.
  const edge = numberOf(high) === undefined ? unrolled : roundDown(builder, high, LANES);
  if (edge !== unrolled) totals = trips.zone(position, { kind: "interior" }, [unrolled, edge], totals);
  if (windowsAlongRow(plan).length > 0) totals = trips.zone(position, { kind: "edge" }, [edge, exterior], totals);
  return trips.zone(position, { kind: "exterior" }, [exterior, builder.int(plan.length)], totals);
}

function buildRowInPieces(trips: Trips, position: Position, initial: Totals): Totals {
  const { builder, plan } = trips;
  const bounds = boundsOfRow(builder, plan, position);
  const totals = buildPieces(trips, position, bounds, initial);
  return trips.zone(position, { kind: "exterior" }, [bounds.exterior, builder.int(plan.length)], totals);
}

/** Goes through the interior stretch by stretch. A vector in which a stretch ends is treated as an edge. */
function buildPieces(trips: Trips, position: Position, { low, high, exterior }: RowBounds, initial: Totals): Totals {
  const { builder } = trips;
  const piece = ([start, earlierSuccess, ...before]: Value[]): readonly Value[] => {
    const isInside = builder.and(builder.compare("sge", start, low), builder.compare("slt", start, high));
    const stretch = (): Value[] => buildStretch(trips, position, start, high, regroup(initial, before));
    const [end, ...after] = builder.ifElse(isInside, stretch, () => [builder.add(start, 1), ...before]);
    const reached = roundDown(builder, end, LANES);
    const success = builder.select(builder.compare("sgt", builder.sub(reached, start), LANES), reached, earlierSuccess);
    const edge = (): Value[] => {
      // The longer no stretch has been worth the search, the further the next search is put off.
      const wait = roundDown(builder, builder.binary(arith.ShRSI, builder.sub(reached, success), 1), LANES);
      const wanted = builder.add(reached, builder.binary(arith.MaxSI, wait, LANES));
      const span: Span = [reached, builder.binary(arith.MinSI, wanted, exterior)];
      const row = trips.rowAt(position, { kind: "edge" });
      return [span[1], ...flatten(trips.loop([row], span, regroup(initial, after)))];
    };
    const [next, ...totals] = builder.ifElse(builder.compare("ne", reached, end), edge, () => [reached, ...after]);
    return [next, success, ...totals];
  };
  const goesOn = (carried: Value[]): Value[] => [builder.compare("slt", carried[0], exterior), ...carried];
  const [, , ...results] = builder.whileLoop([builder.int(0), low, ...flatten(initial)], goesOn, piece);
  return regroup(initial, results);
}

/** Covers the whole vectors of a stretch. Gives the lane at which it ends, and then the totals. */
function buildStretch(trips: Trips, position: Position, start: Value, high: Value, totals: Totals): Value[] {
  const { builder, plan } = trips;
  const stretch = new Stretch(start, plan.length);
  const row = trips.rowAt(position, { kind: "interior", stretch });
  const end = stretch.end(builder, high);
  const reached = roundDown(builder, end, LANES);
  const masks = row.uniformMasks();
  if (plan.unroll === 1 && masks.size === 0) return [end, ...flatten(trips.loop([row], [start, reached], totals))];
  // The first loop is for where no access is masked off, which is nearly everywhere in a padded convolution.
  const areAllOn = [...masks.values()].reduce((all, isOn) => builder.and(all, isOn), builder.bool(true));
  const length = builder.select(areAllOn, roundDown(builder, builder.sub(reached, start), LANES * plan.unroll), 0);
  const middle = builder.add(start, length);
  const unrolled = trips.loop([row], [start, middle], totals, { unroll: plan.unroll, masksOn: [...masks.keys()] });
  return [end, ...flatten(trips.loop([row], [middle, reached], unrolled))];
}
