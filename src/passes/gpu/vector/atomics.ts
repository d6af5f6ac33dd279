// WGSL has atomics on 32-bit integers alone. Floats and 16-bit values retry a compare-exchange on their word.
import {
  arith,
  type Builder,
  CompileError,
  elementOf,
  gpu,
  i32,
  type Op,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { type AccessContext, Places } from "./places.js";
import { concat, fromWords, isOwner, laneOf, toWords, upTo } from "./shares.js";
import { exchange } from "./staging.js";

/** An attempt is a trip to memory and back, so a thread has this many on their way at once. */
const BATCH = 8;

/** One lane of an atomic. */
interface Update {
  readonly isOn: Value;
  readonly address: Value;
  readonly values: readonly Value[];
}

export function atomic(context: AccessContext, op: Op): Value {
  const { builder } = context;
  const places = new Places(context, op);
  const element = elementOf(op.result.type);
  if (element.bits === 64) demandSplittable(op);
  const operands = view.valuesOf(op).map(context.shareOf);
  const owns = isOwner(context, places.layout);
  const lanes = places.testMask().map((isOn, lane) => ({
    isOn: builder.and(owns, isOn),
    address: places.address(lane),
    values: operands.map((share) => laneOf(builder, share, lane)),
  }));
  const direct = ({ isOn, address, values }: Update): Value => {
    const update = (): Value[] => [
      (element.bits === 64 ? updatePair : updateWord)(builder, op, places, address, values),
    ];
    return builder.ifElse(isOn, update, () => [builder.constant(0, element)])[0];
  };
  const found = needsRetries(op, places)
    ? upTo(lanes.length, BATCH).flatMap((first) => retry(builder, op, places, lanes.slice(first, first + BATCH)))
    : lanes.map(direct);
  const share = concat(builder, found);
  const needsCopies = op.result.users.size > 0 && places.layout.threads.includes(0);
  return needsCopies ? exchange(context, [share], places.layout, places.layout)[0] : share;
}

/** A sum or a bitwise update comes out right when done a word at a time, though what it finds there may be torn. */
function demandSplittable(op: Op): void {
  if (op.is(view.AtomicRMW) && ["add", "and", "or", "xor"].includes(op.attrs.kind) && op.result.users.size === 0)
    return;
  throw new CompileError(
    "WebGPU has no 64-bit atomics; only add, and, or and xor work, and only if their result is unused",
    op.location,
    "use 32-bit integers, or run this kernel with --target wasm",
  );
}

function updatePair(builder: Builder, op: Op, places: Places, address: Value, [value]: readonly Value[]): Value {
  const attrs = { binding: places.binding.number, kind: op.attrs.kind as tt.AtomicKind };
  const [low, high] = toWords(builder, value);
  const before = builder.value(gpu.Atomic, [low, places.unitAt(address)], attrs);
  const carries = attrs.kind === "add" ? builder.compare("ult", builder.add(before, low), low) : builder.bool(false);
  builder.op(
    gpu.Atomic,
    [builder.add(high, builder.cast(arith.ExtUI, carries, i32)), places.unitAt(address, 1)],
    attrs,
  );
  return builder.constant(0, value.type);
}

const kindOf = (op: Op): tt.AtomicKind | undefined => (op.is(view.AtomicRMW) ? op.attrs.kind : undefined);
const bitsOf = (builder: Builder, value: Value): Value => toWords(builder, value)[0];

function needsRetries(op: Op, { binding, bytes }: Places): boolean {
  const kind = kindOf(op);
  // A binding has one sign, so a comparison of the other sign has to be retried too.
  const isForeign = binding.atomic === "signed" && (kind === "umin" || kind === "umax");
  return bytes < 4 || kind === "fadd" || isForeign;
}

function updateWord(builder: Builder, op: Op, places: Places, address: Value, values: readonly Value[]): Value {
  const operands = [...values.map((value) => bitsOf(builder, value)), places.unitAt(address)];
  const [kind, binding] = [kindOf(op), places.binding.number];
  const found = kind
    ? builder.value(gpu.Atomic, operands, { binding, kind })
    : builder.value(gpu.CompareExchange, operands, { binding });
  return fromWords(builder, [found], elementOf(op.result.type));
}

function updated(builder: Builder, op: Op, old: Value, [first, second]: readonly Value[]): Value {
  const kind = kindOf(op);
  if (kind) return kind === "exch" ? first : builder.value(tt.ATOMIC_COMBINERS[kind], [old, first]);
  return builder.select(builder.compare("eq", bitsOf(builder, old), bitsOf(builder, first)), second, old);
}

/** Replaces each element in its word, and tries again with those whose word has changed meanwhile. Gives the old ones. */
function retry(builder: Builder, op: Op, places: Places, updates: readonly Update[]): Value[] {
  const attrs = { binding: places.binding.number };
  const elementIn = (word: Value, { address }: Update): Value =>
    fromWords(builder, [builder.binary(arith.ShRUI, word, places.shiftAt(address))], elementOf(op.result.type));
  const attempt = (update: Update, seen: Value, isPending: Value): Value => {
    const shift = places.shiftAt(update.address);
    const fresh = bitsOf(builder, updated(builder, op, elementIn(seen, update), update.values));
    const others = builder.and(seen, builder.not(builder.binary(arith.ShLI, 2 ** (8 * places.bytes) - 1, shift)));
    const word = builder.or(others, builder.binary(arith.ShLI, fresh, shift));
    return builder.value(gpu.TryExchange, [isPending, seen, word, places.unitAt(update.address)], attrs);
  };
  const first = updates.map(({ isOn, address }) => builder.value(gpu.Load, [isOn, places.unitAt(address)], attrs, i32));
  const last = builder.whileLoop(
    [...first, ...updates.map(({ isOn }) => isOn)],
    (carried) => {
      const [seen, pending] = [carried.slice(0, updates.length), carried.slice(updates.length)];
      const found = updates.map((update, turn) => attempt(update, seen[turn], pending[turn]));
      const failed = found.map((word, turn) => builder.compare("ne", word, seen[turn]));
      return [failed.reduce((any, one) => builder.or(any, one)), ...found, ...failed];
    },
    (carried) => carried,
  );
  return updates.map((update, turn) => elementIn(last[turn], update));
}
