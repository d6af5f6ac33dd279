import { arith, isConstant, type Op, tt, type Value } from "../../ir/index.js";
import { backwardSlice, sourcesFirst } from "../slice.js";
import type { IndexAnalysis } from "./analysis.js";
import type { Range } from "./facts.js";
import { rangeOfResult } from "./ranges.js";

/** The operands whose lanes stay where they are in the result, and so under the same lanes of a mask. */
export const operandsInPlace = ({ op, type }: Value): readonly Value[] =>
  type.kind === "tensor" && op && (op.has("elementwise") || op.is(tt.Broadcast)) ? op.operands : [];

/** The least that a mask lets each value be which it compares, in the lanes that it leaves on. */
export function floorsUnder(mask: Value, analysis: IndexAnalysis): Map<Value, number> {
  const conjuncts = ({ op }: Value): readonly Value[] =>
    op?.is(arith.AndI) || op?.is(tt.Broadcast) ? op.operands : [];
  const floors = new Map<Value, number>();
  for (const { op } of backwardSlice([mask], conjuncts)) {
    const isNegated = op?.is(arith.XOrI) && isConstant(op.named.rhs, 1);
    const test = isNegated ? op.named.lhs.op : op;
    if (!test?.is(arith.CmpI)) continue;
    const beyond = (isNegated ? ["slt", "sle"] : ["sge", "sgt"]).indexOf(test.attrs.predicate);
    if (beyond < 0) continue;
    const { lhs, rhs } = test.named;
    const floor = analysis.range(rhs).min + beyond;
    if (floor > (floors.get(lhs) ?? analysis.range(lhs).min)) floors.set(lhs, floor);
  }
  return floors;
}

/** The ranges of `wanted` and of what it is computed from, in the lanes where the `floors` hold. Sources come first. */
export function rangesAbove(
  floors: ReadonlyMap<Value, number>,
  wanted: Value,
  analysis: IndexAnalysis,
): Map<Value, Range> {
  const ranges = new Map<Value, Range>();
  for (const value of sourcesFirst(wanted, operandsInPlace, ranges)) {
    const operands = operandsInPlace(value).map((operand) => ranges.get(operand) as Range);
    const [always, op] = [analysis.range(value), value.op as Op];
    const { min, max } =
      operands.length === 0 ? always : op.is(tt.Broadcast) ? operands[0] : rangeOfResult(op, operands);
    ranges.set(value, { min: Math.max(min, always.min, floors.get(value) ?? min), max: Math.min(max, always.max) });
  }
  return ranges;
}
