/**
 * Starts each load for a loop's next trip once this trip's tile is staged, so that both can use the same registers.
 *   before:  %next = gpu.load; gpu.shared_store %now; gpu.shared_barrier; ...; scf.yield %next
 *   after:   gpu.shared_store %now; gpu.shared_barrier; %next = gpu.load; ...; scf.yield %next
 */
import { type Block, definePass, gpu, type Op, scf, shaderAttr, type Value } from "../../../ir/index.js";

export const delayPrefetch = definePass("delay-prefetch", "Moves early loads past the staging.", (module) => {
  const bindings = shaderAttr(module, "bindings");
  for (const loop of module.body.opsOf(scf.For)) {
    const [trip] = loop.regions;
    const { terminator } = trip;
    const places = new Map(trip.ops.map((op, place) => [op, place]));
    for (const [slot, next] of terminator.operands.entries()) {
      const load = next.definedBy(gpu.Load);
      if (load?.block !== trip || next.users.size > 1 || bindings[load.attrs.binding].access !== "read") continue;
      const last = lastUse(trip.args[slot + 1], trip, places);
      if (last && (places.get(last) ?? 0) > (places.get(load) ?? 0)) load.moveBefore(pastStaging(last));
    }
  }
});

/** The last op of the trip that uses a value, or that stages what is computed from it. */
function lastUse(value: Value, trip: Block, places: ReadonlyMap<Op, number>): Op | undefined {
  const reached = new Set(value.users);
  for (const op of reached) {
    const results = op.is(scf.Yield) && op.parent?.is(scf.If) ? op.parent.results : op.has("pure") ? op.results : [];
    for (const { users } of results) for (const user of users) reached.add(user);
  }
  const uses = [...value.users, ...[...reached].filter((op) => op.is(gpu.SharedStore) && op.block === trip)];
  const ops = uses.map((op) => op.ancestorIn(trip) as Op).filter((op) => op !== trip.terminator);
  return ops.toSorted((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0)).at(-1);
}

/** Loads that came between the staging and its barrier would keep the other threads waiting. */
function pastStaging(last: Op): Op {
  let barrier = last.is(gpu.SharedStore) ? last.next : undefined;
  while (barrier && !barrier.is(gpu.SharedBarrier)) barrier = barrier.next;
  return (barrier ?? last).next as Op;
}
