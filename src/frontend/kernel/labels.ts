import { hashText } from "../../ir/hash.js";
import type { Location } from "../../ir/location.js";
import { JitFunction } from "../lower/jit-function.js";
import { deeper } from "../python/budget.js";
import { BoundFunction, Native } from "../python/calls.js";
import { NamedTuple, PyClass } from "../python/classes.js";
import { Variables } from "../python/frame.js";
import { PyFunction } from "../python/functions.js";
import { Dict, known, type PyValue, repr, Sequence, tuple } from "../python/values.js";
import { nodesIn } from "../syntax/ast.js";

/**
 * A text for a value that has no name in the kernel's module, such as a closure that a heuristic returns. Values that
 * act differently get different texts, and the same value gets the same in every run. An unknown value has none.
 */
export function labelOf(value: PyValue, within: readonly PyValue[] = []): string {
  if (within.includes(value)) return "...";
  const all = (items: readonly PyValue[]): string =>
    deeper(() => items.map((item) => labelOf(item, [...within, value])).join(", "));
  const plain = value instanceof JitFunction ? value.plain : value;
  if (plain instanceof PyFunction) return `${plain.name}#${placeOf(plain.node, all(capturedBy(plain)))}`;
  if (value instanceof PyClass) return `${value.node.name}#${placeOf(value.node)}`;
  if (value instanceof BoundFunction)
    return `partial(${all([value.callee, ...value.fixed.positional, new Dict(value.fixed.keywords)])})`;
  if (value instanceof NamedTuple) return `${all([value.owner ?? tuple(value.fields)])}(${all(value.items)})`;
  if (value instanceof Sequence) return `(${all(value.items)})`;
  if (value instanceof Dict) return `{${all(value.entries().map(tuple))}}`;
  return value instanceof Native ? value.name : repr(known(value));
}

function placeOf({ source, start }: Location, captured = ""): string {
  return hashText(`${start} ${captured} ${source.text}`).slice(0, 8);
}

/** What a function reads of the calls that it was defined in. */
function capturedBy(plain: PyFunction): PyValue[] {
  const names = nodesIn(plain.node).flatMap((node) => (node.kind === "name" ? node.name : []));
  const scopes = [plain.scope, plain.scopeAtDefinition].filter((scope) => scope instanceof Variables);
  return scopes.flatMap((scope) => names.map((name) => scope.local(name) ?? null));
}
