/**
 * Loops. At the level of arrays they are unrolled. Inside `forall` all but the shortest become loops of the IR, whose
 * body is traced again until the variables that it carries keep their forms.
 */
import type { Value } from "../../ir/index.js";
import { spend } from "../python/budget.js";
import { evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { binary, compare } from "../python/operators.js";
import { fail, type PyValue, Range, toItems } from "../python/values.js";
import { type Block, namesBoundBy, type StatementOf, statementsIn } from "../syntax/ast.js";
import { branch, choose, readable, shortCircuit, toCondition } from "./branches.js";
import { cast, convert, type Operand, rangeOf, toOperand, typeOf } from "./convert.js";
import { bool, int32, int64 } from "./dtypes.js";
import { type Form, formOf, join, pack, unpack, widen } from "./forms.js";
import { BROKE, flag, LEFT, RESULT, RETURNED, resume } from "./jumps.js";
import { NdArray } from "./ndarray.js";
import { applyUnary } from "./operators.js";
import { hull, INT32, liesIn } from "./ranges.js";
import { assignTarget, executeBlock } from "./statements.js";
import { Trace } from "./trace.js";

type Loop = StatementOf<"for" | "while">;

/** Inside `forall`, a range of no more trips is unrolled, and so its counter may pick from a list. */
const UNROLLED_TRIPS = 8;
const COUNTER = "#counter";

export function executeWhile(loop: StatementOf<"while">, frame: Frame): void {
  const test = (inner: Frame): PyValue => evaluate(loop.test, inner);
  if (Trace.of(frame).loop) rollWhile(loop, frame, [], test, (inner) => executeTrip(loop, inner));
  else {
    while (flag(BROKE, frame) === false && frame.within(loop.test, () => toCondition(test(frame))))
      executeTrip(loop, frame);
  }
  finish(loop, frame);
}

export function executeFor(loop: StatementOf<"for">, iterable: PyValue, frame: Frame): void {
  const isShort = (range: Range): boolean =>
    range.bounds.every((bound) => typeof bound === "bigint") && range.length <= UNROLLED_TRIPS;
  if (Trace.of(frame).loop && iterable instanceof Range && !isShort(iterable)) rollFor(loop, iterable, frame);
  else {
    for (const item of frame.within(loop.iterable, () => [...toItems(iterable)])) {
      branch(
        flag(BROKE, frame),
        frame,
        () => {},
        (inner) => executeTrip(loop, resume(inner), item),
      );
    }
  }
  finish(loop, frame);
}

function executeTrip(loop: Loop, frame: Frame, item: PyValue = null): void {
  spend();
  if (loop.kind === "for") assignTarget(loop.target, item, frame);
  executeBlock(loop.body, frame);
  frame.variables.own.set(LEFT, false);
}

function finish({ orElse }: Loop, frame: Frame): void {
  const [broke, returned] = [flag(BROKE, frame), flag(RETURNED, frame)];
  for (const name of [LEFT, BROKE]) frame.variables.own.set(name, returned);
  if (orElse.length > 0)
    branch(
      broke,
      frame,
      () => {},
      (inner) => executeBlock(orElse, resume(inner)),
    );
}

function hasExit(body: Block): boolean {
  const inner = statementsIn(body);
  const nested = new Set(
    inner.flatMap((one) => (one.kind === "for" || one.kind === "while" ? statementsIn(one.body) : [])),
  );
  return inner.some((one) => one.kind === "return" || (one.kind === "break" && !nested.has(one)));
}

function rollFor(loop: StatementOf<"for">, range: Range, frame: Frame): void {
  const trace = Trace.of(frame);
  const [start, end, step] = range.bounds.map((bound): Operand => {
    const operand = toOperand(trace, bound);
    if (typeOf(operand).dtype.kind === "f") fail("the bounds of a range must be integers");
    return operand instanceof NdArray ? cast(trace, operand, int64).frozen().withRole("python") : BigInt(operand);
  });
  if (step === 0n) fail("the step of a range cannot be zero");
  if (typeof step === "bigint" && step > 0n && !hasExit(loop.body)) {
    const counters = hull([rangeOf(start)[0], rangeOf(end)[1] - 1n]);
    const type = liesIn(hull([...rangeOf(start), ...rangeOf(end), counters[1] + step]), INT32) ? int32 : int64;
    const [first, last, stride] = [start, end, step].map((bound) => cast(trace, bound, type).read());
    carry(loop, frame, [], ({ initial, enter, leave }) =>
      trace.builder.forLoop([first, last, stride], initial, (counter, carried) => {
        const inner = enter(carried);
        executeTrip(
          loop,
          inner,
          NdArray.of(trace, convert(trace, counter, type, int64), { dtype: int64, weak: true }, counters),
        );
        return leave(inner);
      }),
    );
    return;
  }
  const name = `${COUNTER}${loop.start}`;
  const counter = (inner: Frame): PyValue => inner.variables.local(name) ?? null;
  const stopsAt = (operator: "<" | ">") => (inner: Frame) => compare(operator, counter(inner), end, inner);
  frame.variables.own.set(name, start);
  rollWhile(
    loop,
    frame,
    [name],
    (inner) => choose(toCondition(compare(">", step, 0n, inner)), inner, stopsAt("<"), stopsAt(">")),
    (inner) => {
      const item = counter(inner);
      inner.variables.own.set(name, binary("+", item, step, inner));
      executeTrip(loop, inner, item);
    },
  );
  frame.variables.own.delete(name);
}

function rollWhile(
  loop: Loop,
  frame: Frame,
  more: readonly string[],
  test: (inner: Frame) => PyValue,
  trip: (inner: Frame) => void,
): void {
  const trace = Trace.of(frame);
  const { builder, ranges } = trace;
  const returns = statementsIn(loop.body).some(({ kind }) => kind === "return");
  const exits = returns ? [BROKE, RETURNED, RESULT] : hasExit(loop.body) ? [BROKE] : [];
  carry(loop, frame, [...more, ...exits], ({ initial, enter, leave, look }) => {
    let tested: ReadonlyMap<string, Form>;
    const before = (carried: Value[]): Value[] => {
      const inner = enter(carried);
      const broke = flag(BROKE, inner);
      const goesOn = toCondition(
        shortCircuit(typeof broke === "boolean" ? !broke : applyUnary("not", broke), true, inner, test),
      );
      const condition = cast(trace, goesOn, bool).read();
      tested = ranges.assuming(ranges.factsOf(condition, true), () => look(inner));
      return [condition, ...leave(inner)];
    };
    return builder.whileLoop(initial, before, (carried) => {
      const inner = resume(enter(carried));
      for (const [name, form] of tested) {
        const { value } = (inner.variables.local(name) as NdArray | undefined)?.storage ?? {};
        if (value && "dtype" in form && form.dtype.kind === "i" && form.range) ranges.narrow(value, form.range);
      }
      trip(inner);
      return leave(inner);
    });
  });
}

/** How the builder of a loop gets the variables in and out of its regions. */
interface Passage {
  readonly initial: readonly Value[];
  enter(carried: readonly Value[]): Frame;
  /** The forms that the variables have now. */
  look(inner: Frame): Map<string, Form>;
  leave(inner: Frame): Value[];
}

/** What has been traced rests on a guess that turned out wrong, and `owner` has a better one now. */
export class Retrace extends Error {
  constructor(readonly owner: object) {
    super("a loop must be traced again");
  }
}

/** The ops of an abandoned attempt belong to no block of the function. */
export function untilSettled<Result>(owner: object, attempt: () => Result): Result {
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof Retrace && error.owner === owner)) throw error;
    }
  }
}

