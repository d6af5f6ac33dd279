// Ops that speak of the running program: its place in the grid, its assertions and what it prints.
import {
  bitsOf,
  elementOf,
  gpu,
  type Lane,
  type OpOf,
  readingAs,
  type ScalarType,
  shapeOf,
  tt,
} from "../../ir/index.js";
import { formatElement } from "./format.js";
import { type Action, type Machine, type Rules, rule, type Tiles } from "./machine.js";
import { indexOfLane } from "./tile.js";

export const PROGRAM_RULES: Rules = new Map([
  rule(tt.ProgramId, ({ attrs: { axis } }, { results: [id] }, machine) => () => {
    id[0] = machine.program[tt.GRID_AXES.indexOf(axis)];
  }),
  rule(tt.NumPrograms, ({ attrs: { axis } }, { results: [count] }, { launch }) => () => {
    count[0] = launch.grid[tt.GRID_AXES.indexOf(axis)] ?? 1;
  }),
  rule(tt.Assert, (op, { operands: [condition] }, machine) => () => {
    const failed = (condition as Float64Array).indexOf(0);
    if (failed < 0) return;
    const message = `device_assert failed${op.attrs.message && `: ${op.attrs.message}`}`;
    machine.fail({ kind: "assertion", op, lane: indexOfLane(failed, shapeOf(op.named.condition.type)), message });
  }),
  rule(tt.Print, print),
  rule(tt.Assume, () => () => {}),
  rule(gpu.Barrier, () => () => {}),
]);

/** A line for each lane of each value, laid out as Triton's GPU code prints it. */
function print({ operands: values, attrs }: OpOf<typeof tt.Print>, { operands }: Tiles, machine: Machine): Action {
  const { print: write = console.log } = machine.launch;
  const label = attrs.prefix.trim();
  const show = (lane: Lane, type: ScalarType, operand: number): string => {
    const number = type.kind === "pointer" ? machine.memory.addressOf(lane as number) : lane;
    if (attrs.hex || type.kind === "pointer") return formatHex(number, type);
    if (type.kind === "float") return formatElement(number, type.dtype);
    return String(readingAs(attrs.isSigned[operand] && type.bits > 1 ? "signed" : "unsigned", type.bits)(number));
  };
  return () => {
    const pid = `pid (${machine.program.join(", ")})`;
    if (values.length === 0) write(`${pid} ${label}`);
    for (const [operand, { type }] of values.entries()) {
      const which = values.length > 1 ? ` (operand ${operand})` : "";
      for (let lane = 0; lane < operands[operand].length; lane++) {
        const index = indexOfLane(lane, shapeOf(type)).join(", ");
        write(`${pid} idx (${index}) ${label}${which} ${show(operands[operand][lane], elementOf(type), operand)}`);
      }
    }
  };
}

function formatHex(lane: Lane, type: ScalarType): string {
  const digits = readingAs("unsigned", type.bits)(bitsOf(lane, type)).toString(16);
  return `0x${digits.padStart(type.bits / 4, "0")}`;
}
