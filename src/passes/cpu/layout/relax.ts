/**
 * Under relaxed SIMD, takes the liberties that Triton takes on a GPU: a product is fused into the sum that is its only
 * use, and a division by the same number in many lanes becomes a multiplication. This comes before any tile is
 * recomputed, so that all uses of a value see it rounded alike: `p - max(p)` must reach exactly zero.
 *   before:  %y = arith.addf (arith.mulf %a, %b), %c;  %z = arith.divf %y, splat(%d)
 *   after:   %y = math.fma %a, %b, %c;  %z = arith.mulf %y, splat(1 / %d)
 */

import {
  applyPatterns,
  arith,
  definePass,
  definePattern,
  elementOf,
  f32,
  math,
  type OpDef,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { isUniform, uniformLane } from "../../cleanup/shape-patterns.js";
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

const SMOOTH: readonly OpDef[] = [
  arith.AddF,
  arith.SubF,
  arith.MulF,
  arith.DivF,
  arith.NegF,
  math.Sqrt,
  math.Rsqrt,
  math.Fma,
  arith.TruncF,
  arith.ExtF,
  arith.Select,
];
const MAX_STEPS = 16;

/** Whether the last bit of a value stays a last bit. `floor(x / d)` would turn it into a whole one. */
function isOnlyStored(value: Value): boolean {
  const reached = new Set([value]);
  for (const { users } of reached) {
    for (const user of users) {
      if (user.is(view.Store)) continue;
      if (!SMOOTH.includes(user.def) || reached.size > MAX_STEPS) return false;
      reached.add(user.result);
    }
  }
  return true;
}

/** The reciprocal of a divisor outside this range is no normal number, so such a divisor is scaled first. */
const PLAIN_DIVISORS = { least: 2 ** -126, most: 2 ** 126, scaleUp: 2 ** 24, scaleDown: 1 / 4 } as const;

const multiplyByReciprocal = definePattern({
  root: arith.DivF,
  rewrite({ operands: [dividend, spread], result }, builder) {
    const isRepeated = isUniform(spread) || spread.definedBy(tt.Broadcast);
    if (result.type.kind !== "tensor" || result.type.element !== f32 || !isRepeated || !isOnlyStored(result))
      return undefined;
    const divisor = spread.definedBy(tt.Broadcast)?.named.source ?? uniformLane(spread, builder);
    const { least, most, scaleUp, scaleDown } = PLAIN_DIVISORS;
    const size = builder.value(math.AbsF, [divisor]);
    const ifNotTiny = builder.select(builder.compare("ogt", size, most), builder.constant(scaleDown, divisor.type), 1);
    const scale = builder.select(builder.compare("olt", size, least), scaleUp, ifNotTiny);
    const factors = [builder.binary(arith.DivF, 1, builder.mul(divisor, scale)), scale];
    return factors.reduce(
      (product, factor) => builder.mul(product, builder.broadcast(factor, shapeOf(result.type))),
      dividend,
    );
  },
});

export const relaxFloats = definePass(
  "cpu-relax-floats",
  "Under relaxed SIMD, fuses multiplications into additions and divides by multiplying.",
  (module) => {
    if (wasmTargetOf(module).relaxedSimd) applyPatterns(module.body, [fuseProduct, multiplyByReciprocal]);
  },
);
