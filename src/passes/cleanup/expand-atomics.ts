/**
 * Turns atomic loads, stores and polls into read-modify-writes, the one kind of atomic that the targets know.
 *   before:  %v = tt.atomic_load %p; tt.atomic_poll %flag, %one
 *   after:   %v = tt.atomic_rmw or, %p, 0; scf.while (tt.atomic_rmw or, %flag, 0) != %one
 */
import {
  arith,
  Builder,
  definePass,
  i64,
  intType,
  type OpOf,
  pointerType,
  tt,
  type Value,
  withElement,
} from "../../ir/index.js";
import { anyLane } from "./any-lane.js";

/** The targets have no clock, so a timeout allows one more look for every 2 ** this many nanoseconds. */
const LOOK_TIME_BITS = 10;

export const expandAtomics = definePass(
  "expand-atomics",
  "Turns atomic loads, stores and polls into updates.",
  ({ body }) => {
    for (const op of body.walk()) {
      if (op.is(tt.AtomicLoad)) op.replaceWith([read(Builder.before(op), op, op.named.mask)]);
      else if (op.is(tt.AtomicPoll)) op.replaceWith([poll(op)]);
      else if (op.is(tt.AtomicStore)) {
        Builder.before(op).op(tt.AtomicRMW, op.operands, { ...op.attrs, kind: "exch" });
        op.erase();
      }
    }
  },
);

function read(builder: Builder, access: OpOf<typeof tt.AtomicLoad | typeof tt.AtomicPoll>, mask?: Value): Value {
  const { pointer } = access.named;
  const element = tt.pointeeOf(pointer.type);
  const bits = intType(element.bits);
  const operands = [
    builder.cast(tt.Bitcast, pointer, pointerType(bits)),
    builder.constant(0, withElement(pointer.type, bits)),
  ];
  const { result } = builder.op(tt.AtomicRMW, mask ? [...operands, mask] : operands, { ...access.attrs, kind: "or" });
  return builder.cast(tt.Bitcast, result, element);
}

/** A lane that has seen its value keeps that answer, whatever is stored later. */
function poll(op: OpOf<typeof tt.AtomicPoll>): Value {
  const { expected, timeout } = op.named;
  const builder = Builder.before(op);
  const patience = timeout
    ? [builder.binary(arith.ShRUI, builder.cast(arith.ExtUI, timeout, i64), LOOK_TIME_BITS)]
    : [];
  const look = ([waiting, ...looksLeft]: Value[]): Value[] => {
    const stillWaiting = builder.and(waiting, builder.compare("ne", read(builder, op, waiting), expected));
    const goesOn = looksLeft.reduce(
      (all, left) => builder.and(all, builder.compare("sgt", left, 0)),
      anyLane(builder, stillWaiting),
    );
    return [goesOn, stillWaiting, ...looksLeft];
  };
  const [waiting] = builder.whileLoop(
    [builder.constant(1, op.result.type), ...patience],
    look,
    ([lanes, ...looksLeft]) => [lanes, ...looksLeft.map((left) => builder.sub(left, 1))],
  );
  return builder.not(waiting);
}
