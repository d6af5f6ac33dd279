/** The special functions that JavaScript lacks, in double precision. They are references: simple rather than quick. */

const SQRT_PI = Math.sqrt(Math.PI);
const EULER_GAMMA = 0.5772156649015329;

/** Adds `first` and each term after it, `ratio(n)` times the one before, until they no longer count. */
function sumSeries(first: number, ratio: (n: number) => number): number {
  let sum = first;
  for (let n = 1, term = first; Math.abs(term) > Math.abs(sum) * 2 ** -56; n++) {
    term *= ratio(n);
    sum += term;
  }
  return sum;
}

/** e^(factor x^2), without the rounding error of x^2, which the exponential would magnify. */
function expOfSquare(x: number, factor: 1 | -1 | -0.5): number {
  const high = Math.fround(x);
  if (Math.abs(x) > 40) return Math.exp(factor * x * x);
  return Math.exp(factor * high * high) * Math.exp(factor * (x - high) * (x + high));
}

export function erf(x: number): number {
  if (!(Math.abs(x) < 1)) return Math.sign(x) * (1 - erfc(Math.abs(x)));
  return (2 / SQRT_PI) * sumSeries(x, (n) => (-x * x * (2 * n - 1)) / (n * (2 * n + 1)));
}

export function erfc(x: number): number {
  if (x < 0.5) return 1 - erf(x);
  return erfcx(x) * expOfSquare(x, -1);
}

/** The normal distribution function. */
export function normcdf(x: number): number {
  return x > 0 ? 1 - normcdf(-x) : (erfcx(-x * Math.SQRT1_2) * expOfSquare(x, -0.5)) / 2;
}

/** e^(n^2 / -4) for n from 13 down to 1: the weights of the trapezoid rule in `erfcx`. */
const GAUSSIAN_WEIGHTS = Array.from({ length: 13 }, (_, i) => Math.exp((13 - i) ** 2 / -4));

/** e^(x^2) erfc(x), by the trapezoid rule with step 1/2 on its integral, less the residue of the pole. */
export function erfcx(x: number): number {
  if (x < 0.5) return expOfSquare(x, 1) * (1 - erf(x));
  if (x > 1e9) return 1 / SQRT_PI / x;
  const sum = GAUSSIAN_WEIGHTS.reduce((total, weight, i) => total + weight / ((13 - i) ** 2 / 4 + x * x), 0);
  const pole = x < 2 * Math.PI ? (2 * Math.exp(x * x)) / Math.expm1(4 * Math.PI * x) : 0;
  return (x * sum + 0.5 / x) / Math.PI - pole;
}

function newton(start: number, correction: (x: number) => number): number {
  let x = start;
  for (let step = 0; step < 8; step++) x -= correction(x);
  return x;
}

export function erfinv(y: number): number {
  if (!(Math.abs(y) <= 0.5)) return Math.sign(y) * erfcinv(1 - Math.abs(y));
  return y === 0 ? y : newton(y, (x) => (erf(x) - y) * (SQRT_PI / 2) * Math.exp(x * x));
}

export function erfcinv(y: number): number {
  if (y > 1.5) return -erfcinv(2 - y);
  if (y >= 0.5) return erfinv(1 - y);
  if (y === 0) return Infinity;
  const logY = Math.log(y);
  return newton(Math.sqrt(-logY), (x) => (logY + x * x - Math.log(erfcx(x))) * (SQRT_PI / 2) * erfcx(x));
}

export function sinpi(x: number): number {
  const whole = Math.round(x);
  if (x === whole) return 0 * x;
  return Math.sin(Math.PI * (x - whole)) * (whole % 2 === 0 ? 1 : -1);
}

export function cospi(x: number): number {
  const turn = Math.abs(x) % 2;
  return sinpi(0.5 - (turn > 1 ? 2 - turn : turn));
}

/** B(2n) / (2n (2n - 1)), from the Bernoulli numbers. */
const STIRLING = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156, -3617 / 122400];
const STIRLING_FROM = 9;

/** ln Γ(x) less its leading terms, (x - 1/2) ln x - x + ln(2π) / 2. */
const stirlingTail = (x: number): number => STIRLING.reduceRight((higher, c) => higher / (x * x) + c) / x;

