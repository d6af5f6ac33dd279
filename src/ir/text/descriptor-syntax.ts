import type { Syntax } from "./syntax.js";

/** `%base, [%sizes], [%strides] : <f32>, <tensor<16xf32>>`: an operand, then `lists` lists of one length. */
export function listsSyntax(lists: number, typeNames: readonly string[]): Syntax {
  return {
    print({ operands: [base, ...items], attrs, result }, printer) {
      const length = items.length / lists;
      printer.write(` ${printer.value(base)}`);
      for (let start = 0; start < items.length; start += length)
        printer.write(`, [${printer.values(items.slice(start, start + length))}]`);
      printer.dictionary(attrs, "typed");
      const types = [base, result].slice(-typeNames.length).map(({ type }) => type.text.slice(type.text.indexOf("<")));
      printer.write(` : ${types.join(", ")}`);
    },
    parse(parser) {
      const base = parser.operand();
      parser.expect(",");
      const items = parser.separated(() => parser.bracketedOperands()).flat();
      const attrs = parser.optionalDictionary();
      const types = typeNames.map((name, index) => {
        parser.expect(index === 0 ? ":" : ",");
        return parser.peek("!") ? parser.type() : parser.dialectType(name);
      });
      return { operands: [base, ...items], attrs, types: types.slice(-1) };
    },
  };
}

/** `%descriptor[%offsets] : types -> type` to read, and `add, %descriptor[%offsets], %tile : types` to write. */
export const descriptorAccessSyntax: Syntax = {
  print({ operands: [descriptor, ...offsets], attrs: { kind }, results }, printer) {
    const tile = offsets.splice(0, 1 - results.length);
    printer.write(` ${kind ? `${kind}, ` : ""}${printer.value(descriptor)}[${printer.values(offsets)}]`);
    if (tile.length > 0) printer.write(`, ${printer.values(tile)} : ${printer.typesOf([descriptor, ...tile])}`);
    else printer.write(` : ${printer.typesOf([descriptor])} -> ${printer.typesOf(results)}`);
  },
  parse(parser) {
    const kind = parser.atWord() ? parser.word() : undefined;
    if (kind) parser.expect(",");
    const [descriptor, offsets] = [parser.operand(), parser.bracketedOperands()];
    const tile = parser.accept(",") ? [parser.operand()] : [];
    parser.expect(":");
    parser.typesOf([descriptor, ...tile]);
    return {
      operands: [descriptor, ...tile, ...offsets],
      attrs: { kind },
      types: parser.accept("->") ? [parser.type()] : [],
    };
  },
};
