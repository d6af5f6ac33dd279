import { formatAttr } from "../attributes.js";
import type { Block, Op, OpParts } from "../core.js";
import type { OpParser } from "./op-parser.js";
import type { OpPrinter } from "./op-printer.js";

/** How the text after an op's name is written and read. Result types that the text lacks are inferred. */
export interface Syntax {
  /** The name stands in quotes, as in MLIR's generic form. */
  readonly quoted?: true;
  print(op: Op, printer: OpPrinter): void;
  parse(parser: OpParser): Partial<OpParts>;
}

/** `%a, %b {attrs} : result types ({region})`, for the ops of tilec's own dialects. */
export const defaultSyntax: Syntax = {
  print(op, printer) {
    if (op.operands.length > 0) printer.write(` ${printer.values(op.operands)}`);
    printer.dictionary(op.attrs, "plain");
    if (op.results.length > 0) printer.write(` : ${printer.typesOf(op.results)}`);
    printRegions(op, printer);
  },
  parse(parser) {
    const operands = parser.operands();
    const attrs = parser.optionalDictionary();
    const types = parser.accept(":") ? parser.types() : [];
    return { operands, attrs, types, regions: parseRegions(parser) };
  },
};

/** MLIR's generic form, which every op may use: `"name"(%a) <{attrs}> ({region}) : (types) -> types`. */
export const quotedSyntax: Syntax = {
  quoted: true,
  print(op, printer) {
    printer.write(`(${printer.values(op.operands)}) <${formatAttr(op.attrs, "typed")}>`);
    printRegions(op, printer);
    printer.write(` : ${printer.signature(op)}`);
  },
  parse(parser) {
    const operands = parser.list("(", ")", () => parser.operand());
    const inherent = parser.peek("<") ? parser.between("<", ">", () => parser.dictionary()) : {};
    const regions = parseRegions(parser);
    const attrs = { ...inherent, ...parser.optionalDictionary() };
    parser.expect(":");
    return { operands, attrs, regions, types: parser.signature(operands) };
  },
};

function printRegions(op: Op, printer: OpPrinter): void {
  if (op.regions.length === 0) return;
  op.regions.forEach((region, index) => {
    printer.write(index === 0 ? " (" : ", ");
    printer.region(region, { label: true });
  });
  printer.write(")");
}

function parseRegions(parser: OpParser): Block[] {
  return parser.peek("(") ? parser.list("(", ")", () => parser.region()) : [];
}
