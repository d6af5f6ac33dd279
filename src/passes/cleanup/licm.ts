/**
 * Moves an op out of a loop if it touches no memory and uses nothing that the loop defines.
 *   before:  scf.for %i ... { %s = arith.muli %n, %m; %t = arith.addi %i, %s }
 *   after:   %s = arith.muli %n, %m; scf.for %i ... { %t = arith.addi %i, %s }
 */
import { type Block, concatenate, definePass, isLoop, type Op, tt, type Value } from "../../ir/index.js";

export const licm = definePass("licm", "Moves invariant code out of loops.", (module) => {
  hoistInvariants(module.body);
});

/** Says whether anything moved. */
export function hoistInvariants(body: Block): boolean {
  let changed = false;
  const innermostFirst = body.walk().filter(isLoop).reverse();
  for (const loop of innermostFirst) {
    for (const op of concatenate(loop.regions.map((region) => region.ops))) {
      if (!isInvariant(op, loop)) continue;
      op.moveBefore(loop);
      changed = true;
    }
  }
  return changed;
}

function isInvariant(op: Op, loop: Op): boolean {
  const isOutside = (value: Value): boolean => !loop.encloses(value);
  if (op.regions.length === 0) return op.has("pure") && op.operands.every(isOutside);
  if (!op.is(tt.Reduce) && !op.is(tt.Scan)) return false;
  const isSelfContained = (inner: Op): boolean =>
    (inner.has("pure") || inner.has("terminator")) &&
    inner.operands.every((value) => op.encloses(value) || isOutside(value));
  return op.operands.every(isOutside) && op.regions[0].walk().every(isSelfContained);
}
