/** `m[k] = max(m[k], v)` in a forall means the same in any order of the trips, so on a shared cell it is atomic. */
import { pointerType, tt, type Value } from "../../ir/index.js";
import { apply, Native } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { type StatementOf, textOf } from "../syntax/ast.js";
import { cast, toOperand, typeOf } from "./convert.js";
import { resultType, sized } from "./dtypes.js";
import { isOwned } from "./forall.js";
import { assignTo, select } from "./indexing.js";
import { NdArray } from "./ndarray.js";
import { Trace } from "./trace.js";

type Extreme = "max" | "min";

/** Runs the assignment if it has this form, and says if it did. */
export function assignExtreme({ targets, value }: StatementOf<"assign">, frame: Frame): boolean {
  const [trace, [target]] = [Trace.of(frame), targets];
  if (!trace.loop || targets.length > 1 || target.kind !== "subscript") return false;
  if (value.kind !== "call" || value.callee.kind !== "name" || value.args.length !== 2) return false;
  const own = value.args.findIndex((argument) => textOf(argument.value) === textOf(target));
  if (own < 0 || value.args.some(({ name }) => name)) return false;
  const [callee, object] = [evaluate(value.callee, frame), evaluate(target.object, frame)];
  if (!(callee instanceof Native && object instanceof NdArray)) return false;
  const { name } = callee;
  if (name !== "max" && name !== "min") return false;

  const cell = object.viewed(select(object, evaluate(target.index, frame)).layout);
  const other = toOperand(trace, evaluate(value.args[1 - own].value, frame));
  frame.pointAt(target);
  const { dtype, shape } = cell;
  const keepsOrder = dtype.kind === "f" || resultType([cell, typeOf(other)]) === dtype;
  if (shape.length === 0 && keepsOrder && !isOwned(cell, trace.loop)) {
    updateAtomically(cell, name, cast(trace, other, dtype).read([]));
  } else {
    const operands = own === 0 ? [cell.frozen(), other] : [other, cell.frozen()];
    assignTo(cell, cell.layout, apply(callee, operands, frame));
  }
  return true;
}

function updateAtomically(
  { trace: { builder }, dtype, storage, layout }: NdArray,
  extreme: Extreme,
  term: Value,
): void {
  storage.expectWritable();
  const integer = sized("i", dtype.stored.bits);
  const address = builder.cast(tt.Bitcast, storage.address(layout), pointerType(integer.ir));
  const update = (kind: tt.AtomicKind, operand: Value): void =>
    void builder.op(tt.AtomicRMW, [address, operand], { kind, sem: "relaxed", scope: "gpu" });
  if (dtype.kind !== "f") {
    update(dtype.kind === "i" ? extreme : `u${extreme}`, storage.encode(term));
    return;
  }
  // The bits of positive floats are in order as signed integers, and those of negative ones in reverse as unsigned.
  // A NaN never wins, as in Python. A term that is not meant for an update becomes one that changes nothing.
  const isMax = extreme === "max";
  const number = builder.select(builder.compare("oeq", term, term), term, isMax ? -Infinity : Infinity);
  const bits = builder.cast(tt.Bitcast, number, integer.ir);
  const isNegative = builder.compare("slt", bits, 0);
  update(extreme, builder.select(isNegative, builder.constant(integer.range[isMax ? 0 : 1], integer.ir), bits));
  update(isMax ? "umin" : "umax", builder.select(isNegative, bits, isMax ? -1 : 0));
}
