/** Where a function of arrays departs from the shared evaluator: a few kinds of expression, and calls. */
import { JitFunction } from "../lower/jit-function.js";
import { BoundFunction, callValue, Native } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import type { Frame, Session } from "../python/frame.js";
import { PyFunction } from "../python/functions.js";
import { MUTATORS } from "../python/methods.js";
import { lookUp } from "../python/names.js";
import { subscript } from "../python/operators.js";
import { type CallArguments, entry, fail, isRuntime, type PyValue, Sequence } from "../python/values.js";
import { type Expression, type ExpressionOf, textOf } from "../syntax/ast.js";
import { choose, evaluateComparison, evaluateLogical, toCondition } from "./branches.js";
import { ArrayJit } from "./decorator.js";
import { numpyFunction } from "./dtypes.js";
import { Unavailable } from "./forms.js";
import { ELLIPSIS } from "./indexing.js";
import { KernelWithGrid } from "./launch.js";
import { ALIASES, PRELUDE } from "./library.js";
import { NdArray } from "./ndarray.js";
import { callFunction, refuseChangeInLoop } from "./statements.js";
import { Trace } from "./trace.js";
import { UFUNCS } from "./ufuncs.js";

export function openSession(trace: Trace, globals: ReadonlyMap<string, PyValue>): Session {
  const session = { builder: trace.builder, globals, ownsGlobals: true, evaluate: evaluateSpecial, intercept };
  trace.serve(session);
  return session;
}

function evaluateSpecial(node: Expression, frame: Frame): PyValue | undefined {
  if (node.kind === "unsupported" && textOf(node) === "...") return ELLIPSIS;
  if (frame.mode !== "arrays") return undefined;
  switch (node.kind) {
    case "name":
      return evaluateName(node.name, frame);
    case "subscript":
      return evaluateSubscript(node, frame);
    case "logical":
      return evaluateLogical(node, frame);
    case "compare":
      return evaluateComparison(node, frame);
    case "conditional":
      return choose(
        toCondition(evaluate(node.test, frame)),
        frame,
        (arm) => evaluate(node.ifTrue, arm),
        (arm) => evaluate(node.ifFalse, arm),
      );
    default:
      return undefined;
  }
}

/** A global is evaluated when it is first read, and kept, so that must not happen inside a loop's body. */
function evaluateName(name: string, frame: Frame): PyValue {
  const local = frame.variables.local(name);
  if (local instanceof Unavailable) fail(`'${name}' cannot be read here: ${local.description}`, local.help);
  return local === undefined ? Trace.of(frame).outside(() => lookUp(name, frame)) : local;
}

function evaluateSubscript(node: ExpressionOf<"subscript">, frame: Frame): PyValue {
  const [object, index] = [evaluate(node.object, frame), evaluate(node.index, frame)];
  const trace = Trace.of(frame);
  frame.pointAt(node);
  if (object instanceof JitFunction) return new KernelWithGrid(object, index);
  const isTable = trace.loop && object instanceof Sequence && index instanceof NdArray && index.known === undefined;
  if (!isTable) return subscript(object, index, frame);
  return callValue(numpyFunction("_py_item", frame), { positional: [object, index], keywords: new Map() }, frame);
}

function intercept(callee: PyValue, args: CallArguments, frame: Frame): PyValue | undefined {
  const { positional } = args;
  if (callee instanceof ArrayJit) return callFunction(callee.plain, args, frame);
  if (callee instanceof JitFunction) {
    if (callee.plain.origin === PRELUDE) return callFunction(callee.plain, args, frame);
    return fail(`${callee.plain.name} is a Triton kernel, and needs a grid`, `write ${callee.plain.name}[grid](...)`);
  }
  if (callee instanceof PyFunction)
    return frame.mode === "arrays" || positional.some(isRuntime) ? callFunction(callee, args, frame) : undefined;
  if (!(callee instanceof Native)) return undefined;
  const [owner, member] = callee.name.split(".");
  if (
    Trace.of(frame).loop &&
    !frame.origin.isLibrary &&
    (owner === "list" || owner === "dict") &&
    MUTATORS.includes(member)
  )
    refuseChangeInLoop();
  const isGivenArray = (value: PyValue): boolean =>
    isRuntime(value) || (TAKE_ITEMS.includes(owner) && value instanceof Sequence && value.items.some(isRuntime));
  const standIn = positional.some(isGivenArray) ? standInFor(owner, member, frame) : undefined;
  return standIn && callValue(standIn, args, frame);
}

const TAKE_ITEMS = ["min", "max", "any", "all"];
const BUILT_IN = [...TAKE_ITEMS, "len", "abs", "bool", "int", "float", "round"];
const MATH_NAMES: Readonly<Record<string, string>> = { ...ALIASES, gamma: "tgamma" };

/** The function of the prelude that does for run-time values what one of Python's does for constants. */
function standInFor(owner: string, member: string, frame: Frame): PyValue | undefined {
  if (BUILT_IN.includes(owner)) return numpyFunction(`_py_${owner}`, frame);
  if (owner !== "math") return undefined;
  if (["log", "floor", "ceil", "trunc"].includes(member)) return numpyFunction(`_py_math_${member}`, frame);
  const ufunc = entry(MATH_NAMES, member) ?? member;
  return (
    entry(UFUNCS, ufunc) &&
    new BoundFunction(numpyFunction("_py_math", frame), { positional: [ufunc], keywords: new Map() })
  );
}
