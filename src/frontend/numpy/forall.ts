/** `for i in tilec.forall(n)`: the body becomes scalar `ttir`, and `+=` on a cell that trips share becomes an atomic. */

import { array, elementCount, i32, named, type Shape, tt, type Value } from "../../ir/index.js";
import { augmentationOf } from "../python/changes.js";
import type { Frame } from "../python/frame.js";
import { binary } from "../python/operators.js";
import * as py from "../python/values.js";
import { fail, isNumber, type PyValue } from "../python/values.js";
import {
  type BinaryOperator,
  type ExpressionOf,
  namesBoundBy,
  namesInTarget,
  type StatementOf,
  statementsIn,
  textOf,
} from "../syntax/ast.js";
import { cast, convert, type Operand, toOperand, typeOf } from "./convert.js";
import type { Forall } from "./decorator.js";
import { int32, int64, resultType, type Typed } from "./dtypes.js";
import { applyUfunc } from "./elementwise.js";
import { Unavailable } from "./forms.js";
import { BROKE, flag, resume } from "./jumps.js";
import type { Layout } from "./layout.js";
import { executeFor, Retrace, untilSettled } from "./loops.js";
import { NdArray } from "./ndarray.js";
import { assignTarget, executeBlock } from "./statements.js";
import { checkSize, type Storage } from "./storage.js";
import { type OpenLoop, Trace } from "./trace.js";

const CARRIED = new Unavailable(
  "another trip of the forall may have assigned it, and trips run in any order",
  "assign it first in each trip, or only add to it with +=",
);
const LEFT_BEHIND = new Unavailable("a forall assigns it, and its trips run in any order", "store it in an array");

export function executeForall(loop: StatementOf<"for">, { sizes }: Forall, frame: Frame): void {
  const trace = Trace.of(frame);
  if (trace.loop) {
    // The outer loop has taken the lanes, and plain order is one of the orders allowed.
    if (sizes.length > 1)
      fail("a forall inside another is not supported with more than one size", "nest loops over range");
    executeFor(loop, new py.Range([0n, sizes[0], 1n], "rolled"), frame);
    return;
  }
  const shape = sizes.map((size) => Math.max(0, Number(py.toInt(size, "a size of forall"))));
  checkSize(shape);
  if (elementCount(shape) > 0) {
    const totals = totalsOf(loop, frame);
    const shared = new Set<Storage>();
    untilSettled(shared, () => traceBody(loop, shape, totals, shared, frame));
    for (const name of statementsIn([loop]).flatMap(namesBoundBy)) {
      if (!holdsArray(name, loop, frame)) frame.variables.own.set(name, totals.get(name)?.result() ?? LEFT_BEHIND);
    }
  }
  executeBlock(loop.orElse, frame);
}

function traceBody(
  loop: StatementOf<"for">,
  shape: Shape,
  totals: ReadonlyMap<string, Total>,
  shared: Set<Storage>,
  frame: Frame,
): void {
  const trace = Trace.of(frame);
  const { builder } = trace;
  const inner = resume(frame.nested());
  for (const name of statementsIn(loop.body).flatMap(namesBoundBy)) {
    if (frame.variables.local(name) !== undefined && !holdsArray(name, loop, frame))
      inner.variables.own.set(name, totals.get(name) ?? CARRIED);
  }
  frame.pointAt(loop.iterable);
  const { location } = builder;
  const body = builder.region(
    shape.map(() => i32),
    (indices) => {
      const names = namesInTarget(loop.target);
      const items = indices.map((index, axis) => {
        const wide = convert(trace, named(names[axis], index), int32, int64);
        return NdArray.of(trace, wide, { dtype: int64, weak: true }, [0n, BigInt(shape[axis] - 1)]);
      });
      const run = (): void => {
        assignTarget(loop.target, items.length === 1 ? items[0] : py.tuple(items), inner);
        executeBlock(loop.body, inner);
        if (flag(BROKE, inner) !== false)
          fail("'break' and 'return' cannot leave a forall, whose trips run in any order", "use continue");
      };
      trace.inBody(run, { indices: indices.filter((_, axis) => shape[axis] > 1), shared, owned: new Map() });
      return [];
    },
  );
  builder.location = location;
  builder.op(array.Forall, [], { shape }, [], [body]);
  trace.loaded.clear();
}

/** The right side of `x += y`, or of `x = x + y` with an operator that reduces. For one number, the two mean the same. */
export function updateOf(statement: StatementOf<"assign">): ExpressionOf<"binary"> | undefined {
  const { targets, value } = statement;
  if (targets.length > 1 || value.kind !== "binary" || !ATOMICS[value.operator]) return augmentationOf(statement);
  return textOf(value.left) === textOf(targets[0]) ? value : undefined;
}

function isOnlyBoundBy(match: typeof updateOf, name: string, loop: StatementOf<"for">): boolean {
  const binders = statementsIn([loop]).filter((statement) => namesBoundBy(statement).includes(name));
  return binders.every((statement) => statement.kind === "assign" && match(statement));
}

