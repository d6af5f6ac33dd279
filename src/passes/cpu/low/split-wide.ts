/**
 * Splits each vector of four 64-bit lanes into two that fit a register. Narrower vectors that meet them are halved or
 * joined with shuffles.
 *   before:  %y = arith.extf %x : vector<4xf32> to vector<4xf64>
 *   after:   %y0 = arith.extf (vector.shuffle %x [0, 1]);  %y1 = arith.extf (vector.shuffle %x [2, 3])
 */

import {
  arith,
  type Block,
  Builder,
  cpu,
  definePass,
  elementOf,
  Junction,
  type Op,
  type Type,
  type Value,
  vector,
  vectorType,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";

const HALF = LANES / 2;
const HALF_BYTES = 16;
const SIDES = [0, 1] as const;

const isWide = ({ type }: Value): boolean => type.kind === "vector" && type.lanes === LANES && type.element.bits === 64;
const halved = (type: Type): Type => vectorType(HALF, elementOf(type));
const sideOf = <T>(items: readonly T[], side: number): T[] => items.slice(side * HALF, (side + 1) * HALF);

export const splitWide = definePass(
  "cpu-split-wide",
  "Splits vectors of 64-bit lanes into two registers.",
  ({ body }) => new Splitter().run(body),
);

class Splitter {
  readonly #halves = new Map<Value, readonly Value[]>();

  run(body: Block): void {
    const ops = body.walk();
    const junctions = ops.flatMap((op) => (op.regions.length > 0 ? Junction.allOf(op) : []));
    const slots = junctions
      .flatMap(({ slots }) => slots)
      .filter(({ junction, index }) => isWide(junction.outputs(index)[0]));
    const added = slots.map(({ junction, index }) => {
      const [{ type, name }] = junction.outputs(index);
      const pair = SIDES.map(() => junction.addSlot(halved(type), name));
      for (const [i, output] of junction.outputs(index).entries()) {
        this.#halves.set(
          output,
          pair.map((slot) => junction.outputs(slot)[i]),
        );
      }
      return pair;
    });
    const split = ops.filter(
      (op) => op.regions.length === 0 && !op.has("terminator") && [...op.operands, ...op.results].some(isWide),
    );
    for (const op of split) this.#split(op, Builder.before(op));
    slots.forEach(({ junction, index }, i) => {
      for (const side of SIDES)
        junction.connect(
          added[i][side],
          junction.inputs(index).map((input) => this.#halvesOf(input)[side]),
        );
    });
    for (const { junction, index } of slots.reverse()) junction.removeSlot(index);
    for (const op of split) op.erase();
  }

  #halvesOf(wide: Value): readonly Value[] {
    return this.#halves.get(wide) as Value[];
  }

  #half(builder: Builder, value: Value, side: number): Value {
    if (isWide(value)) return this.#halvesOf(value)[side];
    if (value.type.kind !== "vector") return value;
    return builder.value(vector.Shuffle, [value, value], { lanes: sideOf([0, 1, 2, 3], side) });
  }

  #split(op: Op, builder: Builder): void {
    if (op.is(vector.Extract)) {
      const { lane } = op.attrs;
      op.result.replaceUses(
        builder.value(vector.Extract, [this.#halvesOf(op.named.source)[lane >> 1]], { lane: lane & 1 }),
      );
      return;
    }
    const halves = SIDES.flatMap((side) => this.#buildHalf(op, builder, side));
    if (halves.length === 0) return;
    if (isWide(op.result)) this.#halves.set(op.result, halves);
    else op.result.replaceUses(builder.value(vector.Shuffle, halves, { lanes: [0, 1, 2, 3] }));
  }

  #buildHalf(op: Op, builder: Builder, side: number): readonly Value[] {
    const types = op.results.map(({ type }) => halved(type));
    if (op.is(arith.Constant)) {
      const { value } = op.attrs;
      return [builder.constant(typeof value === "object" ? sideOf(value, side) : value, types[0])];
    }
    if (op.is(vector.Shuffle)) {
      const sources = op.operands.flatMap((operand) => this.#halvesOf(operand));
      const lanes = sideOf(op.attrs.lanes, side);
      const picked = lanes.map((lane) => sources[lane >> 1]);
      return [builder.value(vector.Shuffle, picked, { lanes: lanes.map((lane, i) => (lane & 1) + i * HALF) })];
    }
    const operands = op.operands.map((operand) => this.#half(builder, operand, side));
    if (op.is(vector.Insert)) {
      const { lane } = op.attrs;
      return [lane >> 1 === side ? builder.value(vector.Insert, operands, { lane: lane & 1 }) : operands[0]];
    }
    const hasOnePerLane = op.is(vector.FromElements) || op.is(cpu.Gather) || op.is(cpu.Scatter);
    const own = hasOnePerLane ? [...operands.slice(0, -LANES), ...sideOf(operands.slice(-LANES), side)] : operands;
    const isAdjacent = op.is(cpu.Load) || op.is(cpu.Store);
    const attrs = isAdjacent ? { ...op.attrs, offset: (op.attrs.offset ?? 0) + side * HALF_BYTES } : op.attrs;
    return builder.op(op.def, own, attrs, types).results;
  }
}
