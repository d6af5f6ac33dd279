/**
 * Short rows spend more time on finding their zones than in them. So a nest of short rows asks once whether its masks
 * are on everywhere and its indices straight from end to end, as they are in all but the last tiles of an array.
 * So does a nest that could go by bands.
 */

import { backwardSlice } from "../../../analysis/index.js";
import { type Builder, isConstant, numberOf, type Op, shapeOf, type Value, view } from "../../../ir/index.js";
import { bandAxisOf, keepsStreams } from "./bands.js";
import type { NestPlan } from "./plan.js";
import { isPiecewise, tryStretch } from "./trial.js";

const LONGEST_SHORT_ROW = 128;
/** Ragged short rows leave little for a longer trip. */
const RAGGED_UNROLL = 2;

export interface Versions {
  readonly isWhole: Value;
  readonly whole: NestPlan;
  /** Whether each row of a whole tile is to be taken as one stretch. */
  readonly isStretched: boolean;
  readonly ragged: NestPlan;
}

/** Builds the test in front of the nest, if it is worth a second version. */
export function testWholeTile(builder: Builder, plan: NestPlan): Versions | undefined {
  const { vectorAxis, length, outerAxes, shape, leaves, bounds, unroll } = plan;
  if (vectorAxis === undefined || outerAxes.every((axis) => shape[axis] === 1)) return undefined;
  // A constant window is never full, but it costs nothing to find its zones.
  const isOpen = (op: Op): boolean => op.is(view.Window) && op.operands.some((end) => numberOf(end) === undefined);
  const windows = [...leaves].filter(([, { op }]) => isOpen(op));
  const fullWindows = windows.map(([mask]) => mask);
  const whole = { ...plan, fullWindows, bounds: bounds.filter((mask) => !fullWindows.includes(mask)) };
  const isShort = length <= LONGEST_SHORT_ROW;
  const bandAxis = bandAxisOf(whole);
  if (!isShort && bandAxis === undefined) return undefined;

  const straight = straightLength(builder, whole);
  const canBand = bandAxis !== undefined && (straight !== undefined || !isPiecewise(whole));
  const bandsGain = canBand ? keepsStreams(builder, whole, bandAxis) : builder.bool(false);
  const isBanded = !isConstant(bandsGain, 0);
  if (!isShort && !isBanded) return undefined;

  const tests = windows.flatMap(
    ([
      ,
      {
        op: {
          operands: [low, high],
          result,
        },
      },
    ]) => [builder.compare("eq", low, 0), builder.compare("eq", high, shapeOf(result.type)[0])],
  );
  if (straight) tests.push(builder.compare("eq", straight, length));
  if (isBanded) tests.push(bandsGain);
  return {
    isWhole: tests.reduce((all, test) => builder.and(all, test), builder.bool(true)),
    whole: isBanded ? { ...whole, bandAxis, unroll: 1 } : whole,
    isStretched: straight !== undefined,
    ragged: isShort ? { ...plan, unroll: Math.min(unroll, RAGGED_UNROLL) } : plan,
  };
}

/** Where the first stretch ends, if rows go by stretches and that is the same in all of them. */
function straightLength(builder: Builder, plan: NestPlan): Value | undefined {
  if (plan.bounds.length > 0) return undefined;
  return tryStretch(plan, (stretch, trial) => {
    const end = stretch.end(trial, trial.int(plan.length));
    const isOwn = ({ block }: Value): boolean => block === trial.block;
    const sources = backwardSlice([end], (value) => (isOwn(value) && value.op?.operands) || []);
    if (!stretch.isLimited || [...sources].some((value) => isOwn(value) && !value.op?.has("pure"))) return undefined;
    for (const op of trial.block.ops) if (sources.has(op.result)) builder.block.insert(op, builder.anchor);
    return end;
  });
}
