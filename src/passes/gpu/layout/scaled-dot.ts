// bf16 dots on matrix units that take only f16. A bf16 has 8 significant bits, so f16 holds a band of 33 of its exponents
// exactly, once a power of two has moved that band to f16's own. Most tiles lie in one band. Any other is the sum of
// its bands, and each pair of them is multiplied in turn.
import {
  arith,
  Builder,
  elementOf,
  f32,
  gpu,
  loopsAround,
  math,
  type OpOf,
  shapeOf,
  tt,
  type Value,
} from "../../../ir/index.js";
import { BAND, BIAS, F16_TOP, PART } from "../bands.js";

/** A lower top would need a scale that f32 lacks. */
const LOWEST_TOP = F16_TOP - BIAS + 1;
const HIGHEST_TOP = 254;
/** Any product is zero at this power of two, whose halves f32 still has. */
const VANISHING = 2 * (1 - BIAS);

export type Dot = OpOf<typeof tt.Dot>;

/** Of the exponents in a tile. The smallest is that of the number just below its smallest but zero. */
export interface Range {
  readonly largest: Value;
  readonly smallest: Value;
}

/** An operand that `fits` the band of `top` has become f16. Any other still has the bits of bf16. */
interface Factor extends Range {
  readonly tile: Value;
  readonly top: Value;
  readonly fits: Value;
}

export const zeroAccumulator = (builder: Builder, like: Value): Value =>
  builder.value(gpu.ZeroAccumulator, [], {}, gpu.accumulatorType(shapeOf(like.type)));

/** Rounding to bf16 is far cheaper once a tile is known to fit, so it is left to the scaling. */
function unrounded(tile: Value): Value {
  const source = tile.definedBy(arith.TruncF)?.source;
  return source && elementOf(source.type) === f32 ? source : tile;
}

export const ownExtremes = (builder: Builder, tiles: readonly Value[]): Value[] =>
  tiles.map((tile) => builder.value(gpu.OwnExtremes, [unrounded(tile)]));

/** The ranges of one or two tiles. */
export function rangesOf(builder: Builder, extremes: readonly Value[]): Range[] {
  return builder.op(gpu.Largest, extremes).results.map((word) => ({
    largest: builder.and(word, 255),
    smallest: builder.and(builder.not(builder.binary(arith.ShRUI, word, 16)), 255),
  }));
}

export function topFor(builder: Builder, exponent: Value): Value {
  return builder.binary(arith.MinSI, builder.binary(arith.MaxSI, exponent, LOWEST_TOP), HIGHEST_TOP);
}

export function liesIn(builder: Builder, { largest, smallest }: Range, top: Value): Value {
  const below = builder.binary(arith.MaxSI, builder.sub(top, BAND), 0);
  return builder.and(builder.compare("sle", largest, top), builder.compare("sgt", smallest, below));
}

function powerOfTwo(builder: Builder, power: Value): Value {
  return builder.cast(arith.Bitcast, builder.binary(arith.ShLI, builder.add(power, BIAS), 23), f32);
}

export function scaled(builder: Builder, tile: Value, top: Value, fits: Value): Value {
  return builder.value(gpu.ScaleToF16, [unrounded(tile), powerOfTwo(builder, builder.sub(F16_TOP, top)), fits]);
}

function factorOf(builder: Builder, tile: Value, range: Range): Factor {
  const top = topFor(builder, range.largest);
  const fits = liesIn(builder, range, top);
  return { ...range, tile: scaled(builder, tile, top, fits), top, fits };
}

/** The power of two that undoes the scaling of a product. */
export function unscaling(builder: Builder, [topA, topB]: readonly Value[]): Value {
  return builder.binary(arith.MaxSI, builder.sub(builder.add(topA, topB), 2 * F16_TOP), VANISHING);
}

