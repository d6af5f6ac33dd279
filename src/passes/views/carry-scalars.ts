/**
 * Where control flow carries a tile of integers that only ever moves as a whole, carries how far it has moved.
 *   before:  scf.for ... iter_args(%o = %offsets) { use %o; scf.yield %o + splat(%step) }
 *   after:   scf.for ... iter_args(%d = %c0) { use %offsets + splat(%d); scf.yield %d + %step }
 */

import { backwardSlice } from "../../analysis/index.js";
import {
  arith,
  type Block,
  Builder,
  definePass,
  elementOf,
  incomingValues,
  Junction,
  type Op,
  type Value,
} from "../../ir/index.js";
import { isUniform, uniformLane } from "../cleanup/shape-patterns.js";
import { buildCompanions } from "./companions.js";

export const carryScalars = definePass("carry-scalars", "Carries a scalar for a tile that moves whole.", ({ body }) => {
  const junctions = body.walk().flatMap((op) => (op.regions.length > 0 ? Junction.allOf(op) : []));
  const carried = junctions.flatMap(({ slots }) => slots.flatMap(({ junction, index }) => junction.outputs(index)));
  const origins = findOrigins(carried.filter(({ type }) => type.kind === "tensor" && type.element.kind === "int"));
  if (origins.size > 0) carryDistances(body, origins);
});

/** The tile of which `value` is a shifted copy, if it is `tile + uniform` or `tile - uniform`. */
function shiftedTile({ op }: Value): Value | undefined {
  if (!op?.is(arith.AddI) && !op?.is(arith.SubI)) return undefined;
  const [lhs, rhs] = op.operands;
  if (isUniform(rhs)) return lhs;
  return op.is(arith.AddI) && isUniform(lhs) ? rhs : undefined;
}

function sourcesOf(value: Value): Value[] {
  return incomingValues(value) ?? [shiftedTile(value)].filter((tile) => tile !== undefined);
}

/** The one tile that each carried value is a shifted copy of, for those that have one. */
function findOrigins(carried: readonly Value[]): Map<Value, Value> {
  const slice = [...backwardSlice(carried, sourcesOf)].reverse();
  const origins = new Map<Value, Value | "several">();
  for (let changed = true; changed; ) {
    changed = false;
    for (const value of slice) {
      const sources = sourcesOf(value);
      const found = new Set(sources.length === 0 ? [value] : sources.flatMap((source) => origins.get(source) ?? []));
      const [origin] = found.size > 1 ? (["several"] as const) : found;
      changed ||= origin !== origins.get(value);
      if (origin) origins.set(value, origin);
    }
  }
  return new Map(
    carried.flatMap((value) => {
      const origin = origins.get(value);
      const flow = Junction.slotOf(value)?.junction.op as Op;
      return origin && origin !== "several" && !flow.encloses(origin) ? [[value, origin] as const] : [];
    }),
  );
}

function carryDistances(body: Block, origins: ReadonlyMap<Value, Value>): void {
  const distances = buildCompanions(body, origins.keys(), {
    typeOf: ({ type }) => elementOf(type),
    sources: (value) => (shiftedTile(value) ? sourcesOf(value) : undefined),
    derive(value, [distance], builder) {
      const { def, operands } = value.op as Op;
      const step = operands[operands[0] === shiftedTile(value) ? 1 : 0];
      return builder.binary(def, distance, uniformLane(step, builder));
    },
    start: ({ type }, builder) => builder.constant(0, elementOf(type)),
  });
  for (const [value, origin] of origins) {
    const builder = Builder.following(value);
    const moved = builder.add(origin, builder.splat(distances.get(value) as Value, value.type));
    moved.name ??= value.name;
    value.replaceUses(moved);
  }
}
