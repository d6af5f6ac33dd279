import type { Choices } from "../choices.js";
import { type Form, writeSomeForm } from "../generate/kernel.js";
import { countOf, isFloat, type Tile } from "../generate/types.js";
import { type Allocation, INITIAL_FLOAT_BOUND, type Sample } from "../sample.js";
import { narrower } from "./elementwise.js";
import { expression, inMemory, small } from "./expressions.js";
import { forall } from "./forall.js";
import { reduction } from "./reductions.js";
import { slicing } from "./views.js";
import { tupleText, Writer } from "./writer.js";

/** Often that of a variable, so that values get several users. */
function someTile(writer: Writer): Tile {
  const { variables, choices } = writer;
  if (variables.length > 0 && choices.chance(0.7)) return variables[choices.int(0, variables.length - 1)];
  return { dtype: writer.type(), shape: writer.shape() };
}

const STATEMENTS: Readonly<Record<string, Form<undefined, void, Writer>>> = {
  define: {
    weight: () => 6,
    write(_, writer) {
      const { dtype, shape } = someTile(writer);
      const { text, bound } = expression({ dtype, shape, depth: writer.choices.int(1, 3) }, writer);
      const name = `v${writer.choices.id}`;
      writer.emit(`${name} = ${text}`);
      writer.variables.push({ dtype, shape, text: name, bound });
    },
  },
  /** The array is in scope both before and after, and so is a view of it that the stored value may read. */
  assignSlice: {
    weight: () => 2,
    write(_, writer) {
      const { dtype, shape } = someTile(writer);
      const { subscript, whole } = slicing(shape, writer);
      const array = writer.array({ dtype, shape: whole });
      const view = `v${writer.choices.id}`;
      writer.emit(`${view} = ${array}${subscript}`);
      writer.variables.push(
        { dtype, shape: whole, ...inMemory(array, dtype) },
        { dtype, shape, ...inMemory(view, dtype) },
      );
      const wanted = { dtype, shape: narrower(shape, writer), depth: 2 };
      const { text } = isFloat(dtype) ? small(wanted, INITIAL_FLOAT_BOUND, writer) : expression(wanted, writer);
      writer.emit(`${array}${subscript} ${isFloat(dtype) ? "=" : writer.choices.pick(["=", "=", "+=", "^="])} ${text}`);
    },
  },
  forall: { weight: () => 2.5, write: (_, writer) => void writer.variables.push(forall(writer)) },
};

/** Functions that round. They only end a computation, and are compared with a tolerance. */
function inexact(writer: Writer): readonly [string, Allocation] {
  const { choices } = writer;
  const shape = writer.shape(choices.int(0, 2));
  const result = { dtype: "fp32", shape, length: countOf(shape), guard: 0, approximate: true } as const;
  const operand = (of: Tile["shape"]): string => small({ dtype: "fp32", shape: of, depth: 2 }, 8, writer).text;
  if (choices.chance(0.4)) {
    const formula = choices.pick(["np.exp(#)", "np.tanh(#)", "np.log(abs(#) + 1)", "np.sqrt(abs(#))", "# / 7"]);
    return [formula.replace("#", operand(shape)), result];
  }
  const { whole, call } = reduction(shape, 2, 1, writer);
  return [call(choices.pick(["mean", "var", "std"]), operand(whole)), result];
}

/** A function of arrays, with one call of it. */
export function generateFunction(choices: Choices): Sample {
  const writer = new Writer(choices);
  choices.list("statement", [1, 4], () => writeSomeForm(STATEMENTS, undefined, writer));
  // The arguments are compared anyway. A variable that is not returned may be fused away.
  const returned = writer.variables.filter(
    ({ text }, index, all) =>
      text.startsWith("v") && choices.part(`return ${text}`, () => choices.chance(index === all.length - 1 ? 1 : 0.5)),
  );
  const results = returned.map(({ text, dtype, shape }): readonly [string, Allocation] => [
    text,
    { dtype, shape, length: countOf(shape), guard: 0 },
  ]);
  choices.part("inexact", () => choices.chance(0.25) && results.push(inexact(writer)));
  writer.emit(`return ${results.length > 0 ? tupleText(results.map(([text]) => text)) : "None"}`);
  return writer.finish(results.map(([, result]) => result));
}
