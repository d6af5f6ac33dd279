/**
 * The names that a module, or the body of a class or host function, defines. Nothing runs until a name is asked for,
 * and then only the statements that give it its value, so the rest of the file may do anything at all.
 */
import { CompileError } from "../../ir/diagnostics.js";
import { type Block, nodesIn, type Statement, type StatementOf } from "../syntax/ast.js";
import { findAttribute } from "./attributes.js";
import { attempt, deeper, spend } from "./budget.js";
import { PyClass } from "./classes.js";
import { type Copies, deepCopy, isMutable } from "./copy.js";
import { type Definition, indexDefinitions, namesChangedByCalls, namesUsedIn } from "./definitions.js";
import { Frame, type Origin, type Remembered, type Scope, type Session, Variables } from "./frame.js";
import { PyFunction } from "./functions.js";
import { Guards } from "./guards.js";
import { define, executeBlock, importsOf } from "./statements.js";
import { Dict, Instance, PyObject, type PyValue, Sequence, Unknown } from "./values.js";

type Outcome = PyValue | CompileError | undefined;

const isUsable = (outcome: Outcome): outcome is PyValue =>
  outcome !== undefined && !(outcome instanceof Unknown || outcome instanceof CompileError);

const isKernelCode = (value: PyValue): boolean =>
  value instanceof PyObject && value.call !== undefined && value.isCode && !(value instanceof PyFunction);

interface Execution {
  readonly variables: ReadonlyMap<string, PyValue>;
  readonly copies: Copies;
  /** The objects that the statement names and may change. */
  readonly given: ReadonlySet<Outcome>;
  readonly fault: CompileError | undefined;
}

class Memo {
  readonly results = new Map<string, Remembered<PyValue | undefined> | "pending">();
  readonly executions = new Map<Statement, Remembered<Execution>>();
}

export class LazyScope implements Scope {
  private readonly definitions: Map<string, Definition[]>;
  private readonly guards = new Guards((statement, asker) => this.frameAt(statement, asker));
  private readonly memos = new WeakMap<Session | LazyScope, Memo>();
  private changedByCalls: ReadonlySet<string> | undefined;

  constructor(
    private readonly block: Block,
    private readonly parent: Scope,
    private readonly origin: Origin,
  ) {
    this.definitions = indexDefinitions(block);
  }

  lookup(name: string, frame: Frame): PyValue | undefined {
    const value = this.own(name, frame, frame.moment?.scope === this ? frame.moment.before : Infinity);
    // A library that cannot be read may just pass `triton` or `tl` on.
    const isMissing = value === undefined || (value instanceof Unknown && (name === "triton" || name === "tl"));
    return isMissing ? this.parent.lookup(name, frame) : value;
  }

  names(): Iterable<string> {
    return [...this.ownNames(), ...this.parent.names()];
  }

  ownNames(): string[] {
    return [...this.definitions.keys()];
  }

  /** The value that the statements ahead of the offset `before` leave in `name`. */
  own(name: string, frame: Frame, before = Infinity): PyValue | undefined {
    const spare: Definition[] = [];
    let outcome: Outcome;
    let mayBeStub = false;
    for (const definition of this.candidates(name, before)) {
      const runs = this.guards.decide(definition.guard, frame);
      if (runs.guess) frame.session.guess = runs.guess;
      if (runs.value && outcome === undefined) {
        outcome = attempt(() => this.evaluate(definition, name, frame));
        mayBeStub = runs.guess !== undefined && outcome instanceof PyFunction;
        if (isUsable(outcome) ? !mayBeStub : outcome !== undefined && !runs.guess) break;
      } else if (!runs.value && definition.effect === "binds" && (runs.guess || isFallback(definition))) {
        spare.push(definition);
      }
    }
    // An arm that perhaps did not run may stand in: for nothing usable, or with a jit function for a plain one.
    for (const definition of isUsable(outcome) && !mayBeStub ? [] : spare) {
      const standIn = attempt(() => this.evaluate(definition, name, frame));
      if (isUsable(standIn) && (!mayBeStub || isKernelCode(standIn))) return standIn;
    }
    if (outcome instanceof CompileError) throw outcome;
    const isUnsettled =
      isUsable(outcome) && (this.hostMayReplace(name, outcome) || this.hostMayFill(name, outcome, frame));
    return isUnsettled ? new Unknown("a host function changes it") : outcome;
  }

  /** The definitions that may give `name`, the latest first. */
  private candidates(name: string, before: number): Definition[] {
    const all = [name, "*"].flatMap((key) => this.definitions.get(key) ?? []);
    spend(all.length / 8);
    const earlier = all.filter(({ statement, effect }) => statement.start < before && effect !== "declares");
    return earlier.sort((a, b) => a.statement.start - b.statement.start).reverse();
  }

