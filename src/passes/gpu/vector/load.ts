// view.load, as loads of words.
import {
  arith,
  type Builder,
  elementOf,
  gpu,
  HALF_WORD,
  i1,
  i32,
  isConstant,
  type OpOf,
  type Value,
  vectorType,
  type view,
} from "../../../ir/index.js";
import type { RunNotes } from "../runs.js";
import { type AccessContext, eitherPath, inMemory, Places } from "./places.js";
import { concat, fromWords, reorder, shareType, slice, upTo } from "./shares.js";

const anyOf = (builder: Builder, tests: readonly Value[]): Value =>
  [...new Set(tests)].reduce((any, test) => builder.or(any, test));

const wordsPerRun = ({ runLength, bytes }: Places): number => Math.ceil((runLength * bytes) / 4);

/** The words that hold a run, in as few loads as the binding allows. */
function loadWords(builder: Builder, places: Places, address: Value, isWanted: Value): Value[] {
  const { words, number } = places.binding;
  const count = wordsPerRun(places);
  const load = (place: Value[], width: number): Value =>
    builder.value(gpu.Load, [isWanted, ...place], { binding: number }, width === 1 ? i32 : vectorType(width, i32));
  if (words === HALF_WORD) return [load([address], 1)];
  if (count >= words) return upTo(count, words).map((word) => load([places.unitAt(address, word)], words));
  return upTo(count).map((word) => load([places.unitAt(address), ...places.wordAt(address, word)], 1));
}

/**
 * Drivers wait for each guarded load from a written array before they start the next. So one guard serves all of a
 * thread's runs, and those that are not wanted read one that is.
 */
function loadTogether(builder: Builder, places: Places, wanted: readonly Value[]): Value {
  const addresses = places.runs.map((first) => places.address(first));
  const spare = addresses.reduce((found, address, run) => builder.select(wanted[run], address, found));
  const chosen = addresses.map((address, run) => builder.select(wanted[run], address, spare));
  const zeros = builder.constant(0, vectorType(wordsPerRun(places), i32));
  const loaded = builder.ifElse(
    anyOf(builder, wanted),
    () => chosen.map((address) => concat(builder, loadWords(builder, places, address, builder.bool(true)))),
    () => chosen.map(() => zeros),
  );
  return concat(
    builder,
    loaded.map((words, run) => builder.select(wanted[run], words, zeros)),
  );
}

/** A run that is not wanted reads the start of the binding. Behind a guard, drivers would copy it, and so wait for it. */
function loadUnguarded(builder: Builder, places: Places, wanted: readonly Value[]): Value {
  const addresses = places.runs.map((first, run) => builder.select(wanted[run], places.address(first), 0));
  return concat(
    builder,
    addresses.flatMap((address) => loadWords(builder, places, address, builder.bool(true))),
  );
}

export function load(context: AccessContext, op: OpOf<typeof view.Load>): Value {
  const { builder } = context;
  const places = new Places(context, op);
  const { runs, runLength, bytes, order, layout } = places;
  const element = elementOf(op.result.type);
  const { mask, other } = op.named;
  const runBytes = runLength * bytes;
  const isUnfilled = (op.attrs as RunNotes)["gpu.unfilled"];

  // A run lies within one quad of the buffer, so all of it may be read if any of it is wanted.
  const loadRuns = (isOn: readonly Value[]): Value => {
    const wanted = runs.map((first) => anyOf(builder, isOn.slice(first, first + runLength)));
    if (isUnfilled && places.binding.access === "read") return loadUnguarded(builder, places, wanted);
    const isGuarded = runs.length > 1 && wanted.some((isWanted) => !isConstant(isWanted, 1));
    if (places.binding.access !== "read" && isGuarded) return loadTogether(builder, places, wanted);
    return concat(
      builder,
      runs.flatMap((first, run) => loadWords(builder, places, places.address(first), wanted[run])),
    );
  };

  const unpack = (words: Value): Value => {
    const type = shareType(order, inMemory(element));
    if (runBytes >= 4) return builder.value(gpu.Unpack, [words], {}, type);
    if (places.binding.words === HALF_WORD) return fromWords(builder, [words], element);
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

  const [words] = isUnfilled ? [loadRuns(places.testMask())] : eitherPath(builder, places, (isOn) => [loadRuns(isOn)]);
  const stored = reorder(builder, unpack(words), order.registers, layout.registers);
  const share = element === i1 ? builder.compare("ne", stored, 0) : stored;
  // What is not read is zero. Anything else is filled in afterwards, which leaves the loads free to overlap.
  if (!mask || isUnfilled || (places.hasUniformRuns && (!other || isConstant(other, 0)))) return share;
  return builder.select(context.shareOf(mask), share, other ? context.shareOf(other) : 0);
}
