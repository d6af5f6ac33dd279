/**
 * Functions of whole arrays, the stage before `ttir`. An array is a tensor of any shape, or a scalar if it has no
 * axes, so the elementwise ops of the other dialects serve here too. Memory is a pointer to a row-major array.
 */
import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import {
  type AttrConstraint,
  anyPointer,
  anyTensor,
  attrThat,
  boolAttr,
  demand,
  demandType,
  intAttr,
  intLike,
  listOf,
  maybe,
  numberLike,
  oneOf,
  stringAttr,
  variadic,
} from "../constraints.js";
import type { Value } from "../core.js";
import { defineOp } from "../definition.js";
import {
  elementCount,
  elementOf,
  f32,
  i32,
  type PointerType,
  type Shape,
  sameShape,
  shapeOf,
  stridesOf,
  tensorType,
  tileType,
  withElement,
} from "../types.js";
import { constantOf } from "./arith/constant.js";
import { demandRegion, Yield } from "./scf.js";
import { demandAxis } from "./tt/shape.js";

const sizes: AttrConstraint<Shape> = listOf(attrThat("a size", (attr) => intAttr.accepts(attr) && attr >= 0));

/**
 * The index map behind every view. Element (i, j) lies at `offset + i * strides[0] + j * strides[1]` of a row-major
 * source. Each run-time index adds its element times a stride; `lookups` has `[bound, stride]` for each.
 */
const INDEX_MAP = { offset: intAttr, strides: listOf(intAttr), lookups: maybe(listOf(listOf(intAttr))) };

export type IndexMap = {
  readonly offset: number;
  readonly strides: readonly number[];
  readonly lookups?: readonly (readonly number[])[];
};

/** The lowest and the highest place that a map reaches. */
export function reachOf({ offset, strides, lookups = [] }: IndexMap, shape: Shape): [number, number] {
  const spans = [...shape.map((size, axis) => [size, strides[axis]]), ...lookups].map(([n, step]) => (n - 1) * step);
  const end = (pick: (a: number, b: number) => number): number => spans.reduce((sum, s) => sum + pick(s, 0), offset);
  return [end(Math.min), end(Math.max)];
}

/** Whether a map puts each element of an array of this shape at its own place, in memory that has no others. */
export function isWhole({ offset, strides, lookups = [] }: IndexMap, shape: Shape, stored: Shape = shape): boolean {
  const inOrder = stridesOf(shape).every((stride, axis) => shape[axis] === 1 || stride === strides[axis]);
  return inOrder && offset === 0 && lookups.length === 0 && elementCount(shape) === elementCount(stored);
}

function demandMap({ strides, lookups = [] }: IndexMap, shape: Shape, indices: readonly Value[]): void {
  demand(strides.length === shape.length, "each axis needs a stride");
  demand(lookups.length === indices.length, "each index needs a lookup");
  for (const lookup of lookups) demand(lookup.length === 2, "a lookup is a bound and a stride");
  for (const { type } of indices) if (type !== i32) demandType(type, tileType(shape, i32), "an index");
}

const pointeeOf = ({ type }: Value): PointerType["pointee"] => (type as PointerType).pointee;

export const Alloc = defineOp({
  name: "array.alloc",
  summary: "Memory for a temporary or a result. What it holds at first is undefined.",
  traits: ["reads"],
  attrs: { shape: sizes },
  result: anyPointer,
});

export const Load = defineOp({
  name: "array.load",
  summary: "The whole array that the memory holds now.",
  traits: ["reads"],
  operands: { memory: anyPointer },
  result: numberLike,
  verify: ({ source, result }) => demandType(elementOf(result.type), pointeeOf(source), "the element type"),
});

export const Store = defineOp({
  name: "array.store",
  summary: "Writes each element to the place that an index map gives it.",
  traits: ["writes"],
  operands: { memory: anyPointer, value: numberLike, indices: variadic(intLike) },
  attrs: INDEX_MAP,
  verify({ named: { memory, value, indices }, attrs }) {
    demandType(elementOf(value.type), pointeeOf(memory), "the element type");
    demandMap(attrs, shapeOf(value.type), indices);
  },
});

export const View = defineOp({
  name: "array.view",
  summary: "An array through an index map: any slice, transpose, reshape, broadcast or gather.",
  traits: ["pure"],
  operands: { source: numberLike, indices: variadic(intLike) },
  attrs: INDEX_MAP,
  result: numberLike,
  fold: ({ operands: [source] }) => constantOf(source),
  verify({ named: { source, indices }, attrs, result }) {
    const shape = shapeOf(result.type);
    demandType(elementOf(result.type), elementOf(source.type), "the element type");
    demandMap(attrs, shape, indices);
    const [lowest, highest] = reachOf(attrs, shape);
    const isInside = lowest >= 0 && highest < elementCount(shapeOf(source.type));
    demand(isInside || elementCount(shape) === 0, "the map leaves the source");
  },
});

