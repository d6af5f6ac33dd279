/** Operators and functions that work lane by lane, kept clear of what Triton leaves undefined. */
import type { DType } from "../../src/abi/types.js";
import { converted, type ExpressionForms, expression, limited, literal, type Wanted } from "./expressions.js";
import type { Kernel } from "./kernel.js";
import { anyValue, bitsIn, castText, type Expression, exactLimit, isFloat, isInteger, isSigned } from "./types.js";

const on =
  (accepts: (dtype: DType) => boolean, weight: number) =>
  ({ dtype }: Wanted): number =>
    accepts(dtype) ? weight : 0;
const isNumber = (dtype: DType): boolean => dtype !== "i1";
const isBool = (dtype: DType): boolean => dtype === "i1";
const isWideFloat = (dtype: DType): boolean => dtype === "fp32" || dtype === "fp64";

/** A tile that broadcasts to the wanted shape. */
function partner(wanted: Wanted, most: number, kernel: Kernel): Expression {
  const kind = kernel.choices.pick(["same", "same", "same", "scalar", "thin"]);
  const thin = (): number[] => wanted.shape.map((size) => (kernel.choices.chance(0.5) ? 1 : size));
  return limited({ ...wanted, shape: kind === "same" ? wanted.shape : kind === "thin" ? thin() : [] }, most, kernel);
}

/** Two operands in either order, of which one may be a Python number. */
function operands(wanted: Wanted, most: number, kernel: Kernel): Expression[] {
  const first = limited(wanted, most, kernel);
  const second =
    isNumber(wanted.dtype) && kernel.choices.chance(0.25)
      ? literal(wanted.dtype, kernel)
      : partner(wanted, most, kernel);
  return kernel.choices.chance(0.3) ? [second, first] : [first, second];
}

const condition = (wanted: Wanted, kernel: Kernel): string =>
  partner({ ...wanted, dtype: "i1" }, Infinity, kernel).text;

/** For results that Triton widens. */
export const narrowed = (text: string, dtype: DType): string => (bitsIn(dtype) < 32 ? castText(text, dtype) : text);

function divisor(wanted: Wanted, kernel: Kernel): string {
  const constants = [2, 3, 7, 8, 10, 100, ...(isSigned(wanted.dtype) ? [-2, -7] : [])];
  if (!kernel.choices.chance(0.5)) return String(kernel.choices.pick(constants));
  // Odd, with the next bit clear: neither 0 nor -1.
  const { text } = partner(wanted, Infinity, kernel);
  return `((${text} | 3) ^ 2)`;
}

