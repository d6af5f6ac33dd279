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

export function dot(thread: Thread, op: Op, [a, b, addend]: readonly Value[]): Value {
  const { builder, budget } = thread;
  const element = elementOf(addend.type).kind === "float" ? f32 : i32;
  const operands = [describe(builder, op, 0, a, element), describe(builder, op, 1, b, element)];
  const { registers } = layoutOf(op.result);
  const repeats = operands.map(({ map }) => registers.map(map));
  const depth = bitsBelow(shapeOf(op.operands[0].type).at(-1) ?? 1);
  const holds = (bits: (operand: Operand) => Bits) => (bit: number) =>
    operands.filter((operand) => bits(operand).includes(bit * operand.depthStride)).length;
  const inQuads = depth.filter(holds(({ quad }) => quad));

  /** Adds the outer products of two fragments, which span the bits `inQuads` of the depth. */
  const multiply = (start: Value, fragments: readonly Value[]): Value => {
    const values = fragments.map((words) => builder.cast(arith.Bitcast, words, element));
    return combinations(inQuads).reduce((sum, level) => {
      const [x, y] = operands.map((operand, side) =>
        reorder(
          builder,
          values[side],
          fragment(operand, inQuads).registers,
          repeats[side],
          level * operand.depthStride,
        ),
      );
      return element === f32 ? builder.value(math.Fma, [x, y, sum]) : builder.add(sum, builder.mul(x, y));
    }, start);
  };

  // Slices are best cut where every thread holds some of each.
  const inRegisters = holds(({ layout }) => layout.registers);
  const cuts = without(depth, inQuads).sort((x, y) => inRegisters(y) - inRegisters(x) || y - x);
  const quads = operands.map(({ layout, quad }) => 2 ** (bitsOfLayout(layout).length - quad.length));
  const tripBits = Math.min(Math.log2(DEPTH_PER_TRIP), Math.log2(PRODUCTS_PER_TRIP) - registers.length);
  // Two full trips run faster as two rounds, which have no loop and need half the memory.
  const isTwoFullTrips = depth.length === tripBits + 1 && registers.length + tripBits === Math.log2(PRODUCTS_PER_TRIP);
  const toFit = Math.ceil(Math.log2((quads[0] + quads[1]) / Math.max(1, budget.quads - 2 * MOST_PADDING)));
  const roundBits = cuts.slice(0, Math.max(Number(isTwoFullTrips), toFit));
  const spare = budget.quads - (quads[0] + quads[1]) / 2 ** roundBits.length;
  const steps = without(depth, [...inQuads, ...roundBits]);
  const unrolled = steps.slice(0, Math.max(0, tripBits - inQuads.length));
  const looped = without(steps, unrolled);

  const addSlice = (start: Value, level: number | Value): Value => {
    const staged = operands.map((operand, side) => {
      const { layout, words, quad, needed } = operand;
      const index = typeof level === "number" ? level * operand.depthStride : builder.mul(level, operand.depthStride);
      const part = { bits: inOperand(operand, roundBits), index };
      const room = quads[side] / 2 ** roundBits.length + spare / 2;
      return stage(
        thread,
        words,
        layout,
        place(without(bitsOfLayout(layout), part.bits), quad, [layout, needed], room),
        part,
      );
    });
    const addTrip = (before: Value, trip: Value): Value => {
      const strides = (bits: Bits): number[][] =>
        operands.map((operand, side) => stridesIn(staged[side], inOperand(operand, bits)));
      const readers = strides(looped).map((weights, side) =>
        reader(thread, staged[side], fragment(operands[side], inQuads), boundedSpread(builder, trip, weights)),
      );
      const offsets = strides(unrolled).map(combinations);
      return offsets[0].reduce(
        (sum, _, step) =>
          multiply(
            sum,
            readers.map((read, side) => read(offsets[side][step])),
          ),
        before,
      );
    };
    if (looped.length === 0) return addTrip(start, builder.int(0));
    return builder.forLoop([0, 2 ** looped.length, 1], [start], (trip, [sum]) => [addTrip(sum, trip)])[0];
  };

  /** Where even the thinnest slices do not fit side by side, each is brought in by itself. */
  const addThinSlice = (start: Value, level: number): Value =>
    multiply(
      start,
      operands.map((operand) =>
        transfer(thread, operand.words, operand.layout, fragment(operand, inQuads), {
          bits: inOperand(operand, roundBits),
          index: level * operand.depthStride,
        }),
      ),
    );

  const initial = widen(builder, addend, element);
  const rounds = 2 ** roundBits.length;
  const [total] =
    spare >= 0 && rounds > 2
      ? builder.forLoop([0, rounds, 1], [initial], (round, [sum]) => [addSlice(sum, spread(builder, round, roundBits))])
      : [combinations(roundBits).reduce<Value>(spare >= 0 ? addSlice : addThinSlice, initial)];
  return builder.cast(element === f32 ? arith.TruncF : arith.TruncI, total, elementOf(addend.type));
}
