/** Circular functions and their inverses. */
import { tt } from "../../../ir/index.js";
import { type Expr, unlessRare } from "../expr.js";
import {
  digitsOf,
  firstOf,
  hasSignBit,
  isFiniteNumber,
  isInfinite,
  isNotANumber,
  isZero,
  keepingNaN,
  layoutOf,
  lowBitsOfWhole,
  magnitudeBits,
  settled,
  timesSignOf,
} from "../float-bits.js";
import { TURNS_PER_RADIAN } from "./coefficients.js";
import { coefficientsFor, oddSeries, polynomial } from "./polynomial.js";

/** A number of quarter turns, of which the two low bits count, and the radians left over: at most an eighth of a turn. */
type Angle = readonly [quarters: Expr, rest: Expr];

/**
 * A function of the angle |x|. Cody and Waite's reduction subtracts multiples of pi / 2, piece by piece, while the
 * products are exact. The branch for larger angles comes last, where it gets in the way of the fewest values.
 */
function atAngle(x: Expr, formula: (angle: Angle) => Expr): Expr {
  const size = magnitudeBits(x).asFloat();
  const anchor = 1.5 * 2 ** layoutOf(x).fractionBits;
  const anchored = settled(size.mulAdd(2 / Math.PI, anchor));
  const quarters = settled(anchored.sub(anchor));
  const rest = coefficientsFor(x).halfPi.reduce((left, piece) => settled(quarters.mulAdd(-piece, left)), size);
  const isLarge = size.bits().gt(x.like(2 ** Math.ceil(layoutOf(x).fractionBits / 2)).bits());
  return unlessRare(isLarge, [formula([anchored.bits(), rest])], () => [formula(largeAngleOf(size))])[0];
}

const TABLE_BITS = 1280;

/** Three words of 1 / (2 pi), from `start` bits after the point. `start` may be as low as minus one word. */
function turnsPerRadian(start: Expr): Expr[] {
  const { width } = start;
  const tableWord = (index: number): bigint => TURNS_PER_RADIAN >> BigInt(TABLE_BITS - index * width);
  let words = [0, 1, 2, 3].map((index) => start.like(tableWord(index)));
  for (let skipped = 0; skipped <= layoutOf(start).bias; skipped += width) {
    const isReached = start.ge(skipped);
    words = words.map((word, index) => isReached.select(tableWord(skipped / width + index + 1), word));
  }
  const shift = start.and(width - 1);
  return [0, 1, 2].map((index) => words[index].shl(shift).or(words[index + 1].shrU(1).shrU(shift.xor(width - 1))));
}

/** Payne and Hanek's reduction: multiply in fixed point by those bits of 1 / (2 pi) that give parts of a turn. */
function largeAngleOf(x: Expr): Angle {
  const { width } = x;
  const { bias, fractionBits } = layoutOf(x);
  const [significand, exponent] = [digitsOf(x), x.bits().shrU(fractionBits).sub(bias)];
  const [first, second, third] = turnsPerRadian(exponent.sub(fractionBits));
  const carried = significand.apply(tt.MulHiUI, third);
  const low = significand.mul(second).add(carried);
  const carry = low.ltU(carried).resizeU(low.element);
  const high = significand.mul(first).add(significand.apply(tt.MulHiUI, second)).add(carry);

  const quarters = high.add(1n << BigInt(width - 3)).shrU(width - 2);
  // Both words are read as signed, so that a tiny rest of either sign has a high word of zero.
  const restHigh = high.sub(quarters.shl(width - 2)).add(low.shrU(width - 1));
  const fraction = low.toFloat().mulAdd(2 ** -width, restHigh.toFloat());
  const rest = fraction.mul(2 * Math.PI * 2 ** -width);
  return [quarters, isFiniteNumber(x).select(rest, NaN)];
}

/** The angle of |x| half turns. */
function angleOfHalfTurns(x: Expr): Angle {
  const size = x.abs();
  const withinTurn = settled(size.mul(0.5).floor().mulAdd(-2, size));
  const quarters = withinTurn.mul(2).round();
  const rest = settled(quarters.mulAdd(-0.5, withinTurn)).mul(Math.PI);
  return [lowBitsOfWhole(quarters), isFiniteNumber(x).select(rest, NaN)];
}

const smallCosine = (x: Expr): Expr => x.squared().mulAdd(polynomial("cos", x.squared()), 1);
const isOdd = (quarters: Expr): Expr => quarters.and(1).eq(1);

function sineOf([quarters, rest]: Angle): Expr {
  const size = isOdd(quarters).select(smallCosine(rest), oddSeries("sin", rest));
  return timesSignOf(size, quarters.shl(rest.width - 2));
}

const cosineOf = ([quarters, rest]: Angle): Expr => sineOf([quarters.add(1), rest]);

export const sin = (x: Expr): Expr => timesSignOf(atAngle(x, sineOf), x);
export const cos = (x: Expr): Expr => atAngle(x, cosineOf);
// Adding zero turns -0 into 0, which is what C gives at the roots.
export const sinpi = (x: Expr): Expr => timesSignOf(sineOf(angleOfHalfTurns(x)).add(0), x);
export const cospi = (x: Expr): Expr => cosineOf(angleOfHalfTurns(x)).add(0);

function tangentOf([quarters, rest]: Angle): Expr {
  const [sine, cosine, isTurned] = [oddSeries("sin", rest), smallCosine(rest), isOdd(quarters)];
  return isTurned.select(cosine.neg(), sine).div(isTurned.select(sine, cosine));
}

export const tan = (x: Expr): Expr => timesSignOf(atAngle(x, tangentOf), x);

/** Near 1, asin |x| is pi / 2 - 2 asin(sqrt((1 - |x|) / 2)). This gives the inner arcsine there, and else asin |x|. */
function foldedAsin(x: Expr): { isFolded: Expr; angle: Expr } {
  const size = x.abs();
  const isFolded = size.gt(0.5);
  return { isFolded, angle: oddSeries("asin", isFolded.select(size.mulAdd(-0.5, 0.5).sqrt(), size)) };
}

export function asin(x: Expr): Expr {
  const { isFolded, angle } = foldedAsin(x);
  return timesSignOf(isFolded.select(angle.mulAdd(-2, Math.PI / 2), angle), x);
}

export function acos(x: Expr): Expr {
  const { isFolded, angle } = foldedAsin(x);
  const nearEnd = x.lt(0).select(angle.mulAdd(-2, Math.PI), angle.mul(2));
  return isFolded.select(nearEnd, timesSignOf(angle, x).from(Math.PI / 2));
}

/** The angle of the point (x, y), for coordinates that are not negative. */
function firstQuadrantAngle(y: Expr, x: Expr): Expr {
  const isSteep = y.gt(x);
  const angle = oddSeries("atan", isSteep.select(x, y).div(isSteep.select(y, x)));
  return isSteep.select(angle.from(Math.PI / 2), angle);
}

export const atan = (x: Expr): Expr => keepingNaN(x, timesSignOf(firstQuadrantAngle(x.abs(), x.like(1)), x));

export function atan2(y: Expr, x: Expr): Expr {
  const cases = [
    [isNotANumber(x).or(isNotANumber(y)), NaN],
    [isZero(y), 0],
    [isInfinite(x).and(isInfinite(y)), Math.PI / 4],
  ] as const;
  const angle = firstOf(cases, firstQuadrantAngle(y.abs(), x.abs()));
  return timesSignOf(hasSignBit(x).select(angle.from(Math.PI), angle), y);
}