export const Iota = defineOp({
  name: "array.iota",
  summary: "The integers from 0 up to `size`.",
  traits: ["pure"],
  attrs: { size: intAttr },
  infer: (_, { size }) => tensorType([size], i32),
});

export const OUT_OF_BOUNDS = "an index is out of bounds";
export const outOfBounds = (size: number): string => `${OUT_OF_BOUNDS} for an axis of size ${size}`;

export const Bound = defineOp({
  name: "array.bound",
  summary: "Indices of an axis, as i32. One outside it fails in the interpreter, and is clamped in compiled code.",
  traits: ["pure"],
  operands: { indices: intLike },
  attrs: { size: intAttr },
  infer: ([indices]) => withElement(indices, i32),
});

export const Concat = defineOp({
  name: "array.concat",
  summary: "Arrays one after another along an axis.",
  traits: ["pure"],
  operands: { pieces: variadic(anyTensor) },
  attrs: { axis: intAttr },
  infer(pieces, { axis }) {
    demand(pieces.length > 0, "there must be an operand");
    const [first] = pieces;
    const sized = (size: number): Shape => shapeOf(first).with(axis, size);
    for (const piece of pieces) demandAxis(axis, piece);
    for (const piece of pieces) demandType(piece, tensorType(sized(shapeOf(piece)[axis]), elementOf(first)), "a piece");
    return tensorType(sized(pieces.reduce((sum, piece) => sum + shapeOf(piece)[axis], 0)), elementOf(first));
  },
});

export const COMBINERS = ["add", "mul", "max", "min", "umax", "umin"] as const;
export type Combiner = (typeof COMBINERS)[number];

const ALONG_AXIS = {
  traits: ["pure"],
  operands: { source: anyTensor },
  attrs: { kind: oneOf(...COMBINERS), axis: intAttr },
} as const;

export const Reduce = defineOp({
  ...ALONG_AXIS,
  name: "array.reduce",
  summary: "Combines the elements along an axis, in any order, and drops the axis. `max` and `min` keep a NaN.",
  infer([source], { axis }) {
    demandAxis(axis, source);
    return tileType(shapeOf(source).toSpliced(axis, 1), elementOf(source));
  },
});

export const Scan = defineOp({
  ...ALONG_AXIS,
  name: "array.scan",
  summary: "Combines each element with all before it along an axis.",
  infer([source], { axis }) {
    demandAxis(axis, source);
    return source;
  },
});

export const Matmul = defineOp({
  name: "array.matmul",
  summary: "The matrix product. Leading axes are a batch, and 16-bit floats are summed in f32, which the result has.",
  traits: ["pure"],
  operands: { a: anyTensor, b: anyTensor },
  infer([a, b]) {
    const [left, right, element] = [shapeOf(a), shapeOf(b), elementOf(a)];
    const fits = left.length >= 2 && sameShape(left.toSpliced(-2, 1), right.slice(0, -1));
    demand(fits && element === elementOf(b), `${a.text} cannot multiply ${b.text}`);
    const sums = element.kind === "float" && element.bits < 32 ? f32 : element;
    return tensorType([...left.slice(0, -1), ...right.slice(-1)], sums);
  },
});

export const Fused = defineOp({
  name: "array.fused",
  summary: "The loads, operations and stores that one kernel computes.",
  regions: 1,
  verify: ({ regions: [body] }) => demandRegion(body, { takes: [], endsIn: Yield, gives: [] }),
});

export const Forall = defineOp({
  name: "array.forall",
  summary: "Runs scalar `ttir` once for each index of a shape, in any order.",
  attrs: { shape: sizes },
  regions: 1,
  verify({ attrs: { shape }, regions: [body] }) {
    demandRegion(body, { takes: shape.map(() => i32), endsIn: Yield, gives: [] });
  },
});

export const Launch = defineOp({
  name: "array.launch",
  summary: "Runs `ttir` once for each program of a grid. The outer values that it uses are its arguments.",
  attrs: { name: stringAttr, grid: sizes, numWarps: maybe(intAttr) },
  regions: 1,
  verify({ attrs: { grid }, regions: [body] }) {
    demand(grid.length >= 1 && grid.length <= 3, "a grid has one to three axes");
    demandRegion(body, { takes: [], endsIn: Yield, gives: [] });
  },
});

export const Results = defineOp({
  name: "array.results",
  summary: "Hands allocated arrays to the caller, with the types that it sees, one alone or as a tuple.",
  traits: ["writes"],
  operands: { arrays: variadic(anyPointer) },
  attrs: { dtypes: listOf(oneOf(...(Object.keys(BYTES_PER_ELEMENT) as DType[]))), tuple: boolAttr },
  verify({ operands, attrs: { dtypes, tuple } }) {
    demand(dtypes.length === operands.length, "each result needs a type");
    demand(tuple || operands.length === 1, "several results are a tuple");
    for (const operand of operands) demand(operand.definedBy(Alloc), "a result must come from array.alloc");
  },
});
