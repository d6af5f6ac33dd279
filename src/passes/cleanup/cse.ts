/**
 * Shares the result of an op with later ops that compute the same, and gathers all constants at the kernel's start.
 * A load is shared only within its block, and up to the next op that writes.
 *   before:  %a = arith.addi %x, %y        after:  %a = arith.addi %x, %y
 *            %b = arith.addi %y, %x                %c = arith.muli %a, %a
 *            %c = arith.muli %a, %b
 */
import { arith, type Block, definePass, formatAttr, hasEffect, type Op, tt, type Value, view } from "../../ir/index.js";

export const cse = definePass("cse", "Computes each value once.", (module) => void shareCommonOps(module.body));

/** Says whether any op went. */
export function shareCommonOps(body: Block): boolean {
  const keyOf = keyMaker();
  const available = new Map<string, Op>();
  let firstNonConstant = body.ops.find((op) => !op.is(arith.Constant)) as Op;
  let changed = false;

  const share = (op: Op, known: Map<string, Op>): string | undefined => {
    const key = keyOf(op);
    const earlier = known.get(key);
    if (!earlier) return known.set(key, op) && key;
    if (op === firstNonConstant) firstNonConstant = op.next as Op;
    op.replaceWith(earlier.results);
    changed = true;
    return undefined;
  };

  const visit = (block: Block): void => {
    const loads = new Map<string, Op>();
    const local: (string | undefined)[] = [];
    for (const op of block.ops) {
      for (const region of op.regions) visit(region);
      if (op.is(arith.Constant)) {
        if (share(op, available)) op.moveBefore(firstNonConstant);
      } else if (op.has("pure") && op.regions.length === 0) local.push(share(op, available));
      else if ((op.is(tt.Load) || op.is(view.Load)) && !op.attrs.isVolatile) share(op, loads);
      else if (loads.size > 0 && hasEffect(op)) loads.clear();
    }
    for (const key of local) if (key) available.delete(key);
  };

  visit(body);
  return changed;
}

function keyMaker(): (op: Op) => string {
  const numbers = new Map<Value, number>();
  const numberOf = (value: Value): number => {
    if (!numbers.has(value)) numbers.set(value, numbers.size);
    return numbers.get(value) as number;
  };
  return (op) => {
    const operands = op.operands.map(numberOf);
    if (op.has("commutative")) operands.sort((a, b) => a - b);
    return `${op.def.name} ${operands} ${formatAttr(op.attrs)} ${op.results[0]?.type.text}`;
  };
}
