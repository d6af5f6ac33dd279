/** Lowers the statements of a jit function. What is constant is carried out now; the rest becomes IR. */

import { tt } from "../../ir/index.js";
import { LIMITS } from "../../ir/limits.js";
import { isConstexprAnnotation } from "../python/annotations.js";
import { LimitError } from "../python/budget.js";
import { assign, evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import { OutOfScope } from "../python/names.js";
import { executeBlock, refuse } from "../python/statements.js";
import { asConstant, fail, isTruthy, type PyValue, Range, Sequence, toItems, toText } from "../python/values.js";
import { type Block, type Expression, type Statement, type StatementOf, textOf } from "../syntax/ast.js";
import { branch, toCondition } from "./branches.js";
import { cast } from "./casts.js";
import { int1 } from "./data-types.js";
import { lowerFor, lowerWhile } from "./loops.js";
import { type Cause, toRuntime } from "./structure.js";
import { builderOf, namingAfter, Tile, toTile } from "./tile.js";

/** How code ends, unless it just runs out: by returning, always or `when` a run-time condition holds. */
export interface Return {
  /** Undefined at the end of a function with no `return` there. */
  readonly value?: PyValue;
  readonly when?: Tile;
}

/** A statement, or the next trip of an unrolled loop. */
type Task = Statement | ((agenda: Agenda, frame: Frame) => Return | undefined);

/** What is left to do in the current region, the next task last. */
type Agenda = Task[];

export function lowerBlock(block: Block, frame: Frame): Return | undefined {
  return run(block.toReversed(), frame);
}

export function lowerFunctionBody(body: Block, frame: Frame): PyValue {
  return run([(): Return => ({}), ...body.toReversed()], frame)?.value ?? null;
}

function run(agenda: Agenda, frame: Frame): Return | undefined {
  for (let next = agenda.pop(); next; next = agenda.pop()) {
    const task = next;
    const ending =
      typeof task === "function" ? task(agenda, frame) : frame.within(task, () => lower(task, agenda, frame));
    if (!ending) continue;
    const { value, when } = ending;
    if (!when || agenda.length === 0) return ending;
    return branch(when, [() => ({ value }), (arm) => run(agenda, arm)], frame);
  }
  return undefined;
}

function schedule(agenda: Agenda, block: Block): void {
  for (let i = block.length - 1; i >= 0; i--) agenda.push(block[i]);
}

function lower(statement: Statement, agenda: Agenda, frame: Frame): Return | undefined {
  switch (statement.kind) {
    case "return": {
      const value = statement.value ? evaluate(statement.value, frame) : null;
      return { value: frame.origin.isLibrary ? value : toRuntime(value, frame, "return") };
    }
    case "if":
      return lowerIf(statement, agenda, frame);
    case "expression":
      if (!isFiller(statement.value)) evaluate(statement.value, frame);
      break;
    case "assign":
      lowerAssignment(statement, frame);
      break;
    case "for":
    case "while":
      lowerLoop(statement, agenda, frame);
      break;
    case "assert":
      lowerAssert(statement, frame);
      break;
    case "declare":
      declare(statement, frame);
      break;
    case "import":
    case "from":
    case "pass":
      executeBlock([statement], frame);
      break;
    case "break":
    case "continue":
      return fail(
        `'${statement.kind}' is not part of Triton`,
        "put the rest of the body under an if, or use a while loop",
      );
    case "raise":
      return fail(
        "this 'raise' is reached, and a kernel has no exceptions",
        "use tl.static_assert or tl.device_assert",
      );
    default:
      return refuse(statement, "in a jit function");
  }
  return undefined;
}

/** A docstring, or `...`. */
function isFiller(node: Expression): boolean {
  return node.kind === "string" || textOf(node) === "...";
}

function lowerAssert(statement: StatementOf<"assert">, frame: Frame): void {
  const condition = evaluate(statement.test, frame);
  const message = statement.message ? toText(evaluate(statement.message, frame)) : textOf(statement.test);
  frame.pointAt(statement);
  assertAtRuntime(condition, message, frame);
}

export function assertAtRuntime(condition: PyValue, message: string, frame: Frame): void {
  const test = condition instanceof Tile ? condition : isTruthy(condition);
  if (test === true) return;
  const builder = builderOf(frame);
  builder.op(tt.Assert, [cast(toTile(builder, test), int1).value], { message });
}

/** What `x: tl.constexpr` leaves in x, which makes the next assignment that of a constant. */
const DECLARED_CONSTEXPR = new OutOfScope("later");

function declare({ target, annotation }: StatementOf<"declare">, frame: Frame): void {
  if (target.kind === "name" && isConstexprAnnotation(annotation, frame)) assign(target, DECLARED_CONSTEXPR, frame);
}

/** What a variable holds once it is assigned this value. */
export function asAssigned(name: string, value: PyValue, frame: Frame, cause: Cause = "assignment"): PyValue {
  return frame.variables.local(name) === DECLARED_CONSTEXPR ? asConstant(value) : toRuntime(value, frame, cause);
}

function asStored(target: Expression, value: PyValue, frame: Frame): PyValue {
  const isItemwise = target.kind === "tuple" && value instanceof Sequence && target.items.length === value.items.length;
  if (!isItemwise) return asAssigned(textOf(target), value, frame);
  return value.with(value.items.map((item, i) => asStored(target.items[i], item, frame)));
}

function lowerAssignment({ targets, value: node, annotation }: StatementOf<"assign">, frame: Frame): void {
  const [first] = targets[0].kind === "tuple" ? targets[0].items : targets;
  namingAfter(first, frame, () => {
    const value = evaluate(node, frame);
    frame.pointAt(node);
    const isConstexpr = isConstexprAnnotation(annotation, frame);
    for (const target of targets)
      assign(target, isConstexpr ? asConstant(value) : asStored(target, value, frame), frame);
  });
}

/** Where an arm always returns, the rest of the region moves into the other arm, so no flag is needed. */
function lowerIf({ test, body, orElse }: StatementOf<"if">, agenda: Agenda, frame: Frame): Return | undefined {
  const value = asConstant(evaluate(test, frame));
  if (!(value instanceof Tile)) {
    schedule(agenda, isTruthy(value) ? body : orElse);
    return undefined;
  }
  frame.pointAt(test);
  const condition = frame.within(test, () => toCondition(value));
  const returns = (arm: Block): boolean => arm.at(-1)?.kind === "return";
  const rest = returns(body) || returns(orElse) ? agenda.splice(0) : [];
  const agendas = [body, orElse].map((arm) => [...(returns(arm) ? [] : rest), ...arm.toReversed()]);
  return branch(
    condition,
    agendas.map((tasks) => (inner) => run(tasks, inner)),
    frame,
  );
}

function lowerLoop(loop: StatementOf<"for" | "while">, agenda: Agenda, frame: Frame): void {
  if (loop.orElse.length > 0) fail("a loop in a jit function cannot have an 'else'");
  if (loop.kind === "while") lowerWhile(loop, frame);
  else {
    const iterable = evaluate(loop.iterable, frame);
    frame.pointAt(loop.iterable);
    if (iterable instanceof Range && iterable.loop === "rolled") lowerFor(loop, iterable, frame);
    else
      unroll(
        loop,
        frame.within(loop.iterable, () => tripsOf(iterable)),
        agenda,
      );
  }
}

function tripsOf(iterable: PyValue): readonly PyValue[] {
  if (!(iterable instanceof Range && iterable.length > LIMITS.unrolledTrips)) return toItems(iterable);
  const message = `the loop would be unrolled ${iterable.length} times, and the limit is ${LIMITS.unrolledTrips}`;
  throw new LimitError(message, undefined, "use range, which does not unroll");
}

function unroll(loop: StatementOf<"for">, items: readonly PyValue[], agenda: Agenda): void {
  let trips = 0;
  const nextTrip: Task = (remaining, frame) => {
    if (trips < items.length) {
      frame.within(loop.target, () => assign(loop.target, items[trips++], frame));
      remaining.push(nextTrip);
      schedule(remaining, loop.body);
    }
    return undefined;
  };
  agenda.push(nextTrip);
}
