import { arith, isConstant, type Op, shapeOf, sourceAxes, tt, type Value, view } from "../ir/index.js";

/** How the address changes along one axis of a view. */
export type AxisPattern = "contiguous" | "broadcast" | "strided" | "gather";

export function axisPatterns(accessed: Value): AxisPattern[] {
  const { strides, indices } = view.partsOf(accessed);
  return strides.map((stride, axis) => {
    if (indices.some(({ type }) => shapeOf(type)[axis] > 1)) return "gather";
    if (isConstant(stride, 0)) return "broadcast";
    return isConstant(stride, 1) ? "contiguous" : "strided";
  });
}

export interface AxisWindow {
  readonly axis: number;
  readonly low: Value;
  readonly high: Value;
  readonly mayWrap: boolean;
}

/** A mask as the conjunction of windows along its axes and, if `hasRest`, of something else. */
export interface MaskParts {
  readonly windows: readonly AxisWindow[];
  readonly hasRest: boolean;
  /** The axes along which the rest may vary. */
  readonly restAxes: readonly number[];
}

/** What lies deeper in a mask is its rest. Otherwise a mask that grows with each unrolled trip would take quadratic time. */
const MOST_MASK_TERMS = 64;

export function splitMask(mask: Value): MaskParts {
  const windows: AxisWindow[] = [];
  const shape = shapeOf(mask.type);
  const seen = new Map<Value, string>();
  const restAxes: number[] = [];
  let hasRest = false;

  // `axes` has the axis of the mask for each axis of the value.
  const pending = [{ value: mask, axes: [...shape.keys()] }];
  for (const { value, axes } of pending) {
    if (seen.get(value) === `${axes}`) continue;
    seen.set(value, `${axes}`);
    const { op } = value;
    const operandAxes = op && pending.length < MOST_MASK_TERMS && axesOfOperands(op, axes);
    if (operandAxes) pending.push(...op.operands.map((operand) => ({ value: operand, axes: operandAxes })));
    else if (op?.is(view.Window) && shapeOf(value.type)[0] === shape[axes[0]]) {
      windows.push({ axis: axes[0], low: op.named.low, high: op.named.high, mayWrap: op.attrs.mayWrap === true });
    } else {
      hasRest = true;
      if (!op?.is(tt.Splat)) restAxes.push(...axes.filter((_, axis) => shapeOf(value.type)[axis] > 1));
    }
  }
  return { windows, hasRest, restAxes };
}

function axesOfOperands(op: Op, axes: readonly number[]): number[] | undefined {
  const isPlain = op.is(arith.AndI) || (op.has("rearranges") && !op.is(tt.Splat) && !op.is(tt.Reshape));
  const sources = isPlain ? sourceAxes(op) : undefined;
  return sources && shapeOf(op.source.type).map((_, source) => axes[sources.indexOf(source)]);
}
