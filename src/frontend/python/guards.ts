/** Decides which arms of the `if` and `try` statements of a lazily evaluated block run. */
import { CompileError } from "../../ir/diagnostics.js";
import type { Location } from "../../ir/location.js";
import type { Statement, StatementOf } from "../syntax/ast.js";
import { findAttribute } from "./attributes.js";
import { attempt, spend } from "./budget.js";
import type { Guard } from "./definitions.js";
import { evaluate, evaluateCondition } from "./expressions.js";
import type { Frame, Remembered } from "./frame.js";
import { importsOf, isCertainlyFalse } from "./statements.js";
import { isTruthy, PyObject, Unknown } from "./values.js";

export class Guards {
  private readonly outcomes = new Map<Statement, Remembered<boolean>>();

  constructor(private readonly frameAt: (statement: Statement, asker: Frame) => Frame) {}

  /** Whether a statement under this guard runs. */
  decide(innermost: Guard | undefined, frame: Frame): Remembered<boolean> {
    const guards: Guard[] = [];
    for (let guard = innermost; guard; guard = guard.outer) guards.push(guard);
    let guess: Location | undefined;
    for (const { statement, outcome } of guards.reverse()) {
      spend();
      const actual = this.outcomes.get(statement) ?? frame.remember(() => this.passes(statement, frame));
      this.outcomes.set(statement, actual);
      guess ??= actual.guess;
      if (actual.value !== outcome) return { value: false, guess };
    }
    return { value: true, guess };
  }

  private passes(statement: StatementOf<"if" | "try">, asker: Frame): boolean {
    if (statement.kind === "if") return isTruthy(evaluateCondition(statement.test, this.frameAt(statement, asker)));
    // Each statement of the body sees the names that those before it have bound.
    this.outcomes.set(statement, { value: true });
    try {
      return !statement.body.some((inner) => raises(inner, this.frameAt(inner, asker)));
    } finally {
      this.outcomes.delete(statement);
    }
  }
}

/** Knows the ways in which the body of a `try` asks whether something is there. Anything else is taken to work. */
function raises(statement: Statement, frame: Frame): boolean {
  switch (statement.kind) {
    case "import":
    case "from":
      return importsOf(statement, frame).some(([name, load]) => {
        const value = name === "*" ? null : attempt(load);
        return value instanceof CompileError || (value instanceof Unknown && value.isModule);
      });
    case "expression":
    case "assign": {
      const { value } = statement;
      if (value.kind !== "attribute") return false;
      const object = attempt(() => evaluate(value.object, frame));
      const isModule = object instanceof PyObject && object.isModule === true;
      return isModule && attempt(() => findAttribute(object, value.name, frame)) === undefined;
    }
    case "assert":
      return isCertainlyFalse(statement.test, frame);
    default:
      return statement.kind === "raise";
  }
}
