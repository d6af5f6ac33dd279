/**
 * The names that a module, or the body of a class or host function, defines. Nothing runs until a name is asked for,
 * and then only the statements that give it its value, so the rest of the file may do anything at all.
 */
import { CompileError } from "../../ir/diagnostics.js";
import type { Location } from "../../ir/location.js";
import { type Block, namesBoundBy, type Statement, type StatementOf, statementsIn } from "../syntax/ast.js";
import { findAttribute } from "./attributes.js";
import { attempt, spend } from "./budget.js";
import { evaluateCondition } from "./expressions.js";
import { Frame, type Origin, type Scope, Variables } from "./frame.js";
import { define, executeBlock, importsOf } from "./statements.js";
import { Dict, isTruthy, type PyValue, Sequence, Unknown } from "./values.js";

/** A statement runs if the test of its `if` has this outcome, or if the imports of its `try` have. */
interface Guard {
  readonly statement: StatementOf<"if" | "try">;
  readonly outcome: boolean;
  readonly outer?: Guard;
}

/** A statement that assigns to a name, or that changes the list or dict it holds. */
interface Definition {
  readonly statement: Statement;
  readonly guard?: Guard;
  readonly changes?: boolean;
  /** Null while it is being evaluated. */
  result?: Remembered<PyValue | undefined> | null;
}

interface Remembered<Value> {
  readonly value: Value;
  readonly guess?: Location;
}

export class LazyScope implements Scope {
  private readonly definitions = new Map<string, Definition[]>();
  private readonly outcomes = new Map<Statement, Remembered<boolean>>();

  constructor(
    block: Block,
    private readonly parent: Scope,
    private readonly origin: Origin,
  ) {
    this.index(block);
  }

  lookup(name: string, frame: Frame, before = Infinity): PyValue | undefined {
    const value = this.own(name, frame, before);
    // A library that cannot be read may just pass `triton` or `tl` on.
    if (value instanceof Unknown && (name === "triton" || name === "tl")) return this.parent.lookup(name, frame);
    return value === undefined ? this.parent.lookup(name, frame) : value;
  }

  names(): Iterable<string> {
    return [...this.ownNames(), ...this.parent.names()];
  }

  ownNames(): string[] {
    return [...this.definitions.keys()];
  }

  /** The value that the statements ahead of the offset `before` leave in `name`. */
  own(name: string, frame: Frame, before = Infinity): PyValue | undefined {
    const { session } = frame;
    const spare: Definition[] = [];
    let unusable: Unknown | CompileError | undefined;
    for (const definition of this.candidates(name, before)) {
      const runs = this.decide(definition.guard, frame);
      if (runs.guess) session.guess = runs.guess;
      if (!runs.value) {
        if (!definition.changes && (runs.guess || isFallback(definition))) spare.push(definition);
        continue;
      }
      const value = attempt(() => this.evaluate(definition, name, frame));
      if (value === undefined) continue;
      if (!(value instanceof Unknown || value instanceof CompileError)) return value;
      unusable = value;
      break;
    }
    // What ran left nothing usable, so an arm that perhaps did not run may stand in.
    for (const definition of spare) {
      const value = attempt(() => this.evaluate(definition, name, frame));
      if (value !== undefined && !(value instanceof Unknown || value instanceof CompileError)) return value;
    }
    if (unusable instanceof CompileError) throw unusable;
    return unusable;
  }

  /** The definitions that may give `name`, the latest first. */
  private *candidates(name: string, before: number): Iterable<Definition> {
    const starred = (this.definitions.get("*") ?? []).map(({ statement, guard }) => ({ statement, guard }));
    const named = this.definitions.get(name) ?? [];
    const all =
      starred.length > 0 ? [...named, ...starred].sort((a, b) => a.statement.start - b.statement.start) : named;
    spend(all.length / 8);
    for (let i = all.length - 1; i >= 0; i--) if (all[i].statement.start < before) yield all[i];
  }

  private index(block: Block, guard?: Guard): void {
    const pending = [{ block, guard }];
    const found: [string, Definition][] = [];
    for (const { block, guard } of pending) {
      for (const statement of block) {
        if (statement.kind === "if" || statement.kind === "try") {
          const [yes, no] = [true, false].map((outcome) => ({ statement, outcome, outer: guard }));
          if (statement.kind === "try") {
            pending.push({ block: [...statement.body, ...statement.orElse], guard: yes });
            pending.push({ block: statement.handlers[0] ?? [], guard: no }, { block: statement.cleanup, guard });
          } else pending.push({ block: statement.body, guard: yes }, { block: statement.orElse, guard: no });
        } else if (statement.kind === "with") pending.push({ block: statement.body, guard });
        else {
          const within = statementsIn([statement]);
          for (const name of new Set(within.flatMap(namesBoundBy))) found.push([name, { statement, guard }]);
          for (const name of new Set(within.flatMap(namesChangedBy)))
            found.push([name, { statement, guard, changes: true }]);
        }
      }
    }
    for (const [name, definition] of found.sort(([, a], [, b]) => a.statement.start - b.statement.start)) {
      if (!this.definitions.get(name)?.push(definition)) this.definitions.set(name, [definition]);
    }
  }

