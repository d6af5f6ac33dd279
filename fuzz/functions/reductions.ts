/** Whatever combines the elements along an axis. */
import type { DType } from "../../src/abi/types.js";
import { anyValue, countOf, type Expression, exactLimit, isFloat, type Shape } from "../generate/types.js";
import { narrower } from "./elementwise.js";
import { converted, expression, type Forms, small } from "./expressions.js";
import { axisText } from "./views.js";
import { tupleText, type Wanted, type Writer } from "./writer.js";

export interface Reduction {
  /** The shape that is reduced. */
  readonly whole: Shape;
  /** How many elements meet in each result. */
  readonly count: number;
  call(name: string, operand: string): string;
}

/** A reduction over up to `most` axes, each at least `least` long, that leaves `shape`. */
export function reduction(shape: Shape, most: number, least: number, writer: Writer): Reduction {
  const { choices } = writer;
  const whole = [...shape];
  let axes: number[] = [];
  const keepsAxis = shape.includes(1) && choices.chance(0.7);
  for (let left = keepsAxis ? 1 : choices.int(1, most); left > 0; left--) {
    const axis = keepsAxis ? shape.indexOf(1) : whole.length - choices.int(0, whole.length);
    whole.splice(axis, keepsAxis ? 1 : 0, writer.size(whole, least));
    axes = [...axes.map((earlier) => (earlier >= axis ? earlier + 1 : earlier)), axis];
  }
  const named = axes.map((axis) => axisText(axis, whole.length, writer));
  const along = shape.length === 0 ? [] : [`axis=${named.length > 1 ? tupleText(named) : named[0]}`];
  const options = keepsAxis ? [...along, "keepdims=True"] : along;
  const isMethod = choices.chance(0.5);
  return {
    whole,
    count: countOf(axes.map((axis) => whole[axis])),
    call: (name, operand) =>
      isMethod ? `${operand}.${name}(${options.join(", ")})` : `np.${name}(${[operand, ...options].join(", ")})`,
  };
}

/** Adds `count` elements of an array, in a type in which that is exact. */
function summed(wanted: Wanted, count: number, writer: Writer, write: (operand: string) => string): Expression {
  const dtype: DType = wanted.dtype === "fp16" && count > 256 ? "fp32" : wanted.dtype;
  if (!isFloat(dtype)) {
    const text = write(expression(wanted, writer).text);
    return converted(anyValue(text), dtype.startsWith("u") ? "u64" : "i64", dtype, writer);
  }
  const { text, bound } = small({ ...wanted, dtype }, exactLimit(dtype) / (count || 1), writer);
  return converted({ text: write(text), bound: bound * count }, dtype, wanted.dtype, writer);
}

/** The shapes of the operands of a product, which may be batched or be vectors. */
function factorShapes(shape: Shape, depth: number, writer: Writer): readonly [Shape, Shape] {
  if (shape.length === 0) return [[depth], [depth]];
  if (shape.length === 1)
    return writer.choices.chance(0.5) ? [[...shape, depth], [depth]] : [[depth], [depth, ...shape]];
  const [batch, [rows, columns]] = [shape.slice(0, -2), shape.slice(-2)];
  return [
    [...batch, rows, depth],
    [...narrower(batch, writer), depth, columns],
  ];
}

export const reductionForms = (): Forms => ({
  sum: {
    weight: () => 4,
    write(wanted, writer) {
      const { whole, count, call } = reduction(wanted.shape, 2, 0, writer);
      return summed({ ...wanted, shape: whole }, count, writer, (operand) => call("sum", operand));
    },
  },
  extremum: {
    weight: () => 3,
    write(wanted, writer) {
      const { whole, call } = reduction(wanted.shape, 2, 1, writer);
      const { text, bound } = expression({ ...wanted, shape: whole }, writer);
      return { text: call(writer.choices.pick(["max", "min"]), text), bound };
    },
  },
  position: {
    weight: () => 1,
    write(wanted, writer) {
      const { whole, call } = reduction(wanted.shape, 1, 1, writer);
      const { text } = expression({ ...wanted, dtype: writer.type(), shape: whole }, writer);
      return converted(anyValue(call(writer.choices.pick(["argmax", "argmin"]), text)), "i64", wanted.dtype, writer);
    },
  },
  quantifier: {
    weight: ({ dtype }) => (dtype === "i1" ? 3 : 0),
    write(wanted, writer) {
      const { whole, call } = reduction(wanted.shape, 2, 0, writer);
      const { text } = expression({ ...wanted, dtype: writer.type(), shape: whole }, writer);
      return anyValue(call(writer.choices.pick(["any", "all"]), text));
    },
  },
  scan: {
    weight: ({ shape }) => (shape.length > 0 ? 1.5 : 0),
    write(wanted, writer) {
      const axis = writer.choices.int(0, wanted.shape.length - 1);
      return summed(wanted, wanted.shape[axis], writer, (operand) => `np.cumsum(${operand}, axis=${axis})`);
    },
  },
  product: {
    weight: ({ dtype }) => (dtype === "fp32" ? 5 : 1.5),
    write(wanted, writer) {
      const { dtype, shape } = wanted;
      const size = writer.size([countOf(shape) / Math.max(1, Math.min(...shape.slice(-2), 16))]);
      const depth = Math.min(size, dtype === "fp16" ? 130 : 1003);
      const limit = Math.sqrt(exactLimit(dtype) / (depth || 1));
      const [a, b] = factorShapes(shape, depth, writer).map((each) => small({ ...wanted, shape: each }, limit, writer));
      const text = `(${a.text} @ ${b.text})`;
      return isFloat(dtype) ? { text, bound: a.bound * b.bound * depth } : anyValue(text);
    },
  },
});
