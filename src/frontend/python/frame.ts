import { CompileError } from "../../ir/diagnostics.js";
import type { Builder } from "../../ir/index.js";
import type { Location } from "../../ir/location.js";
import type { Expression } from "../syntax/ast.js";
import { deeper, LimitError, spend } from "./budget.js";
import type { CallArguments, PyValue } from "./values.js";

export interface Scope {
  lookup(name: string, frame: Frame): PyValue | undefined;
  names(): Iterable<string>;
}

/** The variables of one call, or of one arm or loop body within it. */
export class Variables implements Scope {
  readonly own = new Map<string, PyValue>();

  constructor(readonly parent: Scope) {}

  lookup(name: string, frame: Frame): PyValue | undefined {
    const value = this.local(name);
    if (value !== undefined) return value;
    let outer = this.parent;
    while (outer instanceof Variables) outer = outer.parent;
    return outer.lookup(name, frame);
  }

  /** Looks in these variables and those around them, but not among the globals. */
  local(name: string): PyValue | undefined {
    for (let scope: Scope = this; scope instanceof Variables; scope = scope.parent) {
      const value = scope.own.get(name);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  /** A copy that later assignments leave alone. */
  snapshot(): Variables {
    const { parent } = this;
    const copy = new Variables(parent instanceof Variables ? deeper(() => parent.snapshot()) : parent);
    spend(this.own.size / 8);
    for (const [name, value] of this.own) copy.own.set(name, value);
    return copy;
  }

  names(): Iterable<string> {
    return [...this.own.keys(), ...this.parent.names()];
  }
}

/** The file that code comes from. */
export interface Origin {
  /** Part of tilec. Its code is located at the user's call. */
  readonly isLibrary: boolean;
  /** The module with this dotted name, which may start with dots. One that cannot be found is an Unknown. */
  import(name: string): PyValue;
}

/** What all frames of one request share. */
export interface Session {
  /** Present while a kernel is being lowered. */
  readonly builder?: Builder;
  /** The kernel is lowered only to be looked at, so nothing is printed. */
  readonly isTrial?: boolean;
  /** Globals may hold its IR, as `np.arange(8)` does, so they are evaluated for this session alone. */
  readonly ownsGlobals?: boolean;
  /** Values that the user gave for globals. */
  readonly globals?: ReadonlyMap<string, PyValue>;
  /** The attributes that the kernel's language adds to Python's own values. */
  readonly attribute?: (value: PyValue, name: string, frame: Frame) => PyValue | undefined;
  /** What the kernel's language makes of a value that `:=` gives to a variable. */
  readonly assigned?: (name: string, value: PyValue, frame: Frame) => PyValue;
  /** Stands in for the functions that it returns a value for. */
  readonly intercept?: (callee: PyValue, args: CallArguments, frame: Frame) => PyValue | undefined;
  /** Stands in for the evaluation of the expressions that it returns a value for. */
  readonly evaluate?: (node: Expression, frame: Frame) => PyValue | undefined;
  /** The latest condition that only the host could decide, and whose outcome was guessed. */
  guess?: Location;
}

/** A value, with the guess that it rests on. */
export interface Remembered<Value> {
  readonly value: Value;
  readonly guess?: Location;
}

/** A point in the running of a module: the statements of `scope` that start ahead of the offset `before` have run. */
export interface Moment {
  readonly scope: Scope;
  readonly before: number;
}

/** Where evaluation stands. */
export class Frame {
  constructor(
    readonly session: Session,
    /** Host code follows Python's rules, a kernel Triton's, and a function of arrays Python's without guessing. */
    readonly mode: "host" | "kernel" | "arrays",
    readonly origin: Origin,
    readonly variables: Variables,
    readonly call?: { readonly from?: Location; readonly depth: number },
  ) {}

  /** The node that is being carried out, as the user would look for it. */
  here: Location | undefined;

  /** Undefined once the module has run to its end, as it has at a launch. */
  moment: Moment | undefined;

  /** What a generator has given so far. It is run to its end at once. */
  yielded: PyValue[] | undefined;

  at(moment: Moment | undefined): this {
    this.moment = moment;
    return this;
  }

  /** The same call, with variables that shadow the present ones. */
  nested(): Frame {
    const frame = new Frame(this.session, this.mode, this.origin, new Variables(this.variables), this.call).at(
      this.moment,
    );
    frame.here = this.here;
    return frame;
  }

  locate({ source, start, end }: Location): Location {
    const caller = this.call?.from;
    if (caller && this.origin.isLibrary) return caller;
    return caller ? { source, start, end, caller } : { source, start, end };
  }

  /** Attributes the ops and calls that follow to `node`. */
  pointAt(node: Location): void {
    this.here = this.locate(node);
    if (this.session.builder && this.mode !== "host") this.session.builder.location = this.here;
  }

  /** Runs `work`, and hands its guess to the caller in place of the session. */
  remember<Value>(work: () => Value): Remembered<Value> {
    const { session } = this;
    const earlier = session.guess;
    session.guess = undefined;
    try {
      return { value: work(), guess: session.guess };
    } finally {
      session.guess = earlier;
    }
  }

  /** Runs `work`, and locates at `node` any error that does not know its place. */
  within<Result>(node: Location, work: () => Result): Result {
    try {
      return deeper(work);
    } catch (error) {
      if (!(error instanceof CompileError) || error.diagnostic.location) throw error;
      const { diagnostic, help } = error;
      throw new (error instanceof LimitError ? LimitError : CompileError)(diagnostic.message, this.locate(node), help);
    }
  }
}
