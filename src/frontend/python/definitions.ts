/** Which statements of a block give each name its value, and under which conditions they run. */
import {
  type Block,
  type Expression,
  namesBoundBy,
  namesInTarget,
  nodesIn,
  type Statement,
  type StatementOf,
  statementsIn,
  textOf,
} from "../syntax/ast.js";
import { Aliases, namesChangedBy } from "./changes.js";

/** A statement runs if the test of its `if` has this outcome, or if the imports of its `try` have. */
export interface Guard {
  readonly statement: StatementOf<"if" | "try">;
  readonly outcome: boolean;
  readonly outer?: Guard;
}

export interface Definition {
  readonly statement: Statement;
  readonly guard?: Guard;
  /**
   * It binds the name, changes the list or dict that the name holds, may change that through an alias, or is a function
   * that declares the name `global`.
   */
  readonly effect: "binds" | "changes" | "may change" | "declares";
  /** The names whose objects the statement may change. */
  readonly changed: ReadonlySet<string>;
}

/** In source order. `from m import *` is listed under `*`. */
export function indexDefinitions(block: Block): Map<string, Definition[]> {
  const byName = new Map<string, Definition[]>();
  const add = (names: readonly string[], definition: Definition): void => {
    for (const name of new Set(names)) {
      if (!byName.has(name)) byName.set(name, []);
      byName.get(name)?.push(definition);
    }
  };
  const guarded = (statements: Block, guard?: Guard): [Statement, Guard?][] => statements.map((one) => [one, guard]);
  const aliases = new Aliases(block);
  const pending = guarded(block).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [statement, guard] = next;
    const arms = armsOf(statement, guard);
    if (arms) {
      for (const inner of arms.flatMap((arm) => guarded(...arm)).reverse()) pending.push(inner);
      continue;
    }
    const within = statementsIn([statement]);
    const [bound, named] = [within.flatMap(namesBoundBy), within.flatMap(namesChangedBy)];
    const changed = aliases.around([...named, ...within.flatMap((inner) => aliases.changedUnseenBy(inner))]);
    const others = [...changed].filter((name) => !bound.includes(name) && !named.includes(name));
    add(bound, { statement, guard, changed, effect: "binds" });
    add(named, { statement, guard, changed, effect: "changes" });
    add(others, { statement, guard, changed, effect: "may change" });
    add(globalsOf(statement), { statement, guard, changed, effect: "declares" });
  }
  return byName;
}

/** The blocks of a statement whose parts can be evaluated one without another. */
function armsOf(statement: Statement, outer?: Guard): [Block, Guard?][] | undefined {
  if (statement.kind === "with") return [[statement.body, outer]];
  if (statement.kind !== "if" && statement.kind !== "try") return undefined;
  const [yes, no] = [true, false].map((outcome) => ({ statement, outcome, outer }));
  if (statement.kind === "if")
    return [
      [statement.body, yes],
      [statement.orElse, no],
    ];
  return [
    [statement.body, yes],
    [statement.handlers[0] ?? [], no],
    [statement.orElse, yes],
    [statement.cleanup, outer],
  ];
}

function globalsOf(statement: Statement): string[] {
  if (statement.kind !== "def" || !textOf(statement).includes("global")) return [];
  return statementsIn(statement.body).flatMap((inner) => (inner.kind === "global" ? namesInTarget(inner.names) : []));
}

/** The names that the block's own statements mention, as opposed to the bodies of its functions. */
export function namesUsedIn(block: Block): Set<string> {
  const evaluated = statementsIn(block).flatMap((statement): readonly (Statement | Expression)[] => {
    if (statement.kind === "def" || statement.kind === "class") return statement.decorators;
    return statement.kind === "expression" || statement.kind === "assign" ? [statement] : [];
  });
  return new Set(evaluated.flatMap(nodesIn).flatMap((node) => (node.kind === "name" ? [node.name] : [])));
}

/** The names of a block whose contents are changed by a function that the block itself uses. */
export function namesChangedByCalls(block: Block): Set<string> {
  const used = namesUsedIn(block);
  const changed = statementsIn(block).flatMap((statement) => {
    if (statement.kind !== "def" || !used.has(statement.name)) return [];
    const body = statementsIn(statement.body);
    const locals = new Set([...statement.parameters.map(({ name }) => name), ...body.flatMap(namesBoundBy)]);
    return body.flatMap(namesChangedBy).filter((name) => !locals.has(name));
  });
  return new Set(changed);
}
