import { type Block, isLoop, type Op, scf } from "../../ir/index.js";

/** How threads may get in each other's way in one kind of memory. */
export interface HazardRules {
  /** Whether the op uses that memory. */
  isAccess(op: Op): boolean;
  /** Accesses with the same key conflict with the same others, so only one of them need be remembered. */
  keyOf(access: Op): unknown;
  /** `sameTrip` says that no loop has gone round between the two. */
  conflicts(earlier: Op, later: Op, sameTrip: boolean): boolean;
  isBarrier(op: Op): boolean;
  addBarrierBefore(op: Op): void;
}

/** The accesses since the last barrier, by key. */
type Pending = Map<unknown, { readonly op: Op; readonly sameTrip: boolean }>;

/** Past this many, a barrier is cheaper than comparing each access with all of them. */
const MOST_PENDING = 256;

/** Puts a barrier before each access that conflicts with one that may have run since the last barrier. */
export function separateHazards(body: Block, rules: HazardRules): void {
  const separate = (pending: Pending, access: Op, place: Op): void => {
    const isUnsafe = [...pending.values()].some((earlier) => rules.conflicts(earlier.op, access, earlier.sameTrip));
    if (!isUnsafe && pending.size <= MOST_PENDING) return;
    rules.addBarrierBefore(place);
    pending.clear();
  };

  const visit = (block: Block, before: Pending): Pending => {
    let pending: Pending = new Map(before);
    for (const op of block.ops) {
      if (rules.isBarrier(op)) pending.clear();
      else if (rules.isAccess(op)) {
        separate(pending, op, op);
        const key = rules.keyOf(op);
        pending.set(key, { op, sameTrip: pending.get(key)?.sameTrip ?? true });
      } else if (op.is(scf.If)) pending = joined(visit(op.regions[0], pending), visit(op.regions[1], pending));
      else if (isLoop(op)) pending = visitLoop(op, pending);
    }
    return pending;
  };

  const tails = new Map<Op, Pending>();
  const visitLoop = (loop: Op, before: Pending): Pending => {
    const trip = (start: Pending): Pending[] => {
      const ends: Pending[] = [];
      for (const region of loop.regions) ends.push(visit(region, ends.at(-1) ?? start));
      return ends;
    };
    // What one trip leaves for the next is found once, so that nested loops do not take exponential time.
    if (!tails.has(loop)) {
      const tail = trip(new Map()).at(-1) as Pending;
      tails.set(loop, new Map(Array.from(tail, ([key, { op }]) => [key, { op, sameTrip: false }])));
      trip(tails.get(loop) as Pending);
    }
    // A conflict with what came before the loop needs one barrier there, not one on every trip.
    for (const op of loop.regions.flatMap((region) => region.ops)) {
      if (rules.isBarrier(op)) break;
      if (rules.isAccess(op)) separate(before, op, loop);
    }
    const [afterFirstRegion] = trip(joined(before, tails.get(loop) as Pending));
    return loop.is(scf.While) ? afterFirstRegion : joined(before, afterFirstRegion);
  };

  visit(body, new Map());
}

function joined(first: Pending, second: Pending): Pending {
  const all = new Map(first);
  for (const [key, access] of second) if (all.get(key)?.sameTrip !== false) all.set(key, access);
  return all;
}
