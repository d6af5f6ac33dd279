import {
  type Builder,
  constantOf,
  definePattern,
  elementOf,
  isScalar,
  type Op,
  type OpDef,
  type Pattern,
  type Type,
  tt,
  type Value,
  vector,
  withElement,
} from "../../ir/index.js";

/** The scalar that fills a tensor or vector, if it is a splat. */
function splatSource(value: Value): Value | undefined {
  return (value.definedBy(tt.Splat) ?? value.definedBy(vector.Splat))?.source;
}

/** Whether the value is a scalar, a splat or a constant that is the same in every lane. */
export function isUniform(value: Value): boolean {
  return isScalar(value.type) || splatSource(value) !== undefined || constantOf(value) !== undefined;
}

/** The scalar in every lane of a uniform value. */
export function uniformLane(value: Value, builder: Builder): Value {
  if (isScalar(value.type)) return value;
  return splatSource(value) ?? builder.constant(constantOf(value) ?? 0, elementOf(value.type));
}

function rebuild(op: Op, operands: readonly Value[], shapeLike: Type, builder: Builder): Value {
  return builder.value(op.def, operands, op.attrs, withElement(shapeLike, elementOf(op.result.type)));
}

/** f(splat a, splat b) becomes splat f(a, b), so the work is done once for the whole tile. */
function sinkSplat(op: Op, builder: Builder): Value | undefined {
  const { type } = op.result;
  if ((type.kind !== "tensor" && type.kind !== "vector") || !op.operands.every(isUniform)) return undefined;
  const scalars = op.operands.map((operand) => uniformLane(operand, builder));
  return builder.splat(rebuild(op, scalars, type.element, builder), type);
}

/** f(broadcast a, splat b) becomes broadcast f(a, splat b), so the work is done before the lanes are repeated. */
const sinkBroadcast = definePattern({
  root: "elementwise",
  rewrite(op, builder) {
    const sourceOf = (operand: Value): Value | undefined => operand.definedBy(tt.Broadcast)?.source;
    const small = op.operands.find(sourceOf)?.op?.source.type;
    if (small?.kind !== "tensor" || small.layout) return undefined;
    const isSmall = (operand: Value): boolean =>
      sourceOf(operand)?.type === withElement(small, elementOf(operand.type));
    if (!op.operands.every((operand) => isUniform(operand) || isSmall(operand))) return undefined;
    const shrink = (operand: Value): Value =>
      isScalar(operand.type) ? operand : (sourceOf(operand) ?? builder.splat(uniformLane(operand, builder), small));
    return builder.value(tt.Broadcast, [rebuild(op, op.operands.map(shrink), small, builder)], {}, op.result.type);
  },
});

/** A splat is still one when its lanes are rearranged. */
const rearrangeSplat = definePattern({
  root: "rearranges",
  rewrite({ operands: [source], result }, builder) {
    const scalar = splatSource(source);
    return scalar && builder.splat(scalar, result.type);
  },
});

/** Two broadcasts in a row become one, and so do two reshapes. */
const mergeRepeats = definePattern({
  root: [tt.Broadcast, tt.Reshape] as OpDef[],
  rewrite({ def, operands: [source], attrs, result }, builder) {
    const inner = source.definedBy(def);
    return inner && builder.value(def, inner.operands, attrs, result.type);
  },
});

const mergeTranspositions = definePattern({
  root: tt.Trans,
  rewrite({ operands: [source], attrs, result }, builder) {
    const inner = source.definedBy(tt.Trans);
    const order = attrs.order.map((axis) => inner?.attrs.order[axis] ?? axis);
    return inner && builder.value(tt.Trans, inner.operands, { order }, result.type);
  },
});

/** split(join(a, b)) is a and b. */
const splitJoined = definePattern({
  root: tt.Split,
  rewrite({ operands: [source], result }) {
    const halves = source.definedBy(tt.Join)?.operands;
    return halves?.every(({ type }) => type === result.type) ? halves : undefined;
  },
});

export const shapePatterns: readonly Pattern[] = [
  definePattern({ root: "elementwise", rewrite: sinkSplat }),
  definePattern({ root: tt.AddPtr, rewrite: sinkSplat }),
  sinkBroadcast,
  rearrangeSplat,
  mergeRepeats,
  mergeTranspositions,
  splitJoined,
];
