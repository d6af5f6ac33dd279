/**
 * Integer tiles as straight lines along the vector axis. A line needs no vector code: as an address it gives a vector
 * load, and what is computed from it can often be done once, before the innermost loop.
 *
 * `x // c`, `x % c`, `x < c` and `minimum(x, c)` are lines only piece by piece. They are taken to go on as they are at
 * the start of a stretch, which is then cut short where that stops being true. Every form must be right in the first
 * lane, however short the stretch: a load through a flat index runs before its length is known.
 */

import {
  arith,
  type Builder,
  constantOf,
  elementOf,
  i32,
  numberOf,
  type Op,
  type OpDef,
  type Value,
} from "../../../ir/index.js";
import { DIVISIONS } from "../machine.js";

/** The same in every lane. */
export interface Uniform {
  readonly kind: "uniform";
  readonly value: Value;
}

/** `start + step * position`, wrapping. */
export interface Line {
  readonly kind: "line";
  readonly start: Value;
  readonly step: Value;
}

/** Computed vector by vector, by the op that defines `tile`. */
interface Varying {
  readonly kind: "varying";
  readonly tile: Value;
  /** With this, only the first lane is computed: see slopes.ts. */
  readonly slope?: number;
}

export type Form = Uniform | Line | Varying;
type Straight = Uniform | Line;

export const uniform = (value: Value): Uniform => ({ kind: "uniform", value });

/** A part of a row that starts at `start`, and is as long as all that was assumed about it holds. */
export class Stretch {
  readonly #rooms: Value[] = [];

  constructor(
    readonly start: Value,
    private readonly rowLength: number,
  ) {}

  get isLimited(): boolean {
    return this.#rooms.length > 0;
  }

  /** Ends the stretch before a line of positive `step` has risen by more than `room`, which is unsigned. */
  limit(builder: Builder, room: Value, step: number): void {
    const steps = builder.binary(arith.MinUI, builder.binary(arith.DivUI, room, step), this.rowLength);
    this.#rooms.push(builder.cast(arith.TruncI, steps, i32));
  }

  end(builder: Builder, atMost: Value): Value {
    const afterStart = builder.add(this.start, 1);
    return this.#rooms.reduce((end, room) => builder.binary(arith.MinSI, end, builder.add(afterStart, room)), atMost);
  }
}

export function valueAt(builder: Builder, { start, step }: Line, position: Value): Value {
  return builder.add(start, builder.mul(builder.cast(arith.ExtSI, position, elementOf(start.type)), step));
}

/** The form of an op's result if it is straight. Without a stretch, only what holds for the whole row is used. */
export function straightForm(
  builder: Builder,
  op: Op,
  operands: readonly Straight[],
  stretch?: Stretch,
): Straight | undefined {
  const [first, second] = operands;
  if (!second) return first.kind === "line" ? castLine(builder, op, first, stretch) : undefined;
  if (op.is(arith.Select)) return stretch && chosenLine(builder, operands, stretch);
  if (op.is(arith.AddI) || op.is(arith.SubI)) {
    const [lhs, rhs] = operands.map((operand) => asLine(builder, operand));
    return line(builder.binary(op.def, lhs.start, rhs.start), builder.binary(op.def, lhs.step, rhs.step));
  }
  const swaps = first.kind === "uniform" && (op.has("commutative") || op.is(arith.CmpI));
  const [x, c] = swaps ? [second, first] : [first, second];
  if (x.kind !== "line" || c.kind !== "uniform") return undefined;
  if (op.is(arith.MulI) || op.is(arith.ShLI)) {
    return line(builder.binary(op.def, x.start, c.value), builder.binary(op.def, x.step, c.value));
  }
  const piece = stretch && pieceOf(builder, x, stretch);
  if (!piece) return undefined;
  if (!op.is(arith.CmpI)) return PIECEWISE.get(op.def)?.(piece, op.def, c.value);
  return comparison(piece, swaps ? arith.mirrored(op.attrs.predicate) : op.attrs.predicate, c.value);
}

/** A line in place of which a flat value is chosen, as in `where(i < n, i, 0)`, gets no stretch there. */
function chosenLine(
  builder: Builder,
  [condition, ...arms]: readonly Straight[],
  stretch: Stretch,
): Straight | undefined {
  const [ifTrue, ifFalse] = arms.map((arm) => asLine(builder, arm));
  const steps = [ifTrue, ifFalse].map(({ step }) => numberOf(step));
  if (condition.kind !== "uniform" || steps.includes(undefined)) return undefined;
  if (steps[0] === steps[1]) return line(builder.select(condition.value, ifTrue.start, ifFalse.start), ifTrue.step);
  const prefersTrue = Math.abs(Number(steps[0])) > Math.abs(Number(steps[1]));
  stretch.limit(builder, builder.select(condition.value, prefersTrue ? -1 : 0, prefersTrue ? 0 : -1), 1);
  const [firstIfTrue, firstIfFalse] = [ifTrue, ifFalse].map((arm) => valueAt(builder, arm, stretch.start));
  const first = builder.select(condition.value, firstIfTrue, firstIfFalse);
  return lineThrough(builder, first, stretch.start, Number(steps[prefersTrue ? 0 : 1]));
}

/** The line that has `value` at `position`. */
function lineThrough(builder: Builder, value: Value, position: Value, step: number): Straight {
  const rise = builder.mul(builder.cast(arith.ExtSI, position, elementOf(value.type)), step);
  return line(builder.sub(value, rise), builder.constant(step, value.type));
}

function line(start: Value, step: Value): Straight {
  return numberOf(step) === 0 ? uniform(start) : { kind: "line", start, step };
}

