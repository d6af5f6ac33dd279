/** After how many programs a value comes again, as `table[i % 49]` does where `i` counts through the grid. */

import {
  arith,
  elementOf,
  i32,
  laneCount,
  type Module,
  numberOf,
  type Op,
  type OpDef,
  scf,
  tripCount,
  tt,
  type Value,
  view,
} from "../ir/index.js";
import { mayOverlap } from "./aliasing.js";
import type { IndexAnalysis } from "./indices/analysis.js";
import { gcd, lcm, shiftFactor } from "./indices/divisors.js";
import { backwardSlice } from "./slice.js";

/** Every lane is greater by `gain`, in wrapping arithmetic, in the program that comes `programs` later along x. */
interface Drift {
  readonly programs: number;
  readonly gain: number;
}

const FIXED: Drift = { programs: 1, gain: 0 };
const MAX_PERIOD = 2 ** 16;

/**
 * For the values that come again. Two things are left to the caller: a value in a loop comes again in the same trip,
 * and the window of a mask such as `i < n`, whose edge lies in one program, is taken to be all on.
 */
export class ProgramPeriods {
  readonly #drifts = new Map<Value, Drift>();
  readonly #takenAsOn = new Set<Value>();
  /** One view of each array that the kernel writes. */
  readonly #written: readonly Value[];

  constructor(
    private readonly module: Module,
    private readonly analysis: IndexAnalysis,
  ) {
    const ops = module.body.walk();
    const writes = ops.filter((op) => view.isAccess(op) && op.has("writes"));
    this.#written = [...new Map(writes.map((op) => [view.arrayOf(op), view.viewOf(op)])).values()];
    const loops = ops.filter((op) => op.is(scf.For) && op.named.start.type === i32 && tripCount(op));
    const counters = loops.map(({ regions }) => regions[0].args[0]);
    for (const value of [...module.body.args, ...counters]) this.#drifts.set(value, FIXED);
    for (const op of ops) {
      const drift = op.results.length === 1 ? this.#driftOf(op) : undefined;
      if (!drift || drift.programs > MAX_PERIOD) continue;
      if (Math.abs(drift.gain) < gainLimit(op.result)) this.#drifts.set(op.result, drift);
    }
  }

  of(value: Value): number | undefined {
    const drift = this.#drifts.get(value);
    return drift?.gain === 0 ? drift.programs : undefined;
  }

  isTakenAsOn(value: Value): boolean {
    return this.#takenAsOn.has(value);
  }

  #driftOf(op: Op): Drift | undefined {
    if (op.is(tt.ProgramId)) return op.attrs.axis === "x" ? { programs: 1, gain: 1 } : undefined;
    if (op.is(view.Window) && this.#isPassingEdge(op)) {
      this.#takenAsOn.add(op.result);
      return FIXED;
    }
    const drifts = op.operands.flatMap((operand) => this.#drifts.get(operand) ?? []);
    if (drifts.length < op.operands.length || !this.#isFunctionOfOperands(op)) return undefined;
    const programs = drifts.reduce((common, drift) => lcm(common, drift.programs), 1);
    const gains = drifts.map((drift) => (drift.gain * programs) / drift.programs);
    if (gains.every((gain) => gain === 0)) return { programs, gain: 0 };
    const gain = this.#linearGain(op, gains);
    return gain === undefined ? this.#takenApart(op, drifts[0]) : { programs, gain };
  }

  /** Whether the bounds move by a whole window from each program to the next, as far as they move at all. */
  #isPassingEdge({ operands: bounds, result }: Op): boolean {
    if (bounds.every((bound) => this.of(bound) !== undefined)) return false;
    const sources = backwardSlice(bounds, (value) => (this.#drifts.has(value) ? [] : (value.op?.operands ?? [])));
    return [...sources].every((value) => {
      const drift = this.#drifts.get(value);
      if (!drift) return CLAMPING.some((def) => value.op?.def === def);
      return drift.gain === 0 || Math.abs(drift.gain) >= drift.programs * laneCount(result);
    });
  }

  #isFunctionOfOperands(op: Op): boolean {
    if (op.operands.length === 0) return op.is(arith.Constant) || op.is(tt.MakeRange) || op.is(tt.NumPrograms);
    if (!op.is(view.Load)) return op.has("pure") && op.regions.length === 0;
    return !op.attrs.isVolatile && this.#written.every((place) => !mayOverlap(this.module, place, op.named.view));
  }

  #linearGain(op: Op, [first, second]: readonly number[]): number | undefined {
    if (op.is(tt.Splat) || op.is(arith.TruncI) || op.has("rearranges")) return first;
    if (op.is(arith.ExtSI) || op.is(arith.ExtUI)) return this.#staysPositive(op.source) ? first : undefined;
    if (op.is(arith.AddI)) return first + second;
    if (op.is(arith.SubI)) return first - second;
    const factor = op.is(arith.MulI) ? numberOf(op.named.rhs) : op.is(arith.ShLI) ? shiftFactor(op) : undefined;
    return factor === undefined ? undefined : first * factor;
  }

  /** A quotient or a remainder settles once its dividend has gained a multiple of the divisor. */
  #takenApart({ def, operands: [dividend, other] }: Op, { programs, gain }: Drift): Drift | undefined {
    const [part, constant] = [PARTS.get(def), numberOf(other)];
    const divisor = part && constant !== undefined ? part.divisor(constant) : 0;
    if (!part || divisor < 1 || !Number.isSafeInteger(divisor) || !this.#staysPositive(dividend)) return undefined;
    const common = gcd(divisor, Math.abs(gain));
    return { programs: (programs * divisor) / common, gain: part.isQuotient ? gain / common : 0 };
  }

  /** Then it never wraps, and its gain is a true difference. */
  #staysPositive(value: Value): boolean {
    return this.analysis.range(value).min >= 0;
  }
}

/** No two smaller gains are equal in wrapping arithmetic, and a period times one of them is exact in a double. */
const gainLimit = ({ type }: Value): number => 2 ** (Math.min(elementOf(type).bits, 32) - 1);

const CLAMPING: readonly OpDef[] = [
  ...[arith.AddI, arith.SubI, arith.TruncI, arith.CmpI, arith.Select],
  ...[arith.MinSI, arith.MinUI, arith.MaxSI, arith.MaxUI],
];

const quotient = { isQuotient: true, divisor: (constant: number) => constant };
const remainder = { ...quotient, isQuotient: false };
const shift = { isQuotient: true, divisor: (count: number) => 2 ** count };

const PARTS = new Map<OpDef, typeof quotient>([
  [arith.DivUI, quotient],
  [arith.DivSI, quotient],
  [arith.RemUI, remainder],
  [arith.RemSI, remainder],
  [arith.ShRUI, shift],
  [arith.ShRSI, shift],
  [arith.AndI, { isQuotient: false, divisor: (mask) => (mask < 0 ? 0 : 2 ** mask.toString(2).length) }],
]);
