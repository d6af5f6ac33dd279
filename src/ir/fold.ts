import type { Attrs } from "./attributes.js";
import type { Op, Value } from "./core.js";
import type { FoldContext, LaneFunction, OpDef } from "./definition.js";
import { Constant } from "./dialects/arith/constant.js";
import type { Lane } from "./lanes.js";
import { elementOf } from "./types.js";

/** What a result is known to equal: another value, or the lanes of a constant. */
export type Folded = Value | Lane | readonly Lane[];

export function fold<A extends Attrs>(def: OpDef<A>, context: FoldContext<A>): Folded | undefined {
  const folded = def.fold?.(context);
  // A value in another layout is no stand-in.
  if (typeof folded === "object" && folded.type !== context.type) return undefined;
  return folded ?? foldConstants(def, context);
}

/** The meaning of an elementwise op for one lane. */
export function laneFunctionOf(op: Op): LaneFunction | undefined {
  return laneFunction(op.def, { operands: op.operands, attrs: op.attrs, type: op.result.type });
}

function laneFunction<A extends Attrs>(def: OpDef<A>, context: FoldContext<A>): LaneFunction | undefined {
  const operands = context.operands.map(({ type }) => elementOf(type));
  return def.evaluate?.({ operands, result: elementOf(context.type), attrs: context.attrs });
}

function foldConstants<A extends Attrs>(def: OpDef<A>, context: FoldContext<A>): Folded | undefined {
  if (!def.evaluate || !context.operands.every((operand) => operand.definedBy(Constant))) return undefined;
  const inputs = context.operands.map((operand) => operand.definedBy(Constant)?.attrs.value ?? 0);
  const evaluate = laneFunction(def, context) as LaneFunction;
  const laneAt = (lane: number): Lane => evaluate(...inputs.map((x) => (typeof x === "object" ? x[lane] : x)));
  const listed = inputs.find((input) => typeof input === "object");
  const lanes = listed ? listed.map((_, lane) => laneAt(lane)) : [laneAt(0)];
  // A constant cannot hold the payload of a NaN, which a bitcast must keep.
  if (def.name.endsWith("bitcast") && lanes.some(Number.isNaN)) return undefined;
  return listed ? lanes : lanes[0];
}
