/** Expressions of a wanted type and shape, built from the top down. */
import type { DType } from "../../src/abi/types.js";
import { scalarIndex } from "./addresses.js";
import { ELEMENTWISE_FORMS } from "./elementwise.js";
import { type Form, type Kernel, type Variable, writeSomeForm } from "./kernel.js";
import { load, loadBlock, loadFp8, loadThrough, pointersOfShape } from "./memory.js";
import { TILE_FORMS } from "./tiles.js";
import {
  along,
  anyValue,
  bitsIn,
  castText,
  countOf,
  type Expression,
  isFloat,
  isInteger,
  isSigned,
  sameShape,
  shapeText,
  type Tile,
  typeText,
} from "./types.js";

export interface Wanted extends Tile {
  /** How many more levels of operators there may be. */
  readonly depth: number;
}

export type ExpressionForms = Readonly<Record<string, Form<Wanted, Expression>>>;

/** A Python number that fits the type. */
export function literal(dtype: DType, { choices }: Kernel): Expression {
  if (dtype === "i1") return anyValue(choices.pick(["1", "0"]));
  const small = choices.pick([1, 0, 2, 3, 4, 7, 8, ...(isSigned(dtype) ? [-1, -2, -5] : [])]);
  if (isFloat(dtype)) return { text: `${small}.0`, bound: Math.abs(small) };
  const top = 1n << BigInt(bitsIn(dtype) - (isSigned(dtype) ? 1 : 0));
  return anyValue(
    choices.chance(0.2)
      ? choices.pick([top - 1n, top / 2n, top / 3n, isSigned(dtype) ? -top : 100n].map(String))
      : String(small),
  );
}

/** A float made no larger than `limit`, in a way that keeps it varied. */
export function limit(value: Expression, dtype: DType, most: number): Expression {
  if (!isFloat(dtype) || value.bound <= most) return value;
  const bound = Math.min(Math.floor(most), 60);
  if (value.bound < 2 ** 31) return { text: castText(`(${value.text}.to(tl.int32) % ${bound + 1})`, dtype), bound };
  return { text: castText(`tl.clamp(${value.text}.to(tl.float32), -${bound}.0, ${bound}.0)`, dtype), bound };
}

export const limited = (wanted: Wanted, most: number, kernel: Kernel): Expression =>
  limit(expression(wanted, kernel), wanted.dtype, most);

/** A cast that is in range. It may round, which leaves a whole number whole, and at most doubles it. */
export function converted(value: Expression, from: DType, to: DType, { choices }: Kernel): Expression {
  if (from === to) return value;
  if (!isFloat(to)) {
    if (!isFloat(from) || to === "i1") return anyValue(castText(value.text, to));
    const { text } = limit(value, from, 2 ** (bitsIn(to) - 2));
    return anyValue(castText(isSigned(to) ? text : `tl.abs(${text})`, to));
  }
  if (from === "i1") return { text: castText(value.text, to), bound: 1 };
  if (isFloat(from)) {
    const { text, bound } = limit(value, from, to === "fp16" ? 2 ** 15 : Infinity);
    return { text: castText(text, to), bound: bound > 256 ? 2 * bound : bound };
  }
  const isWhole = (to !== "fp16" || bitsIn(from) === 8) && choices.chance(0.25);
  return isWhole
    ? { text: castText(value.text, to), bound: 2 ** bitsIn(from) }
    : { text: castText(`(${value.text} % 11)`, to), bound: 10 };
}

const spread = (text: string, { shape }: Tile): string =>
  shape.length === 0 ? text : `tl.broadcast_to(${text}, ${shapeText(shape)})`;

function usableVariables({ shape }: Tile, kernel: Kernel): Variable[] {
  const fits = (other: Tile["shape"]): boolean =>
    sameShape(other, shape) || (other.length > 0 && shape.length > 0 && countOf(other) === countOf(shape));
  return kernel.scope.variables.filter((variable) => fits(variable.shape));
}

