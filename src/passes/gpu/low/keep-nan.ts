/**
 * A driver may take `a < b ? a : b` for `min(a, b)`, which drops a NaN in b. A test of b's bits keeps it from that.
 *   before:  arith.select (cmpf olt %a, %b), %a, %b
 *   after:   arith.select (andi (cmpf olt %a, %b), (cmpf ord %b, %b)), %a, %b
 */
import { applyPatterns, arith, constantOf, definePass, definePattern } from "../../../ir/index.js";

const chooseSeeingNaN = definePattern({
  root: arith.Select,
  rewrite({ operands: [condition, ifTrue, ifFalse] }, builder) {
    const compared = condition.definedBy(arith.CmpF)?.operands ?? [];
    const isOrdered = condition.definedBy(arith.CmpF)?.attrs.predicate.startsWith("o");
    if (!isOrdered || !compared.includes(ifTrue) || !compared.includes(ifFalse) || constantOf(ifFalse) !== undefined)
      return undefined;
    return builder.select(builder.and(condition, builder.compare("ord", ifFalse, ifFalse)), ifTrue, ifFalse);
  },
});

export const keepNaN = definePass("keep-nan", "Keeps a choice of floats from becoming min or max.", ({ body }) => {
  applyPatterns(body, [chooseSeeingNaN]);
});
