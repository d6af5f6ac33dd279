// Ops that speak of the running program: its place in the grid, its assertions and what it prints.
import { elementOf, gpu, type Lane, type OpOf, shapeOf, tt } from "../../ir/index.js";
import { type Action, type Machine, type Rules, rule, type Tiles } from "./machine.js";
import { describeFailure, printedLines } from "./messages.js";
import { indexOfLane, type Tile } from "./tile.js";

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
    const message = describeFailure(op);
    machine.fail({ kind: "assertion", op, lane: indexOfLane(failed, shapeOf(op.named.condition.type)), message });
  }),
  rule(tt.Print, print),
  rule(tt.Assume, () => () => {}),
  rule(gpu.Barrier, () => () => {}),
]);

function print(op: OpOf<typeof tt.Print>, { operands }: Tiles, machine: Machine): Action {
  const { print: write = console.log } = machine.launch;
  const addresses = (tile: Tile): Lane[] => Array.from(tile as Float64Array, (lane) => machine.memory.addressOf(lane));
  return () => {
    const values = operands.map((tile, index) =>
      elementOf(op.operands[index].type).kind === "pointer" ? addresses(tile) : tile,
    );
    for (const line of printedLines(op, machine.program, values)) write(line);
  };
}
