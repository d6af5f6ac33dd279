/** Operators and ufuncs, with broadcasting and promotion. They serve the scalars of a `forall` too. */
import type { DType } from "../../src/abi/types.js";
import { anyValue, type Expression, exactLimit, isFloat, isInteger, type Shape } from "../generate/types.js";
import { converted, expression, type Forms, small } from "./expressions.js";
import type { Wanted, Writer } from "./writer.js";

/** Pairs of other types that NumPy promotes to each type. */
const PROMOTED: Partial<Record<DType, readonly string[]>> = {
  i8: ["i8 i1"],
  u8: ["u8 i1"],
  i16: ["i8 u8", "i16 u8", "i16 i8"],
  u16: ["u16 u8"],
  i32: ["i16 u16", "i8 u16", "i32 u8", "i32 i1"],
  u32: ["u32 u16", "u32 i1"],
  i64: ["i32 u32", "i64 i32", "i64 i1", "i8 u32"],
  u64: ["u64 u32"],
  fp16: ["fp16 i8", "fp16 i1"],
  fp32: ["fp32 fp16", "fp16 i16", "fp32 u8", "fp32 i1"],
  fp64: ["fp32 i32", "fp64 fp16", "u64 i8"],
};

/** A shape that broadcasts to `shape`. */
export function narrower(shape: Shape, { choices }: Writer): Shape {
  if (!choices.chance(0.4)) return shape;
  return shape.slice(choices.int(0, shape.length)).map((size) => (choices.chance(0.3) ? 1 : size));
}

/** Two operands whose common type and shape are the wanted ones. Floats are at most `bound`. */
function pair(wanted: Wanted, bound: number, writer: Writer): readonly [Expression, Expression] {
  const { choices } = writer;
  const { dtype, shape, depth } = wanted;
  const operand = (asked: Wanted): Expression =>
    isFloat(dtype) ? small(asked, bound, writer) : expression(asked, writer);
  const kind = choices.pick(["same", "same", ...(dtype === "i1" ? [] : ["number", "argument", "promoted"])]);
  const types = (kind === "promoted" ? choices.pick(PROMOTED[dtype] ?? []).split(" ") : [dtype, dtype]) as DType[];
  writer.promotesToDoubles ||= kind === "promoted" && dtype === "fp64";
  const first = operand({ ...wanted, dtype: types[0] });
  const value = choices.int(1, 7);
  const second =
    kind === "number" || kind === "argument"
      ? { text: kind === "argument" ? writer.number(value) : `${value}${isFloat(dtype) ? ".0" : ""}`, bound: value }
      : operand({ dtype: types[1], shape: narrower(shape, writer), depth });
  return choices.chance(0.3) ? [second, first] : [first, second];
}

const UFUNCS: Readonly<Record<string, string>> = { "+": "add", "-": "subtract", "*": "multiply", "<": "less" };

function applied(operator: string, [a, b]: readonly Expression[], writer: Writer): string {
  const style = writer.choices.pick(["operator", "operator", "operator", "ufunc", "helper"]);
  if (style === "helper") return `${writer.helper("a, b", `a ${operator} b`)}(${a.text}, ${b.text})`;
  if (style === "ufunc" && UFUNCS[operator]) return `np.${UFUNCS[operator]}(${a.text}, ${b.text})`;
  return `(${a.text} ${operator} ${b.text})`;
}

const typed = (dtype: DType, text: string, bound: number): Expression =>
  isFloat(dtype) ? { text, bound } : anyValue(text);
const forNumbers =
  (weight: number) =>
  ({ dtype }: Wanted): number =>
    dtype === "i1" ? 0 : weight;

export const elementwiseForms = (): Forms => ({
  arithmetic: {
    weight: forNumbers(12),
    write(wanted, writer) {
      const operator = writer.choices.pick(["+", "-", "*"]);
      const limit = exactLimit(wanted.dtype);
      const [a, b] = pair(wanted, operator === "*" ? Math.sqrt(limit) : limit / 2, writer);
      const bound = operator === "*" ? a.bound * b.bound : a.bound + b.bound;
      return typed(wanted.dtype, applied(operator, [a, b], writer), bound);
    },
  },
  floored: {
    weight: forNumbers(3),
    write(wanted, writer) {
      const operator = writer.choices.pick(["//", "%"]);
      const [a, b] = pair(wanted, 1000, writer);
      // Integers may be divided by zero, which gives zero.
      const divisor = isFloat(wanted.dtype) ? { ...b, text: `(${b.text} + (${b.text} == 0))` } : b;
      return typed(wanted.dtype, applied(operator, [a, divisor], writer), Math.max(a.bound, b.bound, 1));
    },
  },
  bitwise: {
    weight: ({ dtype }) => (isFloat(dtype) ? 0 : 3),
    write: (wanted, writer) => anyValue(applied(writer.choices.pick(["&", "|", "^"]), pair(wanted, 0, writer), writer)),
  },
  shift: {
    weight: ({ dtype }) => (isInteger(dtype) ? 1 : 0),
    write: (wanted, writer) =>
      anyValue(`(${expression(wanted, writer).text} ${writer.choices.pick(["<<", ">>"])} ${writer.choices.int(0, 7)})`),
  },
  extreme: {
    weight: () => 2,
    write(wanted, writer) {
      const [a, b] = pair(wanted, exactLimit(wanted.dtype), writer);
      const text = `np.${writer.choices.pick(["maximum", "minimum"])}(${a.text}, ${b.text})`;
      return typed(wanted.dtype, text, Math.max(a.bound, b.bound));
    },
  },
  unary: {
    weight: () => 2,
    write(wanted, writer) {
      const { text, bound } = expression(wanted, writer);
      const ofNumbers = ["-", "abs", "np.abs", "np.sign", isFloat(wanted.dtype) ? "np.floor" : "~"];
      const name = writer.choices.pick(wanted.dtype === "i1" ? ["~", "np.logical_not"] : ofNumbers);
      return { text: `(${name}(${text}))`, bound: Math.max(bound, 1) };
    },
  },
  comparison: {
    weight: ({ dtype }) => (dtype === "i1" ? 12 : 0),
    write(wanted, writer) {
      const dtype = writer.type();
      const operands = pair({ ...wanted, dtype }, exactLimit(dtype), writer);
      return anyValue(applied(writer.choices.pick(["<", "<=", ">", ">=", "==", "!="]), operands, writer));
    },
  },
  choice: {
    weight: () => 3,
    write(wanted, writer) {
      const condition = expression({ ...wanted, dtype: "i1", shape: narrower(wanted.shape, writer) }, writer).text;
      const [a, b] = writer.indices
        ? [expression(wanted, writer), expression(wanted, writer)]
        : pair(wanted, exactLimit(wanted.dtype), writer);
      const text = writer.indices
        ? `(${a.text} if ${condition} else ${b.text})`
        : `np.where(${condition}, ${a.text}, ${b.text})`;
      return typed(wanted.dtype, text, Math.max(a.bound, b.bound));
    },
  },
  conversion: {
    weight: () => 3,
    write(wanted, writer) {
      const dtype = writer.type();
      return converted(expression({ ...wanted, dtype }, writer), dtype, wanted.dtype, writer);
    },
  },
});