function asLine(builder: Builder, form: Straight): Line {
  return form.kind === "line" ? form : { kind: "line", start: form.value, step: builder.constant(0, form.value.type) };
}

/** A rising line at the start of a stretch. */
interface Piece {
  readonly builder: Builder;
  readonly step: number;
  /** The line's value there, built only when it is asked for. */
  first(): Value;
  /** Promises to look no further than the line can rise by `room`. */
  limit(room: Value): void;
  /** The line with the same step that goes through `value` there. */
  through(value: Value): Straight;
}

function pieceOf(builder: Builder, x: Line, stretch: Stretch): Piece | undefined {
  const step = numberOf(x.step) ?? 0;
  if (step <= 0 || step > 2 ** 20) return undefined;
  return {
    builder,
    step,
    first: () => valueAt(builder, x, stretch.start),
    limit: (room) => stretch.limit(builder, room, step),
    through: (value) => lineThrough(builder, value, stretch.start, step),
  };
}

/** The largest value of the type of `like`. */
export function highest(builder: Builder, like: Value, isSigned: boolean): Value {
  return builder.constant(isSigned ? (1n << BigInt(elementOf(like.type).bits - 1)) - 1n : -1, like.type);
}

function castLine(builder: Builder, op: Op, x: Line, stretch?: Stretch): Straight | undefined {
  const element = elementOf(op.result.type);
  const cast = (value: Value): Value => builder.cast(op.def, value, element);
  if (op.is(arith.TruncI)) return element === i32 ? line(cast(x.start), cast(x.step)) : undefined;
  if (!op.is(arith.ExtSI) && !op.is(arith.ExtUI)) return undefined;
  // A row has at most 2^20 lanes, so such a line cannot wrap.
  const isSmall = (value: Value, limit: number): boolean =>
    (numberOf(value) ?? -1) >= 0 && Number(numberOf(value)) <= limit;
  if (isSmall(x.start, 2 ** 30) && isSmall(x.step, 2 ** 9)) return line(cast(x.start), cast(x.step));
  const piece = stretch && pieceOf(builder, x, stretch);
  if (!piece) return undefined;
  const first = piece.first();
  piece.limit(builder.sub(highest(builder, first, op.is(arith.ExtSI)), first));
  return piece.through(cast(first));
}

/** Pieces of fewer lanes are not worth a loop of their own. */
const SHORTEST_PIECE = 16;

type PiecewiseRule = (piece: Piece, def: OpDef, operand: Value) => Straight | undefined;

const division: PiecewiseRule = (piece, def, divisor) => {
  if ((numberOf(divisor) ?? Number.POSITIVE_INFINITY) < SHORTEST_PIECE * piece.step) return undefined;
  const { builder } = piece;
  const isSigned = def === arith.DivSI || def === arith.RemSI;
  const first = piece.first();
  const quotient = builder.binary(isSigned ? arith.DivSI : arith.DivUI, first, divisor);
  const remainder = builder.sub(first, builder.mul(quotient, divisor));
  const untilNext = builder.sub(builder.sub(divisor, 1), remainder);
  const room = builder.binary(arith.MinUI, untilNext, builder.sub(highest(builder, first, true), first));
  const isPlain = builder.and(builder.compare("sge", first, 0), builder.compare("sgt", divisor, 0));
  piece.limit(builder.select(isPlain, room, 0));
  return def === arith.DivSI || def === arith.DivUI ? uniform(quotient) : piece.through(remainder);
};

/** `x >> k` and `x & (2^k - 1)`. */
const bitField: PiecewiseRule = (piece, def, operand) => {
  const constant = BigInt(constantOf(operand) ?? 0);
  const lowBits = def === arith.AndI ? constant : (1n << (constant & 63n)) - 1n;
  if ((lowBits & (lowBits + 1n)) !== 0n || lowBits + 1n < SHORTEST_PIECE * piece.step) return undefined;
  const { builder } = piece;
  const first = piece.first();
  const low = builder.and(first, lowBits);
  piece.limit(builder.sub(lowBits, low));
  return def === arith.AndI ? piece.through(low) : uniform(builder.binary(def, first, operand));
};

/** Only the part that passes unchanged is taken as a line. Where the bound holds it back, there is no stretch. */
const clamp: PiecewiseRule = (piece, def, bound) => {
  const { builder } = piece;
  const first = piece.first();
  const last = def === arith.MinSI ? bound : highest(builder, first, true);
  const passes = builder.compare(def === arith.MinSI ? "sle" : "sge", first, bound);
  piece.limit(builder.select(passes, builder.sub(last, first), 0));
  return piece.through(builder.select(passes, first, bound));
};

const PIECEWISE = new Map<OpDef, PiecewiseRule>([
  ...DIVISIONS.map((def) => [def, division] as const),
  ...[arith.ShRSI, arith.ShRUI, arith.AndI].map((def) => [def, bitField] as const),
  ...[arith.MinSI, arith.MaxSI].map((def) => [def, clamp] as const),
]);

/** The answer stays the same until the line passes the limit, or else until it wraps. */
function comparison(piece: Piece, predicate: arith.IntPredicate, limit: Value): Straight | undefined {
  if (predicate === "eq" || predicate === "ne") return undefined;
  const { builder } = piece;
  const first = piece.first();
  const holds = builder.compare(predicate, first, limit);
  const isLow = predicate[1] === "l" ? holds : builder.not(holds);
  const lastLow = ["le", "gt"].includes(predicate.slice(1)) ? limit : builder.sub(limit, 1);
  piece.limit(builder.sub(builder.select(isLow, lastLow, highest(builder, first, predicate[0] === "s")), first));
  return uniform(holds);
}
