/**
 * Removes whatever no effect depends on, values that only go round a loop included.
 *   before:  %sum, %unused = scf.for ... iter_args(%a = %x, %b = %y) { ...; scf.yield %a2, %b2 }
 *   after:   %sum = scf.for ... iter_args(%a = %x) { ...; scf.yield %a2 }
 */
import { type Block, definePass, Junction, type Op, scf, type Value } from "../../ir/index.js";

export const dce = definePass("dce", "Removes code that has no effect.", (module) => void removeDeadCode(module.body));

/** Says whether anything went. */
export function removeDeadCode(body: Block): boolean {
  const { liveOps, liveValues } = findLive(body);
  let changed = false;
  for (const op of body.walk()) {
    if (!op.block) continue;
    if (!liveOps.has(op) && !op.has("terminator")) {
      op.erase();
      changed = true;
    } else if (op.regions.length > 0) {
      for (const { junction, index } of Junction.allOf(op).flatMap(({ slots }) => slots.reverse())) {
        if (junction.outputs(index).some((output) => liveValues.has(output))) continue;
        junction.removeSlot(index);
        changed = true;
      }
    }
  }
  return changed;
}

function findLive(body: Block): { liveOps: Set<Op>; liveValues: Set<Value> } {
  const liveOps = new Set<Op>([body.parent as Op]);
  const liveValues = new Set<Value>();
  const keep = (start: Op | undefined): void => {
    for (let op = start; op && !liveOps.has(op); op = op.parent) {
      liveOps.add(op);
      for (const value of neededToRun(op)) liveValues.add(value);
    }
  };
  for (const op of body.walk()) if (op.has("writes")) keep(op);
  // A set also visits what is added to it meanwhile.
  for (const value of liveValues) {
    keep(value.op ?? value.block?.parent);
    const slot = Junction.slotOf(value);
    for (const input of slot?.junction.inputs(slot.index) ?? []) liveValues.add(input);
  }
  return { liveOps, liveValues };
}

/** What control flow merely hands on is needed only if it is used at the other end. */
function neededToRun(op: Op): readonly Value[] {
  if (op.regions.length === 0 || op.is(scf.If)) return op.operands;
  if (op.is(scf.For)) return op.operands.slice(0, 3);
  if (op.is(scf.While)) return op.regions[0].terminator.operands.slice(0, 1);
  return [...op.operands, ...op.regions.flatMap((region) => region.terminator.operands)];
}
