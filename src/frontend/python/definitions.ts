/** Which statements of a block give each name its value, and under which conditions they run. */
import {
  type Block,
  namesBoundBy,
  namesInTarget,
  nodesIn,
  type Statement,
  type StatementOf,
  statementsIn,
  textOf,
} from "../syntax/ast.js";
import { MUTATORS } from "./attributes.js";

/** A statement runs if the test of its `if` has this outcome, or if the imports of its `try` have. */
export interface Guard {
  readonly statement: StatementOf<"if" | "try">;
  readonly outcome: boolean;
  readonly outer?: Guard;
}

export interface Definition {
  readonly statement: Statement;
  readonly guard?: Guard;
  /** It binds the name, changes the list or dict that the name holds, or is a function that declares it `global`. */
  readonly effect: "binds" | "changes" | "declares";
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
  const pending = guarded(block).reverse();
  for (let next = pending.pop(); next; next = pending.pop()) {
    const [statement, guard] = next;
    const arms = armsOf(statement, guard);
    if (arms) {
      for (const inner of arms.flatMap((arm) => guarded(...arm)).reverse()) pending.push(inner);
      continue;
    }
    const within = statementsIn([statement]);
    add(within.flatMap(namesBoundBy), { statement, guard, effect: "binds" });
    add(within.flatMap(namesChangedBy), { statement, guard, effect: "changes" });
    add(globalsOf(statement), { statement, guard, effect: "declares" });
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

/** Whether a statement of the block itself, not of a function in it, mentions `name`. */
export function isUsedIn(block: Block, name: string): boolean {
  const simple = statementsIn(block).filter(({ kind }) => kind === "expression" || kind === "assign");
  return nodesIn(simple).some((node) => node.kind === "name" && node.name === name);
}

/** `configs` in `configs.append(...)` and `configs[key] = ...`. */
function namesChangedBy(statement: Statement): string[] {
  const callee =
    statement.kind === "expression" && statement.value.kind === "call" ? statement.value.callee : undefined;
  const grows = callee?.kind === "attribute" && MUTATORS.includes(callee.name);
  const accesses = grows ? [callee] : statement.kind === "assign" ? statement.targets : [];
  return accesses.flatMap((access) =>
    (access.kind === "subscript" || access === callee) && "object" in access && access.object.kind === "name"
      ? [access.object.name]
      : [],
  );
}
