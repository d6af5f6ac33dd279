/** Whatever moves elements and leaves their values alone. */
import { countOf, type Expression, type Shape } from "../generate/types.js";
import { expression, type Forms } from "./expressions.js";
import { tupleText, type Wanted, type Writer } from "./writer.js";

/** An axis, at times counted from the end. */
export const axisText = (axis: number, rank: number, { choices }: Writer): number =>
  choices.chance(0.3) ? axis - rank : axis;

/** A subscript that gives `shape`, and the shape that it must be applied to. */
export function slicing(shape: Shape, writer: Writer): { readonly subscript: string; readonly whole: Shape } {
  const { choices } = writer;
  const whole: number[] = [];
  const items: string[] = [];
  const dropAxis = (): void => {
    const size = choices.int(1, 3);
    const index = choices.int(-size, size - 1);
    whole.push(size);
    items.push(choices.chance(0.4) ? writer.number(index) : String(index));
  };
  const isRoomy = countOf(shape) < 3000;
  for (const size of shape) {
    if (isRoomy && choices.chance(0.15)) dropAxis();
    if (size === 1 && choices.chance(0.5)) {
      items.push("None");
      continue;
    }
    const step = isRoomy ? choices.pick([1, 1, 1, 2, -1, 3, -2]) : choices.pick([1, -1]);
    const [before, after] = choices.chance(0.6) ? [choices.pick([0, 1, 4]), choices.pick([0, 1, 3])] : [0, 0];
    const length = before + (size && (size - 1) * Math.abs(step) + 1) + after;
    const ends = step > 0 ? [before, -after] : [after && -after - 1, before && before - 1 - length];
    whole.push(length);
    items.push(`${ends.map((end) => end || "").join(":")}${step === 1 ? "" : `:${step}`}`);
  }
  if (items.length === 0) dropAxis();
  return { subscript: `[${items.join(", ").replace(/^(:, )+/, "..., ")}]`, whole };
}

/** Another shape with as many elements. */
function refactored(shape: Shape, { choices }: Writer): Shape {
  let left = countOf(shape);
  const sizes = Array.from({ length: choices.int(0, 2) }, () => {
    const size = choices.pick([1, 2, 3, 4, 5, 7, 8, 11, 13, 17, 32].filter((factor) => left % factor === 0));
    left /= size;
    return size;
  });
  return choices.chance(0.5) ? [...sizes, left] : [left, ...sizes];
}

function moved(wanted: Wanted, shape: Shape, writer: Writer, write: (source: string) => string): Expression {
  const { text, bound } = expression({ ...wanted, shape }, writer);
  return { text: write(text), bound };
}

function joined(name: string, wanted: Wanted, shapes: readonly Shape[], axis: number, writer: Writer): Expression {
  const parts = shapes.map((shape) => expression({ ...wanted, shape }, writer));
  const list = parts.map(({ text }) => text).join(", ");
  return {
    text: `np.${name}([${list}], axis=${axisText(axis, wanted.shape.length, writer)})`,
    bound: Math.max(...parts.map(({ bound }) => bound)),
  };
}

const withAxes =
  (weight: number) =>
  ({ shape }: Wanted): number =>
    shape.length > 0 ? weight : 0;
const someAxis = (shape: Shape, { choices }: Writer): number => choices.int(0, shape.length - 1);
const stackable = (shape: Shape): number => shape.findIndex((size) => size >= 1 && size <= 3);

export const viewForms = (): Forms => ({
  slice: {
    weight: () => 5,
    write(wanted, writer) {
      const { subscript, whole } = slicing(wanted.shape, writer);
      return moved(wanted, whole, writer, (source) => source + subscript);
    },
  },
  reshape: {
    weight: () => 3,
    write(wanted, writer) {
      const { shape } = wanted;
      const sizes = countOf(shape) > 1 && writer.choices.chance(0.4) ? shape.with(someAxis(shape, writer), -1) : shape;
      return moved(wanted, refactored(shape, writer), writer, (source) => `${source}.reshape(${tupleText(sizes)})`);
    },
  },
  transpose: {
    weight: ({ shape }) => (shape.length > 1 ? 4 : 0),
    write(wanted, writer) {
      const { shape } = wanted;
      if (writer.choices.chance(0.4)) return moved(wanted, shape.toReversed(), writer, (source) => `${source}.T`);
      const order: number[] = [];
      for (const axis of shape.keys()) order.splice(writer.choices.int(0, axis), 0, axis);
      const before = shape.map((_, axis) => shape[order.indexOf(axis)]);
      return moved(wanted, before, writer, (source) => `np.transpose(${source}, ${tupleText(order)})`);
    },
  },
  gather: {
    weight: withAxes(2),
    write(wanted, writer) {
      const { shape, depth } = wanted;
      const axis = someAxis(shape, writer);
      const count = writer.choices.int(1, Math.min(2, shape.length - axis));
      const size = writer.choices.int(1, 9);
      const dtype = writer.choices.pick(["i32", "i64"]);
      const indices = expression({ dtype, shape: shape.slice(axis, axis + count), depth }, writer).text;
      const subscript = `[${":, ".repeat(axis)}${indices} % ${size}${writer.choices.chance(0.2) ? " - 1" : ""}]`;
      return moved(wanted, shape.toSpliced(axis, count, size), writer, (source) => source + subscript);
    },
  },
  concatenate: {
    weight: withAxes(2),
    write(wanted, writer) {
      const { shape } = wanted;
      const axis = someAxis(shape, writer);
      const first = writer.choices.int(0, shape[axis]);
      const shapes = [first, shape[axis] - first].map((size) => shape.with(axis, size));
      return joined("concatenate", wanted, shapes, axis, writer);
    },
  },
  stack: {
    weight: ({ shape }) => (stackable(shape) >= 0 ? 1.5 : 0),
    write(wanted, writer) {
      const { shape } = wanted;
      const axis = stackable(shape);
      return joined("stack", wanted, Array(shape[axis]).fill(shape.toSpliced(axis, 1)), axis, writer);
    },
  },
  split: {
    weight: withAxes(1),
    write(wanted, writer) {
      const { shape } = wanted;
      const [axis, count] = [someAxis(shape, writer), writer.choices.int(2, 3)];
      const rest = `${count}, axis=${axis})[${writer.choices.int(0, count - 1)}]`;
      return moved(wanted, shape.with(axis, shape[axis] * count), writer, (source) => `np.split(${source}, ${rest}`);
    },
  },
  pad: {
    weight: withAxes(1.5),
    write(wanted, writer) {
      const margin = (size: number): number => writer.choices.int(0, Math.min(2, size >> 1));
      const margins = wanted.shape.map((size) => [margin(size), margin(size)]);
      const inner = wanted.shape.map((size, axis) => size - margins[axis][0] - margins[axis][1]);
      const options = `${tupleText(margins.map(tupleText))}${writer.choices.pick(["", ", constant_values=1"])}`;
      const { text, bound } = moved(wanted, inner, writer, (source) => `np.pad(${source}, ${options})`);
      return { text, bound: Math.max(bound, 1) };
    },
  },
});
