// An op on tiles, for one chunk of them.
import {
  arith,
  type Builder,
  elementOf,
  isConstant,
  type Op,
  type OpOf,
  shapeOf,
  sourceAxes,
  type Type,
  tensorType,
  tt,
  type Value,
  view,
  viewType,
} from "../../../ir/index.js";
import { isElementwise } from "../combiner.js";

export interface Chunk {
  readonly start: Value;
  readonly length: number;
}

/** The axis of the operands that becomes `axis` of the results, or nothing if the op cannot be cut. */
export function operandAxis(op: Op, axis: number): number | undefined {
  if ([arith.Constant, tt.MakeRange, view.Window, view.Make, view.Load].some((def) => op.def === def)) return axis;
  const mixesLanes = op.is(tt.Reshape) || (op.is(tt.Scan) && op.attrs.axis === axis);
  return mixesLanes || !op.regions.every(isElementwise) ? undefined : sourceAxes(op)?.[axis];
}

export function cutType(type: Type, axis: number, length: number): Type {
  return (type.kind === "view" ? viewType : tensorType)(shapeOf(type).with(axis, length), elementOf(type));
}

/** Builds the op's results for one chunk along their `axis`, from operands that are cut already. */
export function cut(
  builder: Builder,
  op: Op,
  operands: readonly Value[],
  axis: number,
  chunk: Chunk,
): readonly Value[] {
  const { start, length } = chunk;
  builder.location = op.location;
  if (op.is(view.Window)) return [cutWindow(builder, op, chunk)];
  if (op.is(tt.MakeRange)) {
    const range = builder.value(tt.MakeRange, [], { start: op.attrs.start, end: op.attrs.start + length });
    return [builder.add(range, builder.splat(start, range.type))];
  }
  const parts = op.is(view.Make) ? view.partsOf(op.result) : undefined;
  const offset = parts && builder.add(parts.offset, builder.mul(start, parts.strides[axis]));
  const copy = builder.clone(op);
  copy.setOperands(operands);
  if (offset) copy.setOperand("offset", offset);
  for (const result of copy.results) result.type = cutType(result.type, axis, length);
  return copy.results;
}

function cutWindow(builder: Builder, window: OpOf<typeof view.Window>, { start, length }: Chunk): Value {
  const type = cutType(window.result.type, 0, length);
  const [low, high] = window.operands.map((bound) =>
    isConstant(bound, 0)
      ? bound
      : builder.binary(arith.MinSI, builder.binary(arith.MaxSI, builder.sub(bound, start), 0), length),
  );
  // The gap in a window that wraps may miss this chunk altogether.
  const wraps = window.attrs.mayWrap
    ? builder.compare("sgt", window.named.low, window.named.high)
    : builder.bool(false);
  const isFull = builder.and(wraps, builder.compare("eq", low, high));
  return builder.value(
    view.Window,
    [builder.select(isFull, 0, low), builder.select(isFull, length, high)],
    window.attrs,
    type,
  );
}
