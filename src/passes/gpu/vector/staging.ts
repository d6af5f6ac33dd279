// Tiles in workgroup memory. It is an array of quads, and a thread always writes a whole one: WGSL lets a write to
// one word of a vector clobber the others.
import { arith, type Builder, gpu, i32, type Operand, type Value, vectorType } from "../../../ir/index.js";
import { among, type Bits, bitsBelow, combinations, type Layout, positionIn, sumOf, without } from "../bit-layout.js";
import { floorToPowerOfTwo } from "../workgroup.js";
import {
  concat,
  isOwner,
  lanesOf,
  opaqueZero,
  reorder,
  slice,
  spread,
  type Thread,
  threadOffset,
  viaWords,
} from "./shares.js";

/** Workgroup memory serves eight quads at a time, if their addresses differ modulo 8. Results do not depend on it. */
const BANK_BITS = 3;
const BANKS = 2 ** BANK_BITS;
/** In quads. Padding is worth a further round. */
export const MOST_PADDING = BANKS * 2 ** BANK_BITS;

/** Where each bit of a tile's index goes. Addresses are sums, so that a register's part of one is a constant. */
export interface Placement {
  /** The bits that pick a word within a quad: up to two of the writer's registers. */
  readonly quad: Bits;
  /** How many quads each of the other bits moves. */
  readonly strides: ReadonlyMap<number, number>;
  readonly size: number;
}

export interface Staged extends Placement {
  readonly buffer: Value;
}

/** The part of a tile in which `bits` are as in `index`. In a loop over rounds, that is a value. */
export interface Round<Index extends Operand = number> {
  readonly bits: Bits;
  readonly index: Index;
}

const WHOLE: Round = { bits: [], index: 0 };

/** The writer's registers that make up a quad: those that the reader would like there, if it has any. */
export function chooseQuad(writer: Layout, liked: Bits): Bits {
  const common = among(liked, writer.registers);
  return [...common, ...without(writer.registers, common)].slice(0, 2);
}

/**
 * Neighbouring readers get neighbouring quads. The bits in which neighbouring writers differ, if those are others,
 * come last and are padded so that they too reach different banks, where `room` allows.
 */
export function place(bits: Bits, quad: Bits, [writer, reader]: readonly [Layout, Layout], room: number): Placement {
  const rest = without(bits, quad);
  const [reads, writes] = [reader, writer].map(({ threads }) => among(threads, rest).slice(0, BANK_BITS));
  const padded = without(writes, reads);
  const strides = new Map<number, number>();
  let size = 1;
  for (const bit of [...reads, ...without(rest, [...reads, ...padded]).sort((a, b) => a - b)]) {
    strides.set(bit, size);
    size *= 2;
  }
  const taken = writes.map((bit) => strides.get(bit) ?? 0);
  let banks = without(bitsBelow(BANKS), taken);
  const pads = (size + BANKS) * 2 ** padded.length <= room;
  for (const bit of padded) {
    const bank = banks.includes(size) ? size : banks[0];
    const stride = pads ? size + ((bank - size) & (BANKS - 1)) : size;
    banks = without(banks, [bank]);
    strides.set(bit, stride);
    size += stride;
  }
  return { quad, strides, size };
}

export function stridesIn({ strides }: Placement, bits: Bits): number[] {
  return bits.map((bit) => strides.get(bit) ?? 0);
}

/** Like `spread`. The bound changes nothing, but WGSL compilers see it, and then need not clamp each address. */
export function boundedSpread(builder: Builder, number: Value, strides: Bits): Value {
  return builder.binary(arith.MinUI, spread(builder, number, strides), sumOf(strides));
}

export function quadOfThread({ builder }: Thread, placement: Placement, { threads }: Layout): Value {
  return boundedSpread(builder, builder.value(gpu.ThreadId, []), stridesIn(placement, threads));
}

export const allocate = ({ builder }: Thread, size: number): Value => builder.value(gpu.Alloc, [], { size }, gpu.QUADS);

/** Writes a round of a tile of words to workgroup memory, from `start` quads into the buffer. */
export function stage(
  thread: Thread,
  share: Value,
  layout: Layout,
  placement: Placement,
  round: Round<Operand>,
  { buffer, start } = { buffer: allocate(thread, placement.size), start: 0 },
): Staged {
  const { builder } = thread;
  const { quad } = placement;
  const { bits, index } = round;
  // A known round picks its registers now. Otherwise every register is offered, on condition that it is its turn.
  const isKnown = typeof index === "number";
  const others = without(layout.registers, isKnown ? [...quad, ...bits] : quad);
  const quads = reorder(builder, share, layout.registers, [quad[0] ?? 0, quad[1] ?? 0, ...others], isKnown ? index : 0);
  const owns = isKnown ? isOwner(thread, layout, bits, index) : isOwner(thread, layout);
  const inRound = (bit: number): number => bit & sumOf(bits);
  const turn = isKnown ? undefined : builder.sub(index, threadOffset(thread, layout.threads.map(inRound)));
  const turns = combinations(others.map(inRound));
  const first = quadOfThread(thread, placement, layout);
  for (const [number, plus] of combinations(stridesIn(placement, others)).entries()) {
    const writes = turn ? builder.and(builder.compare("eq", turn, turns[number]), owns) : owns;
    builder.op(gpu.SharedStore, [buffer, first, slice(builder, quads, 4 * number, 4), writes], { plus: start + plus });
  }
  return { ...placement, buffer };
}

