/** Loads that are contiguous across rows: a square of them is read by vectors, and turned over with shuffles. */

import { type Builder, elementOf, numberOf, type Op, type Value, vector, vectorType, view } from "../../../ir/index.js";
import { contiguousAxis } from "../layout/axes.js";
import { LANES } from "../machine.js";
import { EACH_LANE, load } from "./memory.js";
import type { Step } from "./step.js";

/** Runs a load for the steps of consecutive rows along `axis`, if it can be done as a square. Says whether it was. */
export function loadSquare(builder: Builder, op: Op, axis: number, steps: readonly Step[]): boolean {
  if (!op.is(view.Load)) return false;
  const [place, mask] = op.operands;
  const isWhole = steps.every(
    ({ row }) => (!mask || row.constantOf(mask) === 1) && row.trackOf(place).indices.length === 0,
  );
  if (!isWhole || contiguousAxis(place) !== axis || numberOf(view.partsOf(place).strides[axis]) !== 1) return false;
  const type = vectorType(LANES, elementOf(place.type));
  const columns = EACH_LANE.map((lane) => load(builder, type, steps[0].lanesOf(place, lane).address));
  transposed(builder, columns).forEach((row, index) => {
    steps[index].set(op.result, row);
  });
  return true;
}

function transposed(builder: Builder, [a, b, c, d]: readonly Value[]): Value[] {
  const mix = (first: Value, second: Value, orders: readonly number[][]): Value[] =>
    orders.map((lanes) => builder.value(vector.Shuffle, [first, second], { lanes }));
  const interleaved = [
    [0, 4, 1, 5],
    [2, 6, 3, 7],
  ];
  const [top, bottom] = [mix(a, b, interleaved), mix(c, d, interleaved)];
  return top.flatMap((pairs, half) =>
    mix(pairs, bottom[half], [
      [0, 1, 4, 5],
      [2, 3, 6, 7],
    ]),
  );
}
