/** The module `tilec`, as Python source sees it. */
import { natives } from "../python/calls.js";
import { PyFunction } from "../python/functions.js";
import { type CallArguments, describe, fail, PyObject, type PyValue, toItems } from "../python/values.js";
import type { StatementOf } from "../syntax/ast.js";

/** A function under `@tilec.jit`. */
export class ArrayJit extends PyObject {
  constructor(readonly plain: PyFunction<StatementOf<"def">>) {
    super();
  }

  get description(): string {
    return this.plain.description;
  }

  override call(): never {
    return fail(`${this.plain.name} can be called only from another @tilec.jit function`);
  }
}

export class Forall extends PyObject {
  readonly description = "a forall, which only a for statement in a @tilec.jit function can take";

  constructor(readonly sizes: readonly PyValue[]) {
    super();
    if (sizes.length < 1 || sizes.length > 3) fail(`forall takes one to three sizes, but is given ${sizes.length}`);
  }
}

class Decorator extends PyObject {
  readonly description = "the decorator tilec.jit";

  override decorate(target: PyValue): PyValue {
    const isDef = target instanceof PyFunction && target.node.kind === "def";
    return isDef
      ? new ArrayJit(target as PyFunction<StatementOf<"def">>)
      : fail(`tilec.jit cannot decorate ${describe(target)}`);
  }

  override call({ positional: [target] }: CallArguments): PyValue {
    return target === undefined ? this : this.decorate(target);
  }
}

export function tilecModule(): Readonly<Record<string, PyValue>> {
  return { jit: new Decorator(), ...natives("tilec.", { "forall(*sizes)": (_, sizes) => new Forall(toItems(sizes)) }) };
}
