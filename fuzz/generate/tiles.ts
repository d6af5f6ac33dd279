/** Operations that move lanes or combine them: reshapes, reductions, scans and dots. */
import type { DType } from "../../src/abi/types.js";
import { narrowed } from "./elementwise.js";
import { converted, type ExpressionForms, expression, limited, type Wanted } from "./expressions.js";
import type { Kernel } from "./kernel.js";
import {
  anyValue,
  castText,
  countOf,
  type Expression,
  exactLimit,
  isFloat,
  isInteger,
  type Shape,
  shapeText,
} from "./types.js";

const LARGER = "@triton.jit\ndef larger(a, b):\n    return tl.where(a > b, a, b)";
/** Composes the maps x -> a x + b: associative, but not commutative. */
const COMPOSE = "@triton.jit\ndef compose(a1, b1, a2, b2):\n    return a1 * a2, b1 * a2 + b2";

function helper(source: string, kernel: Kernel): string {
  kernel.helpers.add(source);
  return source.slice(source.indexOf("def ") + 4, source.indexOf("("));
}

const when = (holds: boolean, weight: number): number => (holds ? weight : 0);
const someAxis = ({ shape }: Wanted, kernel: Kernel): number =>
  shape.length - 1 - kernel.choices.int(0, shape.length - 1);

/** Wraps the text of a tile of another shape. */
function from(shape: Shape, wanted: Wanted, kernel: Kernel, wrap: (text: string) => string): Expression {
  const { text, bound } = expression({ ...wanted, shape }, kernel);
  return { text: wrap(text), bound };
}

/** A tile with one more axis to reduce, or with a size-1 axis enlarged, which `keep_dims` brings back. */
function reducible(shape: Shape, kernel: Kernel): { source: Shape; count: number; axisText: string } {
  const count = kernel.someSize(shape);
  if (shape.includes(1) && (shape.length === 3 || kernel.choices.chance(0.7))) {
    return { source: shape.with(shape.indexOf(1), count), count, axisText: `axis=${shape.indexOf(1)}, keep_dims=True` };
  }
  const axis = shape.length - kernel.choices.int(0, shape.length);
  return { source: shape.toSpliced(axis, 0, count), count, axisText: `axis=${axis}` };
}

const canReduceTo = (shape: Shape): boolean => shape.length < 3 || shape.includes(1);

/** Sums `count` lanes at a time, in f32 if the type is too narrow for that to be exact. */
function summed(wanted: Wanted, count: number, kernel: Kernel, wrap: (text: string) => string): Expression {
  const dtype = exactLimit(wanted.dtype) < 2 * count ? "fp32" : wanted.dtype;
  const { text, bound } = limited({ ...wanted, dtype }, exactLimit(dtype) / count, kernel);
  return converted({ text: narrowed(wrap(text), dtype), bound: bound * count }, dtype, wanted.dtype, kernel);
}

/** The types of the operands of a dot with this result, and the shortest inner axis that Triton takes for them. */
const DOTS: Partial<Record<DType, { operands: readonly DType[]; shortest: number }>> = {
  fp32: { operands: ["fp32", "fp32", "fp16", "bf16"], shortest: 16 },
  i32: { operands: ["i8"], shortest: 32 },
};

export function dotOperands(
  { dtype, shape }: Wanted,
  kernel: Kernel,
): { dtype: DType; shapes: Shape[]; inner: number } {
  const { operands, shortest } = DOTS[dtype] as NonNullable<(typeof DOTS)[DType]>;
  const inner = kernel.someSize([Math.max(...shape), ...shape.slice(0, -2)], kernel.options.forTriton ? shortest : 1);
  return { dtype: kernel.choices.pick(operands), shapes: [shape.with(-1, inner), shape.with(-2, inner)], inner };
}

