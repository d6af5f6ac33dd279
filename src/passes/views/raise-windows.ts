/**
 * Turns a comparison of consecutive integers with a scalar into the window of lanes in which it holds. Targets then
 * know where a mask is simply true.
 *   before:  %mask = arith.cmpi slt, splat(%start) + range(0, 64), splat(%n)
 *   after:   %mask = view.window %c0, minui(maxsi(%n, %start) - %start, 64)
 */

import { fullRange, IndexAnalysis, type IndexFacts, isFlat, rampAxis } from "../../analysis/index.js";
import {
  arith,
  Builder,
  definePass,
  elementOf,
  i1,
  i32,
  named,
  numberOf,
  type OpOf,
  shapeOf,
  type Type,
  tensorType,
  type Value,
  view,
} from "../../ir/index.js";
import { TermBuilder } from "../build-terms.js";

export const raiseWindows = definePass("raise-windows", "Turns masks into bounds along an axis.", (module) => {
  const [analysis, terms] = [new IndexAnalysis(module), new TermBuilder()];
  const tests = module.body
    .opsOf(arith.CmpI)
    .filter(ordersIndices)
    .map((op) => {
      const {
        named: { lhs, rhs },
        attrs: { predicate },
      } = op;
      const context = { analysis, terms, builder: Builder.before(op) };
      return {
        op,
        test: rampTest(lhs, predicate, rhs, context) ?? rampTest(rhs, arith.mirrored(predicate), lhs, context),
      };
    });
  for (const { op, test } of tests) {
    if (!test) continue;
    const builder = Builder.before(op);
    const shape = shapeOf(op.result.type);
    const length = shape[test.axis];
    const narrow = beforeExtension(test, builder);
    const mayWrap = !narrow && test.mayWrap;
    const bounds = (mayWrap ? cyclicBounds : plainBounds)(narrow ?? test, length, builder);
    const [low, high] = bounds.map((bound) => builder.cast(arith.TruncI, bound, i32));
    const window = builder.value(view.Window, [low, high], mayWrap ? { mayWrap } : {}, tensorType([length], i1));
    op.replaceWith([builder.broadcast(builder.along(test.axis, shape.length, named(op.result.name, window)), shape)]);
  }
});

function ordersIndices({ operands: [{ type }], attrs: { predicate } }: OpOf<typeof arith.CmpI>): boolean {
  return type.kind === "tensor" && elementOf(type).bits >= 32 && predicate !== "eq" && predicate !== "ne";
}

/** `start + lane` compared with `limit`, along one axis. */
interface RampTest {
  readonly axis: number;
  readonly start: Value;
  readonly predicate: arith.IntPredicate;
  readonly limit: Value;
  readonly mayWrap: boolean;
}

interface Context {
  readonly analysis: IndexAnalysis;
  readonly terms: TermBuilder;
  readonly builder: Builder;
}

function rampTest(tile: Value, predicate: arith.IntPredicate, other: Value, context: Context): RampTest | undefined {
  const { analysis, terms, builder } = context;
  const [ramp, flat] = [analysis.affine(tile), analysis.affine(other)];
  const rising = rampAxis(ramp, 1);
  const axis = rising ?? rampAxis(ramp, -1);
  if (axis === undefined || !isFlat(flat)) return undefined;
  const [start, limit] = [ramp.offset, flat.offset].map(terms.build);
  const mayWrap = !staysInOrder(analysis.of(tile), tile.type, axis, predicate.startsWith("s"));
  if (axis === rising) return { axis, start, predicate, limit, mayWrap };
  // Complementing both sides reverses the order, and makes the ramp rise.
  return { axis, start: builder.not(start), predicate: arith.mirrored(predicate), limit: builder.not(limit), mayWrap };
}

/** A ramp cannot wrap if it rises from a multiple of its length, or never reaches the end of its type. */
function staysInOrder({ steps, divisor, min, max }: IndexFacts, type: Type, axis: number, signed: boolean): boolean {
  const isAligned = divisor >= shapeOf(type)[axis] && steps.every((step) => step !== undefined && step >= 0);
  return isAligned || min >= 0 || (signed && max < fullRange(type).max);
}

/** A wide ramp that starts at an i32 cannot wrap, and if the limit is one too, its bounds need no wide arithmetic. */
function beforeExtension(test: RampTest, builder: Builder): RampTest | undefined {
  const fits = (wide: Value): boolean =>
    wide.definedBy(arith.ExtSI)?.named.source.type === i32 || Math.abs(numberOf(wide) ?? Infinity) < 2 ** 31;
  if (test.start.type === i32 || !isSigned(test) || !fits(test.start) || !fits(test.limit)) return undefined;
  const [start, limit] = [test.start, test.limit].map((wide) => builder.cast(arith.TruncI, wide, i32));
  return { ...test, start, limit };
}

const isSigned = ({ predicate }: RampTest): boolean => predicate.startsWith("s");
/** The comparison holds for low values, and not for high ones. */
const holdsBelow = ({ predicate }: RampTest): boolean => predicate[1] === "l";
/** The limit itself is among the low values. */
const limitIsLow = ({ predicate }: RampTest): boolean => ["le", "gt"].includes(predicate.slice(1));

/** The ramp is in order, so the lanes with low values come first. */
function plainBounds(test: RampTest, length: number, builder: Builder): Value[] {
  const { start, limit } = test;
  const [max, atLeast] = isSigned(test) ? ([arith.MaxSI, "sge"] as const) : ([arith.MaxUI, "uge"] as const);
  // As an unsigned number this cannot overflow.
  const distance = builder.sub(builder.binary(max, limit, start), start);
  const countThroughLimit = (): Value => builder.add(builder.binary(arith.MinUI, distance, length - 1), 1);
  const lowLanes = limitIsLow(test)
    ? builder.select(builder.compare(atLeast, limit, start), countThroughLimit(), 0)
    : builder.binary(arith.MinUI, distance, length);
  const edge = builder.constant(holdsBelow(test) ? 0 : length, start.type);
  return holdsBelow(test) ? [edge, lowLanes] : [lowLanes, edge];
}

/** The answer changes in two lanes at most: where the ramp passes the limit, and where it wraps to the lowest value. */
function cyclicBounds(test: RampTest, length: number, builder: Builder): Value[] {
  const { start, predicate, limit } = test;
  const lowest = isSigned(test) ? 1n << BigInt(elementOf(start.type).bits - 1) : 0;
  const wrapsAt = builder.sub(lowest, start);
  const passesAt = builder.sub(builder.add(limit, Number(limitIsLow(test))), start);
  const [turnsOn, turnsOff] = holdsBelow(test) ? [wrapsAt, passesAt] : [passesAt, wrapsAt];
  const changes = builder.compare("ne", turnsOn, turnsOff);
  const isInTile = (lane: Value): Value => builder.and(changes, builder.compare("ult", lane, length));
  const lastIsOn = builder.compare(predicate, builder.add(start, length - 1), limit);
  const end = builder.select(lastIsOn, builder.constant(length, start.type), 0);
  return [builder.select(isInTile(turnsOn), turnsOn, 0), builder.select(isInTile(turnsOff), turnsOff, end)];
}
