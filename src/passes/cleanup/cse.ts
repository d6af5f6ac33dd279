/**
 * Shares the result of an op with later ops that compute the same, and gathers all constants at the kernel's start.
 * A load is shared only within its block, and up to the next op that writes.
 *   before:  %a = arith.addi %x, %y        after:  %a = arith.addi %x, %y
 *            %b = arith.addi %y, %x                %c = arith.muli %a, %a
 *            %c = arith.muli %a, %b
 */
import { arith, type Block, definePass, formatAttr, hasEffect, type Op, sameAttr, tt, view } from "../../ir/index.js";

export const cse = definePass("cse", "Computes each value once.", (module) => void shareCommonOps(module.body));

/** Leaves alone the ops that are not `wanted`. Says whether any op went. */
export function shareCommonOps(body: Block, wanted?: (op: Op) => boolean): boolean {
  const available = new OpTable();
  let firstNonConstant = body.first as Op;
  while (firstNonConstant.is(arith.Constant)) firstNonConstant = firstNonConstant.next as Op;
  let changed = false;

  /** Says whether the op is the first of its kind. */
  const share = (op: Op, known: OpTable): boolean => {
    if (wanted && !wanted(op)) return false;
    const earlier = known.findOrAdd(op);
    if (!earlier) return true;
    if (op === firstNonConstant) firstNonConstant = op.next as Op;
    op.replaceWith(earlier.results);
    changed = true;
    return false;
  };

  const visit = (block: Block): void => {
    let loads: OpTable | undefined;
    const local: Op[] = [];
    for (const op of block.ops) {
      for (const region of op.regions) visit(region);
      if (op.is(arith.Constant)) {
        if (share(op, available)) op.moveBefore(firstNonConstant);
      } else if (op.has("pure") && op.regions.length === 0) {
        if (share(op, available)) local.push(op);
      } else if ((op.is(tt.Load) || op.is(view.Load)) && !op.attrs.isVolatile) {
        loads ??= new OpTable();
        share(op, loads);
      } else if (loads && hasEffect(op)) loads = undefined;
    }
    if (block !== body) for (const op of local) available.remove(op);
  };

  visit(body);
  return changed;
}

/** Ops, found by what they compute. */
class OpTable {
  readonly #buckets = new Map<number | string, Op[]>();

  findOrAdd(op: Op): Op | undefined {
    const key = keyOf(op);
    const bucket = this.#buckets.get(key);
    const earlier = bucket?.find((other) => computesTheSame(op, other));
    if (!bucket) this.#buckets.set(key, [op]);
    else if (!earlier) bucket.push(op);
    return earlier;
  }

  remove(op: Op): void {
    const bucket = this.#buckets.get(keyOf(op));
    bucket?.splice(bucket.lastIndexOf(op), 1);
  }
}

/** Equal for ops that compute the same, in whatever order they have their operands, and for few others. */
function keyOf({ operands, attrs }: Op): number | string {
  const { value } = attrs;
  if (operands.length === 0) return typeof value === "number" ? value : String(value ?? formatAttr(attrs));
  let sum = 0;
  for (const { serial } of operands) sum += Math.imul(serial, serial ^ 0x9e3779b1);
  return sum & 0x3fffffff;
}

function computesTheSame(a: Op, b: Op): boolean {
  if (a.def !== b.def || a.results[0]?.type !== b.results[0]?.type || a.operands.length !== b.operands.length)
    return false;
  const inOrder = a.operands.every((operand, index) => operand === b.operands[index]);
  const swapped = a.has("commutative") && a.operands[0] === b.operands[1] && a.operands[1] === b.operands[0];
  return (inOrder || swapped) && sameAttr(a.attrs, b.attrs);
}
