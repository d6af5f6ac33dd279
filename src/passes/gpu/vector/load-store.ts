// view.load and view.store, as accesses to words. A tile that is wholly on takes a path with no masks.
import {
  arith,
  type Builder,
  elementOf,
  gpu,
  i1,
  i8,
  i32,
  isConstant,
  type Op,
  type ScalarType,
  type Value,
  vectorType,
} from "../../../ir/index.js";
import { type AccessContext, Places } from "./places.js";
import { concat, isOwner, laneOf, reorder, shareType, slice } from "./shares.js";

/** With fewer runs than this, testing each costs no more than testing the tile. */
const RUNS_WORTH_A_TEST = 4;

const upTo = (count: number, step = 1): number[] =>
  Array.from({ length: Math.ceil(count / step) }, (_, turn) => turn * step);

/** A bool takes a byte. */
const inMemory = (element: ScalarType): ScalarType => (element === i1 ? i8 : element);

function eitherPath(builder: Builder, places: Places, build: (path: "whole" | "masked") => Value[]): readonly Value[] {
  const { isWhole, runs, hasUniformRuns } = places;
  if (isWhole && isConstant(isWhole, 1)) return build("whole");
  if (!isWhole || (hasUniformRuns && runs.length < RUNS_WORTH_A_TEST)) return build("masked");
  return builder.ifElse(
    isWhole,
    () => build("whole"),
    () => build("masked"),
  );
}

/** The words that hold a run, as few loads as the binding allows. */
function loadWords(builder: Builder, places: Places, address: Value): Value[] {
  const { words, number } = places.binding;
  const count = Math.ceil((places.runLength * places.bytes) / 4);
  const load = (operands: Value[], width: number): Value =>
    builder.value(gpu.Load, operands, { binding: number }, width === 1 ? i32 : vectorType(width, i32));
  if (count >= words) return upTo(count, words).map((word) => load([places.unitAt(address, word)], words));
  return upTo(count).map((word) => load([places.unitAt(address), ...places.wordAt(address, word)], 1));
}

export function load(context: AccessContext, op: Op): Value {
  const { builder } = context;
  const places = new Places(context, op);
  const { runs, runLength, bytes, order, layout } = places;
  const element = elementOf(op.result.type);
  const [, mask, other] = op.operands;
  const runBytes = runLength * bytes;
  const wordsType = vectorType(Math.ceil(runBytes / 4), i32);

  const loadRun = (first: number, path: "whole" | "masked"): Value => {
    const read = (): Value[] => [concat(builder, loadWords(builder, places, places.address(first)))];
    if (path === "whole") return read()[0];
    // A run lies within one quad of the buffer, so all of it may be read if any of it is wanted.
    const tested = places.hasUniformRuns ? [0] : upTo(runLength);
    const isWanted = tested.map((lane) => places.isOn(first + lane)).reduce((any, on) => builder.or(any, on));
    return builder.ifElse(isWanted, read, () => [builder.constant(0, wordsType)])[0];
  };

  const unpack = (words: Value): Value => {
    const type = shareType(order, inMemory(element));
    if (runBytes >= 4) return builder.value(gpu.Unpack, [words], {}, type);
    const shifts = concat(
      builder,
      runs.map((first) => places.shiftAt(places.address(first))),
    );
    const padded = vectorType((runs.length * 4) / bytes, inMemory(element));
    const all = builder.value(gpu.Unpack, [builder.binary(arith.ShRUI, words, shifts)], {}, padded);
    return concat(
      builder,
      runs.map((_, run) => slice(builder, all, (run * 4) / bytes, runLength)),
    );
  };

  const [words] = eitherPath(builder, places, (path) => [
    concat(
      builder,
      runs.map((first) => loadRun(first, path)),
    ),
  ]);
  const stored = reorder(builder, unpack(words), order.registers, layout.registers);
  const share = element === i1 ? builder.compare("ne", stored, 0) : stored;
  // What is not read is zero. Anything else is filled in afterwards, which leaves the loads free to overlap.
  if (!mask || (places.hasUniformRuns && (!other || isConstant(other, 0)))) return share;
  return builder.select(context.shareOf(mask), share, other ? context.shareOf(other) : 0);
}