export const TILE_FORMS: ExpressionForms = {
  broadcast: {
    weight: ({ shape }) => (shape.length > 0 ? 4 : 0.01),
    write(wanted, kernel) {
      const kept = wanted.shape.map(() => kernel.choices.chance(0.55));
      const subscript = kept.includes(true) ? `[${kept.map((isKept) => (isKept ? ":" : "None")).join(", ")}]` : "";
      const source = wanted.shape.filter((_, axis) => kept[axis]);
      return from(source, wanted, kernel, (text) =>
        kept.length > 0 ? `tl.broadcast_to(${text}${subscript}, ${shapeText(wanted.shape)})` : text,
      );
    },
  },
  sum: {
    weight: ({ shape, dtype }) => when(canReduceTo(shape) && dtype !== "i1", 4),
    write(wanted, kernel) {
      const { source, count, axisText } = reducible(wanted.shape, kernel);
      return summed({ ...wanted, shape: source }, count, kernel, (text) => `tl.sum(${text}, ${axisText})`);
    },
  },
  total: {
    weight: ({ shape, dtype }) => when(shape.length === 0 && dtype !== "i1", 2),
    write(wanted, kernel) {
      const shape = kernel.someShape(kernel.choices.pick([2, 3]));
      return summed({ ...wanted, shape }, countOf(shape), kernel, (text) => `tl.sum(${text})`);
    },
  },
  extreme: {
    weight: ({ shape }) => when(canReduceTo(shape), 3),
    write(wanted, kernel) {
      const { source, axisText } = reducible(wanted.shape, kernel);
      const name = kernel.choices.pick(["max", "min", "reduce", ...(isInteger(wanted.dtype) ? ["xor_sum"] : [])]);
      const combiner = name === "reduce" ? `, combine_fn=${helper(LARGER, kernel)}` : "";
      return from(source, wanted, kernel, (text) =>
        narrowed(`tl.${name}(${text}, ${axisText}${combiner})`, wanted.dtype),
      );
    },
  },
  extremeOverNaN: {
    weight: ({ shape, dtype }) => when(canReduceTo(shape) && shape.length < 3 && isFloat(dtype), 0.7),
    write(wanted, kernel) {
      const count = kernel.someSize(wanted.shape);
      const isKept = `tl.arange(0, ${count}) % 3 == ${kernel.choices.int(0, Math.min(2, count - 1))}`;
      const name = kernel.choices.pick(["max", "min"]);
      return from([...wanted.shape, count], wanted, kernel, (text) =>
        castText(`tl.${name}(tl.where(${isKept}, ${text}, float("nan")), -1)`, wanted.dtype),
      );
    },
  },
  place: {
    weight: ({ shape, dtype }) => when(canReduceTo(shape) && isInteger(dtype), 1.5),
    write(wanted, kernel) {
      const { source, axisText } = reducible(wanted.shape, kernel);
      const { text } = expression(
        { ...wanted, dtype: kernel.someType((dtype) => dtype !== "i1"), shape: source },
        kernel,
      );
      return converted(
        anyValue(`tl.${kernel.choices.pick(["argmax", "argmin"])}(${text}, ${axisText})`),
        "i32",
        wanted.dtype,
        kernel,
      );
    },
  },
  cumsum: {
    weight: ({ shape, dtype }) => when(shape.length > 0 && dtype !== "i1", 1.5),
    write(wanted, kernel) {
      const [axis, reverse] = [someAxis(wanted, kernel), kernel.choices.pick(["", "", ", reverse=True"])];
      return summed(wanted, wanted.shape[axis], kernel, (text) => `tl.cumsum(${text}, ${axis}${reverse})`);
    },
  },
  scan: {
    weight: ({ shape }) => when(shape.length > 0, 1),
    write(wanted, kernel) {
      const [axis, reverse] = [someAxis(wanted, kernel), kernel.choices.pick(["", "", ", reverse=True"])];
      const { text, bound } = expression(wanted, kernel);
      if (!isInteger(wanted.dtype))
        return { text: `tl.associative_scan(${text}, ${axis}, ${helper(LARGER, kernel)}${reverse})`, bound };
      return anyValue(
        `tl.associative_scan(((${expression(wanted, kernel).text} | 1), ${text}), ${axis}, ${helper(COMPOSE, kernel)}${reverse})[1]`,
      );
    },
  },
  dot: {
    weight: ({ shape, dtype }) => when(shape.length >= 2 && dtype in DOTS, isFloat(dtype) ? 8 : 2),
    write(wanted, kernel) {
      const { dtype, shapes, inner } = dotOperands(wanted, kernel);
      const [a, b] = shapes.map((shape) => limited({ dtype, shape, depth: wanted.depth }, 60, kernel));
      const start = kernel.choices.chance(0.3) ? limited(wanted, 2 ** 16, kernel) : undefined;
      const rest = start ? `, ${start.text}${dtype === "i8" ? ", out_dtype=tl.int32" : ""}` : "";
      return {
        text: `tl.dot(${a.text}, ${b.text}${rest})`,
        bound: dtype === "i8" ? Infinity : a.bound * b.bound * inner + (start?.bound ?? 0),
      };
    },
  },
  permute: {
    weight: ({ shape }) => when(shape.length >= 2, 3),
    write(wanted, kernel) {
      const order = [
        ...(wanted.shape.length === 2 ? "10" : kernel.choices.pick(["021", "102", "120", "201", "210"])),
      ].map(Number);
      const source = order.map((_, axis) => wanted.shape[order.indexOf(axis)]);
      return from(source, wanted, kernel, (text) => `tl.permute(${text}, ${shapeText(order)})`);
    },
  },
  reshape: {
    weight: ({ shape }) => when(shape.length > 0, 1.5),
    write(wanted, kernel) {
      const count = countOf(wanted.shape);
      const rows = 2 ** kernel.choices.int(0, Math.log2(count));
      return from(
        rows === 1 ? [count] : [rows, count / rows],
        wanted,
        kernel,
        (text) => `tl.reshape(${text}, ${shapeText(wanted.shape)})`,
      );
    },
  },
  interleave: {
    weight: ({ shape }) => when((shape.at(-1) ?? 1) > 1, 0.7),
    write(wanted, kernel) {
      const last = wanted.shape[wanted.shape.length - 1];
      const shape = last === 2 ? wanted.shape.slice(0, -1) : wanted.shape.with(-1, last / 2);
      const [a, b] = [expression({ ...wanted, shape }, kernel), expression({ ...wanted, shape }, kernel)];
      return {
        text: `tl.${last === 2 ? "join" : "interleave"}(${a.text}, ${b.text})`,
        bound: Math.max(a.bound, b.bound),
      };
    },
  },
  split: {
    weight: ({ shape }) => when(shape.length < 3 && countOf(shape) <= 2048, 0.7),
    write: (wanted, kernel) =>
      from([...wanted.shape, 2], wanted, kernel, (text) => `tl.split(${text})[${kernel.choices.int(0, 1)}]`),
  },
  flip: {
    weight: ({ shape }) => when(shape.length > 0 && shape.every((size) => size > 1) && countOf(shape) <= 256, 0.4),
    write: (wanted, kernel) =>
      from(wanted.shape, wanted, kernel, (text) => `tl.flip(${text}, ${someAxis(wanted, kernel)})`),
  },
  sort: {
    weight: ({ shape, dtype }) => when(dtype !== "i1" && (shape.at(-1) ?? 1) > 1 && countOf(shape) <= 32, 0.4),
    write: (wanted, kernel) =>
      from(
        wanted.shape,
        wanted,
        kernel,
        (text) => `tl.sort(${text}, descending=${kernel.choices.pick(["False", "True"])})`,
      ),
  },
  gather: {
    weight: ({ shape }) => when(shape.length > 0, 0.7),
    write(wanted, kernel) {
      const axis = someAxis(wanted, kernel);
      const size = kernel.someSize(wanted.shape.toSpliced(axis, 1));
      const indices = `${expression({ ...wanted, dtype: "i32" }, kernel).text} & ${size - 1}`;
      return from(wanted.shape.with(axis, size), wanted, kernel, (text) => `tl.gather(${text}, ${indices}, ${axis})`);
    },
  },
  histogram: {
    weight: ({ shape, dtype }) => when(shape.length === 1 && shape[0] <= 256 && isInteger(dtype), 0.5),
    write(wanted, kernel) {
      const { text } = expression({ ...wanted, dtype: "i32", shape: kernel.someShape(1) }, kernel);
      return anyValue(castText(`tl.histogram(${text} & ${wanted.shape[0] - 1}, ${wanted.shape[0]})`, wanted.dtype));
    },
  },
};
