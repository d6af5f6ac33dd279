/**
 * Fuses a product into the sum that is its only use, where the target has relaxed SIMD. It runs before any tile is
 * recomputed, so that all uses of a product see it rounded alike: `p - max(p)` must reach exactly zero.
 *   before:  %y = arith.addf (arith.mulf %a, %b), %c
 *   after:   %y = math.fma %a, %b, %c
 */

import { applyPatterns, arith, definePass, definePattern, elementOf, math } from "../../../ir/index.js";
import { wasmTargetOf } from "../machine.js";

const fuseProduct = definePattern({
  root: [arith.AddF, arith.SubF],
  rewrite(op, builder) {
    const { type } = op.result;
    const side = op.operands.findIndex(
      ({ op: product, users }) => product?.is(arith.MulF) && product.block === op.block && users.size === 1,
    );
    if (side < 0 || type.kind !== "tensor" || elementOf(type).bits < 32 || op.operands[0] === op.operands[1])
      return undefined;
    const terms = [...(op.operands[side].op?.operands ?? []), op.operands[1 - side]];
    const negated = op.is(arith.SubF) ? [2, 0][side] : undefined;
    return builder.value(
      math.Fma,
      terms.map((term, index) => (index === negated ? builder.value(arith.NegF, [term]) : term)),
    );
  },
});

export const contract = definePass(
  "cpu-contract",
  "Fuses multiplications into additions under relaxed SIMD.",
  (module) => {
    if (wasmTargetOf(module).relaxedSimd) applyPatterns(module.body, [fuseProduct]);
  },
);
