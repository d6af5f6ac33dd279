// Reductions and scans. Both take the axis one bit at a time, and combine the two halves that it tells apart.
import {
  type Block,
  type Builder,
  gpu,
  i1,
  type OpOf,
  shapeOf,
  type tt,
  type Value,
  vectorType,
} from "../../../ir/index.js";
import {
  among,
  type Bits,
  bitsOfAxis,
  combinations,
  type Layout,
  layoutOf,
  withInRegisters,
  without,
} from "../bit-layout.js";
import { applyToLanes, isElementwise } from "../combiner.js";
import { concat, laneOf, lanesOf, reorder, type Thread, threadOffset, upTo, viaWords } from "./shares.js";
import { convert } from "./staging.js";

/** The shares of several tiles in one layout. */
interface Tiles {
  readonly shares: readonly Value[];
  readonly layout: Layout;
}

/** What the halves before and after a bit hold, in a layout without that bit. */
interface Halves {
  readonly low: readonly Value[];
  readonly high: readonly Value[];
  readonly layout: Layout;
}

/** A trip through workgroup memory brings in up to this many bits; each doubles what a thread must read. */
const BITS_PER_TRIP = 4;

/** Applies a combiner to each lane: to whole vectors if all of its ops allow that. */
function combine(builder: Builder, combiner: Block, first: readonly Value[], second: readonly Value[]): Value[] {
  const args = [...first, ...second];
  if (isElementwise(combiner)) return applyToLanes(builder, combiner, args);
  const argsAt = (lane: number): Value[] => args.map((arg) => laneOf(builder, arg, lane));
  const byLane = upTo(lanesOf(args[0])).map((lane) => builder.inline(combiner, argsAt(lane)));
  const byResult = first.map((_, result) => byLane.map((values) => values[result]));
  return byResult.map((lanes) => concat(builder, lanes));
}

/** Whether swapping the operands certainly gives the same bits, so that all threads agree whichever comes first. */
function isSymmetric({ ops: [first, ...others], args }: Block): boolean {
  return others.length === 1 && first.has("commutative") && args.every((arg) => first.operands.includes(arg));
}

function hasBit(thread: Thread, { threads }: Layout, bit: number): Value {
  const weights = threads.map((other) => Number(other === bit));
  return thread.builder.compare("ne", threadOffset(thread, weights), 0);
}

const isLane = ({ workgroup }: Thread, { threads }: Layout, bit: number): boolean =>
  threads.slice(0, workgroup.laneBits).includes(bit);

function dropped({ registers, threads }: Layout, bit: number): Layout {
  return { registers: without(registers, [bit]), threads: threads.map((other) => (other === bit ? 0 : other)) };
}

/** Without `ordered`, the halves may come swapped. */
function halve(thread: Thread, { shares, layout }: Tiles, bit: number, { ordered }: { ordered: boolean }): Halves {
  const { builder } = thread;
  const rest = dropped(layout, bit);
  if (isLane(thread, layout, bit)) {
    const mask = 1 << layout.threads.indexOf(bit);
    const theirs = viaWords(builder, shares, (words) =>
      words.map((word) => builder.value(gpu.ShuffleXor, [word], { mask })),
    );
    if (!ordered) return { low: shares, high: theirs, layout: rest };
    const isHigh = hasBit(thread, layout, bit);
    const either = (ifHigh: readonly Value[], ifLow: readonly Value[]): Value[] =>
      ifHigh.map((value, index) => builder.select(isHigh, value, ifLow[index]));
    return { low: either(theirs, shares), high: either(shares, theirs), layout: rest };
  }
  const both = withInRegisters(layout, [bit]);
  const held = convert(thread, shares, layout, both);
  const half = (index: number): Value[] =>
    held.map((share) => reorder(builder, share, both.registers, rest.registers, index));
  return { low: half(0), high: half(bit), layout: rest };
}

/** Brings some of `bits` into registers. Threads that this frees take over other registers, if `busy` is set. */
function gatherBits(thread: Thread, { shares, layout }: Tiles, bits: Bits, { busy }: { busy: boolean }): Tiles {
  const spare = busy ? layout.registers.slice(-bits.length) : [];
  const threads = layout.threads.map((bit) => (bits.includes(bit) ? (spare[bits.indexOf(bit)] ?? 0) : bit));
  const next = { registers: [...without(layout.registers, spare), ...bits], threads };
  return { shares: convert(thread, shares, layout, next), layout: next };
}

/** Reduces in the thread, then in the subgroup, then through workgroup memory. */
export function reduce(thread: Thread, op: OpOf<typeof tt.Reduce>, shares: readonly Value[]): Value[] {
  const [combiner] = op.regions;
  const source = layoutOf(op.source);
  const axis = bitsOfAxis(shapeOf(op.source.type), op.attrs.axis);
  const ordered = !isSymmetric(combiner);
  let tiles: Tiles = { shares, layout: source };
  const fold = (bits: Bits): void => {
    for (const bit of bits) {
      const { low, high, layout } = halve(thread, tiles, bit, { ordered });
      tiles = { shares: combine(thread.builder, combiner, low, high), layout };
    }
  };

  fold(among(source.registers, axis).reverse());
  fold(axis.filter((bit) => isLane(thread, source, bit)));
  const far = among(tiles.layout.threads, axis);
  const trips = Math.ceil(far.length / BITS_PER_TRIP);
  // Reading all partial results in every thread saves a trip back, unless there are too many of them.
  const busy = tiles.layout.registers.length + Math.min(far.length, BITS_PER_TRIP) > 5;
  for (let trip = trips; trip > 0; trip--) {
    const bits = far.splice(0, Math.floor(far.length / trip));
    tiles = gatherBits(thread, tiles, bits, { busy });
    fold(bits.reverse());
  }
  return convert(thread, tiles.shares, tiles.layout, axis.reduce(dropped, source));
}

/** After each bit, every element has been scanned within its block, and `totals` holds each block's total. */
export function scan(thread: Thread, op: OpOf<typeof tt.Scan>, shares: readonly Value[]): readonly Value[] {
  const { builder } = thread;
  const [combiner] = op.regions;
  const { reverse } = op.attrs;
  const layout = layoutOf(op.result);
  let totals: Tiles = { shares, layout };
  let scanned = shares;
  for (const bit of bitsOfAxis(shapeOf(op.result.type), op.attrs.axis)) {
    const halves = halve(thread, totals, bit, { ordered: true });
    const [earlier, later] = reverse ? [halves.high, halves.low] : [halves.low, halves.high];
    const repeated = earlier.map((share) => reorder(builder, share, halves.layout.registers, layout.registers));
    const isHigh = layout.threads.includes(bit)
      ? hasBit(thread, layout, bit)
      : builder.constant(
          combinations(layout.registers).map((index) => Number((index & bit) !== 0)),
          vectorType(lanesOf(shares[0]), i1),
        );
    const extended = combine(builder, combiner, repeated, scanned);
    const [ifHigh, ifLow] = reverse ? [scanned, extended] : [extended, scanned];
    scanned = ifHigh.map((share, index) => builder.select(isHigh, share, ifLow[index]));
    totals = { shares: combine(builder, combiner, earlier, later), layout: halves.layout };
  }
  return scanned;
}
