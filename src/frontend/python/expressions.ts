/** Evaluates expressions, for host code and kernels alike. An operation on a tile emits IR as it goes. */
import { CompileError } from "../../ir/diagnostics.js";
import type { Location } from "../../ir/location.js";
import { type Expression, type ExpressionOf, textOf } from "../syntax/ast.js";
import { parseExpression } from "../syntax/parser.js";
import { decodeString } from "../syntax/strings.js";
import { attribute } from "./attributes.js";
import { attempt, deeper, reserve, spend } from "./budget.js";
import { callValue } from "./calls.js";
import { Frame } from "./frame.js";
import { PyFunction } from "./functions.js";
import { lookUp } from "./names.js";
import { binary, compare, position, subscript, unary } from "./operators.js";
import * as py from "./values.js";
import { Deferred, Dict, dictEntries, fail, PyObject, type PyValue, Sequence, Slice } from "./values.js";

export function evaluate(node: Expression, frame: Frame): PyValue {
  return node.kind === "literal" ? node.value : frame.within(node, () => evaluateNode(node, frame));
}

function evaluateNode(node: Exclude<Expression, { kind: "literal" }>, frame: Frame): PyValue {
  const special = frame.session.evaluate?.(node, frame);
  if (special !== undefined) return special;
  switch (node.kind) {
    case "name":
      return lookUp(node.name, frame);
    case "string":
      return evaluateString(node.pieces, frame);
    case "tuple":
    case "list":
    case "set":
    case "dict":
      return collect(
        node.kind,
        node.items.flatMap((item) => evaluateItem(item, frame)),
      );
    case "comprehension":
      return evaluateComprehension(node, frame.nested());
    case "attribute": {
      const object = evaluate(node.object, frame);
      frame.pointAt(node);
      return attribute(object, node.name, frame);
    }
    case "subscript": {
      const [object, index] = [evaluate(node.object, frame), evaluate(node.index, frame)];
      frame.pointAt(node);
      return subscript(object, index, frame);
    }
    case "slice": {
      const bound = (part?: Expression): PyValue => (part ? evaluate(part, frame) : null);
      return new Slice([bound(node.lower), bound(node.upper), bound(node.step)]);
    }
    case "call":
      return evaluateCall(node, frame);
    case "unary": {
      const operand = node.operator === "not" ? evaluateCondition(node.operand, frame) : evaluate(node.operand, frame);
      frame.pointAt(node);
      return unary(node.operator, operand, frame);
    }
    case "binary":
      return evaluateBinary(node, frame);
    case "logical":
      return evaluateLogical(node, frame);
    case "compare":
      return evaluateComparison(node, frame);
    case "conditional": {
      const test = evaluateCondition(node.test, frame);
      frame.pointAt(node);
      if (test instanceof PyObject && test.choose) return test.choose(node, frame);
      return evaluate(py.isTruthy(test) ? node.ifTrue : node.ifFalse, frame);
    }
    case "lambda":
      return new PyFunction(node, frame.variables, frame.origin, frame.moment);
    case "walrus": {
      const given = evaluate(node.value, frame);
      const value = (frame.mode === "kernel" && frame.session.assigned?.(textOf(node.target), given, frame)) || given;
      assign(node.target, value, frame);
      return value;
    }
    case "yield": {
      const yielded = frame.yielded ?? fail("'yield' is not supported here");
      const value = node.value ? evaluate(node.value, frame) : null;
      for (const item of node.delegates ? py.toItems(value) : [value]) yielded.push(item);
      if (node.delegates) reserve(yielded.length);
      return null;
    }
    case "pair":
    case "starred":
      return fail("this can stand only in a call, tuple, list or dict");
    case "unsupported":
      return fail(`${node.what} is not supported here`);
  }
}

/** In host code, a condition that cannot be evaluated is taken as `guess`, and the session records that. */
export function evaluateCondition(node: Expression, frame: Frame, guess = false): PyValue {
  if (frame.mode !== "host") return evaluate(node, frame);
  const value = attempt(() => evaluate(node, frame));
  if (!(value instanceof CompileError || value instanceof py.Unknown)) return value;
  frame.session.guess = frame.locate(node);
  return guess;
}

function evaluateString(pieces: readonly Location[], frame: Frame): string {
  let text = "";
  for (const part of pieces.flatMap(decodeString)) {
    const more = typeof part === "string" ? part : py.toText(evaluate(parseExpression(part), frame));
    reserve(text.length + more.length);
    text += more;
  }
  return text;
}

/** What one item of a display adds to it. An entry of a dict is a pair. */
function evaluateItem(node: Expression, frame: Frame): readonly PyValue[] {
  if (node.kind === "pair") return [py.tuple([evaluate(node.key, frame), evaluate(node.value, frame)])];
  if (node.kind !== "starred") return [evaluate(node, frame)];
  const value = evaluate(node.value, frame);
  return node.stars === 1 ? py.toItems(value) : dictEntries(value).map(py.tuple);
}

function collect(kind: "tuple" | "list" | "set" | "dict", items: PyValue[]): PyValue {
  if (kind === "dict") return new Dict(dictEntries(py.list(items)));
  return kind === "set" ? py.set(items) : new Sequence(kind, items);
}

