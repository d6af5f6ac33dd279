// Dots on the matrix units. Each subgroup holds a block of the result's matrices, and all of them read the operands
// from workgroup memory.
import {
  type Builder,
  f32,
  gpu,
  type OpOf,
  type Shape,
  shapeOf,
  type Type,
  type Value,
  vectorType,
} from "../../../ir/index.js";
import {
  among,
  type Bits,
  bitsBelow,
  bitsOfAxis,
  combinations,
  coordinate,
  dealBits,
  type Layout,
  layoutOf,
  mapLayout,
  sumOf,
  without,
} from "../bit-layout.js";
import type { Workgroup } from "../workgroup.js";
import { takeParts } from "./scaling.js";
import { concat, lanesOf, pack, reorder, type Thread, threadOffset } from "./shares.js";
import {
  allocate,
  convert,
  type Placement,
  quadOfThread,
  type Round,
  reader,
  type Staged,
  stage,
  stridesIn,
} from "./staging.js";

const HALVES_PER_QUAD = 8;
/** A small workgroup that took more would keep a second one from running beside it. */
const QUADS_PER_THREAD = 12;
const FEWEST_QUADS = 1024;

const roomOf = ({ workgroup, budget }: Thread): number =>
  Math.min(budget.quads, Math.max(FEWEST_QUADS, QUADS_PER_THREAD * workgroup.threads));

function matrixShape({ target }: Workgroup): { m: number; n: number; k: number } {
  return target.subgroupMatrix as { m: number; n: number; k: number };
}

/** Here a register is a whole matrix, and the threads of a subgroup all hold it. */
function blockLayout(workgroup: Workgroup, shape: Shape): Layout {
  const { m, n } = matrixShape(workgroup);
  const [rows, columns] = [bitsOfAxis(shape, 0).slice(Math.log2(m)), bitsOfAxis(shape, 1).slice(Math.log2(n))];
  const threads = Array.from({ length: workgroup.threadBits }, (_, position) =>
    position < workgroup.laneBits ? 0 : ((columns.length > rows.length ? columns : rows).pop() ?? 0),
  );
  return { registers: [...columns, ...rows], threads };
}

const shapeOfAccumulator = (type: Type): Shape => (type.kind === "opaque" ? (type.parameters as Shape) : []);

export function matrixTypesOf(workgroup: Workgroup, accumulator: Type): Type[] {
  const { registers } = blockLayout(workgroup, shapeOfAccumulator(accumulator));
  return Array(2 ** registers.length).fill(gpu.matrixType("result"));
}

/** Lines of quads, one after the other. A quad of padding puts neighbouring lines in different banks. */
function inLines(quad: Bits, along: Bits, across: Bits): Placement & { stride: number } {
  const stride = 2 ** along.length + (along.length > 0 ? 1 : 0);
  const strides = [...bitsBelow(2 ** along.length), ...bitsBelow(2 ** across.length, stride)];
  return {
    quad,
    strides: new Map([...along, ...across].map((bit, turn) => [bit, strides[turn]])),
    size: stride * 2 ** across.length,
    stride,
  };
}

/**
 * A matrix of results is stored two quads of four lines at a time, so lines lie two banks apart. The readers of each
 * line differ in the column that is `skewed`, which takes them to the banks in between.
 */
function inSkewedLines(columns: Bits, rows: Bits, skewed: number): ReturnType<typeof inLines> {
  const strides = new Map<number, number>();
  let length = 1;
  for (const bit of columns.slice(2)) {
    strides.set(bit, length + Number(bit === skewed));
    length += strides.get(bit) as number;
  }
  const stride = length + ((2 - length) & 3);
  for (const [turn, bit] of rows.entries()) strides.set(bit, stride * 2 ** turn);
  return { quad: columns.slice(0, 2), strides, size: stride * 2 ** rows.length, stride };
}

/** An operand whose threads hold whole quads of f16 along its `major` axis, as words. */
interface Operand {
  readonly words: Value;
  readonly layout: Layout;
  readonly shape: Shape;
  readonly major: number;
}

function packOperand(thread: Thread, tile: Value, share: Value): Operand {
  const shape = shapeOf(tile.type);
  const quadOf = (axis: number): Bits => bitsOfAxis(shape, axis).slice(0, Math.log2(HALVES_PER_QUAD));
  const given = layoutOf(tile);
  const held = [1, 0].find((axis) => without(quadOf(axis), given.registers).length === 0);
  const major = held ?? 1;
  const layout =
    held === undefined
      ? dealBits(bitsBelow(shape[0] * shape[1]), quadOf(major), thread.workgroup.threadBits)
      : { ...given, registers: [...quadOf(major), ...without(given.registers, quadOf(major))] };
  const words = pack(thread.builder, convert(thread, [share], given, layout)[0]);
  return { words, layout: { ...layout, registers: layout.registers.slice(1) }, shape, major };
}

function placementOf({ shape, major }: Operand, round: Bits): ReturnType<typeof inLines> {
  const [along, across] = [major, 1 - major].map((axis) => without(bitsOfAxis(shape, axis), round));
  return inLines(along.slice(1, 3), along.slice(3), across);
}

