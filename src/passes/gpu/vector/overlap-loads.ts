/**
 * Starts the loads from read-only arrays before an earlier op makes the thread wait for memory. A conversion does, and
 * so does a masked load from a written array, which drivers compile to branches that end in a copy of the result.
 *   before:  %a = view.load %in_out, %mask; %b = view.load %in
 *   after:   %b = view.load %in; %a = view.load %in_out, %mask
 */
import { backwardSlice } from "../../../analysis/index.js";
import { definePass, gpu, type Op, shaderAttr, tt, type Value, view } from "../../../ir/index.js";
import { bindingNumber } from "./assign-bindings.js";

/** Past so many ops, a load would hold its registers for too long. */
const FARTHEST = 64;

export const overlapLoads = definePass("overlap-loads", "Starts loads before a thread waits for others.", (module) => {
  const ops = module.body.walk();
  if (ops.some((op) => op.is(tt.Dot))) return;
  const bindings = shaderAttr(module, "bindings");
  const isReadOnly = (op: Op): boolean =>
    op.is(view.Load) && !op.attrs.isVolatile && bindings[bindingNumber(bindings, op)].access === "read";
  const waits = (op: Op): boolean =>
    op.is(gpu.ConvertLayout) || (op.is(view.Load) && op.named.mask !== undefined && !isReadOnly(op));
  for (const wait of ops.filter(waits)) {
    const passed = new Set([wait]);
    for (const op of opsAfter(wait)) {
      passed.add(op);
      if (isReadOnly(op)) hoist(op, wait, passed);
    }
  }
});

/** Up to the next reduction, branch, loop or write. */
function opsAfter(first: Op): Op[] {
  const ops: Op[] = [];
  for (let op = first.next; op && ops.length < FARTHEST && !op.regions.length && !op.has("writes"); op = op.next)
    ops.push(op);
  return ops;
}

/** Moves a load and its address before `wait`, unless it needs what is waited for. `passed` are the ops in between. */
function hoist(load: Op, wait: Op, passed: Set<Op>): void {
  const sourcesOf = ({ op }: Value): readonly Value[] => (op && passed.has(op) ? op.operands : []);
  const sources = new Set(Array.from(backwardSlice(load.results, sourcesOf), ({ op }) => op));
  const needed = [...passed].filter((op) => sources.has(op));
  if (needed.some((op) => op === wait || (op !== load && !op.has("pure")))) return;
  for (const op of needed) {
    op.moveBefore(wait);
    passed.delete(op);
  }
}
