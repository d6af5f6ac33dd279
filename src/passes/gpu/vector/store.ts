// view.store, as stores of words, and atomics for what is less than one.
import {
  arith,
  type Builder,
  elementOf,
  gpu,
  HALF_WORD,
  i32,
  type OpOf,
  type Value,
  type view,
} from "../../../ir/index.js";
import type { RunNotes } from "../runs.js";
import { either } from "./combine.js";
import { type AccessContext, eitherPath, inMemory, Places } from "./places.js";
import { isOwner, laneOf, reorder, slice, upTo } from "./shares.js";

export function store(context: AccessContext, op: OpOf<typeof view.Store>): void {
  const { builder } = context;
  const places = new Places(context, op);
  const { runs, runLength, bytes, order, layout } = places;
  const value = context.shareOf(op.named.value);
  const stored = builder.cast(arith.ExtUI, value, inMemory(elementOf(value.type)));
  const share = reorder(builder, stored, layout.registers, order.registers);
  const packed = places.holdsWords ? builder.value(gpu.Pack, [share]) : undefined;
  const fillsWords = runLength * bytes >= 4;
  const runAt = (first: number): Run => {
    const address = places.address(first);
    if (packed && fillsWords) return { address, words: packed, firstWord: (first * bytes) / 4 };
    return { address, words: builder.value(gpu.Pack, [slice(builder, share, first, runLength)]), firstWord: 0 };
  };

  const storeRun = (first: number, isOn: readonly Value[]): undefined => {
    const [run, lanes] = [runAt(first), isOn.slice(first, first + runLength)];
    const last = lanes.at(-1) as Value;
    if (lanes[0] === last) return storeWholeRun(builder, places, run, last);
    builder.ifElse(
      last,
      () => storeWholeRun(builder, places, run, builder.bool(true)),
      () => void builder.ifElse(lanes[0], () => storePartOfRun(builder, places, run, lanes)),
    );
  };

  /** Where alignment is not proven, it is tested: one plain store is far cheaper than two atomics for each element. */
  const storeWord = (first: number, isOn: readonly Value[]): void => {
    const address = places.address(first);
    const isAligned = builder.compare("eq", places.shiftAt(address), 0);
    const operands = [
      builder.bool(true),
      laneOf(builder, packed as Value, (first * bytes) / 4),
      places.unitAt(address),
    ];
    builder.ifElse(
      isOn.slice(first, first + 4 / bytes).reduce((all, on) => builder.and(all, on), isAligned),
      () => void builder.op(gpu.Store, operands, { binding: places.binding.number }),
      () => void upTo(4 / bytes, runLength).map((lane) => storeRun(first + lane, isOn)),
    );
  };

  const chain = (op.attrs as RunNotes)["gpu.chain"];
  if (packed && chain) {
    const owns = isOwner(context, layout);
    const isOn = places.testMask().map((on) => builder.and(on, owns));
    for (const first of upTo(places.count, 2)) {
      const pair = laneOf(builder, packed, first / 2);
      storeChainedPair(builder, places, { pair, address: places.address(first), chain }, isOn.slice(first));
    }
    return;
  }
  builder.ifElse(isOwner(context, layout), () =>
    eitherPath(builder, places, (isOn) => {
      if (packed && !fillsWords) for (const first of upTo(places.count, 4 / bytes)) storeWord(first, isOn);
      else for (const first of runs) storeRun(first, isOn);
      return [];
    }),
  );
}

/**
 * Each thread stores the word in which its pair of 16-bit elements starts. Where a row starts in the middle of a word,
 * that holds the second element of the thread before, and the chain's last element is left over.
 */
