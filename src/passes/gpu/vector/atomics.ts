// WGSL has atomics on 32-bit integers alone. Floats and 16-bit values retry a compare-exchange on their word.
import {
  arith,
  type Builder,
  CompileError,
  elementOf,
  gpu,
  i32,
  type Op,
  type ScalarType,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { type AccessContext, Places } from "./places.js";
import { concat, fromWords, isOwner, laneOf, toWords } from "./shares.js";
import { exchange } from "./staging.js";

export function atomic(context: AccessContext, op: Op): Value {
  const { builder } = context;
  const places = new Places(context, op);
  const element = elementOf(op.result.type);
  if (element.bits === 64) demandSplittable(op);
  const operands = view.valuesOf(op).map(context.shareOf);
  const owns = isOwner(context, places.layout);
  const isOn = places.testMask();
  const found = places.runs.map((lane) => {
    const values = operands.map((share) => laneOf(builder, share, lane));
    const update = (): Value[] => [
      (element.bits === 64 ? updatePair : updateOne)(builder, op, places, places.address(lane), values),
    ];
    return builder.ifElse(builder.and(owns, isOn[lane]), update, () => [builder.constant(0, element)])[0];
  });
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

function updateOne(builder: Builder, op: Op, places: Places, address: Value, values: readonly Value[]): Value {
  const element = elementOf(values[0].type);
  const kind = op.is(view.AtomicRMW) ? op.attrs.kind : undefined;
  const bitsOf = (value: Value): Value => toWords(builder, value)[0];
  // A binding has one sign, so a comparison of the other sign has to be retried too.
  const isForeign = places.binding.atomic === "signed" && (kind === "umin" || kind === "umax");
  if (element.bits === 32 && kind !== "fadd" && !isForeign) {
    const operands = [...values.map(bitsOf), places.unitAt(address)];
    const binding = places.binding.number;
    const found = kind
      ? builder.value(gpu.Atomic, operands, { binding, kind })
      : builder.value(gpu.CompareExchange, operands, { binding });
    return fromWords(builder, [found], element);
  }
  return retry(builder, places, address, element, (old) => {
    if (kind) return kind === "exch" ? values[0] : builder.value(tt.ATOMIC_COMBINERS[kind], [old, values[0]]);
    return builder.select(builder.compare("eq", bitsOf(old), bitsOf(values[0])), values[1], old);
  });
}

/** Replaces an element by `change` of it, and tries again if its word has changed meanwhile. Gives the old element. */
function retry(
  builder: Builder,
  places: Places,
  address: Value,
  element: ScalarType,
  change: (old: Value) => Value,
): Value {
  const attrs = { binding: places.binding.number };
  const [unit, shift] = [places.unitAt(address), places.shiftAt(address)];
  const elementIn = (word: Value): Value => fromWords(builder, [builder.binary(arith.ShRUI, word, shift)], element);
  const others = builder.not(builder.binary(arith.ShLI, 2 ** (8 * places.bytes) - 1, shift));
  const [last] = builder.whileLoop(
    [builder.value(gpu.Load, [builder.bool(true), unit], attrs, i32)],
    ([seen]) => {
      const changed = builder.binary(arith.ShLI, toWords(builder, change(elementIn(seen)))[0], shift);
      const found = builder.value(
        gpu.CompareExchange,
        [seen, builder.or(builder.and(seen, others), changed), unit],
        attrs,
      );
      return [builder.compare("ne", found, seen), found];
    },
    (found) => found,
  );
  return elementIn(last);
}