export function tgamma(x: number): number {
  if (Math.abs(x) < 2 ** -60) return 1 / x;
  if (x < 0 && Number.isInteger(x)) return NaN;
  // Below -160 the reflection would overflow on the way, and below -200 the result is too small to hold.
  if (x < -200) return 0 * sinpi(x);
  if (x < 0 && x > -160) return Math.PI / sinpi(x) / (-x * tgamma(-x));
  if (x < STIRLING_FROM) return tgamma(x + 1) / x;
  if (x > 172) return Infinity;
  const halfPower = x ** (x / 2 - 0.25);
  return Math.sqrt(2 * Math.PI) * Math.exp(stirlingTail(x)) * halfPower * Math.exp(-x) * halfPower;
}

export function lgamma(x: number): number {
  if (Math.abs(x) === Infinity || (x <= 0 && Number.isInteger(x))) return Infinity;
  if (x === 1 || x === 2) return 0;
  if (Math.abs(x) < 2 ** -60) return -Math.log(Math.abs(x));
  if (Math.abs(x) < STIRLING_FROM) return Math.log(Math.abs(tgamma(x)));
  if (x < 0) return Math.log(Math.PI / Math.abs(x * sinpi(x))) - lgamma(-x);
  return (x - 0.5) * (Math.log(x) - 1) + (Math.log(2 * Math.PI) - 1) / 2 + stirlingTail(x);
}

export type BesselOrder = 0 | 1;

/** The modified Bessel function of the first kind. */
export function besselI(order: BesselOrder, x: number): number {
  return sumSeries(order === 0 ? 1 : x / 2, (n) => (x * x) / (4 * n * (n + order)));
}

export function besselJ(order: BesselOrder, x: number): number {
  if (Math.abs(x) < 1) return sumSeries(order === 0 ? 1 : x / 2, (n) => (-x * x) / (4 * n * (n + order)));
  if (x < 0) return besselJ(order, -x) * (order === 0 ? 1 : -1);
  return x < HANKEL_FROM ? besselJsUpTo64(x)[order] : hankel(order, x).j;
}

/** Below HANKEL_FROM by Neumann's series in the J of every order. */
export function besselY(order: BesselOrder, x: number): number {
  if (!(x > 0)) return x === 0 ? -Infinity : NaN;
  if (x >= HANKEL_FROM) return hankel(order, x).y;
  const logarithm = Math.log(x) - Math.LN2 + EULER_GAMMA;
  if (x < 1e-9) return (2 / Math.PI) * (order === 0 ? logarithm : -1 / x);
  const j = besselJsUpTo64(x);
  let sum = logarithm * j[order] - (order * j[0]) / x;
  for (let k = 1; k < 32; k++) sum -= ((-1) ** k * (order === 0 ? 2 * j[2 * k] : j[2 * k + 1] - j[2 * k - 1])) / k;
  return (2 / Math.PI) * sum;
}

const HANKEL_FROM = 20;

/** Miller's method: recur downwards from an order that is negligible, then scale so that J0 + 2 (J2 + J4 + ...) = 1. */
function besselJsUpTo64(x: number): number[] {
  const j = new Array<number>(66).fill(0);
  const top = x < 0.1 ? 16 : 64;
  j[top] = 1e-100;
  for (let n = top; n > 0; n--) j[n - 1] = ((2 * n) / x) * j[n] - j[n + 1];
  const scale = j.reduce((sum, value, n) => (n % 2 === 0 ? sum + 2 * value : sum));
  return j.map((value) => value / scale);
}

/** Hankel's asymptotic expansion. */
function hankel(order: BesselOrder, x: number): { j: number; y: number } {
  if (x === Infinity) return { j: 0, y: 0 };
  const parts = [1, 0];
  for (let k = 1, term = 1; k < 32; k++) {
    term *= ((4 * order - (2 * k - 1) ** 2) / (8 * k * x)) * (k % 2 === 0 ? -1 : 1);
    parts[k % 2] += term;
  }
  const [p, q] = parts.map((part) => part / Math.sqrt(Math.PI * x));
  const [plus, minus] = [Math.sin(x) + Math.cos(x), Math.sin(x) - Math.cos(x)];
  const [cos, sin] = order === 0 ? [plus, minus] : [minus, -plus];
  return { j: p * cos - q * sin, y: p * sin + q * cos };
}
