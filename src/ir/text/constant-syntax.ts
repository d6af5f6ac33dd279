import { bitsOf, fromBits, type Lane, toLane } from "../lanes.js";
import { elementOf, i1, isScalar, type ScalarType } from "../types.js";
import type { OpParser } from "./op-parser.js";
import type { Syntax } from "./syntax.js";

/** `16 : i32`, `true`, `dense<0xFF800000> : tensor<4xf32>` or `dense<[0, 1]> : vector<2xi32>`. */
export const constantSyntax: Syntax = {
  print({ attrs, result: { type } }, printer) {
    const value = attrs.value as Lane | readonly Lane[];
    const lanes = [value].flat().map((lane) => formatLane(lane, elementOf(type)));
    const text = typeof value === "object" ? `[${lanes.join(", ")}]` : lanes[0];
    printer.write(type === i1 ? ` ${text}` : ` ${isScalar(type) ? text : `dense<${text}>`} : ${printer.type(type)}`);
  },
  parse(parser) {
    parser.optionalDictionary();
    const literal = (): string => parser.literal();
    const listOrLiteral = (): string | string[] => (parser.peek("[") ? parser.list("[", "]", literal) : literal());
    const text = parser.accept("dense") ? parser.between("<", ">", listOrLiteral) : literal();
    const type = parser.accept(":") ? parser.type() : i1;
    if (type.kind === "opaque") throw parser.error(`a constant cannot be ${type.text}`);
    const read = (lane: string): Lane => readLane(lane, elementOf(type), parser);
    return { attrs: { value: typeof text === "string" ? read(text) : text.map(read) }, types: [type] };
  },
};

function formatLane(lane: Lane, type: ScalarType): string {
  if (type === i1) return lane ? "true" : "false";
  if (type.kind !== "float") return String(lane);
  const value = lane as number;
  if (!Number.isFinite(value)) {
    // The sign of a NaN depends on the processor that made it.
    const bits = BigInt.asUintN(type.bits - (Number.isNaN(value) ? 1 : 0), BigInt(bitsOf(value, type)));
    return `0x${bits.toString(16).toUpperCase()}`;
  }
  let digits = 6;
  while (toLane(Number(value.toExponential(digits)), type) !== value) digits++;
  return (Object.is(value, -0) ? "-" : "") + value.toExponential(digits).replace(/e([+-])(\d)$/, "e$10$2");
}

function readLane(text: string, type: ScalarType, parser: OpParser): Lane {
  if (text === "true" || text === "false") return toLane(Number(text === "true"), type);
  if (text.startsWith("0x")) return fromBits(BigInt.asIntN(type.bits, BigInt(text)), type);
  if (type.kind === "float") return toLane(Number(text), type);
  if (!/^-?\d+$/.test(text)) throw parser.error(`${text} is not a value of ${type.text}`);
  return toLane(BigInt(text), type);
}
