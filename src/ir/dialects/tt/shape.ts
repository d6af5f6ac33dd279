import { anyScalar, anyTensor, demand, demandType, intAttr, intLike, listOf, maybe, oneOf } from "../../constraints.js";
import type { Op, Value } from "../../core.js";
import { defineOp, type FoldContext, sameAxes, typesOf } from "../../definition.js";
import type { Lane } from "../../lanes.js";
import { elementCount, elementOf, i32, sameShape, shapeOf, type Type, tensorType, tileType } from "../../types.js";
import { constantOf } from "../arith/constant.js";
import { commonType } from "../families.js";

const CONVERSION_SYNTAX = "$* attrs : type($0) -> type(result)";

const REARRANGEMENT = {
  traits: ["pure", "rearranges"],
  operands: { source: anyTensor },
  syntax: CONVERSION_SYNTAX,
  fold: unchangedOrConstant,
} as const;

function unchangedOrConstant({ operands: [source], type }: FoldContext): Value | Lane | undefined {
  return source.type === type ? source : constantOf(source);
}

function demandSameElement({ operands: [source], result }: Op): void {
  demandType(elementOf(result.type), elementOf(source.type), "the element type");
}

export function demandAxis(axis: number, type: Type): void {
  demand(axis >= 0 && axis < shapeOf(type).length, `${type.text} has no axis ${axis}`);
}

export const MakeRange = defineOp({
  name: "tt.make_range",
  summary: "The integers from `start` up to `end`.",
  traits: ["pure"],
  attrs: { start: intAttr, end: intAttr },
  syntax: "attrs : type(result)",
  infer: (_, { start, end }) => tensorType([end - start], i32),
  fold: ({ attrs: { start, end } }) => (end - start === 1 ? start : undefined),
});

export const Splat = defineOp({
  ...REARRANGEMENT,
  name: "tt.splat",
  summary: "A tensor filled with a scalar.",
  operands: { source: anyScalar },
  result: anyTensor,
  verify: demandSameElement,
  axes: (op) => sameAxes(op).fill(-1),
});

export const Unsplat = defineOp({
  ...REARRANGEMENT,
  name: "tt.unsplat",
  summary: "The only element of a tensor.",
  syntax: "$0 attrs : type($0)",
  infer([source]) {
    demand(elementCount(shapeOf(source)) === 1, "the tensor must have one element");
    return elementOf(source);
  },
  fold: ({ operands: [source] }) => source.definedBy(Splat)?.named.source ?? constantOf(source),
});

export const ExpandDims = defineOp({
  ...REARRANGEMENT,
  name: "tt.expand_dims",
  summary: "Inserts an axis of size 1.",
  attrs: { axis: intAttr },
  infer([source], { axis }) {
    const result = tensorType(shapeOf(source).toSpliced(axis, 0, 1), elementOf(source));
    demandAxis(axis, result);
    return result;
  },
  axes: ({ source, attrs }) => [...shapeOf(source.type).keys()].toSpliced(attrs.axis, 0, -1),
});

export const Broadcast = defineOp({
  ...REARRANGEMENT,
  name: "tt.broadcast",
  summary: "Repeats a tensor along its axes of size 1.",
  result: anyTensor,
  verify(op) {
    demandSameElement(op);
    demand(broadcastsTo(op.named.source.type, op.result.type), "only axes of size 1 can grow");
  },
  axes: sameAxes,
});

export function broadcastsTo(source: Type, result: Type): boolean {
  const [from, to] = [shapeOf(source), shapeOf(result)];
  return from.length === to.length && from.every((size, axis) => size === 1 || size === to[axis]);
}

export const Reshape = defineOp({
  ...REARRANGEMENT,
  name: "tt.reshape",
  summary: "The same elements in row-major order, in another shape. With `allow_reorder`, any order will do.",
  attrs: { reorder: maybe(oneOf("allow_reorder")) },
  result: anyTensor,
  syntax: "$0 [@reorder] attrs : type($0) -> type(result)",
  verify(op) {
    demandSameElement(op);
    const [before, after] = [op.named.source, op.result].map(({ type }) => elementCount(shapeOf(type)));
    demand(before === after, `${before} elements cannot become ${after}`);
  },
  axes({ source, result }) {
    const [from, to] = [shapeOf(source.type), shapeOf(result.type)];
    const long = [...from.keys()].filter((axis) => from[axis] > 1);
    const axes = to.map((size) => (size > 1 ? (long.shift() ?? -1) : -1));
    return axes.every((own, axis) => (from[own] ?? 1) === to[axis]) ? axes : undefined;
  },
});

export const Trans = defineOp({
  ...REARRANGEMENT,
  name: "tt.trans",
  summary: "Permutes the axes: axis i of the result is axis `order[i]` of the source.",
  attrs: { order: listOf(intAttr) },
  infer([source], { order }) {
    const shape = shapeOf(source);
    const axes = order.toSorted((a, b) => a - b);
    demand(sameShape(axes, [...shape.keys()]), "the order must name each axis once");
    return tensorType(
      order.map((axis) => shape[axis]),
      elementOf(source),
    );
  },
  axes: ({ attrs }) => attrs.order,
  fold: ({ operands: [source], attrs: { order } }) =>
    order.every((axis, place) => axis === place) ? source : constantOf(source),
});

export const Join = defineOp({
  name: "tt.join",
  summary: "Pairs two tensors along a new last axis of size 2.",
  traits: ["pure"],
  operands: { first: anyTensor, second: anyTensor },
  syntax: CONVERSION_SYNTAX,
  infer: (operands) => tensorType([...shapeOf(commonType(operands)), 2], elementOf(operands[0])),
});

export const Split = defineOp({
  name: "tt.split",
  summary: "The two halves of a tensor along its last axis, which has size 2 and is dropped.",
  traits: ["pure"],
  operands: { source: anyTensor },
  syntax: CONVERSION_SYNTAX,
  infer([source]) {
    const shape = shapeOf(source);
    demand(shape.length > 1 && shape.at(-1) === 2, "the tensor needs two axes or more, the last of size 2");
    const half = tileType(shape.slice(0, -1), elementOf(source));
    return [half, half];
  },
});

export const Cat = defineOp({
  name: "tt.cat",
  summary: "One tensor after the other, along the first axis.",
  traits: ["pure"],
  operands: { first: anyTensor, second: anyTensor },
  syntax: CONVERSION_SYNTAX,
  infer(operands) {
    const shape = shapeOf(commonType(operands));
    return tensorType(shape.with(0, 2 * shape[0]), elementOf(operands[0]));
  },
});

export const Gather = defineOp({
  name: "tt.gather",
  summary: "Each lane takes the element of the source at its own place, but at `indices` along the axis.",
  traits: ["pure"],
  operands: { source: anyTensor, indices: intLike },
  attrs: { axis: intAttr },
  syntax: "$0\\[$1\\] attrs : signature",
  infer: ([source, indices]) => tensorType(shapeOf(indices), elementOf(source)),
  verify({ operands, attrs: { axis } }) {
    const [source, indices] = typesOf(operands);
    for (const type of [source, indices]) demandAxis(axis, type);
    demand(sameShape(shapeOf(source).with(axis, 1), shapeOf(indices).with(axis, 1)), "the other axes must agree");
  },
});
