/** Integer operations that a target may lack. All but the divisions work at any width. */
import { constantOf, i32, numberOf, tt } from "../../../ir/index.js";
import type { Expr } from "../expr.js";

/** The high half of the unsigned product, from four products of half the width. */
export function mulHighU(a: Expr, b: Expr): Expr {
  const half = a.width / 2;
  const mask = (1n << BigInt(half)) - 1n;
  const [aLow, aHigh, bLow, bHigh] = [a.and(mask), a.shrU(half), b.and(mask), b.shrU(half)];
  const middle = aHigh.mul(bLow).add(aLow.mul(bLow).shrU(half));
  // With a constant whose halves are small enough, the middle products can be summed without a carry.
  const halves = (numberOf(bLow.value) ?? Infinity) + (numberOf(bHigh.value) ?? Infinity);
  if (halves <= mask) return aHigh.mul(bHigh).add(aLow.mul(bHigh).add(middle).shrU(half));
  const otherMiddle = aLow.mul(bHigh).add(middle.and(mask));
  return aHigh.mul(bHigh).add(middle.shrU(half)).add(otherMiddle.shrU(half));
}

/** All ones if x is negative, or else zero. */
const signMask = (x: Expr): Expr => x.shr(x.width - 1);
const negatedWhere = (mask: Expr, x: Expr): Expr => x.xor(mask).sub(mask);

/** Not in the usual form, which a driver would take for `abs`: NVIDIA's loses an `abs` that feeds a maximum. */
export const absInt = (x: Expr): Expr => x.xor(signMask(x)).add(x.shrU(x.width - 1));

export function mulHigh(a: Expr, b: Expr): Expr {
  return a.apply(tt.MulHiUI, b).sub(signMask(a).and(b)).sub(signMask(b).and(a));
}

/** 0101..., 0011... and so on: the bits whose position has `span` clear. */
function alternating(x: Expr, span: number): bigint {
  return ((1n << BigInt(x.width)) - 1n) / ((1n << BigInt(span)) + 1n);
}

/** Calls `step` with the spans 1, 2, 4 and so on up to half the width. */
function forEachSpan(x: Expr, step: (x: Expr, span: number) => Expr): Expr {
  return [1, 2, 4, 8, 16, 32].filter((span) => span < x.width).reduce(step, x);
}

export function countOnes(x: Expr): Expr {
  return forEachSpan(x, (sums, span) => sums.and(alternating(x, span)).add(sums.shrU(span).and(alternating(x, span))));
}

export function reverseBits(x: Expr): Expr {
  return forEachSpan(x, (y, span) => {
    const [lower, upper] = [y, y.shrU(span)].map((half) => half.and(alternating(x, span)));
    return lower.shl(span).or(upper);
  });
}

export const countLeadingZeros = (x: Expr): Expr => countOnes(forEachSpan(x, (y, span) => y.or(y.shrU(span))).not());

/** The position of the lowest one, counted from 1, or 0 if there is none. */
export const firstOne = (x: Expr): Expr => x.eq(0).select(x, countOnes(x.xor(x.sub(1))));

/** Each of the four low digits of `selectors`, in base 16, picks one of eight bytes. */
export function permuteBytes(low: Expr, high: Expr, selectors: Expr): Expr {
  const byteAt = (place: number): Expr => {
    const selector = selectors.shrU(4 * place);
    const word = selector.and(4).eq(0).select(low, high);
    const byte = word.shrU(selector.and(3).shl(3)).and(0xff);
    return byte.shl(8 * place);
  };
  return [1, 2, 3].reduce((word, place) => word.or(byteAt(place)), byteAt(0));
}

const ceilLog2 = (n: bigint): number => (n === 1n ? 0 : (n - 1n).toString(2).length);
const hasOneBit = (n: bigint): boolean => (n & (n - 1n)) === 0n;

/** Granlund and Montgomery's division, for a dividend of at most 2^bits, by a multiple of the inverse. */
function timesInverse(x: Expr, bits: number, divisor: bigint): Expr {
  const log = ceilLog2(divisor);
  const inverse = (shift: number): bigint => (1n << BigInt(x.width + shift)) / divisor + 1n;
  for (let shift = 0; shift < log; shift++) {
    const error = inverse(shift) * divisor - (1n << BigInt(x.width + shift));
    if (error < 1n << BigInt(x.width + shift - bits)) return x.apply(tt.MulHiUI, inverse(shift)).shrU(shift);
  }
  // The inverse needs one bit more than a word, which stands for adding x itself.
  const high = x.apply(tt.MulHiUI, inverse(log));
  const halfSum = x.sub(high).shrU(1).add(high);
  return halfSum.shrU(log - 1);
}

function signedQuotient(x: Expr, divisor: bigint): Expr {
  if (divisor < 0n) return signedQuotient(x, -divisor).neg();
  if (divisor === 1n) return x;
  if (!hasOneBit(divisor)) return negatedWhere(signMask(x), timesInverse(x.abs(), x.width - 1, divisor));
  return x.add(signMask(x).shrU(x.width - ceilLog2(divisor))).shr(ceilLog2(divisor));
}

function unsignedQuotient(x: Expr, divisor: bigint): Expr {
  return hasOneBit(divisor) ? x.shrU(ceilLog2(divisor)) : timesInverse(x, x.width, divisor);
}

export interface Division {
  readonly reads: "signed" | "unsigned";
  readonly gives: "quotient" | "remainder";
}

/** Division by a constant as multiplications and shifts. Nothing, if the divisor is not a constant. */
export function divideByConstant(x: Expr, y: Expr, division: Division): Expr | undefined {
  const lane = constantOf(y.value);
  if (lane === undefined) return undefined;
  const isSigned = division.reads === "signed";
  if (x.width < 32) {
    const [wideX, wideY] = [x, y].map((narrow) => (isSigned ? narrow.resize(i32) : narrow.resizeU(i32)));
    return divideByConstant(wideX, wideY, division)?.resize(x.element);
  }
  const divisor = isSigned ? BigInt(lane) : BigInt.asUintN(x.width, BigInt(lane));
  if (divisor === 0n) return y;
  if (division.gives === "remainder" && !isSigned && hasOneBit(divisor)) return x.and(divisor - 1n);
  const quotient = isSigned ? signedQuotient(x, divisor) : unsignedQuotient(x, divisor);
  if (division.gives === "quotient") return quotient;
  return x.sub(divisor > 0n && hasOneBit(divisor) ? quotient.shl(ceilLog2(divisor)) : quotient.mul(y));
}
