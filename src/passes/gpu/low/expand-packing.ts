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
  f16,
  f32,
  gpu,
  i32,
  type Value,
  vector,
  vectorType,
  webGpuTargetOf,
} from "../../../ir/index.js";
import { concat, everyNth, fromWords, keepingRounding, lanesOf, pick, toWords, upTo } from "../vector/shares.js";

const HALVES = [0, 1];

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

/** The f32 that a vector of f16 is rounded from, lane by lane. */
function unrounded(builder: Builder, halves: Value): Value | undefined {
  const shuffle = halves.definedBy(vector.Shuffle);
  if (shuffle && shuffle.operands[0] === shuffle.operands[1]) {
    const source = unrounded(builder, shuffle.operands[0]);
    return source && pick(builder, source, shuffle.attrs.lanes);
  }
  const source = halves.definedBy(arith.TruncF)?.source;
  return source && elementOf(source.type) === f32 && elementOf(halves.type) === f16 ? source : undefined;
}

const encodePairs = definePattern({
  root: gpu.Pack,
  rewrite({ operands: [source] }, builder) {
    const wide = lanesOf(source) > 1 && unrounded(builder, source);
    if (!wide) return undefined;
    const pairs = builder.value(
      gpu.EncodeF16Pair,
      HALVES.map((half) => everyNth(builder, wide, half, 2)),
    );
    return keepingRounding(builder, pairs);
  },
});

export const expandPacking = definePass("expand-packing", "Spells out how elements lie in words.", (module) => {
  const native = webGpuTargetOf(module).shaderF16 ? [encodePairs] : [];
  applyPatterns(module.body, [...native, pack, unpack, concatHalves]);
});
