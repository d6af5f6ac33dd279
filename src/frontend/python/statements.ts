/** Runs the statements of host code: module-level definitions, and the small pure functions that they call. */
import { CompileError } from "../../ir/diagnostics.js";
import type { SourceFile } from "../../ir/location.js";
import { type Block, type Expression, type Statement, type StatementOf, textOf } from "../syntax/ast.js";
import { attribute, findAttribute } from "./attributes.js";
import { attempt, spend } from "./budget.js";
import { apply } from "./calls.js";
import { augmentationOf } from "./changes.js";
import { PyClass } from "./classes.js";
import { assign, evaluate, evaluateCondition } from "./expressions.js";
import type { Frame, Scope } from "./frame.js";
import { PyFunction } from "./functions.js";
import { fail, isTruthy, known, PyObject, type PyValue, Sequence, toItems, Unknown } from "./values.js";

/** How a block ends, if not by running out. */
type Jump = { readonly kind: "return"; readonly value: PyValue } | { readonly kind: "break" | "continue" };

export function executeBlock(block: Block, frame: Frame): Jump | undefined {
  for (const statement of block) {
    const jump = frame.within(statement, () => execute(statement, frame));
    if (jump) return jump;
  }
  return undefined;
}

function execute(statement: Statement, frame: Frame): Jump | undefined {
  switch (statement.kind) {
    case "expression":
      if (statement.value.kind !== "string") evaluate(statement.value, frame);
      return undefined;
    case "assign": {
      const value = assignedValue(statement, frame);
      for (const target of statement.targets) assign(target, value, frame);
      return undefined;
    }
    case "return":
      return { kind: "return", value: statement.value ? evaluate(statement.value, frame) : null };
    case "if":
      return executeBlock(
        isTruthy(evaluateCondition(statement.test, frame)) ? statement.body : statement.orElse,
        frame,
      );
    case "for":
    case "while":
      return executeLoop(statement, frame);
    case "with":
      return executeBlock(statement.body, frame);
    case "try":
      return executeTry(statement, frame);
    case "def":
    case "class":
      frame.variables.own.set(statement.name, define(statement, frame.variables, frame));
      return undefined;
    case "import":
    case "from":
      for (const [name, value] of importsOf(statement, frame)) frame.variables.own.set(name, value());
      return undefined;
    case "break":
    case "continue":
      return { kind: statement.kind };
    case "raise":
      return fail("the code raises an exception");
    case "assert":
      return isCertainlyFalse(statement.test, frame) ? fail("an assertion fails") : undefined;
    case "declare":
    case "pass":
      return undefined;
    default:
      return refuse(statement, "in code that is evaluated at compile time");
  }
}

/** `items += more` extends a list in place. */
function assignedValue(statement: StatementOf<"assign">, frame: Frame): PyValue {
  const sum = augmentationOf(statement);
  const extended = sum?.operator === "+" && evaluate(sum.left, frame);
  if (!(sum && extended instanceof Sequence && extended.kind === "list")) return evaluate(statement.value, frame);
  apply(attribute(extended, "extend", frame), [evaluate(sum.right, frame)], frame);
  return extended;
}

export function isCertainlyFalse(test: Expression, frame: Frame): boolean {
  const { value, guess } = frame.remember(() => attempt(() => isTruthy(known(evaluate(test, frame)))));
  return value === false && !guess;
}

export function refuse(statement: Statement, where: string): never {
  return fail(`${statement.kind === "unsupported" ? statement.what : `'${statement.kind}'`} is not supported ${where}`);
}

function executeLoop(loop: StatementOf<"for" | "while">, frame: Frame): Jump | undefined {
  const pending = loop.kind === "for" ? toItems(evaluate(loop.iterable, frame)).toReversed() : [];
  while (loop.kind === "for" ? pending.length > 0 : isTruthy(evaluateCondition(loop.test, frame))) {
    spend();
    if (loop.kind === "for") assign(loop.target, pending.pop() ?? null, frame);
    const jump = executeBlock(loop.body, frame);
    if (jump?.kind === "break") return undefined;
    if (jump?.kind === "return") return jump;
  }
  return executeBlock(loop.orElse, frame);
}

/** Whatever cannot be evaluated here might well work on the host, so going to the handler is a guess. */
function executeTry(statement: StatementOf<"try">, frame: Frame): Jump | undefined {
  const outcome = attempt(() => executeBlock(statement.body, frame));
  if (outcome instanceof CompileError) {
    if (statement.handlers.length === 0) throw outcome;
    frame.session.guess = frame.locate(statement);
  }
  const jump = outcome instanceof CompileError ? executeBlock(statement.handlers[0], frame) : outcome;
  const afterwards = outcome === undefined ? executeBlock(statement.orElse, frame) : jump;
  return executeBlock(statement.cleanup, frame) ?? afterwards;
}

/** The function or class, whose body sees the names of `scope`. */
export function define(statement: StatementOf<"def" | "class">, scope: Scope, frame: Frame): PyValue {
  if (statement.kind === "class") return new PyClass(statement, scope, frame);
  const plain = new PyFunction(statement, scope, frame.origin, frame.moment);
  for (const decorator of statement.decorators) {
    const callee = decorator.kind === "call" ? decorator.callee : decorator;
    const value = mayBeJit(callee) ? attempt(() => evaluate(callee, frame)) : undefined;
    if (value instanceof PyObject && value.decorate) return value.decorate(plain);
  }
  return plain;
}

const jitAliases = new WeakMap<SourceFile, ReadonlySet<string>>();

/** Spares evaluating, and importing, the decorators of host functions. */
function mayBeJit(callee: Expression): boolean {
  const { source } = callee;
  const aliases = jitAliases.get(source) ?? new Set(source.text.match(/(?<=\bjit as )\w+/g));
  jitAliases.set(source, aliases);
  return /jit/i.test(textOf(callee)) || aliases.has(textOf(callee));
}

/** Each name that the statement binds, with a function that imports it. */
export function importsOf(statement: StatementOf<"import" | "from">, frame: Frame): [string, () => PyValue][] {
  return statement.names.map(({ name, alias }) => {
    if (statement.kind === "from") return [alias ?? name, () => importFrom(statement.module, name, frame)];
    const [root] = name.split(".");
    return [alias ?? root, () => frame.origin.import(alias ? name : root)];
  });
}

function importFrom(moduleName: string, name: string, frame: Frame): PyValue {
  const value = findAttribute(frame.origin.import(moduleName), name, frame);
  return value === undefined ? new Unknown(`the module '${moduleName}' has no '${name}'`) : value;
}
