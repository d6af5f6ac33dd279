/**
 * Keeps integer division from trapping, which WebAssembly does on a zero divisor and on `MIN / -1`.
 *   before:  %r = arith.remui %x, %y
 *   after:   %r = arith.remui %x, (%y == 0 ? 1 : %y)
 */

import { arith, Builder, definePass, numberOf } from "../../../ir/index.js";
import { DIVISIONS } from "../machine.js";

export const guardDivision = definePass("cpu-guard-division", "Keeps integer division from trapping.", ({ body }) => {
  for (const op of body.walk()) {
    if (!DIVISIONS.includes(op.def) || (numberOf(op.operands[1]) ?? 0) > 0) continue;
    const builder = Builder.before(op);
    const [dividend, divisor] = op.operands;
    const isZero = builder.compare("eq", divisor, 0);
    const negates = op.is(arith.DivSI) ? builder.compare("eq", divisor, -1) : builder.bool(false);
    const result = builder.binary(op.def, dividend, builder.select(builder.or(isZero, negates), 1, divisor));
    op.replaceWith([builder.select(negates, builder.sub(0, dividend), result)]);
  }
});
