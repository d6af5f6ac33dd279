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
import { concat, fromWords, lanesOf, pick, toWords, upTo } from "../vector/shares.js";

const HALVES = [0, 1];

function everyNth(builder: Builder, source: Value, first: number, step: number): Value {
  const lanes = upTo(lanesOf(source), step).map((lane) => first + lane);
  return pick(builder, source, lanes);
}

const pack = definePattern({
  root: gpu.Pack,
  rewrite({ operands: [source] }, builder) {
    const { bits } = elementOf(source.type);
    const count = lanesOf(source);
    const words = toWords(builder, source);
    if (bits === 64) {
      const inTurns = upTo(count).flatMap((lane) => [lane, count + lane]);
      return pick(builder, concat(builder, words), inTurns);
    }
    const perWord = Math.min(count, 32 / bits);
    return upTo(perWord)
      .map((place) => builder.binary(arith.ShLI, everyNth(builder, words[0], place, perWord), place * bits))
      .reduce((word, field) => builder.or(word, field));
  },
});

const unpack = definePattern({
  root: gpu.Unpack,
  rewrite({ operands: [words], result }, builder) {
    const element = elementOf(result.type);
    if (element.bits === 64) {
      const halves = HALVES.map((half) => everyNth(builder, words, half, 2));
      return fromWords(builder, halves, element);
    }
    const starts = upTo(lanesOf(result)).map((lane) => lane * element.bits);
    const [homes, shifts] = [starts.map((bit) => bit >> 5), starts.map((bit) => bit & 31)];
    const repeated = pick(builder, words, homes);
    const fields = builder.binary(arith.ShRUI, repeated, builder.constant(shifts, vectorType(shifts.length, i32)));
    return fromWords(builder, [fields], element);
  },
});

/** Legalizing an i64 takes a rule for each op, and the shared legalizer has none for this dialect's. */
const concatHalves = definePattern({
  root: gpu.Concat,
  rewrite({ operands, result }, builder) {
    const element = elementOf(result.type);
    if (element.bits !== 64) return undefined;
    const pairs = operands.map((part) => toWords(builder, part));
    const halves = HALVES.map((half) => pairs.map((pair) => pair[half])).map((parts) => concat(builder, parts));
    return fromWords(builder, halves, element);
  },
});

export const expandPacking = definePass("expand-packing", "Spells out how elements lie in words.", (module) => {
  applyPatterns(module.body, [pack, unpack, concatHalves]);
});
