import { type Builder, type Value, vector } from "../../../ir/index.js";

type Vectors = readonly Value[];

/** The same shuffle for each of several vectors, or pairs of them. */
export function shuffled(builder: Builder, first: Vectors, lanes: readonly number[], second = first): Vectors {
  return first.map((value, part) => builder.value(vector.Shuffle, [value, second[part]], { lanes }));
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
