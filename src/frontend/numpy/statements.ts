/** Runs the statements of a function of arrays, and of the helpers that it calls. */

import { tt } from "../../ir/index.js";
import { namingAfter } from "../lower/tile.js";
import { augmentationOf } from "../python/changes.js";
import { assign, evaluate } from "../python/expressions.js";
import type { Frame } from "../python/frame.js";
import type { PyFunction } from "../python/functions.js";
import { binary, subscript } from "../python/operators.js";
import * as host from "../python/statements.js";
import { type CallArguments, describe, fail, type PyValue, Sequence, toItems, toText } from "../python/values.js";
import {
  type BinaryOperator,
  type Block,
  type Expression,
  type ExpressionOf,
  type Statement,
  type StatementOf,
  textOf,
} from "../syntax/ast.js";
import { branch, toCondition } from "./branches.js";
import { toArray } from "./convert.js";
import { Forall } from "./decorator.js";
import { castsWithinKind } from "./dtypes.js";
import { assignExtreme } from "./extremes.js";
import { accumulate, executeForall, Total, updateOf } from "./forall.js";
import { Unavailable } from "./forms.js";
import { assignIndexed, assignTo, assignWhere, isMask, select } from "./indexing.js";
import { flag, LEFT, RESULT, resume, SET_BY } from "./jumps.js";
import { executeFor, executeWhile } from "./loops.js";
import { NdArray } from "./ndarray.js";
import { Trace } from "./trace.js";

export function callFunction(callee: PyFunction, args: CallArguments, caller: Frame): PyValue {
  const frame = resume(callee.enter(args, caller, "arrays"));
  const { node } = callee;
  const { builder } = Trace.of(caller);
  const { location } = builder;
  if (node.kind === "lambda") return evaluate(node.body, frame);
  executeBlock(node.body, frame);
  builder.location = location;
  const result = frame.variables.own.get(RESULT) ?? null;
  return result instanceof Unavailable ? fail(`${callee.name} has no result: ${result.description}`) : result;
}

export function executeBlock(block: Block, frame: Frame): void {
  for (const [index, statement] of block.entries()) {
    frame.within(statement, () => execute(statement, frame));
    const left = flag(LEFT, frame);
    if (left === false) continue;
    if (index + 1 < block.length)
      branch(
        left,
        frame,
        () => {},
        (rest) => executeBlock(block.slice(index + 1), resume(rest)),
      );
    return;
  }
}

function execute(statement: Statement, frame: Frame): void {
  frame.pointAt(statement);
  switch (statement.kind) {
    case "expression":
      if (statement.value.kind !== "string") evaluate(statement.value, frame);
      break;
    case "assign":
      executeAssignment(statement, frame);
      break;
    case "if": {
      const condition = frame.within(statement.test, () => toCondition(evaluate(statement.test, frame)));
      branch(
        condition,
        frame,
        (arm) => executeBlock(statement.body, arm),
        (arm) => executeBlock(statement.orElse, arm),
      );
      break;
    }
    case "for": {
      const iterable = evaluate(statement.iterable, frame);
      frame.pointAt(statement.iterable);
      if (iterable instanceof Forall) executeForall(statement, iterable, frame);
      else executeFor(statement, iterable, frame);
      break;
    }
    case "while":
      executeWhile(statement, frame);
      break;
    case "return":
    case "break":
    case "continue":
      if (statement.kind === "return")
        frame.variables.own.set(RESULT, statement.value ? evaluate(statement.value, frame) : null);
      for (const name of SET_BY[statement.kind]) frame.variables.own.set(name, true);
      break;
    case "assert":
      executeAssert(statement, frame);
      break;
    case "with":
      executeBlock(statement.body, frame);
      break;
    case "raise":
      fail(`${textOf(statement).split("\n")[0]} is reached`);
      break;
    case "def":
    case "class":
    case "import":
    case "from":
    case "declare":
    case "pass":
      host.executeBlock([statement], frame);
      break;
    default:
      host.refuse(statement, "in a @tilec.jit function");
  }
}

function executeAssert(statement: StatementOf<"assert">, frame: Frame): void {
  const { test, message } = statement;
  const { builder, loop } = Trace.of(frame);
  const condition = toCondition(evaluate(test, frame));
  if (condition === true) return;
  const text = message ? toText(evaluate(message, frame)) : textOf(test);
  if (!loop || frame.origin.isLibrary) fail(frame.origin.isLibrary ? text : `an assertion fails: ${text}`);
  frame.pointAt(statement);
  builder.op(tt.Assert, [condition ? condition.read() : builder.bool(false)], { message: text });
}

