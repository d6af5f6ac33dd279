// The text of what a kernel prints, and of an assertion that fails. Compiled code's log is worded with it too.
import {
  bitsOf,
  elementOf,
  type Lane,
  type OpOf,
  readingAs,
  type ScalarType,
  shapeOf,
  type tt,
} from "../../ir/index.js";
import { formatElement } from "./format.js";
import { indexOfLane } from "./tile.js";

/** A line for each lane of each value, laid out as Triton's GPU code prints it. A pointer's lane is its address. */
export function* printedLines(
  { operands, attrs }: OpOf<typeof tt.Print>,
  program: readonly number[],
  values: readonly ArrayLike<Lane>[],
): Iterable<string> {
  const [pid, label] = [`pid (${program.join(", ")})`, attrs.prefix.trim()];
  const show = (lane: Lane, type: ScalarType, operand: number): string => {
    if (attrs.hex || type.kind === "pointer") return formatHex(lane, type);
    if (type.kind === "float") return formatElement(lane, type.dtype);
    return String(readingAs(attrs.isSigned[operand] && type.bits > 1 ? "signed" : "unsigned", type.bits)(lane));
  };
  if (operands.length === 0) yield `${pid} ${label}`;
  for (const [operand, { type }] of operands.entries()) {
    const which = operands.length > 1 ? ` (operand ${operand})` : "";
    for (let lane = 0; lane < values[operand].length; lane++) {
      const index = indexOfLane(lane, shapeOf(type)).join(", ");
      yield `${pid} idx (${index}) ${label}${which} ${show(values[operand][lane], elementOf(type), operand)}`;
    }
  }
}

export function describeFailure({ attrs }: OpOf<typeof tt.Assert>): string {
  return `device_assert failed${attrs.message && `: ${attrs.message}`}`;
}

function formatHex(lane: Lane, type: ScalarType): string {
  const digits = readingAs("unsigned", type.bits)(bitsOf(lane, type)).toString(16);
  return `0x${digits.padStart(type.bits / 4, "0")}`;
}
