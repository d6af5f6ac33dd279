/**
 * Makes each access take effect whole and in order, by a barrier wherever another thread's earlier access may have
 * touched the same place. None is needed where each place stays with one thread.
 *   before:  view.store %x[0 ...]; view.load %x[1 ...]
 *   after:   view.store %x[0 ...]; gpu.barrier; view.load %x[1 ...]
 */

import { backwardSlice, hasDistinctLanes, IndexAnalysis, mayOverlap } from "../../../analysis/index.js";
import {
  arith,
  Builder,
  definePass,
  gpu,
  isConstant,
  type Module,
  type Op,
  scf,
  shapeOf,
  type Value,
  view,
} from "../../../ir/index.js";
import { sameLayout } from "../bit-layout.js";
import { separateHazards } from "../hazards.js";
import { layoutOfAccess } from "../runs.js";

export const orderAccesses = definePass("order-accesses", "Puts barriers between accesses to one place.", (module) => {
  const analysis = new IndexAnalysis(module);
  separateHazards(module.body, {
    isAccess: view.isAccess,
    keyOf: (access) => access,
    conflicts(earlier, later, sameTrip) {
      if (!mayInterfere(module, earlier, later)) return false;
      const accessed = view.viewOf(later);
      if (view.viewOf(earlier) !== accessed || !staysWithOneThread(earlier, later)) return true;
      return !sameTrip && !movesByWholeRows(accessed, analysis);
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

/** Of two accesses to one view. Copies of an element are all loaded, but only the first is stored. */
function staysWithOneThread(earlier: Op, later: Op): boolean {
  const [first, second] = [earlier, later].map(layoutOfAccess);
  const hasCopies = first.threads.length === 0 || first.threads.includes(0);
  const bothWrite = earlier.has("writes") && later.has("writes");
  return sameLayout(first, second) && hasDistinctLanes(view.viewOf(later)) && (bothWrite || !hasCopies);
}

/** Whether a contiguous row, from one trip to any other, moves by whole rows, so that no place changes its thread. */
function movesByWholeRows(accessed: Value, analysis: IndexAnalysis): boolean {
  let outermost: Op | undefined;
  for (let op = accessed.block?.parent; op; op = op.parent) if (op.is(scf.For) || op.is(scf.While)) outermost = op;
  if (!outermost) return true;
  const { offset, strides } = view.partsOf(accessed);
  const shape = shapeOf(accessed.type);
  if (shape.length !== 1 || !isConstant(strides[0], 1)) return false;
  const termsOf = (value: Value): readonly Value[] => value.definedBy(arith.AddI)?.operands ?? [];
  return [...backwardSlice([offset], termsOf)].every(
    (term) => termsOf(term).length > 0 || !outermost.encloses(term) || analysis.divisor(term) >= shape[0],
  );
}
