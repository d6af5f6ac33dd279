/** Where along a row the main mask of a nest is on. */

import { arith, type Builder, isConstant, type Op, type Value } from "../../../ir/index.js";
import { LANES } from "../machine.js";
import type { Leaf, NestPlan } from "./plan.js";
import { isInWindow } from "./row.js";

export interface RowBounds {
  /** The mask is on from `low` up to `high`. A cyclic window counts only for its first part. */
  readonly low: Value;
  readonly high: Value;
  /** The mask is off from here on. A multiple of the vector length. */
  readonly exterior: Value;
}

function boundingLeaves({ bounds, leaves }: NestPlan): Leaf[] {
  return bounds.map((window) => leaves.get(window) as Leaf);
}

/** The windows of the main mask that lie along the vector axis. */
export function windowsAlongRow(plan: NestPlan): Op[] {
  return boundingLeaves(plan).flatMap(({ op, axis }) => (axis === plan.vectorAxis ? [op] : []));
}

export function startsAtZero(plan: NestPlan): boolean {
  return windowsAlongRow(plan).every(({ operands: [low] }) => isConstant(low, 0));
}

export function boundsOfRow(builder: Builder, plan: NestPlan, position: readonly Value[]): RowBounds {
  let [low, high, end] = [0, plan.length, plan.length].map((bound) => builder.int(bound));
  const least = (bound: Value, next: Value): Value =>
    isConstant(bound, plan.length) ? next : builder.binary(arith.MinSI, bound, next);
  for (const {
    operands: [from, to],
    attrs,
  } of windowsAlongRow(plan)) {
    const wraps = attrs.mayWrap ? builder.compare("sgt", from, to) : builder.bool(false);
    low = builder.binary(arith.MaxSI, low, builder.select(wraps, 0, from));
    high = least(high, to);
    end = least(end, builder.select(wraps, plan.length, to));
  }
  const isRowOn = boundingLeaves(plan)
    .filter(({ axis }) => axis !== plan.vectorAxis)
    .reduce(
      (on, { op, axis }) => builder.and(on, isInWindow(builder, position[axis] ?? builder.int(0), op)),
      builder.bool(true),
    );
  const exterior = roundDown(builder, builder.add(end, LANES - 1), LANES);
  return { low, high: builder.select(isRowOn, high, 0), exterior: builder.select(isRowOn, exterior, 0) };
}

export function roundDown(builder: Builder, position: Value, multiple: number): Value {
  return builder.and(position, -multiple);
}
