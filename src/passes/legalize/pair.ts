/** 64-bit integer arithmetic on two 32-bit words. The builder folds away whatever a constant word makes needless. */
import { arith, f32, i32, isConstant, math, numberOf } from "../../ir/index.js";
import { type Expr, unlessRare, valuesOf } from "./expr.js";
import { timesSignOf } from "./float-bits.js";
import { absInt, type Division, mulHighU } from "./math/integer.js";

export type Pair = readonly [low: Expr, high: Expr];

export const signExtend = (low: Expr): Pair => [low, low.shr(31)];
export const zeroExtend = (low: Expr): Pair => [low, low.like(0)];

/** Whether the pair is known to be an i32, as most indices that were cast to i64 are. */
function isSignExtended([low, high]: Pair): boolean {
  const known = numberOf(low.value);
  if (known !== undefined) return isConstant(high.value, known >> 31);
  const shift = high.value.definedBy(arith.ShRSI);
  return shift?.named.lhs === low.value && isConstant(shift.named.rhs, 31);
}

const hasZeroLow = ([low]: Pair): boolean => isConstant(low.value, 0);

export function select(condition: Expr, a: Pair, b: Pair): Pair {
  const low = condition.select(a[0], b[0]);
  return isSignExtended(a) && isSignExtended(b) ? signExtend(low) : [low, condition.select(a[1], b[1])];
}

export function add(a: Pair, b: Pair): Pair {
  const [low, high] = [a[0].add(b[0]), a[1].add(b[1])];
  return [low, hasZeroLow(a) || hasZeroLow(b) ? high : high.add(low.ltU(a[0]).resizeU(i32))];
}

export function sub(a: Pair, b: Pair): Pair {
  const high = a[1].sub(b[1]);
  return [a[0].sub(b[0]), hasZeroLow(b) ? high : high.sub(a[0].ltU(b[0]).resizeU(i32))];
}

export function mul(a: Pair, b: Pair): Pair {
  return [a[0].mul(b[0]), mulHighU(a[0], b[0]).add(a[0].mul(b[1])).add(a[1].mul(b[0]))];
}

/** `x` shifted by 32 - count, which must give zero for a count of zero. */
function spill(x: Expr, shift: "shl" | "shrU", count: Expr): Expr {
  const known = numberOf(count.value);
  if (known === undefined) return x[shift](1)[shift](count.xor(31));
  return known === 0 ? x.like(0) : x[shift](32 - known);
}

const crossesWords = (count: Expr): Expr => count.and(32).eq(32);

export function shiftLeft([low, high]: Pair, count: Expr): Pair {
  const within = count.and(31);
  const shifted = low.shl(within);
  return select(
    crossesWords(count),
    [low.like(0), shifted],
    [shifted, high.shl(within).or(spill(low, "shrU", within))],
  );
}

export function shiftRight([low, high]: Pair, count: Expr, reads: Division["reads"]): Pair {
  const within = count.and(31);
  const [shifted, fill] = reads === "signed" ? [high.shr(within), high.shr(31)] : [high.shrU(within), high.like(0)];
  return select(crossesWords(count), [shifted, fill], [low.shrU(within).or(spill(high, "shl", within)), shifted]);
}

export function compare(predicate: arith.IntPredicate, a: Pair, b: Pair): Expr {
  if (isSignExtended(a) && isSignExtended(b)) return a[0].compare(predicate, b[0]);
  if (predicate === "eq" || predicate === "ne") return a[0].xor(b[0]).or(a[1].xor(b[1])).compare(predicate, 0);
  const onLow = a[0].compare(predicate.replace("s", "u") as arith.IntPredicate, b[0]);
  return a[1].eq(b[1]).select(onLow, a[1].compare(predicate, b[1]));
}

/** `mask` is all ones or zero. */
function negatedWhere(mask: Expr, [low, high]: Pair): Pair {
  return sub([low.xor(mask), high.xor(mask)], [mask, mask]);
}

export function abs(a: Pair): Pair {
  return isSignExtended(a) ? zeroExtend(absInt(a[0])) : negatedWhere(a[1].shr(31), a);
}

/** One bit of the quotient a trip: the dividend moves up into the remainder, and the quotient comes in behind it. */
function longDivision(dividend: Pair, divisor: Pair, gives: Division["gives"]): Pair {
  const [word] = dividend;
  const [zero, one] = [word.like(0), word.like(1)];
  const results = word.scope.builder.forLoop([0, 64, 1], valuesOf([...dividend, zero, zero]), (_, carried) => {
    const [low, high, leftLow, leftHigh] = carried.map((value) => word.wrap(value));
    const [moved, doubled] = [shiftLeft([low, high], one), shiftLeft([leftLow, leftHigh], one)];
    const left: Pair = [doubled[0].or(high.shrU(31)), doubled[1]];
    const fits = compare("uge", left, divisor);
    return valuesOf([moved[0].or(fits.resizeU(i32)), moved[1], ...select(fits, sub(left, divisor), left)]);
  });
  const [low, high] = results.slice(gives === "quotient" ? 0 : 2);
  return [word.wrap(low), word.wrap(high)];
}

function divideUnsigned(a: Pair, b: Pair, gives: Division["gives"]): Pair {
  const known = isConstant(b[1].value, 0) ? Math.log2((numberOf(b[0].value) ?? 0) >>> 0) : NaN;
  if (Number.isInteger(known)) {
    return gives === "quotient" ? shiftRight(a, b[0].like(known), "unsigned") : zeroExtend(a[0].and(b[0].sub(1)));
  }
  const short = zeroExtend(a[0].apply(gives === "quotient" ? arith.DivUI : arith.RemUI, b[0]));
  return unlessRare(a[1].or(b[1]).compare("ne", 0), short, () => longDivision(a, b, gives));
}

export function divide(a: Pair, b: Pair, { reads, gives }: Division): Pair {
  if (reads === "unsigned") return divideUnsigned(a, b, gives);
  const sign = gives === "quotient" ? a[1].xor(b[1]) : a[1];
  return negatedWhere(sign.shr(31), divideUnsigned(abs(a), abs(b), gives));
}

/** Cut to one word whose last bit stands for all that was dropped, the value rounds as it would have whole. */
export function unsignedToFloat(a: Pair): Expr {
  const [low, high] = a;
  const dropped = high.cast(arith.UIToFP, f32).bits().shrU(23).sub(126).clamp(0, 32);
  const [kept] = shiftRight(a, dropped, "unsigned");
  const isInexact = shiftLeft(zeroExtend(kept), dropped)[0].compare("ne", low);
  return kept.or(isInexact.resizeU(i32)).cast(arith.UIToFP, f32).mul(dropped.add(127).shl(23).asFloat());
}

export function signedToFloat(a: Pair): Expr {
  return isSignExtended(a) ? a[0].toFloat() : timesSignOf(unsignedToFloat(abs(a)), a[1]);
}

export function floatToUnsigned(x: Expr): Pair {
  const high = x.mul(2 ** -32).apply(math.Trunc);
  return [x.sub(high.mul(2 ** 32)).cast(arith.FPToUI, i32), high.cast(arith.FPToUI, i32)];
}

export function floatToSigned(x: Expr): Pair {
  return negatedWhere(x.bits().shr(31), floatToUnsigned(x.abs()));
}
