/** `forall` loops whose trips diverge. Each trip stores to its own element, and may add to cells that all share. */
import type { DType } from "../../src/abi/types.js";
import { type Form, writeSomeForm } from "../generate/kernel.js";
import { isFloat, type Shape } from "../generate/types.js";
import { INITIAL_FLOAT_BOUND } from "../sample.js";
import { expression, indexBelow, inMemory, small } from "./expressions.js";
import type { Variable, Writer } from "./writer.js";

interface Place {
  /** The trip's own element of the output. */
  readonly own: Variable;
  readonly depth: number;
  readonly inInnerLoop: boolean;
}

/** Fit to be stored. */
function scalar(dtype: DType, writer: Writer): string {
  const wanted = { dtype, shape: [], depth: writer.choices.int(0, 2) };
  return (isFloat(dtype) ? small(wanted, INITIAL_FLOAT_BOUND, writer) : expression(wanted, writer)).text;
}

function condition(writer: Writer): string {
  const first = scalar("i1", writer);
  if (!writer.choices.chance(0.2)) return first;
  return `${first} ${writer.choices.pick(["and", "or", "and not"])} ${scalar("i1", writer)}`;
}

function body(header: string, place: Place, writer: Writer, opening?: string): void {
  writer.block(header, () => {
    if (opening) writer.emit(opening);
    statements({ ...place, depth: place.depth - 1 }, writer);
  });
}

const nesting =
  (weight: number) =>
  ({ depth }: Place): number =>
    depth > 0 ? weight : 0;

const STATEMENTS: Readonly<Record<string, Form<Place, void, Writer>>> = {
  store: { weight: () => 3, write: ({ own }, writer) => writer.emit(`${own.text} = ${scalar(own.dtype, writer)}`) },
  assign: {
    weight: () => 5,
    write(_, writer) {
      const { text, dtype } = writer.variables[writer.choices.int(0, writer.variables.length - 1)];
      writer.emit(`${text} = ${scalar(dtype, writer)}`);
    },
  },
  accumulate: {
    weight: () => 1,
    write(_, writer) {
      const [dtype, size] = [writer.choices.pick(["i32", "fp32"]), writer.choices.pick([1, 5])];
      const cell = `${writer.array({ dtype, shape: [size] })}[${size === 1 ? 0 : indexBelow(size, writer)}]`;
      writer.emit(`${cell} += ${scalar(dtype, writer)}`);
    },
  },
  branch: {
    weight: nesting(4),
    write(place, writer) {
      body(`if ${condition(writer)}`, place, writer);
      if (writer.choices.chance(0.5)) writer.choices.part("else", () => body("else", place, writer));
    },
  },
  counted: {
    weight: nesting(2),
    write(place, writer) {
      const limit = writer.choices.chance(0.7) ? `${scalar("i32", writer)} % 5` : "3";
      body(`for _ in range(${limit})`, { ...place, inInnerLoop: true }, writer);
    },
  },
  conditional: {
    weight: nesting(2),
    write(place, writer) {
      const fuel = `fuel${writer.choices.id}`;
      writer.emit(`${fuel} = 0`);
      body(`while ${fuel} < 4 and (${condition(writer)})`, { ...place, inInnerLoop: true }, writer, `${fuel} += 1`);
    },
  },
  jump: {
    weight: ({ inInnerLoop }) => (inInnerLoop ? 4 : 0.5),
    write({ inInnerLoop }, writer) {
      const jump = inInnerLoop ? writer.choices.pick(["break", "continue"]) : "continue";
      writer.block(`if ${condition(writer)}`, () => writer.emit(jump));
    },
  },
};

function statements(place: Place, writer: Writer): void {
  writer.choices.list("statement", [1, 3], () => writeSomeForm(STATEMENTS, place, writer));
}

/** Gives the array that the loop stores to. */
export function forall(writer: Writer): Variable {
  const { choices } = writer;
  const shape: Shape = writer.shape(choices.pick([1, 1, 2, 3]));
  const dtype = writer.type();
  const output = writer.array({ dtype, shape });
  const indices = shape.map((_, axis) => `${"ijk"[axis]}${choices.id}`);
  const own = { dtype, shape: [], ...inMemory(`${output}[${indices.join(", ")}]`, dtype) };
  const sizes = choices.chance(0.5) ? shape.join(", ") : `*${output}.shape`;
  writer.block(`for ${indices.join(", ")} in tilec.forall(${sizes})`, () => {
    [writer.indices, writer.variables] = [indices, [own]];
    for (const [index, type] of [dtype, writer.type()].entries()) {
      const name = `t${choices.id}_${index}`;
      writer.emit(`${name} = ${scalar(type, writer)}`);
      writer.variables.push({ dtype: type, shape: [], ...inMemory(name, type) });
    }
    statements({ own, depth: 2, inInnerLoop: false }, writer);
    writer.emit(`${own.text} = t${choices.id}_0`);
    writer.indices = undefined;
  });
  return { dtype, shape, ...inMemory(output, dtype) };
}