  /** A function declares the name `global`, and the module calls it, or leaves None for it to replace. */
  private hostMayReplace(name: string, value: PyValue): boolean {
    const setters = (this.definitions.get(name) ?? []).flatMap(({ statement, effect }) =>
      effect === "declares" && statement.kind === "def" ? [statement.name] : [],
    );
    if (setters.length === 0) return false;
    const used = namesUsedIn(this.block);
    return value === null || setters.some((setter) => used.has(setter));
  }

  /** The module calls a function that changes this list or dict. Such a function may still use it, as its cache. */
  private hostMayFill(name: string, value: PyValue, frame: Frame): boolean {
    if (!(value instanceof Sequence || value instanceof Dict) || (frame.call && frame.mode === "host")) return false;
    this.changedByCalls ??= namesChangedByCalls(this.block);
    return this.changedByCalls.has(name);
  }

  /** A frame that sees the scope as it is when `statement` starts, and so do the functions that it calls. */
  private frameAt(statement: Statement, { session }: Frame): Frame {
    return new Frame(session, "host", this.origin, new Variables(this)).at({ scope: this, before: statement.start });
  }

  private memoFor({ session }: Frame): Memo {
    const owner = session.ownsGlobals ? session : this;
    const memo = this.memos.get(owner) ?? new Memo();
    this.memos.set(owner, memo);
    return memo;
  }

  private evaluate(definition: Definition, name: string, frame: Frame): PyValue | undefined {
    const key = `${name} ${definition.effect} ${definition.statement.start}`;
    const { results } = this.memoFor(frame);
    let result = results.get(key);
    // In a cycle of imports the name is not bound yet, as in Python.
    if (result === "pending") return undefined;
    if (!result) {
      results.set(key, "pending");
      try {
        result = frame.remember(() => frame.within(definition.statement, () => this.run(definition, name, frame)));
      } finally {
        results.delete(key);
      }
      results.set(key, result);
    }
    if (result.guess) frame.session.guess = result.guess;
    return result.value;
  }

  private run(definition: Definition, name: string, asker: Frame): PyValue | undefined {
    const { statement, effect } = definition;
    const frame = this.frameAt(statement, asker);
    if (statement.kind === "def" || statement.kind === "class") return define(statement, this, frame);
    if (statement.kind === "from" && statement.names[0].name === "*") return importStarred(statement, name, frame);
    if (statement.kind === "import" || statement.kind === "from")
      return new Map(importsOf(statement, frame)).get(name)?.();
    const before = effect === "binds" ? undefined : this.own(name, frame, statement.start);
    if (effect !== "binds" && !isMutable(before)) {
      const isChanged = effect === "changes" && (before instanceof PyClass || before instanceof Instance);
      return isChanged ? new Unknown("the host changes it") : before;
    }
    const { variables, copies, given, fault } = this.execute(definition, frame);
    if (fault && (effect !== "may change" || given.has(before))) throw fault;
    return variables.has(name) || before === undefined ? variables.get(name) : deepCopy(before, copies);
  }

  /** Runs a statement once for all names, on copies of what it may change, since earlier statements keep the originals. */
  private execute({ statement, changed }: Definition, frame: Frame): Execution {
    const { executions } = this.memoFor(frame);
    const earlier = executions.get(statement);
    const execution =
      earlier ??
      frame.remember((): Execution => {
        const [variables, copies, given] = [frame.variables.own, new Map(), new Set<Outcome>()];
        const mentioned =
          changed.size === 0 ? [] : nodesIn(statement).flatMap((node) => (node.kind === "name" ? node.name : []));
        for (const name of new Set(mentioned.filter((one) => changed.has(one)))) {
          const value = attempt(() =>
            frame.within(statement, () => deeper(() => this.own(name, frame, statement.start))),
          );
          if (!isMutable(value)) continue;
          given.add(value);
          variables.set(name, deepCopy(value, copies));
        }
        const outcome = attempt(() => executeBlock([statement], frame));
        return { variables, copies, given, fault: outcome instanceof CompileError ? outcome : undefined };
      });
    executions.set(statement, execution);
    if (execution.guess) frame.session.guess = execution.guess;
    return execution.value;
  }
}

function importStarred(statement: StatementOf<"from">, name: string, frame: Frame): PyValue | undefined {
  const module = name.startsWith("_") ? undefined : frame.origin.import(statement.module);
  const value = module === undefined || module instanceof Unknown ? undefined : findAttribute(module, name, frame);
  return value instanceof Unknown || value === module ? undefined : value;
}

/** A kernel in an arm that does not run can still be compiled, and needs the helpers and imports beside it. */
function isFallback({ statement: { kind }, guard }: Definition): boolean {
  return kind === "def" || kind === "import" || kind === "from" || guard?.statement.kind === "try";
}
