/**
 * Python's ints have 64 bits, and a count that a loop carries has no known bound. If only its low half is ever read,
 * as when it is stored to an int32 array, the loop carries just that.
 *   before:  %n = scf.while (%k: i64) { ... %k + 1 };  tt.store %p, trunci %n
 *   after:   %n = scf.while (%k: i32) { ... %k + 1 };  tt.store %p, %n
 */
import {
  arith,
  array,
  Builder,
  definePass,
  elementOf,
  i32,
  i64,
  incomingValues,
  Junction,
  type Op,
  type OpDef,
  type Value,
} from "../../ir/index.js";

/** The low bits of their results follow from the low bits of their operands. */
const MODULAR: readonly OpDef[] = [arith.AddI, arith.SubI, arith.MulI, arith.AndI, arith.OrI, arith.XOrI, arith.Select];

export const narrowCounters = definePass(
  "narrow-counters",
  "Counts in 32 bits where a forall reads no more.",
  ({ body }) => {
    for (const { regions } of body.opsOf(array.Forall)) narrow(regions[0].walk());
  },
);

/** An operand of an op, and the values that it flows into if it is not read in full. */
interface Use {
  readonly op: Op;
  readonly index: number;
  readonly outputs: readonly Value[];
}

function narrow(ops: readonly Op[]): void {
  const uses = ops.flatMap(usesIn).filter(({ op, index }) => op.operands[index].type === i64);
  const narrowed = new Set(uses.flatMap(({ outputs }) => outputs));
  const byUser = new Map<Op, Use[]>();
  for (const use of uses) byUser.set(use.op, [...(byUser.get(use.op) ?? []), use]);
  const isLow = (op: Op, index: number): boolean =>
    (op.is(arith.TruncI) && elementOf(op.result.type).bits <= 32) ||
    (byUser.get(op) ?? []).some((use) => use.index === index && use.outputs.every((output) => narrowed.has(output)));
  const isReadInFull = (value: Value): boolean =>
    [...value.users].some((user) => user.operands.some((operand, index) => operand === value && !isLow(user, index)));
  for (let size = -1; size !== narrowed.size; ) {
    size = narrowed.size;
    for (const { outputs } of uses)
      if (outputs.some(isReadInFull)) for (const output of outputs) narrowed.delete(output);
  }
  if (![...narrowed].some(incomingValues)) return;
  for (const value of narrowed) value.type = i32;
  for (const { op, index, outputs } of uses) {
    if (narrowed.has(outputs[0])) op.setOperand(index, Builder.before(op).cast(arith.TruncI, op.operands[index], i32));
  }
  for (const op of ops) if (op.is(arith.TruncI) && op.source.type === op.result.type) op.replaceWith([op.source]);
}

function usesIn(op: Op): Use[] {
  if (MODULAR.includes(op.def)) return op.operands.map((_, index) => ({ op, index, outputs: op.results }));
  return Junction.allOf(op).flatMap(({ slots }) =>
    slots.flatMap(({ junction, index }) =>
      junction.inputUses(index).map((use) => ({ ...use, outputs: junction.outputs(index) })),
    ),
  );
}
