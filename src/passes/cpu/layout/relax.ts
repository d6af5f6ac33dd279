/**
 * Under relaxed SIMD, fuses a product into the sum that is its only use, as Triton does on a GPU. This comes before any
 * tile is recomputed, so that all uses of a value see it rounded alike: `p - max(p)` must reach exactly zero.
 *   before:  %y = arith.addf (arith.mulf %a, %b), %c
 *   after:   %y = math.fma %a, %b, %c
 */

import {
  applyPatterns,
  arith,
  definePass,
  definePattern,
  elementOf,
  math,
  tt,
  wasmTargetOf,
} from "../../../ir/index.js";

const fuseProduct = definePattern({
  root: [arith.AddF, arith.SubF],
  rewrite(op, builder) {
    const { type } = op.result;
    const side = op.operands.findIndex(
      ({ op: product, users }) => product?.is(arith.MulF) && product.block === op.block && users.size === 1,
    );
    const runsOnVectors = type.kind === "tensor" || op.parent?.is(tt.Reduce);
    if (side < 0 || !runsOnVectors || elementOf(type).bits < 32) return undefined;
    const [product, other] = [op.operands[side], op.operands[1 - side]];
    // Two equal products cancel only if both are rounded.
    if (product === other || (op.is(arith.SubF) && other.definedBy(arith.MulF))) return undefined;
    const terms = [...(product.op?.operands ?? []), other];
    const negated = op.is(arith.SubF) ? [2, 0][side] : undefined;
    return builder.value(
      math.Fma,
      terms.map((term, index) => (index === negated ? builder.value(arith.NegF, [term]) : term)),
    );
  },
});

export const relaxFloats = definePass(
  "cpu-relax-floats",
  "Under relaxed SIMD, fuses multiplications into additions.",
  (module) => {
    if (wasmTargetOf(module).relaxedSimd) applyPatterns(module.body, [fuseProduct]);
  },
);
