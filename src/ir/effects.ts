import type { Op } from "./core.js";
import { While } from "./dialects/scf.js";

/** Whether the op, or one in its regions, has the trait. */
function anywhere(op: Op, trait: "reads" | "writes"): boolean {
  if (op.has(trait)) return true;
  for (const region of op.regions) {
    for (let inner = region.first; inner; inner = inner.next) if (anywhere(inner, trait)) return true;
  }
  return false;
}

export const readsMemory = (op: Op): boolean => anywhere(op, "reads");
export const hasEffect = (op: Op): boolean => anywhere(op, "writes");
/** A loop that polls memory has a purpose even if it gives nothing: what follows it waits for another program. */
export const mayWait = (op: Op): boolean => op.is(While) && readsMemory(op);

/** Whether erasing the op would change nothing. */
export function isDead(op: Op): boolean {
  const isUnused = !op.has("terminator") && op.results.every((result) => result.users.size === 0);
  return isUnused && !hasEffect(op) && !mayWait(op);
}