function storeChainedPair(
  builder: Builder,
  places: Places,
  { pair, address, chain }: { pair: Value; address: Value; chain: number },
  [firstIsOn, secondIsOn]: readonly Value[],
): void {
  const lane = builder.value(gpu.LaneId, []);
  const place = builder.and(lane, chain - 1);
  const second = builder.binary(arith.ShRUI, pair, 16);
  const before = builder.sub(lane, builder.binary(arith.MinUI, place, 1));
  const previous = builder.value(gpu.Shuffle, [builder.select(secondIsOn, second, -1), before]);
  const previousIsOn = builder.and(builder.compare("sge", previous, 0), builder.compare("ne", place, 0));
  const shifted = builder.or(builder.binary(arith.ShLI, pair, 16), builder.and(previous, 0xffff));

  const isAligned = builder.compare("eq", places.shiftAt(address), 0);
  const [unit, word] = [places.unitAt(address), builder.select(isAligned, pair, shifted)];
  const lowIsOn = builder.select(isAligned, firstIsOn, previousIsOn);
  const highIsOn = builder.select(isAligned, secondIsOn, firstIsOn);
  builder.op(gpu.Store, [builder.and(lowIsOn, highIsOn), word, unit], { binding: places.binding.number });

  // A subgroup runs the atomics of any of its threads, so half a word and a leftover share theirs where they can.
  const isHalf = builder.compare("ne", lowIsOn, highIsOn);
  const isLeft = builder.and(builder.and(secondIsOn, builder.not(isAligned)), builder.compare("eq", place, chain - 1));
  const half = [unit, word, builder.select(lowIsOn, 0xffff, ~0xffff)];
  const leftover = [builder.add(unit, 1), second, builder.int(0xffff)];
  const replace = ([at, fresh, bits]: readonly Value[]): undefined => replaceBits(builder, places, at, fresh, bits);
  builder.ifElse(builder.or(isHalf, isLeft), () => {
    replace(either(builder, isHalf, half, leftover));
    builder.ifElse(builder.and(isHalf, isLeft), () => replace(leftover));
  });
}

/** The data of a run starts at lane `firstWord` of `words`. */
interface Run {
  readonly address: Value;
  readonly words: Value;
  readonly firstWord: number;
}

function storeWholeRun(builder: Builder, places: Places, run: Run, isOn: Value): undefined {
  const { words: width, number } = places.binding;
  const runBytes = places.runLength * places.bytes;
  if (width === HALF_WORD)
    return void builder.op(gpu.Store, [isOn, laneOf(builder, run.words, 0), run.address], { binding: number });
  if (runBytes < 4)
    return void builder.ifElse(isOn, () => storeBits(builder, places, run, builder.int(2 ** (8 * runBytes) - 1)));
  for (const word of upTo(runBytes / 4, width)) {
    const first = run.firstWord + word;
    const unit = width === 1 ? laneOf(builder, run.words, first) : slice(builder, run.words, first, width);
    builder.op(gpu.Store, [isOn, unit, places.unitAt(run.address, word)], { binding: number });
  }
}

/** The lanes that are on come first. */
function storePartOfRun(builder: Builder, places: Places, run: Run, isOn: readonly Value[]): undefined {
  const { bytes, runLength, binding } = places;
  const perWord = Math.max(1, 4 / bytes);
  const bitsOn = (first: number): Value =>
    isOn
      .slice(first, first + perWord)
      .map((on, lane) => builder.select(on, (2 ** (8 * bytes) - 1) << (8 * bytes * lane), 0))
      .reduce((all, bits) => builder.or(all, bits));
  if (runLength * bytes < 4) return storeBits(builder, places, run, bitsOn(0));

  const attrs = { binding: binding.number };
  for (const word of upTo((runLength * bytes) / 4)) {
    const first = Math.floor((word * 4) / bytes);
    const place = [places.unitAt(run.address, word), ...places.wordAt(run.address, word)];
    const fresh = laneOf(builder, run.words, run.firstWord + word);
    if (bytes >= 4) builder.op(gpu.Store, [isOn[first], fresh, ...place], attrs);
    else if (binding.atomic)
      builder.ifElse(isOn[first], () => replaceBits(builder, places, place[0], fresh, bitsOn(first)));
    else {
      const bits = bitsOn(first);
      const kept = builder.and(builder.value(gpu.Load, [isOn[first], ...place], attrs, i32), builder.not(bits));
      builder.op(gpu.Store, [isOn[first], builder.or(kept, builder.and(fresh, bits)), ...place], attrs);
    }
  }
}

/** Stores the `bits` of a run that is shorter than a word. */
function storeBits(builder: Builder, places: Places, { address, words }: Run, bits: Value): undefined {
  const shifted = (value: Value): Value => builder.binary(arith.ShLI, value, places.shiftAt(address));
  return replaceBits(builder, places, places.unitAt(address), shifted(laneOf(builder, words, 0)), shifted(bits));
}

/** Other threads may be writing the rest of the word. */
function replaceBits(builder: Builder, { binding }: Places, unit: Value, fresh: Value, bits: Value): undefined {
  builder.op(gpu.Atomic, [builder.or(fresh, builder.not(bits)), unit], { binding: binding.number, kind: "and" });
  builder.op(gpu.Atomic, [builder.and(fresh, bits), unit], { binding: binding.number, kind: "or" });
}
