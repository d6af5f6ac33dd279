/**
 * Computes a costly tile that repeats along its last axis for one period only. The angles of a rotary embedding do,
 * when a flat block covers many heads.
 *   before:  %c = math.cos (view.load %angles[range(0, 1024) % 32])
 *   after:   view.store %buffer, math.cos (view.load %angles[range(0, 1024) % 32]), view.window 0, 32
 *            %c = view.load %buffer[range(0, 1024) % 32]
 */

import { IndexAnalysis } from "../../../analysis/index.js";
import {
  Builder,
  definePass,
  elementOf,
  i1,
  named,
  shapeOf,
  tensorType,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { isTile } from "./accesses.js";
import { allocate, viewOf } from "./buffers.js";
import { isTranscendental } from "./cost.js";

const MIN_REPEATS = 4;

export const holdRepeats = definePass(
  "cpu-hold-repeats",
  "Computes one period of a costly tile that repeats.",
  (module) => {
    const analysis = new IndexAnalysis(module);
    const periods = new Map<Value, number>();
    for (const op of module.body.walk()) {
      const isCostly = isTranscendental(op) || op.operands.some((operand) => periods.has(operand));
      const period = isCostly && op.has("elementwise") && op.has("pure") && periodOf(analysis, op.result);
      if (period) periods.set(op.result, period);
    }
    for (const [tile, period] of periods) {
      if ([...tile.users].some(({ results }) => !periods.has(results[0]))) hold(tile, period, periods);
    }
  },
);

function periodOf(analysis: IndexAnalysis, tile: Value): number | undefined {
  if (!isTile(tile)) return undefined;
  const length = shapeOf(tile.type).at(-1) as number;
  const steps = analysis.of(tile).steps.slice(0, Math.log2(length));
  const period = 2 ** (steps.findLastIndex((step) => step !== 0) + 1);
  return period >= LANES && period * MIN_REPEATS <= length ? period : undefined;
}

/** Users that repeat too go on from the tile itself. */
function hold(tile: Value, period: number, repeating: ReadonlyMap<Value, number>): void {
  const users = new Set([...tile.users].filter(({ results }) => !repeating.has(results[0])));
  const [builder, shape] = [Builder.following(tile), shapeOf(tile.type)];
  const [axis, length] = [shape.length - 1, shape[shape.length - 1]];
  const alongAxis = (line: Value): Value => builder.along(axis, shape.length, line);
  const buffer = allocate(builder, tensorType(shape.with(axis, period), elementOf(tile.type)), "dense", tile.name);
  const first = builder.value(view.Window, [builder.int(0), builder.int(period)], {}, tensorType([length], i1));
  builder.op(view.Store, [viewOf(builder, { ...buffer, shape }), tile, builder.broadcast(alongAxis(first), shape)]);
  const places = alongAxis(builder.and(builder.value(tt.MakeRange, [], { start: 0, end: length }), period - 1));
  const repeated = viewOf(builder, { ...buffer, shape, strides: buffer.strides.with(axis, 0) }, [places]);
  tile.replaceUses(named(tile.name, builder.value(view.Load, [repeated])), (user) => users.has(user));
}
