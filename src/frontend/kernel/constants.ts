/** Constants on their way between the interface in api.ts and the evaluator. */
import { CompileError, type Help } from "../../ir/diagnostics.js";
import { SourceFile } from "../../ir/location.js";
import type { ArrayArgument, Constant, Constexprs } from "../api.js";
import { LIBRARIES } from "../library/index.js";
import { TorchTensor } from "../library/torch.js";
import { DataType, findDataType } from "../lower/data-types.js";
import { JitFunction } from "../lower/jit-function.js";
import { attempt, deeper, metered } from "../python/budget.js";
import { Native } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import { Frame, type Origin, type Scope, Variables } from "../python/frame.js";
import * as py from "../python/values.js";
import { PyObject, type PyValue, Sequence } from "../python/values.js";
import { type Expression, nodesIn, textOf } from "../syntax/ast.js";
import { parseExpression } from "../syntax/parser.js";
import { labelOf } from "./labels.js";
import { orUndefined } from "./request.js";

export function parseText(text: string, name: string): Expression {
  return parseExpression({ source: new SourceFile(name, text), start: 0, end: text.length });
}

const NO_FILE: Origin = { isLibrary: false, import: (name) => LIBRARIES.module(name) ?? null };

export function hostFrame(scope: Scope = LIBRARIES.builtins, origin = NO_FILE): Frame {
  return new Frame({}, "host", origin, new Variables(scope));
}

/** `frame` is where an expression is evaluated. */
export function toPyValue(name: string, given: Constant | ArrayArgument, frame: Frame): PyValue {
  if (typeof given !== "object" || given === null) return given;
  if ("array" in given) return new TorchTensor(name, given);
  if (!("python" in given)) return py.tuple(given.map((item) => toPyValue(name, item, frame)));
  const labelled = LABELLED.get(given);
  if (labelled !== undefined) return labelled;
  const node = parseText(given.python, `-D ${name}`);
  const value = attempt(() => evaluate(node, frame));
  if (!(value instanceof CompileError)) return value;
  if (node.kind !== "name") throw value;
  const type = findDataType(node.name);
  const help: Help = type
    ? `for the type, write ${type.repr()}`
    : { kind: "quote-string", text: `for a string, keep its quotes from the shell: -D "${name}='${node.name}'"` };
  throw new CompileError(value.diagnostic.message, node, help);
}

/** The values of the constants whose text is only a label. */
const LABELLED = new WeakMap<object, PyValue>();

/** `other` says what becomes of an object that is neither a type nor a tuple. */
function toConstant(value: PyValue, other: (value: PyObject) => Constant | undefined): Constant | undefined {
  if (!(value instanceof PyObject)) return value;
  if (value instanceof DataType) return { python: value.repr() };
  if (!(value instanceof Sequence && value.constructor === Sequence)) return other(value);
  const items = deeper(() => value.items.map((item) => toConstant(item, other)));
  return items.every((item) => item !== undefined) ? items : undefined;
}

const byName = (value: PyObject): Constant | undefined =>
  value instanceof JitFunction
    ? { python: value.repr() }
    : value instanceof Native
      ? { python: value.name }
      : undefined;

/** A function goes by its name if that finds it in `frame`. Any other value goes by a label, and is kept. */
function byNameOrLabel(value: PyObject, frame: Frame): Constant {
  const named = byName(value);
  const found = named && attempt(() => toPyValue("", named, frame));
  if (named && found instanceof PyObject && value.equals(found)) return named;
  const labelled = { python: labelOf(value) };
  LABELLED.set(labelled, value);
  return labelled;
}

/** Leaves out the values that are unknown. `frame` sees the kernel's module. */
export function toConstexprs(values: Iterable<readonly [string, PyValue]>, frame: Frame): Constexprs {
  const constexprs: [string, Constant][] = [];
  for (const [name, value] of values) {
    const constant = orUndefined(() => toConstant(value, (object) => byNameOrLabel(object, frame)));
    if (constant !== undefined) constexprs.push([name, constant]);
  }
  return Object.fromEntries(constexprs);
}

/** As Python would print it. Different constants have different texts. */
export function formatConstant(constant: Constant): string {
  if (typeof constant !== "object" || constant === null) return py.reprOfPrimitive(constant);
  if ("python" in constant) return constant.python;
  return `(${constant.map(formatConstant).join(", ")}${constant.length === 1 ? "," : ""})`;
}

/** The value of a `-D` flag; errors name `flag` as their file. What needs the kernel's module stays an expression. */
export function parseConstant(text: string, flag: string): Constant {
  const node = parseText(text.trim().replace(/^[+-]?(inf|nan)$/, "float('$&')"), flag);
  const value = metered(() => attempt(() => evaluate(node, hostFrame())));
  if (value instanceof CompileError && !nodesIn(node).some(({ kind }) => kind === "name")) throw value;
  const constant = value instanceof CompileError ? undefined : metered(() => toConstant(value, byName));
  return constant === undefined ? { python: textOf(node) } : constant;
}
