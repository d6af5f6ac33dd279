/** Triton's rules for the type in which two operands meet. */
import type { Builder } from "../../ir/index.js";
import { fail, type PyNumber } from "../python/values.js";
import { cast } from "./casts.js";
import { bfloat16, type DataType, float16, float32, float64, KINDS } from "./data-types.js";
import { broadcastAll } from "./shapes.js";
import { constantTile, literalType, Tile } from "./tile.js";

/** Division has rules of its own: there is none in narrow floats, and none between signed and unsigned. */
export type Purpose = "division" | "other";

/** The wider type, and on equal widths the unsigned one. */
export function commonInteger(a: DataType, b: DataType): DataType {
  if (a.bits !== b.bits) return a.bits > b.bits ? a : b;
  return a.signed ? b : a;
}

export function commonType(a: DataType, b: DataType, purpose: Purpose = "other"): DataType {
  const float = [float64, float32, float16].find((type) => a === type || b === type);
  if (float) return float;
  if (a === bfloat16 || b === bfloat16) return a === b ? a : float32;
  if (a.kind === "float" && b.kind === "float") return a === b ? a : float16;
  if (purpose === "division" && (a.kind === "float" || b.kind === "float")) return float32;
  if (!a.isInteger || !b.isInteger) fail(`${a.name} and ${b.name} have no common type`, "convert one with .to(...)");
  if (purpose === "division" && a.signed !== b.signed) {
    fail(`${a.name} and ${b.name} cannot be divided, since only one is signed`, "convert one with .to(...)");
  }
  return commonInteger(a, b);
}

/** A Python number is weak: it takes the type of the tile, unless it is of a higher kind. */
function meetingType(a: Tile | PyNumber, b: Tile | PyNumber, purpose: Purpose): DataType {
  const [left, right] = [a, b].map((operand) => (operand instanceof Tile ? operand.dtype : literalType(operand)));
  const [strong, weak] = a instanceof Tile ? [left, right] : [right, left];
  const yields = a instanceof Tile !== b instanceof Tile && KINDS.indexOf(weak.kind) <= KINDS.indexOf(strong.kind);
  const type = yields ? strong : commonType(left, right, purpose);
  return purpose === "division" && type.kind === "float" && type.bits < 32 ? float32 : type;
}

/** Both operands in one type and one shape. */
export function promote(builder: Builder, a: Tile | PyNumber, b: Tile | PyNumber, purpose: Purpose = "other"): Tile[] {
  const type = meetingType(a, b, purpose);
  const convert = (operand: Tile | PyNumber): Tile => {
    if (operand instanceof Tile) return cast(operand, type);
    if (type.isInteger && !type.holds(BigInt(operand))) {
      fail(
        `${operand} is out of range for ${type.name}, the type of the other operand`,
        "widen that operand with .to(...)",
      );
    }
    return constantTile(builder, operand, type);
  };
  return broadcastAll([convert(a), convert(b)]);
}
