import type { Attrs } from "./attributes.js";
import { Builder } from "./builder.js";
import { type Block, type Op, Value } from "./core.js";
import type { OpDef, Trait } from "./definition.js";
import { isDead } from "./effects.js";
import { fold } from "./fold.js";
import { Marks } from "./marks.js";
import type { Module } from "./module.js";

/** A step of the compiler. It gets nothing but the module, so it can run alone on any dump. */
export interface Pass {
  readonly name: string;
  readonly summary: string;
  run(module: Module): void;
}

export function definePass(name: string, summary: string, run: (module: Module) => void): Pass {
  return { name, summary, run };
}

/** The values that replace an op's results, or nothing if the pattern does not apply. */
export type Replacement = Value | readonly Value[] | undefined;

/** A local rewrite. It decides first and builds afterwards, before the op; the driver then erases the op. */
export interface Pattern<A extends Attrs = Attrs, N = unknown> {
  readonly root: OpDef<A, N> | readonly OpDef<A, N>[] | Trait;
  rewrite(op: Op<A, N>, builder: Builder): Replacement;
}

export function definePattern<A extends Attrs = Attrs, N = unknown>(pattern: Pattern<A, N>): Pattern {
  return pattern as Pattern;
}

/** Folds ops, erases dead ones and applies the patterns until nothing changes. Says whether anything did. */
export function applyPatterns(root: Block, patterns: readonly Pattern[]): boolean {
  const patternsFor = indexByRoot(patterns);
  const pending = root.walk().reverse();
  const queued = new Marks();
  for (const op of pending) queued.add(op);
  const revisit = (op: Op | undefined): void => {
    if (op && queued.add(op)) pending.push(op);
  };
  const builder = new Builder(root);
  let built: Op[] = [];
  builder.onInsert = (inserted) => built.push(inserted);
  let changed = false;

  for (let op = pending.pop(); op; op = pending.pop()) {
    queued.delete(op);
    if (!op.block) continue;
    if (built.length > 0) built = [];
    const { operands } = op;
    const replacement = isDead(op) ? "dead" : rewriteOnce(op, builder.moveBefore(op), patternsFor(op.def));
    if (!replacement) continue;

    changed = true;
    for (const result of op.results) for (const user of result.users) revisit(user);
    if (replacement === "dead") op.erase();
    else op.replaceWith(replacement instanceof Value ? [replacement] : replacement);
    for (const operand of operands) revisit(operand.op);
    for (const inserted of built.reverse()) revisit(inserted);
  }
  return changed;
}

function rewriteOnce(op: Op, builder: Builder, patterns: readonly Pattern[]): Replacement {
  if (op.results.length === 1) {
    const { type } = op.result;
    const folded = fold(op.def, { operands: op.operands, attrs: op.attrs, type });
    if (folded !== undefined) return builder.materialize(folded, type);
  }
  for (const pattern of patterns) {
    const replacement = pattern.rewrite(op, builder);
    if (replacement) return replacement;
  }
  return undefined;
}

const indexes = new WeakMap<readonly Pattern[], Map<OpDef, readonly Pattern[]>>();

/** The index is kept from one use of a list of patterns to the next. */
function indexByRoot(patterns: readonly Pattern[]): (def: OpDef) => readonly Pattern[] {
  const known = indexes.get(patterns) ?? new Map<OpDef, readonly Pattern[]>();
  indexes.set(patterns, known);
  const lookUp = (def: OpDef): readonly Pattern[] => {
    const found = patterns.filter(({ root }) =>
      typeof root === "string" ? def.traits.includes(root) : [root].flat().includes(def),
    );
    known.set(def, found);
    return found;
  };
  return (def) => known.get(def) ?? lookUp(def);
}