function evaluateComprehension({ into, item, clauses }: ExpressionOf<"comprehension">, frame: Frame): PyValue {
  const items: PyValue[] = [];
  const expand = (depth: number): void => {
    const { target, iterable, conditions } = clauses[depth];
    for (const value of [...py.toItems(evaluate(iterable, frame))]) {
      assign(target, value, frame);
      // A filter that only the host can apply keeps its items, or a kernel would be left with no config at all.
      if (!conditions.every((condition) => py.isTruthy(evaluateCondition(condition, frame, true)))) continue;
      if (depth + 1 < clauses.length) deeper(() => expand(depth + 1));
      else for (const made of evaluateItem(item, frame)) items.push(made);
    }
  };
  expand(0);
  return collect(into, items);
}

function evaluateCall(node: ExpressionOf<"call">, frame: Frame): PyValue {
  const callee = evaluate(node.callee, frame);
  const args = evaluateArguments(node, frame, callee instanceof PyObject && callee.defersArguments ? "later" : "now");
  frame.pointAt(node);
  return callValue(callee, args, frame);
}

export function evaluateArguments(call: ExpressionOf<"call">, frame: Frame, when: "now" | "later"): py.CallArguments {
  const positional: PyValue[] = [];
  const keywords = new Map<string, PyValue>();
  for (const { name, value: node } of call.args) {
    if (node.kind === "starred") {
      const value = when === "now" ? evaluate(node.value, frame) : attempt(() => evaluate(node.value, frame));
      if (value instanceof CompileError || (when === "later" && value instanceof py.Unknown)) continue;
      if (node.stars === 1) for (const item of py.toItems(value)) positional.push(item);
      else for (const [key, item] of dictEntries(value)) keywords.set(py.toText(key), item);
      continue;
    }
    const later = ({ session }: Frame): PyValue =>
      evaluate(node, new Frame(session, "host", frame.origin, frame.variables).at(frame.moment));
    const value = when === "now" ? evaluate(node, frame) : new Deferred(later);
    if (name === undefined) positional.push(value);
    else if (keywords.has(name)) fail(`the argument '${name}' is given twice`);
    else keywords.set(name, value);
  }
  return { positional, keywords };
}

/** Walks down the left operands in a loop, so that a sum of thousands of terms needs no stack. */
function evaluateBinary(node: ExpressionOf<"binary">, frame: Frame): PyValue {
  const chain: ExpressionOf<"binary">[] = [];
  let leftmost: Expression = node;
  for (; leftmost.kind === "binary"; leftmost = leftmost.left) chain.push(leftmost);
  return chain.reduceRight(
    (left, link) => {
      const right = evaluate(link.right, frame);
      frame.pointAt(link);
      return frame.within(link, () => binary(link.operator, left, right, frame));
    },
    evaluate(leftmost, frame),
  );
}

/** Constants cut evaluation short, as in Python. Run-time operands are all evaluated, and combined lane by lane. */
function evaluateLogical(node: ExpressionOf<"logical">, frame: Frame): PyValue {
  const { operator, operands } = node;
  let combined: PyValue | undefined;
  let value: PyValue = null;
  for (const operand of operands) {
    value = operand === operands.at(-1) ? evaluate(operand, frame) : evaluateCondition(operand, frame);
    if (value instanceof PyObject && value.isRuntime && value.binary) {
      frame.pointAt(node);
      combined = combined === undefined ? value : value.binary(operator, combined, value, frame);
    } else if (value instanceof py.Unknown || py.isTruthy(value) === (operator === "or")) return value;
  }
  return combined ?? value;
}

function evaluateComparison(node: ExpressionOf<"compare">, frame: Frame): PyValue {
  let left = evaluate(node.operands[0], frame);
  let result: PyValue = true;
  for (const [index, operator] of node.operators.entries()) {
    const right = evaluate(node.operands[index + 1], frame);
    frame.pointAt(node);
    result = compare(operator, left, right, frame);
    if (py.isRuntime(result) && node.operators.length > 1) {
      fail("comparisons of run-time values cannot be chained", "write (a < b) & (b < c)");
    }
    if (result !== true) break;
    left = right;
  }
  return result;
}

export function assign(target: Expression, value: PyValue, frame: Frame): void {
  spend();
  if (target.kind === "name") frame.variables.own.set(target.name, value);
  else if (target.kind === "tuple" || target.kind === "list")
    frame.within(target, () => unpack(target.items, value, frame));
  else if (target.kind === "subscript" && frame.mode !== "kernel") {
    const [object, index] = [evaluate(target.object, frame), evaluate(target.index, frame)];
    if (object instanceof Dict) object.set(index, value);
    else if (object instanceof Sequence) object.items[position(index, object.items.length)] = value;
    else fail(`${py.describe(object)} cannot be changed`);
  } else if (target.kind === "attribute" && frame.mode !== "kernel") {
    const object = evaluate(target.object, frame);
    if (object instanceof PyObject && object.setAttribute) object.setAttribute(target.name, value);
    else fail(`${py.describe(object)} cannot be changed`);
  } else {
    const help =
      target.kind === "subscript" ? "tiles cannot be changed in place: use tl.where, or tl.store" : undefined;
    throw new CompileError("only a name or a tuple of names can be assigned to", frame.locate(target), help);
  }
}

function unpack(targets: readonly Expression[], value: PyValue, frame: Frame): void {
  const items = [...py.toItems(value)];
  const star = targets.findIndex(({ kind }) => kind === "starred");
  if (star >= 0 && items.length >= targets.length - 1) {
    items.splice(star, 0, py.list(items.splice(star, items.length - targets.length + 1)));
  }
  if (items.length !== targets.length) fail(`${items.length} values cannot be unpacked into ${targets.length} names`);
  for (const [i, target] of targets.entries())
    assign(target.kind === "starred" ? target.value : target, items[i], frame);
}
