/** What a jit function reaches outside itself. */
import { JitFunction } from "../lower/jit-function.js";
import { ArrayJit } from "../numpy/decorator.js";
import { evaluate } from "../python/expressions.js";
import { PyFunction } from "../python/functions.js";
import { type PyValue, repr } from "../python/values.js";
import { type Expression, namesBoundBy, nodesIn, statementsIn, textOf } from "../syntax/ast.js";
import { orUndefined } from "./request.js";

function rootOf(node: Expression): Expression {
  let root = node;
  while (root.kind === "attribute") root = root.object;
  return root;
}

const defaultsOf = ({ node }: PyFunction): Expression[] =>
  node.parameters.flatMap((parameter) => parameter.default ?? []);

/** The globals and attributes of globals in a function, by their text; undefined where one cannot be evaluated. */
export function referencesOf(plain: PyFunction, more: readonly Expression[] = []): Map<string, PyValue | undefined> {
  const { node } = plain;
  const assigned = node.kind === "def" ? statementsIn(node.body).flatMap(namesBoundBy) : [];
  const locals = new Set([...node.parameters.map(({ name }) => name), ...assigned]);
  const references = new Map<string, PyValue | undefined>();
  for (const part of [node.body, ...defaultsOf(plain), ...more].flatMap(nodesIn)) {
    if (part.kind !== "name" && part.kind !== "attribute") continue;
    const root = rootOf(part);
    if (root.kind !== "name" || locals.has(root.name) || references.has(textOf(part))) continue;
    references.set(
      textOf(part),
      orUndefined(() => evaluate(part, plain.outerFrame({}))),
    );
  }
  return references;
}

interface Reach {
  /** The source of every function, and the value of every other global. Tuning files hold their hash: do not change them. */
  readonly texts: string[];
  /** The plain names of the constants and of the user's own functions among the globals. */
  readonly replaceable: string[];
}

export function reachOf(kernel: { readonly plain: PyFunction }): Reach {
  const reach: Reach = { texts: [], replaceable: [] };
  const functions = new Set<PyFunction>([kernel.plain]);
  for (const plain of functions) {
    reach.texts.push(textOf(plain.node), ...(plain.node.kind === "def" ? plain.node.decorators.map(textOf) : []));
    for (const node of defaultsOf(plain))
      reach.texts.push(orUndefined(() => repr(evaluate(node, plain.definitionFrame({})))) ?? "?");
    for (const [text, value] of referencesOf(plain)) {
      const callee = value instanceof JitFunction || value instanceof ArrayJit ? value.plain : value;
      const isUsers = callee instanceof PyFunction && !callee.origin.isLibrary;
      if (isUsers) functions.add(callee);
      reach.texts.push(`${text}=${value === undefined ? "?" : orUndefined(() => repr(value))}`);
      const isCode = typeof value === "object" && value?.isCode;
      if ((isUsers || !isCode) && !text.includes(".")) reach.replaceable.push(text);
    }
  }
  return reach;
}
