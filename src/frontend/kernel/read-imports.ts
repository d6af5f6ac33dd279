/** Files are read when a name is first needed. A host that will have no resolver at launch needs them all before. */
import { Decorator, force } from "../library/decorators.js";
import { type Decoration, JitFunction } from "../lower/jit-function.js";
import { ArrayJit } from "../numpy/decorator.js";
import type { Frame } from "../python/frame.js";
import { PyFunction } from "../python/functions.js";
import { Dict, type PyValue, Sequence } from "../python/values.js";
import type { Parameter } from "../syntax/ast.js";
import { referencesOf } from "./references.js";
import { orUndefined } from "./request.js";

/** Evaluates every global that a launch may come to, in the kernel, its helpers and the functions of its decorators. */
export function readImports(kernel: JitFunction | ArrayJit): void {
  const reached = new Set<PyValue | undefined>([kernel]);
  for (const value of reached)
    for (const next of orUndefined(() => leadsOf(value, kernel.plain.outerFrame({}))) ?? []) reached.add(next);
}

function leadsOf(value: PyValue | undefined, frame: Frame): (PyValue | undefined)[] {
  const argumentsOf = ({ args }: Decoration): (PyValue | undefined)[] =>
    [...args.positional, ...args.keywords.values()].map((each) => orUndefined(() => force(each, frame)));
  if (value instanceof Sequence) return value.items;
  if (value instanceof Dict) return value.entries().flat();
  if (value instanceof ArrayJit) return [value.plain];
  if (value instanceof JitFunction) return [value.plain, ...value.decorations.flatMap(argumentsOf)];
  if (value instanceof Decorator) return argumentsOf(value.decoration);
  if (!(value instanceof PyFunction) || value.origin.isLibrary) return [];
  const { node } = value;
  const annotations = node.parameters.flatMap((parameter: Parameter) => parameter.annotation ?? []);
  return [...referencesOf(value, [...annotations, ...(node.kind === "def" ? node.decorators : [])]).values()];
}