/** `total + held * 2^power`, in two steps where f32 lacks that power. */
export function addHeld(builder: Builder, total: Value, held: Value, power: Value): Value {
  const usual = builder.binary(arith.MinSI, builder.binary(arith.MaxSI, power, 1 - BIAS), BIAS);
  const factor = (part: Value): Value => builder.splat(powerOfTwo(builder, part), total.type);
  const product = builder.value(gpu.ReadAccumulator, [held], {}, total.type);
  const [nearer] = builder.ifElse(
    builder.compare("ne", power, usual),
    () => [builder.mul(product, factor(builder.sub(power, usual)))],
    () => [product],
  );
  return builder.value(math.Fma, [nearer, factor(usual), total]);
}

/**
 * An infinity times the zeros outside a band would be NaN. So what is not finite is in no band, and meets the other
 * operand's signs in one more product, whose finite results are scaled to zero.
 */
function addByBands(builder: Builder, factors: readonly Factor[], addend: Value): Value {
  const [bandsA, bandsB] = factors.map(({ top, smallest }) => {
    const lowest = builder.binary(arith.MinSI, builder.binary(arith.MaxSI, smallest, 1), top);
    return builder.add(builder.binary(arith.DivUI, builder.sub(top, lowest), BAND), 1);
  });
  const hasSpecials = factors.map(({ largest }) => builder.compare("sgt", largest, HIGHEST_TOP));
  const addPair = (_: Value, [total, ...bands]: Value[]): Value[] => {
    const isForSpecials = builder.compare("eq", bands[1], bandsB);
    const tops = factors.map(({ top }, side) => builder.sub(top, builder.mul(bands[side], BAND)));
    const parts = factors.map(({ fits }, side) => {
      const specials = builder.select(hasSpecials[1 - side], PART.specialsAndSigns, PART.specials);
      return builder.select(fits, PART.whole, builder.select(isForSpecials, specials, tops[side]));
    });
    const tiles = factors.map(({ tile }) => tile);
    const held = builder.value(gpu.MatrixDot, [...tiles, zeroAccumulator(builder, total), ...parts]);
    const sum = addHeld(builder, total, held, builder.select(isForSpecials, VANISHING, unscaling(builder, tops)));
    const next = builder.add(bands[0], 1);
    const wraps = builder.compare("eq", next, bandsA);
    return [sum, builder.select(wraps, 0, next), builder.add(bands[1], builder.select(wraps, 1, 0))];
  };
  const pairs = builder.add(
    builder.mul(bandsA, bandsB),
    builder.select(builder.or(hasSpecials[0], hasSpecials[1]), 1, 0),
  );
  // A driver that sees that there is a trip needs no way round the loop.
  const end = builder.binary(arith.MaxSI, pairs, 1);
  return builder.forLoop([0, end, 1], [addend, builder.int(0), builder.int(0)], addPair)[0];
}

/** Each tile is measured and scaled once, and one that a loop does not change is so before the loop. */
export class Scaler {
  private readonly factors = new Map<Value, Factor>();

  rewrite(dot: Dot): void {
    const operands = [dot.named.a, dot.named.b];
    const sources = [...new Set(operands.map(untransposed))];
    // Dots are rewritten in order, so a factor in an enclosing block comes before this one.
    const isNew = (tile: Value): boolean => {
      const factor = this.factors.get(tile);
      return !factor || !dot.ancestorIn(factor.tile.block);
    };
    const [loop] = loopsAround(dot);
    if (loop)
      this.measure(
        Builder.before(loop),
        sources.filter((tile) => isNew(tile) && !loop.encloses(tile)),
      );
    const builder = Builder.before(dot);
    this.measure(builder, sources.filter(isNew));
    const factors = operands.map((operand) => {
      const factor = this.factors.get(untransposed(operand)) as Factor;
      const trans = operand.definedBy(tt.Trans);
      return trans ? { ...factor, tile: builder.value(tt.Trans, [factor.tile], trans.attrs) } : factor;
    });
    dot.replaceWith([addByBands(builder, factors, dot.named.accumulator)]);
  }

  private measure(builder: Builder, tiles: readonly Value[]): void {
    if (tiles.length === 0) return;
    const ranges = rangesOf(builder, ownExtremes(builder, tiles));
    for (const [turn, tile] of tiles.entries()) this.factors.set(tile, factorOf(builder, tile, ranges[turn]));
  }
}

const untransposed = (tile: Value): Value => tile.definedBy(tt.Trans)?.source ?? tile;
