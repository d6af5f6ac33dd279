/**
 * Starts the loads for a loop's next trip after this trip's operands are staged, so that they can use the same registers.
 *   before:  %next = scf.if { gpu.load }; gpu.shared_store %now; gpu.shared_barrier; ...; scf.yield %next
 *   after:   gpu.shared_store %now; gpu.shared_barrier; %next = scf.if { gpu.load }; ...; scf.yield %next
 */
import { type Block, definePass, gpu, hasEffect, type Op, type OpDef, scf } from "../../../ir/index.js";

const ARRAY_EFFECTS: readonly OpDef[] = [gpu.Store, gpu.Atomic, gpu.CompareExchange, gpu.Barrier];

export const delayPrefetch = definePass("delay-prefetch", "Moves early loads past the staging.", ({ body }) => {
  for (const loop of body.opsOf(scf.For)) delayLoads(loop.regions[0]);
});

function delayLoads(trip: Block): void {
  const { ops, terminator } = trip;
  const lastBarrier = ops.findLastIndex((op) => op.is(gpu.SharedBarrier));
  if (lastBarrier < 0 || trip.walk().some((op) => ARRAY_EFFECTS.includes(op.def))) return;
  const isForNextTrip = (op: Op): boolean =>
    op.results.every(({ users }) => [...users].every((user) => user === terminator));
  for (const op of ops.slice(0, lastBarrier)) {
    if (op.is(scf.If) && isForNextTrip(op) && onlyLoadsArrays(op)) op.moveBefore(ops[lastBarrier + 1]);
  }
}

function onlyLoadsArrays(op: Op): boolean {
  const reads = op.regions.flatMap((region) => region.walk()).filter((inner) => inner.has("reads"));
  return reads.length > 0 && reads.every((read) => read.is(gpu.Load)) && !hasEffect(op);
}
