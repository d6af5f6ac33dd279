/**
 * Spells out how elements lie in words.
 *   before:  %h = gpu.unpack %words : vector<4xf16>
 *   after:   %h = bitcast(trunci(shuffle(%words, [0, 0, 1, 1]) >> [0, 16, 0, 16]))
 */
import {
  applyPatterns,
  arith,
  type Builder,
  definePass,
  definePattern,
  elementOf,
  gpu,
  i32,
  type Value,
  vectorType,
} from "../../../ir/index.js";
import { concat, fromWords, lanesOf, pick, toWords } from "../vector/shares.js";

const lanesBy = (count: number, laneAt: (lane: number) => number): number[] =>
  Array.from({ length: count }, (_, lane) => laneAt(lane));

const everyNth = (builder: Builder, source: Value, first: number, step: number): Value =>
  pick(
    builder,
    source,
    lanesBy(lanesOf(source) / step, (lane) => first + lane * step),
  );

const pack = definePattern({
  root: gpu.Pack,
  rewrite({ operands: [source] }, builder) {
    const { bits } = elementOf(source.type);
    const count = lanesOf(source);
    const words = toWords(builder, source);
    if (bits === 64)
      return pick(
        builder,
        concat(builder, words),
        lanesBy(2 * count, (lane) => (lane >> 1) + (lane & 1) * count),
      );
    const perWord = Math.min(count, 32 / bits);
    return lanesBy(perWord, (place) => place)
      .map((place) => builder.binary(arith.ShLI, everyNth(builder, words[0], place, perWord), place * bits))
      .reduce((word, field) => builder.or(word, field));
  },
});

const unpack = definePattern({
  root: gpu.Unpack,
  rewrite({ operands: [words], result }, builder) {
    const element = elementOf(result.type);
    const count = lanesOf(result);
    if (element.bits === 64)
      return fromWords(
        builder,
        [0, 1].map((half) => everyNth(builder, words, half, 2)),
        element,
      );
    const perWord = 32 / element.bits;
    const repeated = pick(
      builder,
      words,
      lanesBy(count, (lane) => Math.floor(lane / perWord)),
    );
    const shifts = builder.constant(
      lanesBy(count, (lane) => (lane % perWord) * element.bits),
      vectorType(count, i32),
    );
    return fromWords(builder, [builder.binary(arith.ShRUI, repeated, shifts)], element);
  },
});

/** Legalizing an i64 takes a rule for each op, and the shared legalizer has none for this dialect's. */
const concatHalves = definePattern({
  root: gpu.Concat,
  rewrite({ operands, result }, builder) {
    if (elementOf(result.type).bits !== 64) return undefined;
    const words = operands.map((part) => toWords(builder, part));
    return fromWords(
      builder,
      [0, 1].map((half) =>
        concat(
          builder,
          words.map((pair) => pair[half]),
        ),
      ),
      elementOf(result.type),
    );
  },
});

export const expandPacking = definePass("expand-packing", "Spells out how elements lie in words.", (module) => {
  applyPatterns(module.body, [pack, unpack, concatHalves]);
});
