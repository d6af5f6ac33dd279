// The reference interpreter for `ttir` and `views`. It runs one program after another, and checks every access.
import { type Module, parametersOf, type ScalarType, toLane } from "../../ir/index.js";
import { ACCESS_RULES } from "./access.js";
import { COMPUTE_RULES } from "./compute.js";
import { CONTROL_RULES } from "./control.js";
import type { Launch, Triple } from "./launch.js";
import { Machine, type Rules } from "./machine.js";
import { Memory, pointerTo } from "./memory.js";
import { PROGRAM_RULES } from "./program.js";
import { SHAPE_RULES } from "./shape.js";

export { formatElement } from "./format.js";
export * from "./launch.js";
export { describeFailure, printedLines } from "./messages.js";
export { indexOfLane, type Tile } from "./tile.js";

const RULES: Rules = new Map([...ACCESS_RULES, ...COMPUTE_RULES, ...CONTROL_RULES, ...PROGRAM_RULES, ...SHAPE_RULES]);

export function interpret(module: Module, launch: Launch): void {
  const names = launch.names ?? parametersOf(module).map(({ name }) => name);
  const machine = new Machine(RULES, launch, new Memory(launch.args, names));
  const body = machine.prepare(module.body);
  for (const [index, { type }] of module.body.args.entries()) {
    const argument = launch.args[index];
    body.args[index][0] = argument instanceof Uint8Array ? pointerTo(index) : toLane(argument, type as ScalarType);
  }
  for (const program of launch.programs ?? programsOf(launch.grid)) {
    machine.program = program;
    body.run();
  }
}

/** The program with a number, where x varies fastest. */
export function programAt(number: number, [width, height = 1]: readonly number[]): Triple {
  return [number % width, Math.floor(number / width) % height, Math.floor(number / (width * height))];
}

export function programNumber([x, y, z]: Triple, [width, height = 1]: readonly number[]): number {
  return x + width * (y + height * z);
}

function* programsOf(grid: readonly number[]): Iterable<Triple> {
  const [width, height = 1, depth = 1] = grid;
  for (let number = 0; number < width * height * depth; number++) yield programAt(number, grid);
}
