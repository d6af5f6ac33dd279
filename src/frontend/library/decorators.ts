/** `triton.jit`, and the decorators that go on top of it. They only record their arguments, unevaluated. */
import { type Decoration, JitFunction } from "../lower/jit-function.js";
import { callValue } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { PyFunction } from "../python/functions.js";
import { type CallArguments, Deferred, describe, fail, PyObject, type PyValue } from "../python/values.js";
import type { StatementOf } from "../syntax/ast.js";

export function force(value: PyValue, frame: Frame): PyValue {
  return value instanceof Deferred ? value.force(frame) : value;
}

/** What `triton.autotune(...)` returns. */
export class Decorator extends PyObject {
  readonly description = "a decorator";

  constructor(readonly decoration: Decoration) {
    super();
  }

  override call({ positional: [target = null] }: CallArguments): PyValue {
    const isPlain = target instanceof PyFunction && target.node.kind === "def" && this.decoration.name === "jit";
    if (isPlain) return new JitFunction(target as PyFunction<StatementOf<"def">>, [this.decoration]);
    if (!(target instanceof JitFunction)) return fail(`${this.decoration.name} cannot decorate ${describe(target)}`);
    return new JitFunction(target.plain, [...target.decorations, this.decoration]);
  }
}

/** `triton.autotune` itself. */
export class DecoratorFactory extends PyObject {
  override readonly defersArguments = true;

  constructor(readonly name: string) {
    super();
  }

  get description(): string {
    return `the decorator ${this.name}`;
  }

  override call(args: CallArguments, _frame: Frame): PyValue {
    return new Decorator({ name: this.name, args });
  }
}

/** It may be given the function itself, or options alone. */
export class Jit extends DecoratorFactory {
  constructor() {
    super("jit");
  }

  override decorate(target: PyValue): PyValue {
    return new JitFunction(target as PyFunction<StatementOf<"def">>);
  }

  override call(args: CallArguments, frame: Frame): PyValue {
    const decorator = super.call(args, frame);
    const positional = args.positional.map((target) => force(target, frame));
    return positional.length === 0 ? decorator : callValue(decorator, { ...args, positional }, frame);
  }
}
