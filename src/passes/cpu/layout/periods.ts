/** After how many lanes a tile repeats along its last axis. */

import { type IndexAnalysis, lcm } from "../../../analysis/index.js";
import { arith, type Block, isConstant, numberOf, type Op, shapeOf, tt, type Value, view } from "../../../ir/index.js";
import { isUniform } from "../../cleanup/shape-patterns.js";

export const lengthOf = ({ type }: Value): number => shapeOf(type).at(-1) ?? 1;

/** For the tiles and views that repeat. One that is the same all along has a period of 1. */
export function periodsIn(body: Block, analysis: IndexAnalysis): Map<Value, number> {
  const periods = new Map<Value, number>();
  const periodOf = (value: Value): number | undefined =>
    lengthOf(value) === 1 || isUniform(value) ? 1 : periods.get(value);
  for (const op of body.walk()) {
    if (op.results.length !== 1 || lengthOf(op.result) === 1) continue;
    const inherited = isLanewise(op) ? op.operands.map(periodOf) : [undefined];
    const period = inherited.every((each) => each !== undefined) ? inherited.reduce(lcm, 1) : ownPeriod(op, analysis);
    if (period !== undefined && period < lengthOf(op.result)) periods.set(op.result, period);
  }
  return periods;
}

/** Whether each lane follows from the lanes of the operands that lie at the same place along the last axis. */
function isLanewise(op: Op): boolean {
  if (op.is(view.Make)) return isConstant(view.partsOf(op.result).strides.at(-1) as Value, 0);
  if (op.is(view.Load)) return !op.attrs.isVolatile;
  if (op.is(tt.ExpandDims)) return op.attrs.axis < shapeOf(op.source.type).length;
  return op.is(tt.Broadcast) || (op.has("elementwise") && op.has("pure"));
}

/** Repeats start where an index is taken apart. */
function ownPeriod(op: Op, analysis: IndexAnalysis): number | undefined {
  if (![arith.RemUI, arith.DivUI, arith.AndI, arith.ShRSI, arith.ShRUI].some((def) => op.def === def)) return undefined;
  const [[index, divisor], length] = [op.operands, lengthOf(op.result)];
  const size = op.def === arith.RemUI ? (numberOf(divisor) ?? 0) : 0;
  const { length: straight, step } = analysis.run(index, shapeOf(index.type).length - 1);
  const { min, max } = analysis.range(index);
  if (size > 0 && straight === length && step === 1 && min >= 0 && max < 2 ** 31) return size;
  const steps = analysis.of(op.result).steps.slice(0, Math.log2(length));
  return 2 ** (steps.findLastIndex((each) => each !== 0) + 1);
}
