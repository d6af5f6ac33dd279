/** Where a function of arrays departs from the shared evaluator: a few kinds of expression, and calls. */
import { JitFunction } from "../lower/jit-function.js";
import { callValue, Native } from "../python/calls.js";
import { evaluate } from "../python/expressions.js";
import type { Frame, Session } from "../python/frame.js";
import { PyFunction } from "../python/functions.js";
import { MUTATORS } from "../python/methods.js";
import { lookUp } from "../python/names.js";
import { subscript } from "../python/operators.js";
import { type CallArguments, fail, isRuntime, type PyValue, Sequence } from "../python/values.js";
import { type Expression, type ExpressionOf, textOf } from "../syntax/ast.js";
import { choose, evaluateComparison, evaluateLogical, toCondition } from "./branches.js";
import { ArrayJit } from "./decorator.js";
import { numpyFunction } from "./dtypes.js";
import { Unavailable } from "./forms.js";
import { ELLIPSIS } from "./indexing.js";
import { KernelWithGrid } from "./launch.js";
import { PRELUDE } from "./library.js";
import { NdArray } from "./ndarray.js";
import { standInFor } from "./stand-ins.js";
import { callFunction, deliver, refuseChangeInLoop } from "./statements.js";
import { Trace } from "./trace.js";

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
    if (callee.plain.origin === PRELUDE) return callPrelude(callee.plain, args, frame);
    return fail(`${callee.plain.name} is a Triton kernel, and needs a grid`, `write ${callee.plain.name}[grid](...)`);
  }
  if (callee instanceof PyFunction)
    return frame.mode === "arrays" || positional.some(isRuntime) ? callFunction(callee, args, frame) : undefined;
  if (!(callee instanceof Native)) return undefined;
  const [owner, member] = callee.name.split(".");
  const changesItems = (owner === "list" || owner === "dict") && MUTATORS.includes(member);
  if (changesItems && Trace.of(frame).loop && !frame.origin.isLibrary) refuseChangeInLoop();
  const standIn = standInFor(callee, positional, frame);
  return standIn && callValue(standIn, args, frame);
}

/** Any function of NumPy takes `out`, and the `order` that all arrays have here. */
function callPrelude(callee: PyFunction, { positional, keywords }: CallArguments, frame: Frame): PyValue {
  const out = keywords.get("out") ?? null;
  const own = [...keywords].filter(([name, value]) => name !== "out" && !(name === "order" && value === "C"));
  return deliver(callFunction(callee, { positional, keywords: new Map(own) }, frame), out);
}