export const ELEMENTWISE_FORMS: ExpressionForms = {
  cast: {
    weight: () => 3,
    write(wanted, kernel) {
      const dtype = kernel.someType();
      return converted(expression({ ...wanted, dtype }, kernel), dtype, wanted.dtype, kernel);
    },
  },
  sum: {
    weight: on(isNumber, 6),
    write(wanted, kernel) {
      const [a, b] = operands(wanted, exactLimit(wanted.dtype) / 2, kernel);
      return { text: `(${a.text} ${kernel.choices.pick(["+", "-"])} ${b.text})`, bound: a.bound + b.bound };
    },
  },
  product: {
    weight: on(isNumber, 4),
    write(wanted, kernel) {
      const [a, b] = operands(wanted, Math.sqrt(exactLimit(wanted.dtype)), kernel);
      return { text: `(${a.text} * ${b.text})`, bound: isFloat(wanted.dtype) ? a.bound * b.bound : Infinity };
    },
  },
  extreme: {
    weight: on(isNumber, 2),
    write(wanted, kernel) {
      const [a, b] = [expression(wanted, kernel), partner(wanted, Infinity, kernel)];
      const text = `tl.${kernel.choices.pick(["maximum", "minimum"])}(${a.text}, ${b.text})`;
      return { text: narrowed(text, wanted.dtype), bound: Math.max(a.bound, b.bound) };
    },
  },
  unary: {
    weight: () => 1.5,
    write(wanted, kernel) {
      const { text, bound } = expression(wanted, kernel);
      const operators = [...(isNumber(wanted.dtype) ? ["-", "tl.abs"] : []), ...(isFloat(wanted.dtype) ? [] : ["~"])];
      return { text: `(${kernel.choices.pick(operators)}(${text}))`, bound };
    },
  },
  where: {
    weight: () => 3,
    write(wanted, kernel) {
      const [a, b] = operands(wanted, Infinity, kernel);
      return {
        text: `tl.where(${condition(wanted, kernel)}, ${a.text}, ${b.text})`,
        bound: Math.max(a.bound, b.bound),
      };
    },
  },
  conditional: {
    weight: () => 0.5,
    write(wanted, kernel) {
      const [a, b] = [expression(wanted, kernel), expression(wanted, kernel)];
      const test = expression({ ...wanted, dtype: "i1", shape: [] }, kernel);
      return { text: `(${a.text} if ${test.text} else ${b.text})`, bound: Math.max(a.bound, b.bound) };
    },
  },
  comparison: {
    weight: on(isBool, 12),
    write(wanted, kernel) {
      const [a, b] = operands({ ...wanted, dtype: kernel.someType(isNumber) }, Infinity, kernel);
      return anyValue(`(${a.text} ${kernel.choices.pick(["<", "<=", ">", ">=", "==", "!="])} ${b.text})`);
    },
  },
  bitwise: {
    weight: ({ dtype }) => (isBool(dtype) ? 6 : isInteger(dtype) ? 3 : 0),
    write(wanted, kernel) {
      const [a, b] = operands(wanted, Infinity, kernel);
      return anyValue(`(${a.text} ${kernel.choices.pick(["&", "|", "^"])} ${b.text})`);
    },
  },
  promotion: {
    weight: on(isInteger, 1.5),
    write(wanted, kernel) {
      const [a, b] = [
        expression(wanted, kernel),
        partner({ ...wanted, dtype: kernel.someType(isInteger) }, Infinity, kernel),
      ];
      return anyValue(
        castText(`(${a.text} ${kernel.choices.pick(["+", "*", "-", "^", "<"])} ${b.text})`, wanted.dtype),
      );
    },
  },
  division: {
    weight: on(isInteger, 3),
    write: (wanted, kernel) =>
      anyValue(`(${expression(wanted, kernel).text} ${kernel.choices.pick(["//", "%"])} ${divisor(wanted, kernel)})`),
  },
  shift: {
    weight: on(isInteger, 2),
    write(wanted, kernel) {
      const most = bitsIn(wanted.dtype) - 1;
      const count = kernel.choices.chance(0.4)
        ? `(${partner(wanted, Infinity, kernel).text} & ${most})`
        : kernel.choices.int(0, most);
      return anyValue(`(${expression(wanted, kernel).text} ${kernel.choices.pick([">>", "<<"])} ${count})`);
    },
  },
  mulHigh: {
    weight: on((dtype) => dtype === "u32" || dtype === "u64", 1),
    write: (wanted, kernel) =>
      anyValue(`tl.umulhi(${expression(wanted, kernel).text}, ${expression(wanted, kernel).text})`),
  },
  floatBits: {
    weight: on(isInteger, 0.7),
    write(wanted, kernel) {
      const dtype = kernel.someType(isFloat);
      // Through the magnitude, since the sign of a zero is not promised.
      const bits = `tl.abs(${expression({ ...wanted, dtype }, kernel).text}).to(tl.int${bitsIn(dtype)}, bitcast=True)`;
      return anyValue(castText(bits, wanted.dtype));
    },
  },
  rounding: {
    weight: on(isWideFloat, 1.5),
    write(wanted, kernel) {
      const { text, bound } = expression(wanted, kernel);
      return {
        text: `tl.${kernel.choices.pick(["floor", "ceil"])}(${text} ${kernel.choices.pick(["* 0.25", "/ 2.0", "* -0.5"])})`,
        bound,
      };
    },
  },
  fusedSum: {
    weight: on(isWideFloat, 1),
    write(wanted, kernel) {
      const [a, b, c] = [0, 1, 2].map(() => limited(wanted, 2000, kernel));
      return { text: `tl.fma(${a.text}, ${b.text}, ${c.text})`, bound: a.bound * b.bound + c.bound };
    },
  },
  remainder: {
    weight: on(isWideFloat, 0.4),
    write: (wanted, kernel) => ({
      text: `(${limited(wanted, 2 ** 16, kernel).text} % ${kernel.choices.pick(["4.0", "-8.0"])})`,
      bound: 8,
    }),
  },
  nonFinite: {
    weight: on(isFloat, 1),
    write(wanted, kernel) {
      const [a, b] = [expression(wanted, kernel), expression(wanted, kernel)];
      const [name, ignored] = kernel.choices
        .pick(["maximum -inf", "minimum inf", "maximum nan", "minimum nan"])
        .split(" ");
      const text = `tl.${name}(tl.where(${condition(wanted, kernel)}, ${a.text}, float("${ignored}")), ${b.text})`;
      return { text: castText(text, wanted.dtype), bound: Math.max(a.bound, b.bound) };
    },
  },
  throughFp8: {
    weight: on((dtype) => dtype === "fp32", 0.4),
    write(wanted, kernel) {
      const { text } = limited(wanted, 400, kernel);
      return { text: castText(castText(text, kernel.choices.pick(["fp8e5", "fp8e4nv"])), "fp32"), bound: 448 };
    },
  },
};