function carry(loop: Loop, frame: Frame, more: readonly string[], build: (passage: Passage) => readonly Value[]): void {
  const trace = Trace.of(frame);
  const names = new Set([...statementsIn([loop]).flatMap(namesBoundBy), ...more]);
  const valueIn = ({ variables }: Frame, name: string): PyValue | undefined => readable(variables.local(name));
  const look = (inner: Frame): Map<string, Form> =>
    new Map(
      [...names].flatMap((name) => {
        const value = valueIn(inner, name);
        return value === undefined ? [] : [[name, formOf(trace, value)]];
      }),
    );
  const forms = look(frame);
  const packAll = (inner: Frame): Value[] =>
    [...forms].flatMap(([name, form]) => pack(trace, form, valueIn(inner, name)));
  const bind = (inner: Frame, values: readonly Value[], isBound: (name: string) => boolean): Frame => {
    const rest = [...values];
    for (const [name, form] of forms) {
      const value = unpack(trace, form, rest, name);
      if (isBound(name)) inner.variables.own.set(name, value);
    }
    return inner;
  };
  const leave = (inner: Frame): Value[] => {
    const wider = [...look(inner)].map(
      ([name, form]) => [name, widen(forms.get(name), join(trace, forms.get(name), form))] as const,
    );
    for (const [name, form] of wider) if (form) forms.set(name, form);
    if (wider.some(([, form]) => form)) throw new Retrace(forms);
    return packAll(inner);
  };
  // A variable that is hidden before the loop stays hidden until a trip assigns it.
  const enter = (carried: readonly Value[]): Frame =>
    bind(frame.nested(), carried, (name) => valueIn(frame, name) === frame.variables.local(name));
  const results = untilSettled(forms, () =>
    trace.ranges.assuming([], () => build({ initial: packAll(frame), enter, look, leave })),
  );
  bind(frame, results, () => true);
}
