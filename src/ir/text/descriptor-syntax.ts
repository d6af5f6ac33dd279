import type { Syntax } from "./syntax.js";

/** `%base, [%sizes], [%strides] : <f32>, <tensor<16xf32>>`. */
export const makeDescriptorSyntax: Syntax = {
  print({ operands: [base, ...extents], attrs, result }, printer) {
    const [sizes, strides] = [extents.slice(0, extents.length / 2), extents.slice(extents.length / 2)];
    printer.write(` ${printer.value(base)}, [${printer.values(sizes)}], [${printer.values(strides)}]`);
    printer.dictionary(attrs, "typed");
    printer.write(` : ${[base, result].map(({ type }) => type.text.slice(type.text.indexOf("<"))).join(", ")}`);
  },
  parse(parser) {
    const base = parser.operand();
    parser.expect(",");
    const extents = parser.separated(() => parser.bracketedOperands()).flat();
    const attrs = parser.optionalDictionary();
    parser.expect(":");
    parser.dialectType("tt.ptr");
    parser.expect(",");
    return { operands: [base, ...extents], attrs, types: [parser.dialectType("tt.tensordesc")] };
  },
};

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
