/** Which memory the steps of a function of arrays use, and which they may change. */
import { array, elementCount, type Module, type Op, type Value } from "../../ir/index.js";

export const isMemory = ({ type }: Value): boolean => type.kind === "pointer";

/** The values from outside that an op's regions use, in the order of their first use. */
export function capturesOf(op: Op): Value[] {
  const inner = op.regions.flatMap((region) => region.walk());
  return [...new Set(inner.flatMap(({ operands }) => operands))].filter((value) => !op.encloses(value));
}

export function elementsIn(module: Module, memory: Value): number {
  const shape = memory.definedBy(array.Alloc)?.attrs.shape ?? module.parameterAttrs(memory.index)["tilec.shape"];
  return elementCount(shape ?? []);
}

/** One value for all memories that may overlap. */
export function allocationOf(module: Module, memory: Value): Value {
  const sharer = memory.op ? undefined : module.parameterAttrs(memory.index)["tilec.sharesWith"];
  return sharer === undefined ? memory : module.body.args[sharer];
}

/** The memories that a store, or a step with regions, may write. */
export function writtenBy(step: Op): Value[] {
  if (step.is(array.Store)) return [step.named.memory];
  return capturesOf(step).filter((value) => isMemory(value) && reaches(step, value, "writes"));
}

export function readBy(step: Op): Value[] {
  return capturesOf(step).filter((value) => isMemory(value) && reaches(step, value, "reads"));
}

/** Whether a pointer, or anything made from it, gets to an access with this trait. */
function reaches(step: Op, memory: Value, trait: "reads" | "writes"): boolean {
  const tainted = new Set([memory]);
  for (const value of tainted) {
    for (const user of value.users) {
      if (!step.encloses(user)) continue;
      if (user.has(trait)) return true;
      if (user.has("reads") || user.has("writes")) continue;
      const passer = user.has("terminator") ? (user.parent as Op) : user;
      const outputs = [...passer.results, ...passer.regions.flatMap(({ args }) => args)];
      for (const output of outputs) if (passer.regions.length === 0 || output.type === value.type) tainted.add(output);
    }
  }
  return false;
}
