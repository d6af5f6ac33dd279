/**
 * What is known of signed integers as they are traced. Python's ints and NumPy's default ones have 64 bits, and an
 * index may count from the end. Ranges let most of that become plain 32-bit arithmetic, which the targets vectorise.
 */
import { constantOf, type Value } from "../../ir/index.js";

export type Range = readonly [lowest: bigint, highest: bigint];

/** A range that holds only where some condition does. */
export type Fact = readonly [Value, Range];

export const INT32: Range = [-(2n ** 31n), 2n ** 31n - 1n];
export const INT64: Range = [-(2n ** 63n), 2n ** 63n - 1n];

const smaller = (a: bigint, b: bigint): bigint => (a < b ? a : b);
const larger = (a: bigint, b: bigint): bigint => (a > b ? a : b);

export const hull = (values: readonly bigint[]): Range => [values.reduce(smaller), values.reduce(larger)];
export const liesIn = ([low, high]: Range, [first, last]: Range): boolean => first <= low && high <= last;

const corners =
  (operate: (a: bigint, b: bigint) => bigint) =>
  (a: Range, b: Range): Range =>
    hull(a.flatMap((x) => b.map((y) => operate(x, y))));

const floorDivide = (a: bigint, b: bigint): bigint => (a - (((a % b) + b) % b)) / b;
const isNatural = ([lowest]: Range): boolean => lowest >= 0n;

function bitwise(a: Range, b: Range): Range | undefined {
  return isNatural(a) && isNatural(b) ? [0n, (1n << BigInt(larger(a[1], b[1]).toString(2).length)) - 1n] : undefined;
}

/** The range of a ufunc's result from those of its operands, if nothing wraps. */
export const RANGE_RULES: Readonly<Record<string, (a: Range, b: Range) => Range | undefined>> = {
  add: corners((a, b) => a + b),
  subtract: corners((a, b) => a - b),
  multiply: corners((a, b) => a * b),
  minimum: corners(smaller),
  maximum: corners(larger),
  negative: ([lowest, highest]) => [-highest, -lowest],
  absolute: ([lowest, highest]) => [0n, larger(-lowest, highest)],
  floor_divide: (a, b) => (b[0] > 0n ? corners(floorDivide)(a, b) : hull([...a, -a[0], -a[1]])),
  remainder: (_, [lowest, highest]) => hull([0n, smaller(lowest + 1n, 0n), larger(highest - 1n, 0n)]),
  bitwise_and: (a, b) => {
    const limits = [a, b].filter(isNatural).map(([, highest]) => highest);
    return limits.length > 0 ? [0n, limits.reduce(smaller)] : undefined;
  },
  bitwise_or: bitwise,
  bitwise_xor: bitwise,
  left_shift: (a, b) => (liesIn(b, [0n, 31n]) ? corners((x, y) => x << y)(a, b) : undefined),
  right_shift: (a, b) => (liesIn(b, [0n, 31n]) ? corners((x, y) => x >> y)(a, b) : undefined),
};

export class Ranges {
  /** One for each open region, the innermost last. */
  private readonly scopes = [new Map<Value, Range>()];
  private readonly implications = new Map<Value, readonly [ifFalse: readonly Fact[], ifTrue: readonly Fact[]]>();

  of(value: Value): Range | undefined {
    const constant = constantOf(value);
    if (constant !== undefined) return hull([BigInt(constant)]);
    return this.scopes.findLast((scope) => scope.has(value))?.get(value);
  }

  /** Adds to what is known, until the present region ends. */
  narrow(value: Value, range: Range): void {
    const [lowest, highest] = this.of(value) ?? range;
    const both: Range = [larger(lowest, range[0]), smaller(highest, range[1])];
    // Facts that contradict each other are those of code that never runs.
    if (both[0] <= both[1]) this.scopes.at(-1)?.set(value, both);
  }

  factsOf(condition: Value, outcome: boolean): readonly Fact[] {
    return this.implications.get(condition)?.[Number(outcome)] ?? [];
  }

  imply(condition: Value, ifTrue: readonly Fact[], ifFalse: readonly Fact[]): void {
    this.implications.set(condition, [ifFalse, ifTrue]);
  }

  /** Records what `low + gap <= high` says, and what its opposite does. */
  implyOrder(condition: Value, [low, lows]: Fact, [high, highs]: Fact, gap: bigint): void {
    const ifTrue: Fact[] = [
      [low, [lows[0], highs[1] - gap]],
      [high, [lows[0] + gap, highs[1]]],
    ];
    const ifFalse: Fact[] = [
      [low, [highs[0] + 1n - gap, lows[1]]],
      [high, [highs[0], lows[1] - 1n + gap]],
    ];
    this.imply(condition, ifTrue, ifFalse);
  }

  /** Traces a region in which the facts hold. */
  assuming<Result>(facts: readonly Fact[], trace: () => Result): Result {
    this.scopes.push(new Map());
    try {
      for (const [value, range] of facts) this.narrow(value, range);
      return trace();
    } finally {
      this.scopes.pop();
    }
  }
}
