/** Reductions and scans. Along the vector axis the totals live in registers; across it, in a row of scratch memory. */

import { type Builder, cpu, elementOf, type Op, type OpOf, type Value, vector, vectorType } from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { addressIn, store } from "./memory.js";
import { applyCombiner, type Reducer, reducerFor, type Total } from "./reducers.js";
import type { Position, Row } from "./row.js";
import { shuffled } from "./shuffles.js";
import type { Step } from "./step.js";

export type Fold = OpOf<typeof cpu.Reduce>;

/** A fold along the vector axis, whose total is carried by the loops of one row. */
export interface RunningFold {
  start(builder: Builder): Total;
  /** Takes in the vectors of one trip. */
  advance(builder: Builder, total: Total, steps: readonly Step[]): Total;
  /** Takes in `count` vectors at once if they are all known to be equal, and that can be done. */
  skip?(builder: Builder, total: Total, row: Row, count: Value): Total | undefined;
  finish?(builder: Builder, total: Total, position: Position): void;
}

export function runningFold(fold: Fold): RunningFold {
  return (fold as Op).is(cpu.Scan) ? runningScan(fold) : runningReduction(fold, reducerFor(fold.regions[0]));
}

function elementsAt(fold: Fold, step: Step): Total {
  return cpu.foldOperands(fold).sources.map((source) => step.get(source));
}

function zeros(builder: Builder, fold: Fold): Total {
  return cpu.foldOperands(fold).sources.map(({ type }) => builder.constant(0, vectorType(LANES, elementOf(type))));
}

/** At position zero there is nothing to combine with yet. */
function unlessFirst(builder: Builder, position: Value, alone: Total, combined: Total): Total {
  const isFirst = builder.compare("eq", position, 0);
  return combined.map((value, part) => builder.select(isFirst, alone[part], value));
}

function runningReduction(fold: Fold, reducer: Reducer): RunningFold {
  const { sources, totals } = cpu.foldOperands(fold);
  const type = vectorType(LANES, elementOf(sources[0].type));
  const absorb = (builder: Builder, total: Total, elements: Total): Total =>
    reducer.combine(builder, total, reducer.operand(builder, elements));
  return {
    start: (builder) => reducer.identity?.map((lane) => builder.constant(lane, type)) ?? zeros(builder, fold),

    // A trip's vectors are combined among themselves first, so only one operation waits for the trip before.
    advance(builder, total, steps) {
      const [first, ...others] = steps.map((step) => elementsAt(fold, step));
      const ofTrip = others.reduce(
        (partial, elements) => absorb(builder, partial, elements),
        others.length > 0 ? reducer.first(builder, first) : reducer.operand(builder, first),
      );
      const combined = reducer.combine(builder, total, ofTrip);
      return reducer.identity ? combined : unlessFirst(builder, steps[0].position, ofTrip, combined);
    },

    skip(builder, total, row, count) {
      const form = row.formOf(sources[0]);
      if (form.kind !== "uniform" || !reducer.repeat) return undefined;
      return absorb(builder, total, [builder.splat(reducer.repeat(builder, form.value, count), type)]);
    },

    finish(builder, total, position) {
      const halves = reducer.combine(builder, total, shuffled(builder, total, [2, 3, 0, 1]));
      const whole = reducer.combine(builder, halves, shuffled(builder, halves, [1, 0, 3, 2]));
      reducer.result(builder, whole).forEach((value, part) => {
        store(builder, builder.value(vector.Extract, [value], { lane: 0 }), addressIn(builder, totals[part], position));
      });
    },
  };
}

/** Two rounds scan a vector: each lane takes in the one before it, and then the one two before it. */
const SCAN_ROUNDS = [
  { earlier: [0, 0, 1, 2], merged: [0, 5, 6, 7] },
  { earlier: [0, 1, 0, 1], merged: [0, 1, 6, 7] },
] as const;

function runningScan(fold: Fold): RunningFold {
  return {
    start: (builder) => zeros(builder, fold),
    advance(builder, total, steps) {
      const combine = (earlier: Total, later: Total): Total =>
        applyCombiner(builder, fold.regions[0], [...earlier, ...later]);
      return steps.reduce((carry, step, index) => {
        const within = SCAN_ROUNDS.reduce(
          (partial, { earlier, merged }) =>
            shuffled(builder, partial, merged, combine(shuffled(builder, partial, earlier), partial)),
          elementsAt(fold, step),
        );
        const combined = combine(carry, within);
        const running = index === 0 ? unlessFirst(builder, step.position, within, combined) : combined;
        for (const [part, result] of fold.results.entries()) step.set(result, running[part]);
        return shuffled(builder, running, [3, 3, 3, 3]);
      }, total);
    },
  };
}

/** Steps of a fold along an outer axis, which follow one another along that axis. */
export function foldAcross(builder: Builder, fold: Fold, steps: readonly Step[]): void {
  const [{ totals }, [first]] = [cpu.foldOperands(fold), steps];
  let running: Total = totals.map((place) => first.read(place));
  for (const step of steps) {
    const elements = elementsAt(fold, step);
    running = applyCombiner(builder, fold.regions[0], [...running, ...elements]);
    if (step === first) running = unlessFirst(builder, step.row.position[fold.attrs.axis], elements, running);
    for (const [part, result] of fold.results.entries()) step.set(result, running[part]);
  }
  for (const [part, place] of totals.entries()) first.write(place, running[part]);
}
