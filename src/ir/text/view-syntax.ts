import { shapeOf } from "../types.js";
import type { Syntax } from "./syntax.js";

/** `%array[%offset] strides [%s, %t] indices [%rows] : !view<4x8xf32>`. */
export const viewSyntax: Syntax = {
  print({ operands: [array, offset, ...terms], attrs, result }, printer) {
    const rank = shapeOf(result.type).length;
    printer.write(` ${printer.value(array)}[${printer.value(offset)}]`);
    if (rank > 0) printer.write(` strides [${printer.values(terms.slice(0, rank))}]`);
    if (terms.length > rank) printer.write(` indices [${printer.values(terms.slice(rank))}]`);
    printer.dictionary(attrs, "plain");
    printer.write(` : ${printer.type(result.type)}`);
  },
  parse(parser) {
    const place = [parser.operand(), ...parser.bracketedOperands()];
    const terms = ["strides", "indices"].flatMap((keyword) =>
      parser.accept(keyword) ? parser.bracketedOperands() : [],
    );
    const attrs = parser.optionalDictionary();
    parser.expect(":");
    return { operands: [...place, ...terms], attrs, types: [parser.type()] };
  },
};
