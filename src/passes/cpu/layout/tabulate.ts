/**
 * A function of one 16-bit float has only 65,536 results. Where it is costly, and a thread has many more lanes than
 * that ahead of it, the first program computes them all into a table, and every program looks them up. The table is
 * filled by the same ops, so no result changes.
 *   before:  %y = truncf gelu(extf %x) : tensor<1024xf16>
 *   after:   %pays = cpu.batch_size >= 256
 *            scf.if %pays && cpu.batch_index == 0 { view.store %table, truncf gelu(extf bitcast(range(0, 65536))) }
 *            %y = arith.select splat(%pays), (view.load %table[bitcast %x]), truncf gelu(extf %x)
 */

import { backwardSlice } from "../../../analysis/index.js";
import {
  arith,
  type Block,
  Builder,
  cpu,
  definePass,
  elementOf,
  i16,
  i32,
  laneCount,
  named,
  numberOf,
  type Op,
  shapeOf,
  tensorType,
  tripCount,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { isUniform, uniformLane } from "../../cleanup/shape-patterns.js";
import { isTile } from "./accesses.js";
import { allocateLasting, type Region, viewOf, write } from "./buffers.js";
import { instructionsIn, isTranscendental } from "./cost.js";

const ENTRIES = 2 ** 16;
/** A lookup takes about half as long as the cheapest function that is worth one. */
const MIN_LOOKUPS = 4 * ENTRIES;
const MIN_INSTRUCTIONS = 22;
/** More would not stay in the second cache. */
const MAX_TABLES = 2;

export const tabulate = definePass(
  "cpu-tabulate",
  "Looks up costly functions of one 16-bit float in a table, in launches that are long enough.",
  ({ body }) => {
    const functions = [...chainsIn(body)].flatMap(([argument, chain]) => functionIn(argument, chain) ?? []);
    for (const each of functions.slice(0, MAX_TABLES)) lookUp(body, each);
  },
);

interface TileFunction {
  readonly argument: Value;
  /** The last one gives the result. */
  readonly ops: readonly Op[];
}

const isHalfTile = (value: Value): boolean =>
  isTile(value) && elementOf(value.type).kind === "float" && elementOf(value.type).bits === 16;

/** For each tile of 16-bit floats, the ops that compute from nothing but it, constants and parameters. */
function chainsIn(body: Block): Map<Value, Op[]> {
  const isFixed = (value: Value): boolean =>
    isUniform(value) && (numberOf(value) !== undefined || value.op?.source?.owner === body);
  const argumentOf = new Map<Value, Value>();
  const chains = new Map<Value, Op[]>();
  for (const op of body.walk()) {
    if (!op.has("elementwise") || !op.has("pure")) continue;
    const varying = op.operands.filter((operand) => !isFixed(operand));
    const [argument, other] = new Set(varying.map((operand) => argumentOf.get(operand) ?? operand));
    if (!argument || other || !isHalfTile(argument)) continue;
    argumentOf.set(op.result, argument);
    chains.get(argument)?.push(op) ?? chains.set(argument, [op]);
  }
  return chains;
}

/** The longest part of a chain that leaves none of its costly work to be done for another use. */
function functionIn(argument: Value, chain: readonly Op[]): TileFunction | undefined {
  /** For each costly value, how many of its users are still to come. */
  const awaited = new Map<Value, number>();
  let last: Op | undefined;
  for (const op of chain) {
    const costly = [...new Set(op.operands)].filter((operand) => awaited.has(operand));
    if (costly.length === 0 && !isTranscendental(op)) continue;
    for (const operand of costly) {
      const left = (awaited.get(operand) as number) - 1;
      if (left > 0) awaited.set(operand, left);
      else awaited.delete(operand);
    }
    awaited.set(op.result, op.result.users.size);
    if (awaited.size === 1 && [16, 32].includes(elementOf(op.result.type).bits)) last = op;
  }
  if (!last) return undefined;
  const needed = backwardSlice([last.result], (value) => (value === argument ? [] : (value.op?.operands ?? [])));
  const ops = chain.filter(({ result }) => needed.has(result));
  return instructionsIn(ops) >= MIN_INSTRUCTIONS ? { argument, ops } : undefined;
}

/** How many lanes of the op a program computes, as far as that is known. */
function lanesOf(op: Op): number {
  let lanes = laneCount(op.result);
  for (let loop = op.parent; loop; loop = loop.parent) lanes *= tripCount(loop) || 1;
  return lanes;
}

function lookUp(body: Block, { argument, ops }: TileFunction): void {
  const last = ops.at(-1) as Op;
  const { result } = last;
  const start = Builder.atStart(body);
  const table = allocateLasting(start, ENTRIES, elementOf(result.type), "dense", "table");
  const programs = Math.ceil(MIN_LOOKUPS / lanesOf(last));
  const pays = named("pays", start.compare("uge", start.value(cpu.BatchSize, []), programs));
  const isFirst = start.compare("eq", start.value(cpu.BatchIndex, []), 0);
  start.ifElse(start.and(pays, isFirst), () => void fill(start, table, { argument, ops }));

  const builder = Builder.after(last);
  const shape = shapeOf(result.type);
  const index = builder.cast(arith.ExtUI, builder.cast(arith.Bitcast, argument, i16), i32);
  const entries = viewOf(builder, { ...table, shape, strides: shape.map(() => 0) }, [index]);
  const chosen = builder.select(builder.splat(pays, result.type), builder.value(view.Load, [entries]), result);
  result.replaceUses(named(result.name, chosen), (user) => user !== chosen.op);
}

function fill(builder: Builder, table: Region, { argument, ops }: TileFunction): void {
  const bits = builder.cast(arith.TruncI, builder.value(tt.MakeRange, [], { start: 0, end: ENTRIES }), i16);
  const copies = new Map([[argument, builder.cast(arith.Bitcast, bits, elementOf(argument.type))]]);
  const copyOf = (value: Value): Value => copies.get(value) ?? builder.splat(uniformLane(value, builder), bits.type);
  for (const { def, operands, attrs, result } of ops) {
    copies.set(result, builder.value(def, operands.map(copyOf), attrs, tensorType([ENTRIES], elementOf(result.type))));
  }
  write(builder, table, copyOf((ops.at(-1) as Op).result));
}