export function store(context: AccessContext, op: Op): void {
  const { builder } = context;
  const places = new Places(context, op);
  const { runs, runLength, bytes, order, layout } = places;
  const value = context.shareOf(op.operands[1]);
  const stored = builder.cast(arith.ExtUI, value, inMemory(elementOf(value.type)));
  const share = reorder(builder, stored, layout.registers, order.registers);
  const runWords = (runLength * bytes) / 4;
  const packed = places.holdsWords ? builder.value(gpu.Pack, [share]) : undefined;
  const wordsOf = (first: number): Value =>
    packed && runWords >= 1
      ? slice(builder, packed, (first * bytes) / 4, runWords)
      : builder.value(gpu.Pack, [slice(builder, share, first, runLength)]);

  const storeRun = (first: number, path: "whole" | "masked"): undefined => {
    const run = { address: places.address(first), words: wordsOf(first) };
    const all = (): undefined => storeWholeRun(builder, places, run);
    if (path === "whole") return all();
    const isOn = upTo(places.hasUniformRuns ? 1 : runLength).map((lane) => places.isOn(first + lane));
    const some = (): undefined => void builder.ifElse(isOn[0], () => storePartOfRun(builder, places, run, isOn));
    builder.ifElse(isOn.at(-1) as Value, all, places.hasUniformRuns ? undefined : some);
  };

  /** Where alignment is not proven, it is tested: one plain store is far cheaper than two atomics for each element. */
  const storeWord = (first: number, path: "whole" | "masked"): void => {
    const address = places.address(first);
    const tests = path === "whole" ? [] : upTo(4 / bytes).map((lane) => places.isOn(first + lane));
    const isPlain = tests.reduce((all, on) => builder.and(all, on), builder.compare("eq", places.shiftAt(address), 0));
    const word = laneOf(builder, packed as Value, (first * bytes) / 4);
    builder.ifElse(
      isPlain,
      () => void builder.op(gpu.Store, [word, places.unitAt(address)], { binding: places.binding.number }),
      () => void upTo(4 / bytes, runLength).map((lane) => storeRun(first + lane, path)),
    );
  };

  builder.ifElse(isOwner(context, layout), () =>
    eitherPath(builder, places, (path) => {
      if (runWords < 1 && places.holdsWords) for (const first of upTo(places.count, 4 / bytes)) storeWord(first, path);
      else for (const first of runs) storeRun(first, path);
      return [];
    }),
  );
}

interface Run {
  readonly address: Value;
  readonly words: Value;
}

function storeWholeRun(builder: Builder, places: Places, { address, words }: Run): undefined {
  const { words: width, number } = places.binding;
  const runBytes = places.runLength * places.bytes;
  if (runBytes < 4) return storeBits(builder, places, { address, words }, builder.int(2 ** (8 * runBytes) - 1));
  for (const word of upTo(runBytes / 4, width)) {
    const unit = width === 1 ? laneOf(builder, words, word) : slice(builder, words, word, width);
    builder.op(gpu.Store, [unit, places.unitAt(address, word)], { binding: number });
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
    builder.ifElse(isOn[first], () => {
      const place = [places.unitAt(run.address, word), ...places.wordAt(run.address, word)];
      const fresh = laneOf(builder, run.words, word);
      if (bytes >= 4) return void builder.op(gpu.Store, [fresh, ...place], attrs);
      const bits = bitsOn(first);
      if (binding.atomic) return replaceBits(builder, places, place[0], fresh, bits);
      const kept = builder.and(builder.value(gpu.Load, place, attrs, i32), builder.not(bits));
      return void builder.op(gpu.Store, [builder.or(kept, builder.and(fresh, bits)), ...place], attrs);
    });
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
