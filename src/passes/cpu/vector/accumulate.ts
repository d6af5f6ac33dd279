/** `cpu.accumulate` on the vectors of one trip. */

import { arith, type Builder, cpu, numberOf, type OpOf, type Value } from "../../../ir/index.js";
import { isUniform, uniformLane } from "../../cleanup/shape-patterns.js";
import { LANES } from "../machine.js";
import type { Span } from "../rows/row-builder.js";
import type { RowVector } from "./row-vector.js";
import { shuffled } from "./shuffles.js";
import { combineVectors, reducerFor, type Total } from "./totals.js";

type Accumulate = OpOf<typeof cpu.Accumulate>;

const elementsAt = (op: Accumulate, at: RowVector): Total =>
  cpu.accumulated(op).sources.map((source) => at.get(source));

/** At position zero there is nothing to combine with yet. */
function unlessFirst(builder: Builder, { position }: RowVector, alone: Total, combined: Total): Total {
  const isFirst = builder.compare("eq", position, 0);
  return combined.map((value, part) => builder.select(isFirst, alone[part], value));
}

export function accumulate(builder: Builder, op: Accumulate, total: Total, trip: readonly RowVector[]): Total {
  return (op.attrs.scans ? scan : reduce)(builder, op, total, trip);
}

/** A trip's vectors are combined among themselves first, so only one operation waits for the trip before. */
function reduce(builder: Builder, op: Accumulate, total: Total, trip: readonly RowVector[]): Total {
  const reducer = reducerFor(op.regions[0]);
  const tree = (vectors: readonly RowVector[], isEarlier: boolean): Total => {
    const half = vectors.length / 2;
    if (half < 1) return reducer[isEarlier ? "first" : "operand"](builder, elementsAt(op, vectors[0]));
    return reducer.combine(builder, tree(vectors.slice(0, half), true), tree(vectors.slice(half), false));
  };
  const ofTrip = tree(trip, false);
  const combined = reducer.combine(builder, total, ofTrip);
  return reducer.identity ? combined : unlessFirst(builder, trip[0], ofTrip, combined);
}

/** Takes in a whole span at once, if all its lanes are equal and the reduction allows it. */
export function accumulateAtOnce(builder: Builder, op: Accumulate, total: Total, [from, to]: Span): Total | undefined {
  const [reducer, { sources }] = [reducerFor(op.regions[0]), cpu.accumulated(op)];
  if (op.attrs.scans || !sources.every(isUniform)) return undefined;
  const elements = sources.map((source) => uniformLane(source, builder));
  const spread = (scalar: Value): Value => builder.splat(scalar, total[0].type);
  const vectors = builder.binary(arith.ShRUI, builder.sub(to, from), Math.log2(LANES));
  if (reducer.repeat) {
    return reducer.combine(
      builder,
      total,
      reducer.operand(builder, [spread(reducer.repeat(builder, elements[0], vectors))]),
    );
  }
  // Any other combiner gets there by doubling, which folds away for constants. It needs a total to go on from.
  const count = numberOf(vectors);
  if (!count || !numberOf(from)) return undefined;
  const times = (n: number): Total => {
    if (n === 1) return elements.map(spread);
    const half = times(n >> 1);
    const even = reducer.combine(builder, half, half);
    return n % 2 === 0 ? even : reducer.combine(builder, even, times(1));
  };
  return reducer.combine(builder, total, times(count));
}

/** Two rounds scan a vector: each lane takes in the one before it, and then the one two before it. */
const SCAN_ROUNDS = [
  { earlier: [0, 0, 1, 2], merged: [0, 5, 6, 7] },
  { earlier: [0, 1, 0, 1], merged: [0, 1, 6, 7] },
] as const;

function scan(builder: Builder, op: Accumulate, total: Total, trip: readonly RowVector[]): Total {
  const combine = (earlier: Total, later: Total): Total => combineVectors(builder, op.regions[0], earlier, later);
  return trip.reduce((carry, at, index) => {
    const within = SCAN_ROUNDS.reduce(
      (partial, { earlier, merged }) =>
        shuffled(builder, partial, merged, combine(shuffled(builder, partial, earlier), partial)),
      elementsAt(op, at),
    );
    const combined = combine(carry, within);
    const running = index === 0 ? unlessFirst(builder, at, within, combined) : combined;
    for (const [part, tile] of op.results.slice(total.length).entries()) at.set(tile, running[part]);
    return shuffled(builder, running, [3, 3, 3, 3]);
  }, total);
}
