/** Arrays of a wanted type and shape. As in kernels, floats stay whole numbers that no sum or product rounds. */
import type { DType } from "../../src/abi/types.js";
import { type Form, writeSomeForm } from "../generate/kernel.js";
import { anyValue, type Expression, exactLimit, isFloat, isSigned, sameShape } from "../generate/types.js";
import { INITIAL_FLOAT_BOUND } from "../sample.js";
import { elementwiseForms } from "./elementwise.js";
import { reductionForms } from "./reductions.js";
import { viewForms } from "./views.js";
import { numpyType, tupleText, type Variable, type Wanted, type Writer } from "./writer.js";

export type Forms = Readonly<Record<string, Form<Wanted, Expression, Writer>>>;

/** Floats in arguments stay this small, whatever is stored to them. */
export const inMemory = (text: string, dtype: DType): Expression =>
  isFloat(dtype) ? { text, bound: INITIAL_FLOAT_BOUND } : anyValue(text);

const fitting = ({ dtype, shape }: Wanted, { variables }: Writer): Variable[] =>
  variables.filter((variable) => variable.dtype === dtype && sameShape(variable.shape, shape));

const LEAVES: Forms = {
  argument: {
    weight: (_, { indices }) => (indices ? 0 : 6),
    write: (wanted, writer) => inMemory(writer.array(wanted), wanted.dtype),
  },
  element: {
    weight: (_, { indices }) => (indices ? 6 : 0),
    write({ dtype }, writer) {
      const shape = Array.from({ length: writer.choices.pick([1, 1, 2]) }, () => writer.choices.pick([37, 3, 8]));
      const subscripts = shape.map((size) => indexBelow(size, writer));
      return inMemory(`${writer.array({ dtype, shape })}[${subscripts.join(", ")}]`, dtype);
    },
  },
  variable: {
    weight: (wanted, writer) => (fitting(wanted, writer).length > 0 ? 20 : 0),
    write(wanted, writer) {
      const options = fitting(wanted, writer);
      return options[writer.choices.int(0, options.length - 1)];
    },
  },
  constant: {
    weight: () => 0.7,
    write({ dtype, shape }, { choices, indices }) {
      const [sizes, type, value] = [tupleText(shape), numpyType(dtype), choices.int(0, 5)];
      const makers = [`zeros(${sizes}, ${type})`, `ones(${sizes}, dtype=${type})`, `full(${sizes}, ${value}, ${type})`];
      return inMemory(indices ? `${type}(${value})` : `np.${choices.pick(makers)}`, dtype);
    },
  },
  range: {
    weight: ({ shape }) => (shape.length === 1 ? 1 : 0),
    write({ dtype, shape: [size] }, writer) {
      const [start, step] = [writer.choices.int(-2, 3), writer.choices.pick([1, 2, -1])];
      return converted(anyValue(`np.arange(${start}, ${start + size * step}, ${step})`), "i64", dtype, writer);
    },
  },
};

/** An index into an axis of a `forall`'s array, at times counted from the end. */
export function indexBelow(size: number, writer: Writer): string {
  const { choices, indices = [] } = writer;
  const source = choices.chance(0.3)
    ? choices.part("index", () => expression({ dtype: "i32", shape: [], depth: 0 }, writer).text)
    : `(${choices.pick(indices)}${choices.pick(["", " + 1", " * 3", " // 2", " - 4"])})`;
  return `${source} % ${size}${choices.chance(0.1) ? ` - ${size}` : ""}`;
}

export function expression(wanted: Wanted, writer: Writer): Expression {
  return writer.choices.part("expression", () => {
    if (wanted.depth <= 0 || !writer.choices.chance(0.9)) return writeSomeForm(LEAVES, wanted, writer);
    const forms = writer.indices ? elementwiseForms() : { ...elementwiseForms(), ...viewForms(), ...reductionForms() };
    return writeSomeForm(forms, { ...wanted, depth: wanted.depth - 1 }, writer);
  });
}

/** Of the same type, and no larger than `bound`. */
export function within(value: Expression, dtype: DType, bound: number, writer: Writer): Expression {
  if (value.bound <= bound || dtype === "i1") return dtype === "i1" ? { ...value, bound: 1 } : value;
  const limit = Math.min(Math.floor(bound), 100);
  const lowest = isSigned(dtype) ? -limit : 0;
  const clipped = `np.clip(${value.text}, ${lowest}, ${limit})`;
  return { text: writer.choices.chance(0.5) ? clipped : `(${value.text} % ${limit + 1})`, bound: limit };
}

/** An operand of float arithmetic, whatever its own type. */
export const small = (wanted: Wanted, bound: number, writer: Writer): Expression =>
  within(expression(wanted, writer), wanted.dtype, bound, writer);

export function converted(value: Expression, from: DType, to: DType, writer: Writer): Expression {
  if (from === to) return value;
  const cast = (text: string, dtype: DType): string =>
    writer.indices ? `${numpyType(dtype)}(${text})` : `${text}.astype(${numpyType(dtype)})`;
  if (isFloat(to)) {
    const { text, bound } = within(value, from, exactLimit(to), writer);
    return { text: cast(text, to), bound };
  }
  if (!isFloat(from) || to === "i1") return anyValue(cast(value.text, to));
  // A float that an integer type cannot hold has no defined result.
  const { text } = within(value, from, 100, writer);
  return anyValue(cast(isSigned(to) ? text : cast(text, "i32"), to));
}
