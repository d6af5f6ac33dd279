// A thread's share of a tile is one vector, with a lane for each register of the tile's layout.
import {
  arith,
  type Builder,
  elementOf,
  generate,
  gpu,
  i32,
  i64,
  intType,
  isScalar,
  laneCount,
  type ScalarType,
  sameShape,
  type Type,
  tt,
  type Value,
  vector,
  vectorType,
} from "../../../ir/index.js";
import { type BitMap, type Bits, combinations, type Layout, positionIn, sumOf } from "../bit-layout.js";
import type { Workgroup } from "../workgroup.js";

/** Where a thread's code is being built. */
export interface Thread {
  readonly builder: Builder;
  readonly workgroup: Workgroup;
  /** The workgroup memory that one op may use at a time. */
  readonly budget: { readonly quads: number; readonly counters: number };
}

/** 0, `step`, twice that and so on below `end`. */
export const upTo = (end: number, step = 1): number[] => generate(Math.ceil(end / step), (turn) => turn * step);

export const lanesOf = (share: Value): number => laneCount(share);

export function shareType({ registers }: Layout, element: ScalarType): Type {
  return vectorType(2 ** registers.length, element);
}

export function pick(builder: Builder, source: Value, lanes: readonly number[]): Value {
  const inner = source.definedBy(vector.Shuffle);
  if (!inner) return builder.value(vector.Shuffle, [source, source], { lanes });
  return builder.value(vector.Shuffle, inner.operands, { lanes: lanes.map((lane) => inner.attrs.lanes[lane]) });
}

export function slice(builder: Builder, source: Value, start: number, length: number): Value {
  const lanes = upTo(length).map((lane) => start + lane);
  return pick(builder, source, lanes);
}

export function everyNth(builder: Builder, source: Value, first: number, step: number): Value {
  const lanes = upTo(lanesOf(source), step).map((lane) => first + lane);
  return pick(builder, source, lanes);
}

export function laneOf(builder: Builder, source: Value, lane: number): Value {
  return isScalar(source.type) ? source : builder.value(vector.Extract, [source], { lane });
}

export function concat(builder: Builder, parts: readonly Value[]): Value {
  return builder.value(gpu.Concat, parts);
}

/** Renumbers registers, from the bits `from` to the bits `to`. A bit that `to` lacks is set as it is in `fixed`. */
export function reorder(builder: Builder, share: Value, from: Bits, to: Bits, fixed = 0): Value {
  if (sameShape(from, to)) return share;
  const first = positionIn(from, fixed);
  const lanes = combinations(to.map((bit) => positionIn(from, bit))).map((lane) => first + lane);
  return pick(builder, share, lanes);
}

/** The words that a share would fill in memory. Words that were only moved about are not taken apart for it. */
export function pack(builder: Builder, share: Value): Value {
  const shuffle = share.definedBy(vector.Shuffle);
  const words = shuffle?.operands[0].definedBy(gpu.Unpack)?.named.source;
  const perWord = 32 / elementOf(share.type).bits;
  const lanes = shuffle?.attrs.lanes ?? [];
  const firsts = lanes.filter((_, lane) => lane % perWord === 0);
  const keepsWords =
    perWord > 1 &&
    shuffle?.operands[0] === shuffle?.operands[1] &&
    firsts.every((first) => first % perWord === 0) &&
    sameShape(
      lanes,
      firsts.flatMap((first) => upTo(perWord).map((place) => first + place)),
    );
  if (!words || !keepsWords) return builder.value(gpu.Pack, [share]);
  return pick(
    builder,
    words,
    firsts.map((first) => first / perWord),
  );
}

/** A zero that no driver can see through. */
export function opaqueZero(builder: Builder): Value {
  const isEmptyGrid = builder.compare("eq", builder.value(tt.NumPrograms, [], { axis: "x" }), 0);
  return builder.cast(arith.ExtUI, isEmptyGrid, i32);
}

/** Drivers drop a rounding that later steps undo, such as a conversion to f16 and back, unless this comes between. */
export function keepingRounding(builder: Builder, bits: Value): Value {
  return builder.or(bits, builder.splat(opaqueZero(builder), bits.type));
}

/** The sum of the weights that the bits of `number` pick. Neighbouring bits whose weights double move together. */
export function spread(builder: Builder, number: Value, weights: Bits): Value {
  let sum = builder.constant(0, number.type);
  for (let first = 0, end = 1; first < weights.length; first = end++) {
    if (weights[first] === 0) continue;
    while (weights[end] === 2 * weights[end - 1]) end++;
    const field = builder.and(builder.binary(arith.ShRUI, number, first), 2 ** (end - first) - 1);
    sum = builder.add(sum, builder.mul(field, weights[first]));
  }
  return sum;
}

/** The sum of the weights that the bits of this thread's number pick. */
export function threadOffset({ builder }: Thread, weights: Bits): Value {
  return spread(builder, builder.value(gpu.ThreadId, []), weights);
}

/** The index of each of this thread's elements, put through `map`. */
export function indicesOf(thread: Thread, layout: Layout, map: BitMap): Value {
  const { builder } = thread;
  const type = shareType(layout, i32);
  const first = builder.splat(threadOffset(thread, layout.threads.map(map)), type);
  return builder.add(first, builder.constant(combinations(layout.registers.map(map)), type));
}

/** Whether this thread is the first of those that hold the same elements, and its bits of `bits` are as in `index`. */
export function isOwner({ builder }: Thread, { threads }: Layout, bits: Bits = [], index = 0): Value {
  const tested = sumOf(threads.map((bit, position) => (bit === 0 || bits.includes(bit) ? 1 << position : 0)));
  const number = builder.and(builder.value(gpu.ThreadId, []), tested);
  return builder.compare("eq", number, positionIn(threads, index) & tested);
}

/** Each lane in a word of its own; an i64 gives its low words, then its high ones. */
export function toWords(builder: Builder, value: Value): Value[] {
  const { bits } = elementOf(value.type);
  const integer = builder.cast(arith.Bitcast, value, intType(bits));
  if (bits <= 32) return [builder.cast(arith.ExtUI, integer, i32)];
  return [integer, builder.binary(arith.ShRUI, integer, 32)].map((half) => builder.cast(arith.TruncI, half, i32));
}

/** Undoes `toWords`, and takes the words that it needs off the list. */
export function fromWords(builder: Builder, words: Value[], element: ScalarType): Value {
  const next = (): Value => words.shift() as Value;
  const wide = (): Value => builder.cast(arith.ExtUI, next(), i64);
  const integer =
    element.bits <= 32
      ? builder.cast(arith.TruncI, next(), intType(element.bits))
      : builder.or(wide(), builder.binary(arith.ShLI, wide(), 32));
  return builder.cast(arith.Bitcast, integer, element);
}

/** Applies to values of any types something that moves words about. */
export function viaWords(builder: Builder, values: readonly Value[], move: (words: Value[]) => Value[]): Value[] {
  const moved = move(values.flatMap((value) => toWords(builder, value)));
  return values.map(({ type }) => fromWords(builder, moved, elementOf(type)));
}
