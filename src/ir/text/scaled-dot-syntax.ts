import type { Op, Value } from "../core.js";
import type { OpParser } from "./op-parser.js";
import type { Syntax } from "./syntax.js";

export interface ScaledOperand {
  readonly matrix: Value;
  readonly scale: Value | undefined;
  readonly format: string;
  readonly packedAlongK: boolean;
}

const SIDES = ["lhs", "rhs"] as const;

/** The two factors of a `tt.dot_scaled`, whose scales come after the accumulator. */
export function scaledOperandsOf({ operands, attrs }: Op): ScaledOperand[] {
  const scales = operands.slice(3);
  return SIDES.map((side, index) => ({
    matrix: operands[index],
    scale: attrs[`${side}Scaled`] ? scales.shift() : undefined,
    format: attrs[side] as string,
    packedAlongK: attrs[`${side}_k_pack`] !== false,
  }));
}

/** `lhs = e2m1 rhs = bf16`. */
export function parseFormats(parser: OpParser): string[] {
  return SIDES.map((side) => {
    parser.expect(side);
    parser.expect("=");
    return parser.word();
  });
}

/** `%a scale %s, %b, %c lhs = e2m1 rhs = bf16 {attrs} : type of a, of s * type of b -> type`. */
export const scaledDotSyntax: Syntax = {
  print(op, printer) {
    const { lhs, rhs, lhs_k_pack, rhs_k_pack, fastMath } = op.attrs;
    const [, , accumulator] = op.operands;
    const factors = scaledOperandsOf(op).map(({ matrix, scale }) => (scale ? [matrix, scale] : [matrix]));
    const [a, b] = factors.map((values) => values.map((value) => printer.value(value)).join(" scale "));
    printer.write(` ${a}, ${b}, ${printer.value(accumulator)} lhs = ${lhs} rhs = ${rhs}`);
    printer.dictionary({ fastMath, lhs_k_pack, rhs_k_pack }, "typed");
    printer.write(` : ${factors.map((values) => printer.typesOf(values)).join(" * ")} -> ${op.result.type.text}`);
  },
  parse(parser) {
    const [a, b] = SIDES.map(() => {
      const values = [parser.operand(), ...(parser.accept("scale") ? [parser.operand()] : [])];
      parser.expect(",");
      return values;
    });
    const accumulator = parser.operand();
    const [lhs, rhs] = parseFormats(parser);
    const attrs = { ...parser.optionalDictionary(), lhs, rhs, lhsScaled: a.length > 1, rhsScaled: b.length > 1 };
    parser.expect(":");
    parser.typesOf(a);
    parser.expect("*");
    parser.typesOf(b);
    parser.expect("->");
    return { operands: [a[0], b[0], accumulator, ...a.slice(1), ...b.slice(1)], attrs, types: [parser.type()] };
  },
};
