/**
 * The syntax of most Triton ops is a format, which is both printed and parsed:
 *
 *   $0, $*                    one operand; all the remaining ones
 *   type($0), type($*)        their types
 *   type(result), signature   the result's type; `(operand types) -> result types`
 *   @name                     an attribute as a bare word; also string(@name) and symbol(@name)
 *   attrs                     a dictionary of the other attributes, if there are any
 *   [...]                     text that is there only if its attribute or its operands are
 *
 * Anything else stands for itself; `\[` and `\]` are brackets.
 */
import { type Attr, formatAttr, formatName, quote } from "../attributes.js";
import type { Op, Value } from "../core.js";
import type { OpDef } from "../definition.js";
import type { Type } from "../types.js";
import type { OpParser } from "./op-parser.js";
import type { OpPrinter } from "./op-printer.js";
import { defaultSyntax, type Syntax } from "./syntax.js";

interface Parsed {
  readonly operands: Value[];
  readonly attrs: Record<string, Attr | undefined>;
  types?: readonly Type[];
}

interface Element {
  /** Gives undefined if what it stands for is absent. */
  print(op: Op, printer: OpPrinter): string | undefined;
  parse(parser: OpParser, parsed: Parsed): void;
  /** Whether the text goes on with this element; asked of the first one in an optional group. */
  comesNext?(parser: OpParser): boolean;
}

const TOKEN = /\s*(?:\\.|\[[^\]]*\]|\w+\((?:[$@][\w*]+|result)\)|[$@]?\w+|\$\*|->|\S)/g;
const compiled = new Map<string, Syntax>();

export function syntaxOf({ syntax = defaultSyntax }: OpDef): Syntax {
  if (typeof syntax !== "string") return syntax;
  const found = compiled.get(syntax) ?? compile(syntax);
  compiled.set(syntax, found);
  return found;
}

function compile(format: string): Syntax {
  const elements = elementsOf(format.startsWith("(") ? format : ` ${format}`, format);
  return {
    print(op, printer) {
      for (const element of elements) printer.write(element.print(op, printer) ?? "");
    },
    parse(parser) {
      const parsed: Parsed = { operands: [], attrs: {} };
      for (const element of elements) element.parse(parser, parsed);
      return parsed;
    },
  };
}

function elementsOf(part: string, format: string): Element[] {
  return Array.from(part.matchAll(TOKEN), ([token]) => {
    const element = elementFor(token.trim(), format);
    const space = token.startsWith(" ") ? " " : "";
    return {
      ...element,
      print(op, printer) {
        const text = element.print(op, printer);
        return text && space + text;
      },
    };
  });
}

function elementFor(token: string, format: string): Element {
  const [, wrapper = "", subject] = /^(?:(\w+)\()?(.*?)\)?$/.exec(token) as RegExpExecArray;
  if (token.startsWith("[")) return optionalGroup(elementsOf(token.slice(1, -1), format));
  if (subject.startsWith("@")) return namedAttr(subject.slice(1), ATTR_SPELLINGS[wrapper]);
  if (subject.startsWith("$")) {
    const first = subject === "$*" ? new Set(format.match(/(?<!type\()\$\d/g)).size : Number(subject[1]);
    const end = subject === "$*" ? undefined : first + 1;
    return wrapper ? operandTypes(first, end) : operands(first, end);
  }
  if (token === "attrs") return otherAttrs(Array.from(format.matchAll(/@(\w+)/g), ([, name]) => name));
  if (token === "type(result)") return resultType;
  return token === "signature" ? signature : literal(token.replace("\\", ""));
}

function literal(text: string): Element {
  return { print: () => text, parse: (parser) => parser.expect(text), comesNext: (parser) => parser.peek(text) };
}

function optionalGroup(elements: readonly Element[]): Element {
  return {
    print(op, printer) {
      const texts = elements.map((element) => element.print(op, printer));
      return texts.includes(undefined) ? undefined : texts.join("");
    },
    parse(parser, parsed) {
      if (elements[0].comesNext?.(parser)) for (const element of elements) element.parse(parser, parsed);
    },
  };
}

function operands(first: number, end?: number): Element {
  return {
    print: (op, printer) => printer.values(op.operands.slice(first, end)) || undefined,
    parse(parser, parsed) {
      for (const operand of end === undefined ? parser.operands() : [parser.operand()]) parsed.operands.push(operand);
    },
  };
}

function operandTypes(first: number, end?: number): Element {
  return {
    print: (op, printer) => printer.typesOf(op.operands.slice(first, end)) || undefined,
    parse: (parser, parsed) => parser.typesOf(parsed.operands.slice(first, end)),
  };
}

const resultType: Element = {
  print: (op, printer) => printer.type(op.result.type),
  parse(parser, parsed) {
    parsed.types = [parser.type()];
  },
};

const signature: Element = {
  print: (op, printer) => printer.signature(op),
  parse(parser, parsed) {
    parsed.types = parser.signature(parsed.operands);
  },
};

interface Spelling {
  write(text: string): string;
  read(parser: OpParser): string;
}

const ATTR_SPELLINGS: Readonly<Record<string, Spelling>> = {
  "": { write: (text) => text, read: (parser) => parser.word() },
  string: { write: quote, read: (parser) => parser.string() },
  symbol: { write: (text) => `@${formatName(text)}`, read: (parser) => parser.symbol() },
};

function namedAttr(name: string, { write, read }: Spelling): Element {
  return {
    print: ({ attrs }) => (attrs[name] === undefined ? undefined : write(attrs[name] as string)),
    parse(parser, parsed) {
      parsed.attrs[name] = read(parser);
    },
    comesNext: (parser) => parser.atWord(),
  };
}

function otherAttrs(spelledOut: readonly string[]): Element {
  return {
    print({ attrs }) {
      const others = Object.fromEntries(Object.entries(attrs).filter(([name]) => !spelledOut.includes(name)));
      const text = formatAttr(others, "typed");
      return text === "{}" ? undefined : text;
    },
    parse: (parser, parsed) => void Object.assign(parsed.attrs, parser.optionalDictionary()),
  };
}
