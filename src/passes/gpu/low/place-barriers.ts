/**
 * Puts a barrier between writing a buffer and reading it, and between using a place and reusing it for another.
 *   before:  gpu.shared_store %a; gpu.shared_store %b; gpu.shared_load %a; gpu.shared_load %b
 *   after:   gpu.shared_store %a; gpu.shared_store %b; gpu.shared_barrier; gpu.shared_load %a; gpu.shared_load %b
 */
import { Builder, definePass, gpu, type Op, type OpDef, type OpOf } from "../../../ir/index.js";
import { separateHazards } from "../hazards.js";
import { endOf } from "./allocate-shared.js";

/** Threads never write each other's places in a buffer, so accesses of one kind to one buffer do not conflict. */
const KINDS = new Map<OpDef, "read" | "write" | "count">([
  [gpu.SharedLoad, "read"],
  [gpu.MatrixLoad, "read"],
  [gpu.SharedStore, "write"],
  [gpu.MatrixStore, "write"],
  [gpu.SharedIncrement, "count"],
]);

/** A thread may read a place that only it will write, while the others are writing theirs. */
const kindOf = (access: Op): string | undefined => (access.attrs.own ? "write" : KINDS.get(access.def));

const allocOf = (access: Op): OpOf<typeof gpu.Alloc> => access.operands[0].op as OpOf<typeof gpu.Alloc>;

function conflicts(earlier: Op, later: Op): boolean {
  const [first, second] = [allocOf(earlier), allocOf(later)];
  const [before, after] = [earlier, later].map(kindOf);
  if (first === second) return before !== after;
  const overlap = (first.attrs.offset ?? 0) < endOf(second) && (second.attrs.offset ?? 0) < endOf(first);
  return overlap && first.result.type === second.result.type && (before !== "read" || after !== "read");
}

export const placeBarriers = definePass("place-barriers", "Orders the accesses to workgroup memory.", (module) => {
  const numbers = new Map<Op, number>(module.body.opsOf(gpu.Alloc).map((alloc, number) => [alloc, number]));
  separateHazards(module.body, {
    isAccess: (op) => KINDS.has(op.def),
    keyOf: (access) => `${kindOf(access)} ${numbers.get(allocOf(access))}`,
    conflicts,
    isBarrier: (op) =>
      op.is(gpu.SharedBarrier) || op.is(gpu.WorkgroupMax) || (op.is(gpu.SharedLoad) && op.attrs.uniform === true),
    addBarrierBefore: (op) => void Builder.before(op).op(gpu.SharedBarrier, []),
  });
});
