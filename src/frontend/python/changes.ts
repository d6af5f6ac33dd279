/** Which lists and dicts a statement may change, as far as its text shows. */
import {
  type Block,
  type Expression,
  type ExpressionOf,
  namesBoundBy,
  namesInTarget,
  type Statement,
  type StatementOf,
  statementsIn,
} from "../syntax/ast.js";
import { MUTATORS } from "./methods.js";

/** `configs` in `configs.append(...)`, `configs[key].size = ...` and `del configs[0]`. */
export function namesChangedBy(statement: Statement): string[] {
  if (statement.kind === "del") return ownersOf([statement.target]);
  if (statement.kind !== "expression" && statement.kind !== "assign") return [];
  const callee = statement.value.kind === "call" ? statement.value.callee : undefined;
  const mutators = callee?.kind === "attribute" && MUTATORS.includes(callee.name) ? [callee] : [];
  return ownersOf([...mutators, ...(statement.kind === "assign" ? statement.targets : [])]);
}

/** The parser spells `x += y` as `x = x + y`, with one node for both `x`. */
export function augmentationOf({ targets, value }: StatementOf<"assign">): ExpressionOf<"binary"> | undefined {
  return value.kind === "binary" && value.left === targets[0] ? value : undefined;
}

/** The names at the roots of those expressions that are attributes or subscripts. */
function ownersOf(accesses: readonly Expression[]): string[] {
  return accesses.flatMap((access) =>
    access.kind === "attribute" || access.kind === "subscript" ? namesWithin(access) : [],
  );
}

/** The functions and methods whose result holds the very items of their argument or their object. */
const PASS_ITEMS_ON = "copy enumerate get items list reversed setdefault sorted tuple values zip".split(" ");

/** The names whose objects, or parts of them, the value of an expression may be or hold. */
function namesWithin(root: Expression): string[] {
  const names: string[] = [];
  const pending = [root];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (node.kind === "name") names.push(node.name);
    else for (const part of sourcesOf(node)) pending.push(part);
  }
  return names;
}

function sourcesOf(node: Expression): readonly Expression[] {
  if ("object" in node) return [node.object];
  if ("items" in node) return node.items;
  if (node.kind === "pair" || node.kind === "starred") return [node.value];
  if (node.kind === "conditional") return [node.ifTrue, node.ifFalse];
  if (node.kind !== "call" || !("name" in node.callee && PASS_ITEMS_ON.includes(node.callee.name))) return [];
  return [...(node.callee.kind === "attribute" ? [node.callee.object] : []), ...node.args.map(({ value }) => value)];
}

/** The names of a block that may reach one object, as after `b = a` or `for item in a`. */
export class Aliases {
  private readonly links = new Map<string, string[]>();
  private readonly functions = new Map<string, StatementOf<"def">>();
  private readonly changesArguments = new Map<Statement, boolean>();

  constructor(block: Block) {
    const statements = statementsIn(block);
    const modules = new Set(statements.filter(({ kind }) => kind === "import").flatMap(namesBoundBy));
    for (const statement of statements) {
      if (statement.kind === "def") this.functions.set(statement.name, statement);
      const source =
        statement.kind === "assign" ? statement.value : statement.kind === "for" ? statement.iterable : undefined;
      const targets = statement.kind === "assign" ? ownersOf(statement.targets) : [];
      const names = source ? [...namesBoundBy(statement), ...targets, ...namesWithin(source)] : [];
      this.link(names.filter((name) => !modules.has(name)));
    }
  }

  /** The names that a statement changes without saying so: by `+=`, or in a function that it passes them to. */
  changedUnseenBy(statement: Statement): string[] {
    if (statement.kind === "assign" && augmentationOf(statement)) return statement.targets.flatMap(namesInTarget);
    const call = statement.kind === "expression" || statement.kind === "assign" ? statement.value : undefined;
    const callee = call?.kind === "call" && call.callee.kind === "name" && this.functions.get(call.callee.name);
    return callee && this.mayChangeArguments(callee) ? call.args.flatMap(({ value }) => namesWithin(value)) : [];
  }

  /** These names and all their aliases. */
  around(names: readonly string[]): Set<string> {
    const reached = new Set(names);
    for (const name of reached) for (const other of this.links.get(name) ?? []) reached.add(other);
    return reached;
  }

  private link([first, ...others]: readonly string[]): void {
    const add = (from: string, to: string): unknown => this.links.get(from)?.push(to) ?? this.links.set(from, [to]);
    for (const other of others) {
      add(first, other);
      add(other, first);
    }
  }

  private mayChangeArguments(callee: StatementOf<"def">): boolean {
    if (!this.changesArguments.has(callee)) {
      const inner = new Aliases(callee.body);
      const changed = inner.around(
        statementsIn(callee.body).flatMap((one) => [...namesChangedBy(one), ...inner.changedUnseenBy(one)]),
      );
      this.changesArguments.set(
        callee,
        callee.parameters.some(({ name }) => changed.has(name)),
      );
    }
    return this.changesArguments.get(callee) === true;
  }
}