/** Changes every quad of a buffer. It is a loop that drivers cannot unroll, and so adds little code. */
export function changeQuads(
  { builder, workgroup: { threads } }: Thread,
  buffer: Value,
  size: number,
  change: (quad: Value, place: Value) => Value,
): void {
  builder.op(gpu.SharedBarrier, []);
  builder.forLoop([0, builder.add(opaqueZero(builder), size), threads], [], (first) => {
    const place = builder.add(first, builder.value(gpu.ThreadId, []));
    builder.ifElse(builder.compare("ult", place, size), () => {
      const changed = change(builder.value(gpu.SharedLoad, [buffer, place], { own: true }), place);
      builder.op(gpu.SharedStore, [buffer, place, changed, builder.bool(true)]);
    });
  });
}

/** Gives what reads a share in `layout`, from `start` quads into the buffer and some further. */
export function reader(thread: Thread, staged: Staged, layout: Layout, start: Operand = 0): (further: number) => Value {
  const { builder } = thread;
  const { buffer, quad } = staged;
  const first = builder.add(quadOfThread(thread, staged, layout), start);
  const load = (plus: number, ...word: Value[]): Value =>
    builder.value(gpu.SharedLoad, [buffer, first, ...word], { plus });

  if (quad.length > 0 && without(quad, layout.registers).length === 0) {
    const others = without(layout.registers, quad);
    const offsets = combinations(stridesIn(staged, others));
    return (further) => {
      const quads = concat(
        builder,
        offsets.map((offset) => load(further + offset)),
      );
      return reorder(builder, quads, [quad[0], quad[1] ?? 0, ...others], layout.registers);
    };
  }
  const wordsOf = (bits: Bits): number[] => bits.map((bit) => positionIn(quad, bit));
  const firstWord = threadOffset(thread, wordsOf(layout.threads));
  const inQuad = [0, 1, 2, 3].map((word) => builder.add(firstWord, word));
  const words = combinations(wordsOf(layout.registers)).map((word) => inQuad[word]);
  const offsets = combinations(stridesIn(staged, layout.registers));
  return (further) =>
    concat(
      builder,
      offsets.map((offset, register) => load(further + offset, words[register])),
    );
}

export function bitsOfLayout({ registers, threads }: Layout): number[] {
  return without([...registers, ...threads], [0]);
}

/** Moves one part of a tile of words to another layout, in as many rounds as workgroup memory needs. */
export function transfer(thread: Thread, share: Value, from: Layout, to: Layout, part: Round = WHOLE): Value {
  const { builder, budget } = thread;
  const bits = bitsOfLayout(to);
  const quad = chooseQuad({ ...from, registers: without(from.registers, part.bits) }, to.registers);
  const excess = Math.max(0, bits.length - quad.length - Math.log2(floorToPowerOfTwo(budget.quads - MOST_PADDING)));
  // A round fills some of each reader's registers. Best of all, it also takes some of each writer's.
  const candidates = without(to.registers, quad).reverse();
  const roundBits = [...among(candidates, from.registers), ...without(candidates, from.registers)].slice(0, excess);
  const perRound = { ...to, registers: without(to.registers, roundBits) };
  const placement = place(without(bits, roundBits), quad, [from, perRound], budget.quads);
  const rounds = combinations(roundBits).map((index) => {
    const round = { bits: [...part.bits, ...roundBits], index: part.index + index };
    return reader(thread, stage(thread, share, from, placement, round), perRound)(0);
  });
  return reorder(builder, concat(builder, rounds), [...perRound.registers, ...roundBits], to.registers);
}

/** Gives every thread its share in `to` of several tiles, from the first thread that holds each element in `from`. */
export function exchange(thread: Thread, shares: readonly Value[], from: Layout, to: Layout): Value[] {
  const { builder } = thread;
  return viaWords(builder, shares, (words) => {
    // The tiles travel as one, whose index has further bits that tell them apart.
    const size = 2 * Math.max(0, ...bitsOfLayout(from)) || 1;
    const further = bitsBelow(2 ** Math.ceil(Math.log2(words.length)), size);
    const padding = Array(2 ** further.length - words.length).fill(
      builder.constant(0, vectorType(lanesOf(words[0]), i32)),
    );
    const widened = (layout: Layout): Layout => ({ ...layout, registers: [...layout.registers, ...further] });
    const moved = transfer(thread, concat(builder, [...words, ...padding]), widened(from), widened(to));
    const lanes = 2 ** to.registers.length;
    return words.map((_, turn) => slice(builder, moved, turn * lanes, lanes));
  });
}

/** Like `exchange`, but costs nothing if every thread has its elements already. */
export function convert(thread: Thread, shares: readonly Value[], from: Layout, to: Layout): Value[] {
  if (from.threads.some((bit, position) => bit !== to.threads[position])) return exchange(thread, shares, from, to);
  return shares.map((share) => reorder(thread.builder, share, from.registers, to.registers));
}
