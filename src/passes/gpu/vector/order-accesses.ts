/**
 * Makes each access take effect whole and in order, by a barrier wherever another thread's earlier access may have
 * touched the same place. None is needed where the places differ, or each stays with one thread.
 *   before:  view.store %x[0 ...]; view.load %x[1 ...]
 *   after:   view.store %x[0 ...]; gpu.barrier; view.load %x[1 ...]
 */

import { type Axis, hasDistinctLanes, IndexAnalysis, LONGEST_SPAN, mayOverlap } from "../../../analysis/index.js";
import {
  arith,
  Builder,
  definePass,
  gpu,
  loopsAround,
  type Module,
  numberOf,
  type Op,
  type Value,
  view,
} from "../../../ir/index.js";
import { sameLayout, sumOf } from "../bit-layout.js";
import { separateHazards } from "../hazards.js";
import { layoutOfAccess, type RunNotes } from "../runs.js";

export const orderAccesses = definePass("order-accesses", "Puts barriers between accesses to one place.", (module) => {
  const analysis = new IndexAnalysis(module);
  separateHazards(module.body, {
    isAccess: view.isAccess,
    keyOf: (access) => access,
    conflicts(earlier, later, sameTrip) {
      if (!mayInterfere(module, earlier, later)) return false;
      const [first, second] = [earlier, later].map(view.viewOf);
      const shift = shiftBetween(first, second);
      if (shift === undefined || (shift === 0 && !staysWithOneThread(earlier, later))) return true;
      const trips = sameTrip ? [] : [axisOfTrips(second, analysis)];
      return !hasDistinctLanes(second, [{ size: shift === 0 ? 1 : 2, stride: Math.abs(shift) }, ...trips]);
    },
    isBarrier: (op) => op.is(gpu.Barrier),
    addBarrierBefore: (op) => void Builder.before(op).op(gpu.Barrier, []),
  });
});

function mayInterfere(module: Module, earlier: Op, later: Op): boolean {
  const writes = earlier.has("writes") || later.has("writes");
  return writes && mayOverlap(module, view.viewOf(earlier), view.viewOf(later)) && !commute(earlier, later);
}

/** Updates of one kind may land in any order, if nobody looks at what was there. */
function commute(earlier: Op, later: Op): boolean {
  if (!earlier.is(view.AtomicRMW) || !later.is(view.AtomicRMW)) return false;
  const isBlind = earlier.result.users.size + later.result.users.size === 0;
  return isBlind && earlier.attrs.kind === later.attrs.kind && later.attrs.kind !== "exch";
}

/** Of two accesses to the same places. Copies of an element are all loaded, but only the first is stored. */
function staysWithOneThread(earlier: Op, later: Op): boolean {
  const [first, second] = [earlier, later].map(layoutOfAccess);
  const hasCopies = first.threads.length === 0 || first.threads.includes(0);
  const bothWrite = earlier.has("writes") && later.has("writes");
  // In a chain of pairs, an element may be stored by the next thread.
  const [before, after] = [earlier, later].map(({ attrs }) => (attrs as RunNotes)["gpu.chain"]);
  if (earlier.has("writes") && before !== after) return false;
  return sameLayout(first, second) && (bothWrite || !hasCopies);
}

/** A deeper sum is one term, since every pair of accesses would walk the sums of an unrolled loop. */
const DEEPEST_SUM = 4;

function termsOf(sum: Value, depth = 0): Value[] {
  const terms = depth < DEEPEST_SUM ? sum.definedBy(arith.AddI)?.operands : undefined;
  return terms?.flatMap((term) => termsOf(term, depth + 1)) ?? [sum];
}

/** How far one view lies from the other, if they differ only by a constant. */
function shiftBetween(first: Value, second: Value): number | undefined {
  const [a, b] = [first, second].map(view.partsOf);
  const [parts, others] = [a, b].map(({ array, strides, indices }) => [array, ...strides, ...indices]);
  const isAlike = parts.length === others.length && parts.every((part, place) => part === others[place]);
  if (first.type !== second.type || !isAlike) return undefined;
  const counts = new Map<Value, number>();
  for (const term of termsOf(a.offset)) counts.set(term, (counts.get(term) ?? 0) - 1);
  for (const term of termsOf(b.offset)) counts.set(term, (counts.get(term) ?? 0) + 1);
  const unshared = [...counts].filter(([, count]) => count !== 0);
  const shift = sumOf(unshared.map(([term, count]) => count * (numberOf(term) ?? Number.NaN)));
  return Number.isNaN(shift) ? undefined : shift;
}

/** How a view moves from one trip of the loops around it to any other. */
function axisOfTrips(accessed: Value, analysis: IndexAnalysis): Axis {
  const outermost = loopsAround(accessed).at(-1);
  const moving = termsOf(view.partsOf(accessed).offset).filter((term) => outermost?.encloses(term));
  // Trips past the longest span are not counted. Four fill it, so that no other axis finds room beyond them.
  const stride = Math.min(LONGEST_SPAN / 4, ...moving.map((term) => analysis.divisor(term)));
  const distance = sumOf(moving.map((term) => analysis.of(term).max - analysis.of(term).min));
  return { stride, size: Math.min(Math.floor(distance / stride) + 1, LONGEST_SPAN / stride) };
}
