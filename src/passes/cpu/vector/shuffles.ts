import { arith, type Builder, cpu, i32, type Value, vector, vectorType } from "../../../ir/index.js";
import { LANES } from "../machine.js";

type Vectors = readonly Value[];

/** The same shuffle for each of several vectors, or pairs of them. */
export function shuffled(builder: Builder, first: Vectors, lanes: readonly number[], second = first): Vectors {
  return first.map((value, part) => builder.value(vector.Shuffle, [value, second[part]], { lanes }));
}

const BYTES_IN_ORDER = [0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c];
const LANE_IN_EACH_BYTE = 0x04040404;

/** Lane `i` takes lane `(i ^ distance) % 4`. */
export function exchanged(builder: Builder, source: Value, distance: Value): Value {
  const type = vectorType(LANES, i32);
  const flips = builder.splat(builder.mul(builder.and(distance, LANES - 1), LANE_IN_EACH_BYTE), type);
  return builder.value(cpu.Swizzle, [
    source,
    builder.binary(arith.XOrI, flips, builder.constant(BYTES_IN_ORDER, type)),
  ]);
}

/** The two rounds of turning a square over. Each makes two vectors of two others. */
// biome-ignore format: each list is one shuffle
export const TURNS = { interleave: [[0, 4, 1, 5], [2, 6, 3, 7]], joinPairs: [[0, 1, 4, 5], [2, 3, 6, 7]] } as const;

export function transposed(builder: Builder, [a, b, c, d]: Vectors): Value[] {
  const mix = (first: Value, second: Value, round: keyof typeof TURNS): Value[] =>
    TURNS[round].map((lanes) => builder.value(vector.Shuffle, [first, second], { lanes }));
  const [top, bottom] = [mix(a, b, "interleave"), mix(c, d, "interleave")];
  return top.flatMap((pairs, half) => mix(pairs, bottom[half], "joinPairs"));
}
