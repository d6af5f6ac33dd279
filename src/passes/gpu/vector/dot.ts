// tt.dot without matrix units. The operands go through workgroup memory, a slice of their depth at a time, and each
// thread adds up outer products for its own block of results.
import {
  arith,
  type Builder,
  elementOf,
  f32,
  i32,
  math,
  type Op,
  type ScalarType,
  shapeOf,
  stridesOf,
  type Value,
} from "../../../ir/index.js";
import {
  among,
  type BitMap,
  type Bits,
  bitsBelow,
  bitsOfAxis,
  combinations,
  type Layout,
  layoutOf,
  mapLayout,
  sumOf,
  weighing,
  without,
} from "../bit-layout.js";
import { reorder, spread, type Thread } from "./shares.js";
import {
  bitsOfLayout,
  boundedSpread,
  chooseQuad,
  MOST_PADDING,
  place,
  reader,
  type Staged,
  stage,
  stridesIn,
  transfer,
} from "./staging.js";

/** One trip of the inner loop goes this deep, if that makes no more products than this. More would spill registers. */
const DEPTH_PER_TRIP = 16;
const PRODUCTS_PER_TRIP = 1024;

/** A or B. Bits of the depth are written as their weight in the depth, and times `depthStride` in the operand. */
interface Operand {
  readonly words: Value;
  readonly layout: Layout;
  readonly depthStride: number;
  /** From the index of a result to that of the elements which it needs. */
  readonly map: BitMap;
  /** Which of the operand's elements a thread needs at each depth. */
  readonly needed: Layout;
  readonly quad: Bits;
}

const inOperand = ({ depthStride }: Operand, depth: Bits): number[] => depth.map((bit) => bit * depthStride);

const fragment = (operand: Operand, depth: Bits): Layout => ({
  ...operand.needed,
  registers: [...operand.needed.registers, ...inOperand(operand, depth)],
});

function widen(builder: Builder, share: Value, element: ScalarType): Value {
  return builder.cast(element.kind === "float" ? arith.ExtF : arith.ExtSI, share, element);
}

function describe(builder: Builder, dot: Op, side: 0 | 1, share: Value, element: ScalarType): Operand {
  const shape = shapeOf(dot.operands[side].type);
  const depthAxis = shape.length - 1 - side;
  const layout = layoutOf(dot.operands[side]);
  const map = weighing(shapeOf(dot.result.type), stridesOf(shape).with(depthAxis, 0));
  const needed = mapLayout(layoutOf(dot.result), map);
  // A quad across the depth is used up at once, and so takes fewer registers than one along it.
  const across = among(needed.registers, layout.registers);
  const along = among(bitsOfAxis(shape, depthAxis), layout.registers);
  const quad = chooseQuad(layout, across.length < 2 && along.length >= 2 ? along : [...across, ...along]);
  const words = builder.cast(arith.Bitcast, widen(builder, share, element), i32);
  return { words, layout, depthStride: stridesOf(shape)[depthAxis], map, needed, quad };
}

/** How the bits of the depth are shared out, from the innermost step to the outermost. */
interface Depth {
  /** One read of a quad brings in several levels. */
  readonly inQuads: Bits;
  readonly unrolled: Bits;
  readonly looped: Bits;
  readonly rounds: Bits;
}

const quadsOf = ({ layout, quad }: Operand): number => 2 ** (bitsOfLayout(layout).length - quad.length);

function divideDepth(bits: Bits, operands: readonly Operand[], sumBits: number, budget: number): Depth {
  const count = (bit: number, held: (operand: Operand) => Bits): number =>
    operands.filter((operand) => held(operand).includes(bit * operand.depthStride)).length;
  const inQuads = bits.filter((bit) => count(bit, ({ quad }) => quad) > 0);
  // Slices are best cut where every thread holds some of each.
  const inRegisters = (bit: number): number => count(bit, ({ layout }) => layout.registers);
  const cuts = without(bits, inQuads).sort((x, y) => inRegisters(y) - inRegisters(x) || y - x);
  const tripBits = Math.min(Math.log2(DEPTH_PER_TRIP), Math.log2(PRODUCTS_PER_TRIP) - sumBits);
  // Two full trips run faster as two rounds, which have no loop and need half the memory.
  const isTwoFullTrips = bits.length === tripBits + 1 && sumBits + tripBits === Math.log2(PRODUCTS_PER_TRIP);
  const toFit = Math.ceil(Math.log2(sumOf(operands.map(quadsOf)) / Math.max(1, budget - 2 * MOST_PADDING)));
  const rounds = cuts.slice(0, Math.max(Number(isTwoFullTrips), toFit));
  const steps = without(bits, [...inQuads, ...rounds]);
  const unrolled = steps.slice(0, Math.max(0, tripBits - inQuads.length));
  return { inQuads, unrolled, looped: without(steps, unrolled), rounds };
}

