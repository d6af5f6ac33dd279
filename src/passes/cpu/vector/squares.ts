/** Nests with a load that is contiguous across rows: squares of it are read by vectors and turned over. */

import {
  arith,
  type Builder,
  cpu,
  elementOf,
  numberOf,
  type Op,
  type Value,
  vectorType,
  view,
} from "../../../ir/index.js";
import { arrayOf } from "../layout/accesses.js";
import { contiguousAxis } from "../layout/axes.js";
import { LANES } from "../machine.js";
import { boundsOfRow, roundDown } from "./bounds.js";
import { addressesOf, load } from "./memory.js";
import type { NestPlan } from "./plan.js";
import type { Position, Row } from "./row.js";
import { transposed } from "./shuffles.js";
import { Step } from "./step.js";
import { count, NO_TOTALS, type Trips } from "./trips.js";

/**
 * Two squares side by side use half of each cache line that they read, where one would fetch it four times. Four use
 * all of it, which pays for its code where the rows have no bounds and the result leaves the cache as well.
 */
function rowsInStrip({ bounds, ops }: NestPlan): number {
  const leavesCache = ops.some((op) => op.is(view.Store) && !arrayOf(op.named.view).definedBy(cpu.Scratch));
  return LANES * (bounds.length === 0 && leavesCache ? 4 : 2);
}

/** Takes a strip of rows along `axis` at once, for as long as all of them are in the interior. */
export function buildSquares(trips: Trips, outer: Position, axis: number): void {
  const { builder, plan } = trips;
  const height = Math.min(rowsInStrip(plan), plan.shape[axis]);
  count(builder, plan.shape[axis], height, (first) => {
    const positionOf = (row: Value | number): Position => outer.with(axis, builder.add(first, row));
    const positions = Array.from({ length: height }, (_, row) => positionOf(row));
    const high = positions
      .map((position) => boundsOfRow(builder, plan, position))
      .map(({ low, high }) => builder.select(builder.compare("eq", low, 0), high, 0))
      .reduce((least, next) => builder.binary(arith.MinSI, least, next));
    const edge = roundDown(builder, high, LANES);
    builder.ifElse(builder.compare("sgt", edge, 0), () => void buildStrip(trips, positions, axis, edge));
    const buildRest = (row: Value): void => {
      const position = positionOf(row);
      const { exterior } = boundsOfRow(builder, plan, position);
      trips.zone(position, { kind: "edge" }, [edge, exterior], NO_TOTALS);
      trips.zone(position, { kind: "exterior" }, [exterior, builder.int(plan.length)], NO_TOTALS);
    };
    builder.ifElse(builder.compare("slt", edge, plan.length), () => void count(builder, height, 1, buildRest));
  });
}

function buildStrip(trips: Trips, positions: readonly Position[], axis: number, end: Value): void {
  const rows = positions.map((position) => trips.rowAt(position, { kind: "interior" }));
  trips.builder.forLoop([0, end, LANES], [], (counter) => {
    for (let first = 0; first < rows.length; first += LANES)
      buildSquare(trips, rows.slice(first, first + LANES), axis, counter);
    return [];
  });
}

function buildSquare(trips: Trips, rows: readonly Row[], axis: number, counter: Value): void {
  const { builder, plan } = trips;
  const steps = rows.map((row) => new Step(builder, row, counter, 0));
  // A constant position can leave one row less to do than another.
  const remaining = rows.map((row) => new Set(row.remaining));
  for (const op of plan.ops) {
    builder.location = op.location;
    const active = steps.filter((_, index) => remaining[index].has(op));
    if (active.length === LANES && isTransposed(op, axis, rows)) loadSquare(builder, op, steps);
    else trips.trip([op], active, NO_TOTALS);
  }
}

function isTransposed(op: Op, axis: number, rows: readonly Row[]): boolean {
  if (!op.is(view.Load)) return false;
  const [place, mask] = op.operands;
  const isWhole = rows.every((row) => (!mask || row.constantOf(mask) === 1) && row.slopeOf(op.result) === undefined);
  return isWhole && contiguousAxis(place) === axis && numberOf(view.partsOf(place).strides[axis]) === 1;
}

function loadSquare(builder: Builder, { operands: [place], result }: Op, steps: readonly Step[]): void {
  const element = elementOf(place.type);
  const addresses = addressesOf(builder, element, steps[0].lanesOf(place));
  const columns = addresses.map((address) => load(builder, vectorType(LANES, element), address));
  for (const [index, row] of transposed(builder, columns).entries()) steps[index].set(result, row);
}
