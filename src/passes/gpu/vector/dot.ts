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
import { reorder, type Thread } from "./shares.js";
import {
  bitsOfLayout,
  boundedSpread,
  chooseQuad,
  fetch,
  place,
  type Round,
  stage,
  stridesIn,
  transfer,
} from "./staging.js";

/** The products in one trip of the inner loop. Fewer would show the loop's own cost, and more compile slowly. */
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

const roundOf = (operand: Operand, { bits, index }: Round): Round => ({
  bits: inOperand(operand, bits),
  index: index * operand.depthStride,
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
  const depth = bitsBelow(shapeOf(op.operands[0].type).at(-1) ?? 1);
  const holds = (bits: (operand: Operand) => Bits) => (bit: number) =>
    operands.filter((operand) => bits(operand).includes(bit * operand.depthStride)).length;
  const inQuads = depth.filter(holds(({ quad }) => quad));

  /** Adds the outer products of two fragments, which span the bits `inQuads` of the depth. */
  const multiply = (start: Value, fragments: readonly Value[]): Value =>
    combinations(inQuads).reduce((sum, level) => {
      const [x, y] = operands.map((operand, side) => {
        const values = builder.cast(arith.Bitcast, fragments[side], element);
        const from = fragment(operand, inQuads).registers;
        return reorder(builder, values, from, registers.map(operand.map), level * operand.depthStride);
      });
      return element === f32 ? builder.value(math.Fma, [x, y, sum]) : builder.add(sum, builder.mul(x, y));
    }, start);

  // Slices are best cut where every thread holds some of each.
  const inRegisters = holds(({ layout }) => layout.registers);
  const cuts = without(depth, inQuads).sort((x, y) => inRegisters(y) - inRegisters(x) || y - x);
  const quads = operands.map(({ layout, quad }) => 2 ** (bitsOfLayout(layout).length - quad.length));
  const roundBits = cuts.slice(0, Math.max(0, Math.ceil(Math.log2((quads[0] + quads[1]) / budget.quads))));
  const spare = budget.quads - (quads[0] + quads[1]) / 2 ** roundBits.length;
  const steps = without(depth, [...inQuads, ...roundBits]);
  const unrolled = steps.slice(0, Math.max(0, Math.log2(PRODUCTS_PER_TRIP) - registers.length - inQuads.length));
  const looped = without(steps, unrolled);

  const addSlice = (start: Value, round: Round): Value => {
    const staged = operands.map((operand, side) => {
      const { layout, words, quad, needed } = operand;
      const part = roundOf(operand, round);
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
      const starts = strides(looped).map((weights) => boundedSpread(builder, trip, weights));
      const offsets = strides(unrolled).map(combinations);
      return offsets[0].reduce((sum, _, step) => {
        return multiply(
          sum,
          operands.map((operand, side) =>
            fetch(thread, staged[side], fragment(operand, inQuads), { value: starts[side], plus: offsets[side][step] }),
          ),
        );
      }, before);
    };
    if (looped.length === 0) return addTrip(start, builder.int(0));
    return builder.forLoop([0, 2 ** looped.length, 1], [start], (trip, [sum]) => [addTrip(sum, trip)])[0];
  };

  /** Where even the thinnest slices do not fit side by side, each is brought in by itself. */
  const addThinSlice = (start: Value, round: Round): Value =>
    multiply(
      start,
      operands.map((operand) =>
        transfer(thread, operand.words, operand.layout, fragment(operand, inQuads), roundOf(operand, round)),
      ),
    );

  const add = spare >= 0 ? addSlice : addThinSlice;
  const total = combinations(roundBits).reduce(
    (sum, index) => add(sum, { bits: roundBits, index }),
    widen(builder, addend, element),
  );
  return builder.cast(element === f32 ? arith.TruncF : arith.TruncI, total, elementOf(addend.type));
}
