import { type Attrs, formatAttr, formatName } from "../attributes.js";
import type { Block, Value } from "../core.js";
import { type OpDef, typesOf } from "../definition.js";
import { i32 } from "../types.js";
import type { NamedArgument, OpParser } from "./op-parser.js";
import type { OpPrinter } from "./op-printer.js";
import type { Syntax } from "./syntax.js";

/** `(%arg = %initial, ...)`. */
function formatBindings(args: readonly Value[], initial: readonly Value[], printer: OpPrinter): string {
  return `(${args.map((arg, index) => `${printer.value(arg)} = ${printer.value(initial[index])}`).join(", ")})`;
}

function parseBinding(parser: OpParser): NamedArgument & { readonly initial: Value } {
  const name = parser.valueName();
  parser.expect("=");
  const initial = parser.operand();
  return { name, type: initial.type, initial };
}

const parseBindings = (parser: OpParser): ReturnType<typeof parseBinding>[] =>
  parser.list("(", ")", () => parseBinding(parser));

/** `%i = %start to %end step %step iter_args(%x = %initial) -> (f32) : i32 {...}`. */
export function forSyntax(implicitEnd: OpDef): Syntax {
  return {
    print({ operands, results, regions: [body] }, printer) {
      const [counter, ...carried] = body.args;
      const [start, end, step] = operands.map((operand) => printer.value(operand));
      printer.write(` ${printer.value(counter)} = ${start} to ${end} step ${step}`);
      if (carried.length > 0) {
        printer.write(
          ` iter_args${formatBindings(carried, operands.slice(3), printer)} -> (${printer.typesOf(results)})`,
        );
      }
      printer.write(` : ${printer.type(counter.type)} `);
      printer.region(body, { implicitEnd });
    },
    parse(parser) {
      const counter = parseBinding(parser);
      const bounds = ["to", "step"].map((keyword) => {
        parser.expect(keyword);
        return parser.operand();
      });
      const carried = parser.accept("iter_args") ? parseBindings(parser) : [];
      const types = parser.accept("->") ? parser.resultTypes() : [];
      const type = parser.accept(":") ? parser.type() : i32;
      const body = parser.region([{ name: counter.name, type }, ...carried], implicitEnd);
      const operands = [counter.initial, ...bounds, ...carried.map(({ initial }) => initial)];
      return { operands, types, regions: [body], attrs: parser.optionalDictionary() };
    },
  };
}

/** `%condition -> (f32) {...} else {...}`. */
export function ifSyntax(implicitEnd: OpDef): Syntax {
  return {
    print({ operands, results, regions: [ifTrue, ifFalse] }, printer) {
      printer.write(` ${printer.values(operands)}${results.length > 0 ? ` -> (${printer.typesOf(results)})` : ""} `);
      printer.region(ifTrue, { implicitEnd });
      if (results.length === 0 && ifFalse.first === ifFalse.last) return;
      printer.write(" else ");
      printer.region(ifFalse, { implicitEnd });
    },
    parse(parser) {
      const operands = [parser.operand()];
      const types = parser.accept("->") ? parser.resultTypes() : [];
      const ifTrue = parser.region([], implicitEnd);
      const ifFalse = parser.accept("else") ? parser.region([], implicitEnd) : parser.emptyRegion(implicitEnd);
      return { operands, types, regions: [ifTrue, ifFalse], attrs: parser.optionalDictionary() };
    },
  };
}

/** `(%x = %initial) : (f32) -> f32 {...} do {...}`. */
export const whileSyntax: Syntax = {
  print(op, printer) {
    const [test, body] = op.regions;
    const bindings = op.operands.length > 0 ? ` ${formatBindings(test.args, op.operands, printer)}` : "";
    printer.write(`${bindings} : ${printer.signature(op)} `);
    printer.region(test);
    printer.write(" do ");
    printer.region(body, { label: true });
  },
  parse(parser) {
    const carried = parser.peek("(") ? parseBindings(parser) : [];
    const operands = carried.map(({ initial }) => initial);
    parser.expect(":");
    const types = parser.signature(operands);
    const test = parser.region(carried);
    parser.expect("do");
    const regions = [test, parser.region()];
    return { operands, types, regions, attrs: parser.accept("attributes") ? parser.dictionary() : {} };
  },
};

/** `public @name(%x: i32 {attrs}) -> f32 {...}`. */
export const funcSyntax: Syntax = {
  print({ attrs, regions: [body] }, printer) {
    const parameters = body.args.map((arg, index) => {
      const facts = formatAttr((attrs.parameters as readonly Attrs[])[index], "typed");
      return `${printer.value(arg)}: ${printer.type(arg.type)}${facts === "{}" ? "" : ` ${facts}`}`;
    });
    printer.write(` ${attrs.visibility} @${formatName(attrs.name as string)}(${parameters.join(", ")})`);
    printer.write(`${formatReturnTypes(body, printer)} `);
    printer.region(body);
  },
  parse(parser) {
    const visibility = parser.atWord() ? parser.word() : "public";
    const name = parser.symbol();
    const args = parser.list("(", ")", () => parser.argument());
    if (parser.accept("->")) parser.resultTypes();
    if (parser.accept("attributes")) parser.dictionary();
    const parameters = args.map(({ attrs }) => attrs ?? {});
    return { attrs: { name, visibility, parameters }, regions: [parser.region(args)] };
  },
};

function formatReturnTypes(body: Block, printer: OpPrinter): string {
  const types = typesOf(body.last?.operands ?? []);
  return types.length === 0 ? "" : ` -> ${printer.resultTypes(types)}`;
}
