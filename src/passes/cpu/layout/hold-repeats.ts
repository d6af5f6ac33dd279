/**
 * Computes a costly tile that repeats along its last axis for one period only. In a flat block, the angles of a rotary
 * embedding do, and so does whatever a norm works out for each channel.
 *   before:  %c = math.cos (view.load %angles[(%start + range(0, 1024)) % 96])
 *   after:   view.store %buffer, math.cos (view.load %angles[(%start + range(0, 1024)) % 96]), view.window 0, 96
 *            %c = view.load %buffer[range(0, 1024) % 96]
 */

import { backwardSlice, IndexAnalysis, lcm } from "../../../analysis/index.js";
import {
  arith,
  Builder,
  definePass,
  elementOf,
  i1,
  named,
  type Op,
  shapeOf,
  tensorType,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { shareCommonOps } from "../../cleanup/cse.js";
import { LANES } from "../machine.js";
import { allocate, viewOf } from "./buffers.js";
import { instructionsIn } from "./cost.js";
import { lengthOf, periodsIn } from "./periods.js";

/** As many as widening an f16 takes. */
const MIN_INSTRUCTIONS = 7;
/** Each period of the result is a stretch, and a short one would spend its time on finding its end. */
const LONG_PERIOD = 64;

export const holdRepeats = definePass(
  "cpu-hold-repeats",
  "Computes one period of a costly tile that repeats.",
  (module) => {
    const periods = periodsIn(module.body, new IndexAnalysis(module));
    const isLast = ({ results }: Op): boolean => !periods.has(results[0]);
    const held = [...periods].filter(
      ([tile, period]) => period > 1 && [...tile.users].some(isLast) && isCostly(tile, periods),
    );
    for (const [tile, period] of held) {
      const span = spanOf(period, lengthOf(tile));
      if (span) hold(tile, span, new Set([...tile.users].filter(isLast)));
    }
    // With one window, a sine and a cosine share a nest, and their argument needs no buffer.
    if (held.length > 0) shareCommonOps(module.body, (op) => op.is(arith.Constant) || op.is(view.Window));
  },
);

/** Only floats count, since integers mostly become scalars within a stretch. */
function isCostly(tile: Value, periods: ReadonlyMap<Value, number>): boolean {
  if (tile.type.kind !== "tensor" || tile.type.element.kind !== "float") return false;
  const varies = (value: Value): boolean => (periods.get(value) ?? 1) > 1 && elementOf(value.type).kind === "float";
  const cone = backwardSlice([tile], ({ op }) => op?.operands.filter(varies) ?? []);
  return instructionsIn([...cone].flatMap(({ op }) => (op?.has("elementwise") ? op : []))) >= MIN_INSTRUCTIONS;
}

/** How many lanes to compute: whole periods and whole vectors, and at most half of the row. */
function spanOf(period: number, length: number): number | undefined {
  let span = lcm(period, LANES);
  while (span < LONG_PERIOD && 16 * span <= length) span *= 2;
  return 2 * span <= length ? span : undefined;
}

function hold(tile: Value, span: number, users: ReadonlySet<Op>): void {
  const [builder, shape, length] = [Builder.following(tile), shapeOf(tile.type), lengthOf(tile)];
  const axis = shape.length - 1;
  const alongAxis = (line: Value): Value => builder.along(axis, shape.length, line);
  const buffer = allocate(
    builder,
    tensorType(shape.with(axis, 2 ** Math.ceil(Math.log2(span))), elementOf(tile.type)),
    "dense",
    tile.name,
  );
  const first = builder.value(view.Window, [builder.int(0), builder.int(span)], {}, tensorType([length], i1));
  builder.op(view.Store, [viewOf(builder, { ...buffer, shape }), tile, builder.broadcast(alongAxis(first), shape)]);
  const places = builder.binary(arith.RemUI, builder.value(tt.MakeRange, [], { start: 0, end: length }), span);
  const repeated = viewOf(builder, { ...buffer, shape, strides: buffer.strides.with(axis, 0) }, [alongAxis(places)]);
  tile.replaceUses(named(tile.name, builder.value(view.Load, [repeated])), (user) => users.has(user));
}
