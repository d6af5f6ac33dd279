import type { Frame } from "../python/frame.js";
import type { PyFunction } from "../python/functions.js";
import { type CallArguments, fail, PyObject, type PyValue } from "../python/values.js";
import type { StatementOf } from "../syntax/ast.js";
import { lowerFunctionBody } from "./body.js";

/** A decorator of Triton's, such as `triton.autotune(...)`, with the arguments that it was given. */
export interface Decoration {
  readonly name: string;
  readonly args: CallArguments;
}

/** A function under `@triton.jit`. Calling it inlines its body. */
export class JitFunction extends PyObject {
  constructor(
    readonly plain: PyFunction<StatementOf<"def">>,
    /** Those applied by a call, innermost first, as in `f = triton.heuristics(...)(f)`. The rest are on the `def`. */
    readonly decorations: readonly Decoration[] = [],
  ) {
    super();
  }

  get description(): string {
    return this.plain.description;
  }

  override repr(): string {
    return this.plain.name;
  }

  override equals(other: PyValue): boolean {
    return other instanceof JitFunction && other.plain === this.plain;
  }

  override attribute(name: string): PyValue | undefined {
    return name === "fn" ? this : name === "__name__" ? this.plain.name : undefined;
  }

  override call(args: CallArguments, caller: Frame): PyValue {
    if (!caller.session.builder) fail(`${this.plain.name} can be called only from another jit function`);
    const result = lowerFunctionBody(this.plain.node.body, this.plain.enter(args, caller, "kernel"));
    caller.session.builder.location = caller.here;
    return result;
  }
}
