/**
 * Removes whatever no effect depends on, values that only go round a loop included.
 *   before:  %sum, %unused = scf.for ... iter_args(%a = %x, %b = %y) { ...; scf.yield %a2, %b2 }
 *   after:   %sum = scf.for ... iter_args(%a = %x) { ...; scf.yield %a2 }
 */
import { type Block, definePass, Junction, Marks, mayWait, type Op, scf, type Value } from "../../ir/index.js";

export const dce = definePass("dce", "Removes code that has no effect.", (module) => void removeDeadCode(module.body));

/** Says whether anything went. */
export function removeDeadCode(body: Block): boolean {
  const ops = body.walk();
  const live = findLive(body, ops);
  let changed = false;
  for (const op of ops) {
    if (!op.block) continue;
    if (!live.has(op) && !op.has("terminator")) {
      op.erase();
      changed = true;
    } else if (op.regions.length > 0) {
      for (const { junction, index } of Junction.allOf(op).flatMap(({ slots }) => slots.reverse())) {
        if (junction.outputs(index).some((output) => live.has(output))) continue;
        junction.removeSlot(index);
        changed = true;
      }
    }
  }
  return changed;
}

/** The ops and values that some effect depends on. */
function findLive(body: Block, ops: readonly Op[]): Marks {
  const live = new Marks();
  const pending: Value[] = [];
  const need = (values: readonly Value[]): void => {
    for (const value of values) if (live.add(value)) pending.push(value);
  };
  const keep = (start: Op | undefined): void => {
    for (let op = start; op && live.add(op); op = op.parent) need(neededToRun(op));
  };
  live.add(body.parent as Op);
  for (const op of ops) if (op.has("writes") || mayWait(op)) keep(op);
  for (let value = pending.pop(); value; value = pending.pop()) {
    keep(value.op ?? value.block?.parent);
    const slot = Junction.slotOf(value);
    if (slot) need(slot.junction.inputs(slot.index));
  }
  return live;
}

/** What control flow merely hands on is needed only if it is used at the other end. */
function neededToRun(op: Op): readonly Value[] {
  if (op.regions.length === 0 || op.is(scf.If)) return op.operands;
  if (op.is(scf.For)) return [op.named.start, op.named.end, op.named.step];
  if (op.is(scf.While)) return op.regions[0].terminator.operands.slice(0, 1);
  return [...op.operands, ...op.regions.flatMap((region) => region.terminator.operands)];
}
