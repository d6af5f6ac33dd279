// A reduction takes the axis one bit at a time: in the thread, then in the subgroup, then through workgroup memory.
import { type Block, gpu, type OpOf, shapeOf, type tt, type Value } from "../../../ir/index.js";
import {
  among,
  type Bits,
  bitsOfAxis,
  combinations,
  type Layout,
  layoutOf,
  positionIn,
  sumOf,
  without,
} from "../bit-layout.js";
import { combine, dropped, either, fromPartner, halve, hasBit, isLane, type Tiles } from "./combine.js";
import { concat, reorder, type Thread, viaWords } from "./shares.js";
import { convert } from "./staging.js";

/** A trip through workgroup memory brings up to this many bits into registers; each doubles what a thread must combine. */
const BITS_PER_TRIP = { shortCombiner: 4, longCombiner: 3 };
const SHORT_COMBINER_OPS = 6;
/** Idle lanes take the bits beyond these, since a shuffle each is cheaper than doubling the reads again. */
const BITS_WORTH_READING = 2;
/** A thread that would hold more bits than this leaves some of its results to idle threads, and fetches them later. */
const MOST_HELD_BITS = 5;

export function reduce(thread: Thread, op: OpOf<typeof tt.Reduce>, shares: readonly Value[]): Value[] {
  const source = layoutOf(op.source);
  const axis = bitsOfAxis(shapeOf(op.source.type), op.attrs.axis);
  const reduction = new Reduction(thread, op.regions[0], axis, { shares, layout: source });
  reduction.foldNearBits();
  while (reduction.farBits.length > 0) {
    reduction.bringNearer();
    reduction.foldNearBits();
  }
  return reduction.resultIn(axis.reduce(dropped, source));
}

/** Whether swapping the operands certainly gives the same bits, so that all threads agree whichever comes first. */
function isSymmetric({ ops: [first, ...others], args }: Block): boolean {
  return others.length === 1 && first.has("commutative") && args.every((arg) => first.operands.includes(arg));
}

class Reduction {
  /** Threads whose numbers differ in these bits have combined the same values in another order. The first one counts. */
  private disagreeing = 0;

  constructor(
    private readonly thread: Thread,
    private readonly combiner: Block,
    private readonly axis: Bits,
    private tiles: Tiles,
  ) {}

  get farBits(): Bits {
    const { layout } = this.tiles;
    return among(layout.threads, this.axis).filter((bit) => !isLane(this.thread, layout, bit));
  }

  foldNearBits(): void {
    for (const bit of among(this.tiles.layout.registers, this.axis).reverse()) {
      const { low, high, layout } = halve(this.thread, this.tiles, bit);
      this.combine(low, high, layout);
    }
    const lanes = this.axis.filter((bit) => isLane(this.thread, this.tiles.layout, bit));
    // What is split up has to be collected again, which a single cheap step does not repay.
    const splits = lanes.length + this.farBits.length > 1 || !isSymmetric(this.combiner);
    for (const bit of lanes) {
      const spare = this.tiles.layout.registers.at(-1);
      if (splits && spare) this.foldHalfEach(bit, spare);
      else this.foldInBoth(bit);
    }
  }

  /** Of two partners, one goes on with the results that have the `spare` bit, and the other with the rest. */
  private foldHalfEach(bit: number, spare: number): void {
    const { thread, tiles } = this;
    const { low, high, layout } = halve(thread, tiles, spare);
    const isHigh = hasBit(thread, layout, bit);
    const [kept, given] = [either(thread.builder, isHigh, high, low), either(thread.builder, isHigh, low, high)];
    const threads = layout.threads.map((other) => (other === bit ? spare : other));
    this.combine(kept, fromPartner(thread, { shares: given, layout }, bit), { ...layout, threads });
  }

  private foldInBoth(bit: number): void {
    const { shares, layout } = this.tiles;
    if (!isSymmetric(this.combiner)) this.disagreeing |= positionIn(layout.threads, bit);
    this.combine(shares, fromPartner(this.thread, this.tiles, bit), dropped(layout, bit));
  }

  private combine(first: readonly Value[], second: readonly Value[], layout: Layout): void {
    this.tiles = { shares: combine(this.thread.builder, this.combiner, first, second), layout };
  }

  /** One trip through workgroup memory, which brings some of the far bits into lanes and registers. */
  bringNearer(): void {
    const { thread, farBits } = this;
    const { shares, layout } = this.tiles;
    const idleLanes = [...layout.threads.keys()].filter((at) => at < thread.workgroup.laneBits && !layout.threads[at]);
    const shuffled = farBits.slice(BITS_WORTH_READING).slice(0, idleLanes.length);
    const left = without(farBits, shuffled);
    const most = BITS_PER_TRIP[this.combiner.ops.length > SHORT_COMBINER_OPS ? "longCombiner" : "shortCombiner"];
    const read = left.slice(0, Math.floor(left.length / Math.ceil(left.length / most)));
    const isBusy = layout.registers.length + Math.min(left.length, most) > MOST_HELD_BITS;
    const handedOn = isBusy ? layout.registers.slice(-read.length) : [];
    const threads = layout.threads.map((bit, position) => {
      if (idleLanes.includes(position)) return shuffled[idleLanes.indexOf(position)] ?? 0;
      return read.includes(bit) || shuffled.includes(bit) ? (handedOn[read.indexOf(bit)] ?? 0) : bit;
    });
    const next = { registers: [...without(layout.registers, handedOn), ...read], threads };
    this.tiles = { shares: convert(thread, shares, layout, next), layout: next };
    this.disagreeing = 0;
  }

  /** By shuffles, if each subgroup has all that its threads need. */
  resultIn(wanted: Layout): Value[] {
    const { builder, workgroup } = this.thread;
    const { shares, layout } = this.tiles;
    const differing = layout.threads.filter((bit, position) => bit !== wanted.threads[position]);
    const mask = this.disagreeing | positionIn(layout.threads, sumOf(differing));
    if (mask === 0 || mask >> workgroup.laneBits > 0) return convert(this.thread, shares, layout, wanted);

    const first = builder.and(builder.value(gpu.LaneId, []), ~mask);
    const lanes = combinations(differing).map((index) => builder.or(first, positionIn(layout.threads, index)));
    const collect = (word: Value): Value =>
      concat(
        builder,
        lanes.map((lane) => builder.value(gpu.Shuffle, [word, lane])),
      );
    const collected = viaWords(builder, shares, (words) => words.map(collect));
    return collected.map((share) => reorder(builder, share, [...layout.registers, ...differing], wanted.registers));
  }
}