  /** A frame that sees the scope as it is when `statement` starts. */
  private frameAt(statement: Statement, { session }: Frame): Frame {
    const earlier: Scope = {
      lookup: (name, frame) => this.lookup(name, frame, statement.start),
      names: () => this.names(),
    };
    return new Frame(session, "host", this.origin, new Variables(earlier));
  }

  private decide(innermost: Guard | undefined, frame: Frame): Remembered<boolean> {
    const guards: Guard[] = [];
    for (let guard = innermost; guard; guard = guard.outer) guards.push(guard);
    let guess: Location | undefined;
    for (const { statement, outcome } of guards.reverse()) {
      spend();
      const actual =
        this.outcomes.get(statement) ?? remember(frame, () => passes(statement, this.frameAt(statement, frame)));
      this.outcomes.set(statement, actual);
      guess ??= actual.guess;
      if (actual.value !== outcome) return { value: false, guess };
    }
    return { value: true, guess };
  }

  private evaluate(definition: Definition, name: string, frame: Frame): PyValue | undefined {
    // In a cycle of imports the name is not bound yet, as in Python.
    if (definition.result === null) return undefined;
    let result = definition.result;
    if (!result) {
      definition.result = null;
      try {
        result = remember(frame, () => frame.within(definition.statement, () => this.run(definition, name, frame)));
      } finally {
        definition.result = result;
      }
    }
    if (result.guess) frame.session.guess = result.guess;
    return result.value;
  }

  private run({ statement, changes }: Definition, name: string, asker: Frame): PyValue | undefined {
    const frame = this.frameAt(statement, asker);
    if (statement.kind === "def" || statement.kind === "class") return define(statement, this, frame);
    if (statement.kind === "from" && statement.names[0].name === "*") return this.importStarred(statement, name, frame);
    if (statement.kind === "import" || statement.kind === "from")
      return new Map(importsOf(statement, frame)).get(name)?.();
    if (changes) {
      const before = this.own(name, frame, statement.start);
      if (before instanceof Sequence) frame.variables.own.set(name, before.with([...before.items]));
      else if (before instanceof Dict) frame.variables.own.set(name, new Dict(before.entries()));
      else return before;
    }
    executeBlock([statement], frame);
    return frame.variables.own.get(name);
  }

  private readonly searching = new Set<string>();

  private importStarred(statement: StatementOf<"from">, name: string, frame: Frame): PyValue | undefined {
    const module = this.origin.import(statement.module);
    const key = `${statement.module} ${name}`;
    if (module instanceof Unknown || name.startsWith("_") || this.searching.has(key)) return undefined;
    this.searching.add(key);
    try {
      const value = findAttribute(module, name, frame);
      return value instanceof Unknown || value === module ? undefined : value;
    } finally {
      this.searching.delete(key);
    }
  }
}

/** The value of `work`, with the guess that it rests on. */
function remember<Value>({ session }: Frame, work: () => Value): Remembered<Value> {
  const earlier = session.guess;
  session.guess = undefined;
  try {
    return { value: work(), guess: session.guess };
  } finally {
    session.guess = earlier;
  }
}

function passes(statement: StatementOf<"if" | "try">, frame: Frame): boolean {
  if (statement.kind === "if") return isTruthy(evaluateCondition(statement.test, frame));
  const imports = statement.body.flatMap((inner) =>
    inner.kind === "import" || inner.kind === "from" ? importsOf(inner, frame) : [],
  );
  return imports.every(([name, load]) => {
    const value = name === "*" ? null : attempt(load);
    return !(value instanceof CompileError || (value instanceof Unknown && value.isModule));
  });
}

/** A kernel in an arm that does not run can still be compiled, and needs the helpers and imports beside it. */
function isFallback({ statement: { kind }, guard }: Definition): boolean {
  return kind === "def" || kind === "import" || kind === "from" || guard?.statement.kind === "try";
}

/** `configs` in `configs.append(...)` and `configs[key] = ...`. */
function namesChangedBy(statement: Statement): string[] {
  const callee =
    statement.kind === "expression" && statement.value.kind === "call" ? statement.value.callee : undefined;
  const grows = callee?.kind === "attribute" && ["append", "extend", "add", "update"].includes(callee.name);
  const accesses = grows ? [callee] : statement.kind === "assign" ? statement.targets : [];
  return accesses.flatMap((access) =>
    (access.kind === "subscript" || access === callee) && "object" in access && access.object.kind === "name"
      ? [access.object.name]
      : [],
  );
}
