/**
 * Divides small numbers by a constant with one ordinary product. The general way needs the high half of one, which
 * takes seven vector instructions.
 *   before:  %q = arith.divsi (arith.extsi %bytes), 3 : vector<4xi32>
 *   after:   %q = (%x * 21846 >> 16) - (%x >> 31)
 */

import { IndexAnalysis } from "../../../analysis/index.js";
import { arith, Builder, definePass, elementOf, i32, isPowerOfTwo, numberOf } from "../../../ir/index.js";
import { DIVISIONS } from "../machine.js";

/** Up to here a dividend's product with the inverse fits in i32. */
const LARGEST_DIVIDEND = 2 ** 14;

export const narrowDivisions = definePass(
  "cpu-narrow-divisions",
  "Divides vectors of small numbers by constants with one product.",
  (module) => {
    const analysis = new IndexAnalysis(module);
    for (const op of module.body.walk()) {
      if (!DIVISIONS.includes(op.def) || op.result.type.kind !== "vector" || elementOf(op.result.type) !== i32)
        continue;
      const [x, divisor] = [op.operands[0], numberOf(op.operands[1]) ?? 0];
      if (divisor <= 0 || divisor > LARGEST_DIVIDEND || isPowerOfTwo(divisor)) continue;
      const { min, max } = analysis.range(x);
      const isSigned = op.is(arith.DivSI) || op.is(arith.RemSI);
      if (min < (isSigned ? -LARGEST_DIVIDEND : 0) || max > LARGEST_DIVIDEND) continue;

      const builder = Builder.before(op);
      const shift = Math.log2(LARGEST_DIVIDEND) + Math.ceil(Math.log2(divisor));
      const floor = builder.binary(arith.ShRSI, builder.mul(x, Math.ceil(2 ** shift / divisor)), shift);
      const quotient = min < 0 ? builder.sub(floor, builder.binary(arith.ShRSI, x, 31)) : floor;
      const wantsQuotient = op.is(arith.DivSI) || op.is(arith.DivUI);
      op.replaceWith([wantsQuotient ? quotient : builder.sub(x, builder.mul(quotient, divisor))]);
    }
  },
);
