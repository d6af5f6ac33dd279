/**
 * Turns each nest into loops over vectors, and each view into byte addresses.
 *   before:  cpu.nest { %mask = view.window 0, %n;  view.store %out, (view.load %x, %mask) * 2, %mask }
 *   after:   scf.for %i = 0 to %n & -16 step 16 { four times: cpu.store (cpu.load %x + %i) * 2, %out + %i }
 *            scf.for %i = %n & -16 to %n step 4 { the same for one vector, lane by lane where the mask ends }
 */

import { arith, Builder, cpu, definePass, elementOf, type Op, tt, type Value, view } from "../../../ir/index.js";
import { wasmTargetOf } from "../machine.js";
import { atomicScalar, type Sharing } from "./atomics.js";
import { buildLoops } from "./loops.js";
import { buildMatmul } from "./matmul.js";
import { addressIn, addressOf, loadScalar, storeScalar } from "./memory.js";

export const vectorize = definePass(
  "cpu-vectorize",
  "Expands loop nests and matrix products into vector code.",
  (module) => {
    const { body } = module;
    // Code that was not made for one launch may meet threads later, whatever its target says.
    const sharing: Sharing = module.attrs.exclusiveMemory && !wasmTargetOf(module).sharedMemory ? "private" : "shared";
    for (const nest of body.opsOf(cpu.Nest)) {
      buildLoops(nest, sharing);
      nest.erase();
    }
    for (const op of body.walk()) {
      if (op.is(cpu.Matmul)) {
        buildMatmul(op);
        op.erase();
      } else if (view.isAccess(op)) {
        op.replaceWith(lowerScalarAccess(op, sharing));
      } else if (op.is(tt.PtrToInt)) {
        const builder = Builder.before(op);
        op.replaceWith([builder.cast(arith.ExtUI, addressOf(builder, op.named.source), elementOf(op.result.type))]);
      }
    }
  },
);

function lowerScalarAccess(op: Op, sharing: Sharing): Value[] {
  const builder = Builder.before(op);
  const [place, ...operands] = op.operands;
  const element = elementOf(place.type);
  const address = addressIn(builder, place, []);
  const mask = view.maskOf(op);
  if (op.is(view.Load)) return [loadScalar(builder, element, address, mask, operands[1])];
  if (!op.is(view.Store))
    return [atomicScalar(builder, op, sharing, address, mask ? operands.slice(0, -1) : operands, mask)];
  storeScalar(builder, operands[0], address, mask);
  return [];
}
