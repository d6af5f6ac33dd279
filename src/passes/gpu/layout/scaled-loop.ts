// The loop of a bf16 matmul. Its sum can stay in the matrix units only if all its trips share their scales, so a copy
// of it runs with the scales that suit the first trip, and notes the range of all that it meets. If that range needs
// other scales, the copy runs once more. If no scales will do, the loop itself runs.
import { Builder, gpu, Junction, type Op, type Slot, type Value } from "../../../ir/index.js";
import {
  addHeld,
  type Dot,
  liesIn,
  ownExtremes,
  type Range,
  rangesOf,
  scaled,
  topFor,
  unscaling,
  zeroAccumulator,
} from "./scaled-dot.js";

/** Later trips may be this many exponents larger than the first. */
const HEADROOM = 3;
/** In place of a top that the first trip is to choose. */
const UNCHOSEN = 0;

interface Attempt {
  readonly total: Value;
  readonly tops: readonly Value[];
  readonly ranges: readonly Range[];
}

function attempt(builder: Builder, dot: Dot, loop: Op, addend: Value, given: readonly Value[]): Attempt {
  const initial = [zeroAccumulator(builder, dot.result), ...given, ...Array(2).fill(builder.int(0))];
  const copies = new Map<Value, Value>();
  const [junction] = Junction.allOf(builder.clone(loop, copies));
  const slots = initial.map(({ type }) => junction.addSlot(type));
  const [held, topA, topB, ...seen] = slots.map((slot) => junction.outputs(slot)[0]);

  const copy = copies.get(dot.result)?.op as Dot;
  const trip = Builder.before(copy);
  const operands = [copy.named.a, copy.named.b];
  const own = ownExtremes(trip, operands);
  const choose = (): Value[] => rangesOf(trip, own).map(({ largest }) => topFor(trip, trip.add(largest, HEADROOM)));
  const tops = trip.ifElse(trip.compare("eq", topA, UNCHOSEN), choose, () => [topA, topB]);
  const tiles = operands.map((tile, side) => scaled(trip, tile, tops[side], trip.bool(true)));
  const extremes = own.map((word, turn) => trip.value(gpu.LargerHalves, [word, seen[turn]]));
  const next = [trip.value(gpu.MatrixDot, [...tiles, held]), ...tops, ...extremes];
  for (const [turn, slot] of slots.entries()) junction.connect(slot, [initial[turn], next[turn]]);
  copy.replaceWith([copy.named.accumulator]);

  const results = slots.map((slot) => junction.outputs(slot)[1]);
  const lastTops = results.slice(1, 3);
  const total = addHeld(builder, addend, results[0], unscaling(builder, lastTops));
  return { total, tops: lastTops, ranges: rangesOf(builder, results.slice(3)) };
}

const allLieIn = (builder: Builder, ranges: readonly Range[], tops: readonly Value[]): Value =>
  ranges.map((range, side) => liesIn(builder, range, tops[side])).reduce((all, lies) => builder.and(all, lies));

/** `dot` is the only one in the loop of `slot`, and adds to it. */
export function scaleLoop(dot: Dot, { junction, index }: Slot): void {
  const loop = junction.op;
  const [initial] = junction.inputs(index);
  const builder = Builder.before(loop);
  const attemptOnce = (given: Value[]): Value[] => {
    const { total, tops, ranges } = attempt(builder, dot, loop, initial, given);
    const better = ranges.map(({ largest }) => topFor(builder, largest));
    const isRight = allLieIn(builder, ranges, tops);
    const triesAgain = builder.and(builder.not(isRight), allLieIn(builder, ranges, better));
    return [triesAgain, isRight, total, ...better];
  };
  const unchosen = [builder.int(UNCHOSEN), builder.int(UNCHOSEN)];
  const [isRight, attempted] = builder.whileLoop(unchosen, attemptOnce, (tested) => tested.slice(2));

  const [, result] = junction.outputs(index);
  const users = new Set(result.users);
  const [total] = builder.ifElse(
    isRight,
    () => [attempted],
    () => [result],
  );
  loop.moveBefore((total.op as Op).regions[1].terminator);
  result.replaceUses(total, (user) => users.has(user));
}
