/**
 * An address matters only where the mask is on. If a dividend is not negative there, it is divided without a sign,
 * which keeps its runs. `torch.compile` writes `cat` and padding in this way.
 *   before:  view.load %x[(%i - 1536) remsi 128], %i >= 1536
 *   after:   view.load %x[(%i - 1536) remui 128], %i >= 1536
 */
import { floorsUnder, IndexAnalysis, operandsInPlace, rangesAbove } from "../../analysis/index.js";
import { arith, Builder, definePass, type Op, type OpDef, type Value, view } from "../../ir/index.js";

const UNSIGNED = new Map<OpDef, OpDef>([
  [arith.DivSI, arith.DivUI],
  [arith.RemSI, arith.RemUI],
]);

export const trustMasks = definePass("trust-masks", "Divides without a sign where a mask allows.", (module) => {
  const ops = module.body.walk();
  if (!ops.some(({ def }) => UNSIGNED.has(def))) return;
  const analysis = new IndexAnalysis(module);
  for (const access of ops.filter(view.isAccess)) {
    const [accessed, mask] = [view.viewOf(access), view.maskOf(access)];
    const floors = mask && floorsUnder(mask, analysis);
    if (!floors?.size) continue;
    const builder = Builder.before(access);
    const copies = new Map<Value, Value>();
    for (const index of view.partsOf(accessed).indices) {
      const ranges = rangesAbove(floors, index, analysis);
      for (const value of ranges.keys()) {
        const operands = operandsInPlace(value);
        if (operands.length === 0) continue;
        const { def, attrs } = value.op as Op;
        const [dividend = -1, divisor = 0] = operands.map((operand) => ranges.get(operand)?.min);
        const unsigned = dividend >= 0 && divisor > 0 ? UNSIGNED.get(def) : undefined;
        if (!unsigned && !operands.some((operand) => copies.has(operand))) continue;
        const changed = operands.map((operand) => copies.get(operand) ?? operand);
        copies.set(value, builder.value(unsigned ?? def, changed, attrs, value.type));
      }
    }
    if (copies.size > 0) access.setOperand("view", builder.clone(accessed.op as Op, copies).result);
  }
});
