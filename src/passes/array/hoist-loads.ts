/**
 * Takes a load out of the loops within a `forall`, if its place stays the same and no trip writes that memory. It may
 * then run where it did not before, so it is masked by the size of the memory.
 *   before:  scf.while { %c = tt.load %p; ... }
 *   after:   %c = tt.load %p, %is_inside;  scf.while { ... }
 */
import { array, Builder, definePass, loopsAround, type Module, type Op, tt, type Value } from "../../ir/index.js";
import { allocationOf, elementsIn, writtenBy } from "./memory.js";

export const hoistLoads = definePass(
  "hoist-loads",
  "Loads once what a loop within a forall would load on each trip.",
  (module) => {
    for (const forall of module.body.opsOf(array.Forall)) {
      const written = writtenBy(forall).map((memory) => allocationOf(module, memory));
      for (const load of forall.regions[0].opsOf(tt.Load)) {
        const { pointer, mask } = load.named;
        const [memory, offset] = pointer.definedBy(tt.AddPtr)?.operands ?? [pointer];
        const loop = loopsAround(load).findLast((each) => isInvariant(pointer, each));
        if (loop && !mask && !forall.encloses(memory) && !written.includes(allocationOf(module, memory)))
          hoist(module, load, loop, memory, offset);
      }
    }
  },
);

function isInvariant(value: Value, loop: Op): boolean {
  const sources = new Set([value]);
  for (const source of sources) {
    if (!loop.encloses(source)) continue;
    if (!source.op?.has("pure")) return false;
    for (const operand of source.op.operands) sources.add(operand);
  }
  return true;
}

function hoist(module: Module, load: Op, loop: Op, memory: Value, offset: Value | undefined): void {
  const move = (op: Op): void => {
    for (const operand of op.operands) if (loop.encloses(operand)) move(operand.op as Op);
    op.moveBefore(loop);
  };
  move(load);
  load.setOperands([load.source, Builder.before(load).compare("ult", offset ?? 0, elementsIn(module, memory))]);
}
