/**
 * Does in 32 bits what is done in 64 only to be truncated, as offsets are. The low half of a sum or product depends
 * on the low halves alone; that of a quotient or a right shift does not, so those stay wide.
 *   before:  %row = arith.extsi %pid : i32 to i64; %o = arith.muli %row, %stride64; %t = arith.trunci %o
 *   after:   %t = arith.muli %pid, trunci(%stride64) : i32
 */
import {
  arith,
  definePass,
  elementOf,
  i32,
  i64,
  numberOf,
  type Op,
  type OpDef,
  type Type,
  type Value,
  withElement,
} from "../../ir/index.js";
import { buildCompanions } from "./companions.js";

const RING_OPS: readonly OpDef[] = [
  arith.AddI,
  arith.SubI,
  arith.MulI,
  arith.AndI,
  arith.OrI,
  arith.XOrI,
  arith.Select,
];

const isWide = ({ type }: Value): boolean => elementOf(type) === i64;
const typeOf = ({ type }: Value): Type => withElement(type, i32);

function keepsLowHalf(op: Op): boolean {
  const count = op.is(arith.ShLI) ? numberOf(op.named.rhs) : undefined;
  return op.has("rearranges") || RING_OPS.includes(op.def) || (count !== undefined && count >= 0 && count < 32);
}

export const narrowOffsets = definePass("narrow-offsets", "Computes truncated i64 values in i32.", ({ body }) => {
  const truncations = body
    .opsOf(arith.TruncI)
    .filter((op) => isWide(op.named.source) && op.result.type === typeOf(op.result));
  const narrowed = buildCompanions(
    body,
    truncations.map(({ operands }) => operands[0]),
    {
      typeOf,
      sources: (_, op) => (keepsLowHalf(op) ? op.operands.filter(isWide) : undefined),
      derive(wide, halves, builder) {
        const { def, operands, attrs } = wide.op as Op;
        return builder.value(def, [...operands.filter((operand) => !isWide(operand)), ...halves], attrs, typeOf(wide));
      },
      start: (wide, builder) => builder.cast(arith.TruncI, wide, i32),
    },
  );
  // An offset that was itself truncated on the way must be replaced before what was made from it is looked up.
  const replaced = new Map<Value, Value>();
  for (const op of truncations) {
    const half = narrowed.get(op.named.source) as Value;
    replaced.set(op.result, replaced.get(half) ?? half);
    op.replaceWith([replaced.get(op.result) as Value]);
  }
});
