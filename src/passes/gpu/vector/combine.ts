// The steps that reductions and scans share.
import { type Block, type Builder, gpu, type Value } from "../../../ir/index.js";
import { type Layout, withInRegisters, without } from "../bit-layout.js";
import { applyToLanes, isElementwise } from "../combiner.js";
import { concat, laneOf, lanesOf, reorder, type Thread, threadOffset, upTo, viaWords } from "./shares.js";
import { convert } from "./staging.js";

/** The shares of several tiles in one layout. */
export interface Tiles {
  readonly shares: readonly Value[];
  readonly layout: Layout;
}

/** What the halves before and after a bit hold, in a layout without that bit. */
interface Halves {
  readonly low: readonly Value[];
  readonly high: readonly Value[];
  readonly layout: Layout;
}

/** Applies a combiner to each lane: to whole vectors if all of its ops allow that. */
export function combine(builder: Builder, combiner: Block, first: readonly Value[], second: readonly Value[]): Value[] {
  const args = [...first, ...second];
  if (isElementwise(combiner)) return applyToLanes(builder, combiner, args);
  const argsAt = (lane: number): Value[] => args.map((arg) => laneOf(builder, arg, lane));
  const byLane = upTo(lanesOf(args[0])).map((lane) => builder.inline(combiner, argsAt(lane)));
  const byResult = first.map((_, result) => byLane.map((values) => values[result]));
  return byResult.map((lanes) => concat(builder, lanes));
}

export function hasBit(thread: Thread, { threads }: Layout, bit: number): Value {
  const weights = threads.map((other) => Number(other === bit));
  return thread.builder.compare("ne", threadOffset(thread, weights), 0);
}

export const isLane = ({ workgroup }: Thread, { threads }: Layout, bit: number): boolean =>
  threads.slice(0, workgroup.laneBits).includes(bit);

export function dropped({ registers, threads }: Layout, bit: number): Layout {
  return { registers: without(registers, [bit]), threads: threads.map((other) => (other === bit ? 0 : other)) };
}

/** What the thread holds whose elements differ from this one's in `bit`. It must be in the same subgroup. */
export function fromPartner({ builder }: Thread, { shares, layout }: Tiles, bit: number): Value[] {
  const mask = 1 << layout.threads.indexOf(bit);
  return viaWords(builder, shares, (words) => words.map((word) => builder.value(gpu.ShuffleXor, [word], { mask })));
}

export function either(
  builder: Builder,
  condition: Value,
  ifTrue: readonly Value[],
  ifFalse: readonly Value[],
): Value[] {
  return ifTrue.map((value, index) => builder.select(condition, value, ifFalse[index]));
}

export function halve(thread: Thread, { shares, layout }: Tiles, bit: number): Halves {
  const { builder } = thread;
  const rest = dropped(layout, bit);
  if (isLane(thread, layout, bit)) {
    const [theirs, isHigh] = [fromPartner(thread, { shares, layout }, bit), hasBit(thread, layout, bit)];
    return {
      low: either(builder, isHigh, theirs, shares),
      high: either(builder, isHigh, shares, theirs),
      layout: rest,
    };
  }
  const both = withInRegisters(layout, [bit]);
  const held = convert(thread, shares, layout, both);
  const half = (index: number): Value[] =>
    held.map((share) => reorder(builder, share, both.registers, rest.registers, index));
  return { low: half(0), high: half(bit), layout: rest };
}