export function matrixDot(
  thread: Thread,
  op: OpOf<typeof gpu.MatrixDot>,
  shares: readonly Value[],
  addend: readonly Value[],
): Value[] {
  const { builder, workgroup } = thread;
  const operands = shares.map((share, side) => packOperand(thread, op.operands[side], share));
  const [[rows, depth], [, columns]] = operands.map(({ shape }) => shape);
  const block = blockLayout(workgroup, [rows, columns]);
  const [rowOf, columnOf] = [0, 1].map((axis) => coordinate([rows, columns], axis));
  const needed = [mapLayout(block, (bit) => rowOf(bit) * depth), mapLayout(block, columnOf)];
  const inOperand = (side: number, bits: Bits): number[] => bits.map((bit) => (side === 0 ? bit : bit * columns));

  const steps = bitsBelow(depth).slice(Math.log2(matrixShape(workgroup).k));
  const roundBits: number[] = [];
  const placements = (): ReturnType<typeof inLines>[] =>
    operands.map((operand, side) => placementOf(operand, inOperand(side, roundBits)));
  while (steps.length > 0 && sumOf(placements().map(({ size }) => size)) > roomOf(thread))
    roundBits.push(steps.pop() as number);

  const placed = placements();
  const sizes = placed.map(({ size }) => size);
  let sums = [...addend];
  for (const index of combinations(roundBits)) {
    const buffer = allocate(thread, sumOf(sizes));
    const loaders = placed.map((placement, side) => {
      const { words, layout, major } = operands[side];
      const round: Round = { bits: inOperand(side, roundBits), index: inOperand(side, [index])[0] };
      const start = side * sizes[0];
      stage(thread, words, layout, placement, round, { buffer, start });
      const first = quadOfThread(thread, placement, needed[side]);
      const levels = combinations(stridesIn(placement, inOperand(side, steps)));
      const attrs = { stride: placement.stride, order: major === 1 ? "row_major" : "col_major" } as const;
      const type = gpu.matrixType(side === 0 ? "left" : "right");
      return (step: number): Value[] =>
        combinations(stridesIn(placement, needed[side].registers)).map((offset) =>
          builder.value(gpu.MatrixLoad, [buffer, first], { ...attrs, plus: start + levels[step] + offset }, type),
        );
    });
    if (op.named.parts.length > 0) takeParts(thread, buffer, sizes, op.named.parts);
    for (let step = 0; step < 2 ** steps.length; step++) {
      const [left, right] = loaders.map((load) => load(step));
      sums = sums.map((sum, turn) =>
        builder.value(gpu.MatrixMultiply, [left[Math.floor(turn / right.length)], right[turn % right.length], sum]),
      );
    }
  }
  return sums;
}

/** Writes the matrices to workgroup memory, some of each subgroup's at a time, and reads them back as a share. */
export function readAccumulator(thread: Thread, tile: Value, matrices: readonly Value[]): Value {
  const { builder, workgroup } = thread;
  const shape = shapeOf(tile.type);
  const block = blockLayout(workgroup, shape);
  const roundBits: number[] = [];
  const placement = (): ReturnType<typeof inLines> => {
    const [rows, columns] = [0, 1].map((axis) => without(bitsOfAxis(shape, axis), roundBits));
    const skewed = among(layout.threads.slice(0, 3), columns).find((bit) => bit >= matrixShape(workgroup).n);
    return skewed ? inSkewedLines(columns, rows, skewed) : inLines(columns.slice(0, 2), columns.slice(2), rows);
  };
  const layout = layoutOf(tile);
  const cuts = [...without(block.registers, layout.registers), ...among(block.registers, layout.registers)];
  while (cuts.length > 0 && placement().size > roomOf(thread)) roundBits.push(cuts.pop() as number);

  const lines = placement();
  const perRound = { ...layout, registers: without(layout.registers, roundBits) };
  const first = quadOfThread(thread, lines, block);
  const offsets = combinations(stridesIn(lines, block.registers));
  const readRound = (index: number): Value => {
    const staged: Staged = { ...lines, buffer: allocate(thread, lines.size) };
    for (const [turn, corner] of combinations(block.registers).entries()) {
      if ((corner & sumOf(roundBits)) !== index) continue;
      builder.op(gpu.MatrixStore, [staged.buffer, first, matrices[turn]], {
        plus: offsets[turn],
        stride: lines.stride,
      });
    }
    return reader(thread, staged, perRound)(0);
  };

  // A round whose bits belong to the reader's thread number is kept only by the threads that it is meant for.
  const [ofRegisters, ofThreads] = [among(roundBits, layout.registers), without(roundBits, layout.registers)];
  const mine = threadOffset(
    thread,
    layout.threads.map((bit) => (ofThreads.includes(bit) ? bit : 0)),
  );
  const rounds = combinations(ofRegisters).map((index) =>
    combinations(ofThreads)
      .slice(1)
      .reduce(
        (kept, other) => builder.select(builder.compare("eq", mine, other), readRound(index + other), kept),
        readRound(index),
      ),
  );
  return asFloats(
    builder,
    reorder(builder, concat(builder, rounds), [...perRound.registers, ...ofRegisters], layout.registers),
  );
}

function asFloats(builder: Builder, words: Value): Value {
  return builder.value(gpu.Unpack, [words], {}, vectorType(lanesOf(words), f32));
}