function executeAssignment(statement: StatementOf<"assign">, frame: Frame): void {
  namingAfter(statement.targets[0], frame, () => {
    const augmentation = augmentationOf(statement) ?? reductionOf(statement, frame);
    if (augmentation) return augment(augmentation, frame);
    if (assignExtreme(statement, frame)) return;
    const value = evaluate(statement.value, frame);
    for (const target of statement.targets) assignTarget(target, value, frame);
  });
}

/** In a forall, `x = x + y` may add to a number that other trips add to. */
function reductionOf(statement: StatementOf<"assign">, frame: Frame): ExpressionOf<"binary"> | undefined {
  const update = Trace.of(frame).loop && updateOf(statement);
  const target = update?.left;
  if (target?.kind === "name") return frame.variables.local(target.name) instanceof Total ? update : undefined;
  return target?.kind === "subscript" && evaluate(target.object, frame) instanceof NdArray ? update : undefined;
}

export function assignTarget(target: Expression, value: PyValue, frame: Frame): void {
  frame.within(target, () => {
    const parts = target.kind === "tuple" || target.kind === "list" ? target.items : [];
    if (parts.some(({ kind }) => kind === "subscript")) {
      const items = toItems(value);
      if (items.length !== parts.length) fail(`${items.length} values cannot be unpacked into ${parts.length} places`);
      for (const [index, part] of parts.entries()) assignTarget(part, items[index], frame);
      return;
    }
    const object = target.kind === "subscript" ? evaluate(target.object, frame) : null;
    if (target.kind === "subscript" && object instanceof NdArray) {
      const index = evaluate(target.index, frame);
      frame.pointAt(target);
      assignIndexed(object, index, value);
    } else if (object !== null && Trace.of(frame).loop) refuseChangeInLoop();
    else assign(target, value, frame);
  });
}

export function refuseChangeInLoop(): never {
  return fail(
    "changing a list or a dict is not supported inside forall",
    "use a tuple, or an array that is made before the loop",
  );
}

function augment(node: ExpressionOf<"binary">, frame: Frame): void {
  const { left: target, operator } = node;
  const total = target.kind === "name" ? frame.variables.local(target.name) : undefined;
  const place = target.kind === "subscript" ? [evaluate(target.object, frame), evaluate(target.index, frame)] : [];
  const [object, index] = place;
  const right = (): PyValue => {
    const value = evaluate(node.right, frame);
    frame.pointAt(node);
    return value;
  };
  if (total instanceof Total) total.add(operator, right(), frame);
  else if (!(object instanceof NdArray)) {
    const current = place.length > 0 ? subscript(object, index, frame) : evaluate(target, frame);
    if (current instanceof NdArray && current.role === "array") updateInPlace(current, operator, right(), frame);
    else if (current instanceof Sequence && current.kind === "list" && operator === "+" && !Trace.of(frame).loop)
      current.items.push(...toItems(right()));
    else assignTarget(target, binary(operator, current, right(), frame), frame);
  } else if (isMask(index)) assignWhere(object, index, resultFor(object, binary(operator, object, right(), frame)));
  else {
    frame.pointAt(target);
    updateInPlace(object.viewed(select(object, index).layout), operator, right(), frame);
  }
}

function updateInPlace(view: NdArray, operator: BinaryOperator, operand: PyValue, frame: Frame): void {
  const isShared = view.trace.loop && view.size === 1;
  const cell = isShared ? view.viewed({ ...view.layout, shape: [], strides: [] }) : view;
  if (isShared && accumulate(cell, operator, operand, frame)) return;
  assignTo(cell, cell.layout, resultFor(cell, binary(operator, cell.frozen(), operand, frame)));
}

/** Writes a result to a function's `out`, if it is given one. */
export function deliver(result: PyValue, out: PyValue): PyValue {
  if (out === null) return result;
  if (!(out instanceof NdArray)) return fail(`'out' must be an array, but is ${describe(out)}`);
  assignTo(out, out.layout, resultFor(out, result));
  return out;
}

/** One element takes any result, but a whole array only one of its own kind. */
function resultFor({ trace, dtype, shape }: NdArray, value: PyValue): NdArray {
  const result = toArray(trace, value);
  if (shape.length > 0 && !castsWithinKind(result.dtype, dtype)) {
    fail(
      `a result of ${result.dtype.name} cannot be stored in place in an array of ${dtype.name}`,
      "convert it with .astype(...)",
    );
  }
  return value instanceof NdArray ? value : result;
}