/** `+=` changes an array in place, and leaves its variable alone. */
function holdsArray(name: string, loop: StatementOf<"for">, { variables }: Frame): boolean {
  const value = variables.local(name);
  return value instanceof NdArray && value.role === "array" && isOnlyBoundBy(augmentationOf, name, loop);
}

function totalsOf(loop: StatementOf<"for">, frame: Frame): Map<string, Total> {
  const totals = new Map<string, Total>();
  for (const name of statementsIn(loop.body).flatMap(namesBoundBy)) {
    const value = frame.variables.local(name) ?? null;
    const isScalar = isNumber(value) || (value instanceof NdArray && value.role !== "array");
    if (isScalar && isOnlyBoundBy(updateOf, name, loop)) totals.set(name, new Total(Trace.of(frame), value));
  }
  return totals;
}

/** A number from before the loop, to which the trips only add. Meanwhile it is a cell in memory. */
export class Total extends Unavailable {
  private type: Typed;
  private cell: NdArray | undefined;

  constructor(
    private readonly trace: Trace,
    private readonly initial: Operand,
  ) {
    super("the trips of the forall are still adding to it", "read it after the loop");
    this.type = typeOf(initial);
  }

  add(operator: BinaryOperator, value: PyValue, frame: Frame): void {
    const { trace } = this;
    const { dtype, weak } = typeOf(
      toOperand(
        trace,
        binary(
          operator,
          this.cell?.frozen().withRole(this.type.weak ? "python" : "scalar") ?? this.initial,
          value,
          frame,
        ),
      ),
    );
    const isSettled = !this.cell || (dtype === this.type.dtype && !weak === !this.type.weak);
    if (!this.cell || !isSettled) {
      this.type = { dtype, weak };
      this.cell = trace.outside(() => cast(trace, this.initial, dtype).frozen());
      trace.outside(() => this.cell?.storage.memory());
    }
    if (!isSettled) throw new Retrace((trace.loop as OpenLoop).shared);
    if (!accumulate(this.cell, operator, value, frame))
      fail(`'${operator}=' is not supported as a reduction over a forall`, "use += or -=");
  }

  result(): PyValue {
    return this.cell?.frozen().withRole(this.type.weak ? "python" : "scalar") ?? this.initial;
  }
}

const ATOMICS: Partial<Record<BinaryOperator, tt.AtomicKind>> = {
  "+": "add",
  "-": "add",
  "&": "and",
  "|": "or",
  "^": "xor",
};

/** Does `cell += operand` atomically, unless it is no such operation or no other trip can reach the cell. Says if it did. */
export function accumulate(cell: NdArray, operator: BinaryOperator, operand: PyValue, frame: Frame): boolean {
  const trace = Trace.of(frame);
  const { dtype, storage, layout } = cell;
  const term = toOperand(trace, operand);
  const kind = dtype.kind === "b" && operator === "+" ? "or" : ATOMICS[operator];
  const keepsKind = (resultType([cell, typeOf(term)]).kind === "f") === (dtype.kind === "f");
  if (!kind || !keepsKind || (dtype.kind === "f" && kind !== "add") || isOwned(cell, trace.loop as OpenLoop))
    return false;
  storage.expectWritable();
  const converted = cast(trace, term, dtype);
  const value = storage.encode((operator === "-" ? applyUfunc(trace, "negative", [converted]) : converted).read([]));
  const attrs = { kind: dtype.kind === "f" ? "fadd" : kind, sem: "relaxed", scope: "gpu" } as const;
  trace.builder.op(tt.AtomicRMW, [storage.address(layout), value], attrs);
  return true;
}

/** As in `p[i, 0]` and `p[i, k]`: the trip's indices pick a record, and the others only a field of it. */
function staysInRecord({ offset, lookups }: Layout, indices: readonly Value[], strides: readonly number[]): boolean {
  const size = Math.min(...strides);
  const others = lookups.filter(({ index }) => !indices.includes(index));
  const last = others.reduce((sum, { bound, stride }) => sum + (bound - 1) * stride, offset);
  const isPlain = others.length + indices.length === lookups.length && others.every(({ stride }) => stride >= 0);
  return isPlain && last < size && strides.every((stride) => stride % size === 0);
}

/** Each index of the loop picks along an axis of its own, the same one in every `+=` on this memory. */
export function isOwned({ storage, layout }: NdArray, { indices, shared, owned }: OpenLoop): boolean {
  if (shared.has(storage)) return false;
  const strides = indices.map((wanted) => layout.lookups.find(({ index }) => index === wanted)?.stride ?? 0);
  const place = `${layout.lookups.map(({ bound, stride }) => [bound, stride])} ${layout.offset}`;
  const key = `${strides} ${staysInRecord(layout, indices, strides) ? "" : place}`;
  const earlier = owned.get(storage);
  if (!strides.includes(0) && (earlier ?? key) === key) {
    owned.set(storage, key);
    return true;
  }
  shared.add(storage);
  if (earlier) throw new Retrace(shared);
  return false;
}
