/** The lazy ops that a sink pulls into its loops, each with the way in which its axes lie in the nest. */

import { type Op, type Shape, shapeOf, sourceAxes, type Value } from "../../../ir/index.js";
import { isLazy } from "./accesses.js";

/** A tile or view as one nest sees it. The same value may be placed in several ways, as in `x + x.T`. */
export interface Placed {
  readonly value: Value;
  /** For each axis of the value, the axis of the nest that it runs along; -1 where its size is 1. */
  readonly axes: readonly number[];
}

/** Something for each placed value. */
export class PlacedMap<T> {
  readonly #entries = new Map<Value, Map<string, T>>();

  get({ value, axes }: Placed): T | undefined {
    return this.#entries.get(value)?.get(axes.join());
  }

  set({ value, axes }: Placed, entry: T): void {
    this.#entries.set(value, (this.#entries.get(value) ?? new Map()).set(axes.join(), entry));
  }
}

/** Places a value so that its axes are those of the nest. */
export function aligned(value: Value): Placed {
  return { value, axes: shapeOf(value.type).map((size, axis) => (size > 1 ? axis : -1)) };
}

/** Whether each lane of the nest takes the lane at the same position. */
export function isAligned({ value, axes }: Placed, nestShape: Shape): boolean {
  return shapeOf(value.type).join() === nestShape.join() && axes.every((axis, own) => axis === own || axis < 0);
}

/** The operands of a lazy op, as they lie in the nest. */
export function placedOperands(op: Op, axes: readonly number[]): Placed[] {
  const sources = sourceAxes(op);
  return op.operands.map((value) => ({
    value,
    axes: shapeOf(value.type).map((size, axis) => (size > 1 ? axes[sources ? sources.indexOf(axis) : axis] : -1)),
  }));
}

/** Everything with axes that the sink needs, each after its operands. It ends at the results of other sinks. */
export function coneOf(sink: Op): Placed[] {
  const cone: Placed[] = [];
  const seen = new PlacedMap<true>();
  const visit = (placed: Placed): void => {
    if (placed.axes.length === 0 || seen.get(placed)) return;
    seen.set(placed, true);
    const { op } = placed.value;
    if (op && isLazy(op)) placedOperands(op, placed.axes).forEach(visit);
    cone.push(placed);
  };
  sink.operands.map(aligned).forEach(visit);
  return cone;
}