const LEAF_FORMS: ExpressionForms = {
  constant: {
    weight: () => 1,
    write({ dtype, shape }, kernel) {
      const { text, bound } = literal(dtype, kernel);
      return { text: `tl.full(${shapeText(shape)}, ${text}, ${typeText(dtype)})`, bound };
    },
  },
  variable: {
    weight: (wanted, kernel) => (usableVariables(wanted, kernel).length > 0 ? 20 : 0),
    write(wanted, kernel) {
      const { name, dtype, shape, bound } = kernel.choices.pickNamed(usableVariables(wanted, kernel));
      const text = sameShape(shape, wanted.shape) ? name : `tl.reshape(${name}, ${shapeText(wanted.shape)})`;
      return converted({ text, bound }, dtype, wanted.dtype, kernel);
    },
  },
  scalar: {
    weight: ({ dtype }) => (dtype === "i1" ? 0 : 1),
    write(wanted, kernel) {
      const { text, bound } = kernel.scalar(wanted.dtype);
      return { text: spread(text, wanted), bound };
    },
  },
  extremeScalar: {
    weight: ({ dtype }) => (isInteger(dtype) && bitsIn(dtype) >= 32 ? 0.7 : 0),
    write(wanted, kernel) {
      // A launch is saved as JSON, whose integers end at 2^53.
      const top = 2 ** Math.min(53, bitsIn(wanted.dtype) - (isSigned(wanted.dtype) ? 1 : 0));
      const value = kernel.choices.pick([top - 1, top - 16, top / 2, isSigned(wanted.dtype) ? -top : 2 ** 31]);
      return anyValue(spread(kernel.parameter(wanted.dtype, Math.max(value, Number.MIN_SAFE_INTEGER)), wanted));
    },
  },
  load: { weight: ({ depth }) => (depth < 0 ? 0 : 10), write: (wanted, kernel) => load(wanted, kernel) },
  loadThrough: {
    weight: (wanted, kernel) => (wanted.depth >= 0 && pointersOfShape(wanted, kernel).length > 0 ? 10 : 0),
    write: (wanted, kernel) =>
      loadThrough(kernel.choices.pickNamed(pointersOfShape(wanted, kernel)), wanted.dtype, kernel),
  },
  loadBlock: {
    weight: ({ shape, dtype }) => (shape.length > 0 && dtype !== "i1" ? 0.5 : 0),
    write: (wanted, kernel) => loadBlock(wanted, kernel),
  },
  loadFp8: {
    weight: ({ dtype }, { options }) => (isFloat(dtype) && dtype !== "fp64" && !options.forTriton ? 0.3 : 0),
    write: (wanted, kernel) => loadFp8(wanted, kernel),
  },
  position: {
    weight: ({ dtype }) => (dtype === "i1" ? 15 : 3),
    write(wanted, kernel) {
      const { choices } = kernel;
      const { dtype, shape } = wanted;
      const lanes = (axis: number): string => `tl.arange(0, ${shape[axis]})${along(axis, shape.length)}`;
      const term = (): string => {
        const start = `tl.cast(${scalarIndex(kernel, [1, shape.at(-1) ?? 2]).text}, tl.int32)`;
        return shape.length > 0 && choices.chance(0.6)
          ? `(${start} + ${lanes(choices.int(0, shape.length - 1))})`
          : start;
      };
      if (dtype !== "i1") return converted(anyValue(spread(term(), wanted)), "i32", dtype, kernel);
      return anyValue(spread(`(${term()} ${choices.pick(["<", ">=", "<=", ">", "==", "!="])} ${term()})`, wanted));
    },
  },
};

export function expression(wanted: Wanted, kernel: Kernel): Expression {
  const { choices } = kernel;
  return choices.part("expression", () => {
    const family = choices.weighted([
      ["leaf", 1],
      ["elementwise", wanted.depth > 0 ? 3 : 0],
      ["tile", wanted.depth > 0 ? 1.5 : 0],
    ]);
    if (family === "leaf") return writeSomeForm(LEAF_FORMS, wanted, kernel);
    return writeSomeForm(
      family === "tile" ? TILE_FORMS : ELEMENTWISE_FORMS,
      { ...wanted, depth: wanted.depth - 1 },
      kernel,
    );
  });
}
