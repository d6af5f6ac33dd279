/** The calling convention: the exported `run`, and how one program finds its arguments. See abi/compiled.ts. */

import { WASM_BLOCK } from "../../abi/compiled.js";
import { cpu, type OpDef, tt, type Value } from "../../ir/index.js";
import {
  type Instruction,
  i32Const,
  memoryAccess,
  type Named,
  type Variable,
  variableAccess,
  type WasmFunction,
  withIndex,
} from "./module.js";
import { laneBytesOf, type Recipe, valueTypeOf } from "./recipe.js";
import { type Selector, selecting } from "./select-arithmetic.js";

function integers(...names: string[]): Variable[] {
  return names.map((name, index) => ({ name, index, type: "i32" }));
}

const get = (variable: Named): Instruction => variableAccess("local.get", variable);
const set = (variable: Named): Instruction => variableAccess("local.set", variable);

export const PROGRAM: Named = { name: "program", index: 0 };
export const PROGRAM_PARAMETERS: readonly Variable[] = integers(
  "block",
  "scratch",
  "program_x",
  "program_y",
  "program_z",
  "batch_index",
  "batch_size",
);
const [block, scratch, programX, programY, programZ, batchIndex, batchSize] = PROGRAM_PARAMETERS;
const programIds = [programX, programY, programZ];

const gridSize = (axis: number): Instruction[] => [get(block), memoryAccess("i32.load", 4, WASM_BLOCK.grid + 4 * axis)];

export function argumentRecipe({ type, index }: Value): Recipe {
  return [
    get(block),
    memoryAccess(`${valueTypeOf(type)}.load`, laneBytesOf(type), WASM_BLOCK.slots + index * WASM_BLOCK.slotBytes),
  ];
}

export const ENVIRONMENT: readonly (readonly [OpDef, Selector])[] = [
  selecting(tt.ProgramId, ({ attrs }) => [get(programIds[tt.GRID_AXES.indexOf(attrs.axis)])]),
  selecting(tt.NumPrograms, ({ attrs }) => gridSize(tt.GRID_AXES.indexOf(attrs.axis))),
  [cpu.BatchIndex, () => [get(batchIndex)]],
  [cpu.BatchSize, () => [get(batchSize)]],
  selecting(cpu.Scratch, ({ attrs }) => [get(scratch), i32Const(attrs.offset), "i32.add"]),
];

/**
 * Calls `program` for each program of a range, a batch. That is a function of its own because engines swap in optimised code
 * only between calls.
 */
export function runFunction(): WasmFunction {
  const variables = integers("block", "scratch", "first", "end", "x", "y", "z", "done", "size");
  const [, , first, end, x, y, z, done, size] = variables;
  const increment = (variable: Named): Instruction[] => [
    get(variable),
    i32Const(1),
    { name: "i32.add" },
    set(variable),
  ];
  const carry = (axis: number, from: Named, to: Named): Instruction[] => [
    ...[get(from), ...gridSize(axis), { name: "i32.eq" }, { name: "if" }],
    ...[i32Const(0), set(from), ...increment(to), { name: "end" }],
  ];
  const row = [get(first), ...gridSize(0), { name: "i32.div_u" }];
  const body: Instruction[] = [
    ...[get(first), get(end), { name: "i32.lt_u" }, { name: "if" }],
    ...[get(end), get(first), { name: "i32.sub" }, set(size)],
    ...[get(first), ...gridSize(0), { name: "i32.rem_u" }, set(x)],
    ...[...row, ...gridSize(1), { name: "i32.rem_u" }, set(y)],
    ...[...row, ...gridSize(1), { name: "i32.div_u" }, set(z)],
    { name: "loop" },
    ...[...[block, scratch, x, y, z, done, size].map(get), variableAccess("call", PROGRAM)],
    ...[...increment(x), ...carry(0, x, y), ...carry(1, y, z)],
    ...[...increment(done), get(done), get(size), { name: "i32.lt_u" }, withIndex("br_if", 0)],
    ...[{ name: "end" }, { name: "end" }],
  ];
  return { name: "run", index: 1, exported: true, parameters: variables.slice(0, 4), locals: variables.slice(4), body };
}