export function dot(thread: Thread, op: Op, [a, b, addend]: readonly Value[]): Value {
  const { builder } = thread;
  const element = elementOf(addend.type).kind === "float" ? f32 : i32;
  const operands = [describe(builder, op, 0, a, element), describe(builder, op, 1, b, element)];
  const total = new Product(thread, op, operands).addTo(widen(builder, addend, element));
  return builder.cast(element === f32 ? arith.TruncF : arith.TruncI, total, elementOf(addend.type));
}

/** Each method adds a part of the product to a thread's sums. */
class Product {
  private readonly builder: Builder;
  private readonly depth: Depth;
  /** For each operand: what one read gives a thread, and which lane of that each sum needs. */
  private readonly fragments: readonly Layout[];
  private readonly repeats: readonly Bits[];
  /** The quads that are left beside a slice of both operands. */
  private readonly spare: number;

  constructor(
    private readonly thread: Thread,
    op: Op,
    private readonly operands: readonly Operand[],
  ) {
    const { registers } = layoutOf(op.result);
    const bits = bitsBelow(shapeOf(op.operands[0].type).at(-1) ?? 1);
    this.builder = thread.builder;
    this.depth = divideDepth(bits, operands, registers.length, thread.budget.quads);
    this.fragments = operands.map((operand) => fragment(operand, this.depth.inQuads));
    this.repeats = operands.map(({ map }) => registers.map(map));
    this.spare = thread.budget.quads - sumOf(operands.map(quadsOf)) / 2 ** this.depth.rounds.length;
  }

  addTo(start: Value): Value {
    const { builder } = this;
    const { rounds } = this.depth;
    const levels = combinations(rounds);
    if (this.spare < 0) return levels.reduce((sums, level) => this.addThinSlice(sums, level), start);
    if (levels.length <= 2) return levels.reduce((sums, level) => this.addSlice(sums, level), start);
    const addRound = (round: Value, [sums]: Value[]): Value[] => [this.addSlice(sums, spread(builder, round, rounds))];
    return builder.forLoop([0, levels.length, 1], [start], addRound)[0];
  }

  private addSlice(start: Value, level: number | Value): Value {
    const { builder } = this;
    const { rounds, looped } = this.depth;
    const staged = this.operands.map((operand) => {
      const { layout, words, quad, needed, depthStride } = operand;
      const bits = inOperand(operand, rounds);
      const index = typeof level === "number" ? level * depthStride : builder.mul(level, depthStride);
      const room = quadsOf(operand) / 2 ** rounds.length + this.spare / 2;
      const placement = place(without(bitsOfLayout(layout), bits), quad, [layout, needed], room);
      return stage(this.thread, words, layout, placement, { bits, index });
    });
    if (looped.length === 0) return this.addTrip(start, staged, builder.int(0));
    return builder.forLoop([0, 2 ** looped.length, 1], [start], (trip, [sums]) => [
      this.addTrip(sums, staged, trip),
    ])[0];
  }

  private addTrip(start: Value, staged: readonly Staged[], trip: Value): Value {
    const { looped, unrolled } = this.depth;
    const readers = this.operands.map((operand, side) => {
      const first = boundedSpread(this.builder, trip, stridesIn(staged[side], inOperand(operand, looped)));
      const read = reader(this.thread, staged[side], this.fragments[side], first);
      const offsets = combinations(stridesIn(staged[side], inOperand(operand, unrolled)));
      return (step: number): Value => read(offsets[step]);
    });
    let sums = start;
    for (let step = 0; step < 2 ** unrolled.length; step++) {
      const fragments = readers.map((read) => read(step));
      sums = this.addFragments(sums, fragments);
    }
    return sums;
  }

  /** Where even the thinnest slices do not fit side by side, each is brought in by itself. */
  private addThinSlice(start: Value, level: number): Value {
    const fragments = this.operands.map((operand, side) => {
      const part = { bits: inOperand(operand, this.depth.rounds), index: level * operand.depthStride };
      return transfer(this.thread, operand.words, operand.layout, this.fragments[side], part);
    });
    return this.addFragments(start, fragments);
  }

  private addFragments(start: Value, fragments: readonly Value[]): Value {
    const { builder } = this;
    const element = elementOf(start.type);
    const values = fragments.map((words) => builder.cast(arith.Bitcast, words, element));
    return combinations(this.depth.inQuads).reduce((sums, level) => {
      const [x, y] = this.operands.map(({ depthStride }, side) =>
        reorder(builder, values[side], this.fragments[side].registers, this.repeats[side], level * depthStride),
      );
      return element === f32 ? builder.value(math.Fma, [x, y, sums]) : builder.add(sums, builder.mul(x, y));
    }, start);
  }
}
