import { type StatementOf, textOf } from "../syntax/ast.js";
import { bindArguments, type Formal, method } from "./calls.js";
import type { Frame, Scope } from "./frame.js";
import { LazyScope } from "./lazy-scope.js";
import { type CallArguments, fail, Instance, PyObject, type PyValue, Sequence, Unknown } from "./values.js";

/** A class as far as kernels use one: a namespace, an enum, or a named tuple or dataclass with methods. */
export class PyClass extends PyObject {
  private readonly body: LazyScope;
  private readonly members = new Map<string, Instance>();

  constructor(
    private readonly node: StatementOf<"class">,
    scope: Scope,
    frame: Frame,
  ) {
    super();
    this.body = new LazyScope(node.body, scope, frame.origin);
  }

  get description(): string {
    return `the class ${this.node.name}`;
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    const value = this.body.own(name, frame);
    const isEnum = this.node.bases.length === 1 && /(^|\.)Enum$/.test(textOf(this.node.bases[0].value));
    if (value === undefined || !isEnum || (value instanceof PyObject && value.isCode)) return value;
    const member = this.members.get(name) ?? new Instance(`${this.node.name}.${name}`, { name, value });
    this.members.set(name, member);
    return member;
  }

  override attributeNames(): Iterable<string> {
    return this.body.ownNames();
  }

  override call(args: CallArguments, frame: Frame): PyValue {
    if (this.body.ownNames().includes("__init__")) {
      const reason = `${this.description} has an __init__, which only the host can run`;
      return frame.mode === "kernel" ? fail(reason, "use a NamedTuple") : new Unknown(reason);
    }
    const fields = this.node.body.flatMap((statement): Formal[] => {
      const assigned = statement.kind === "assign" && statement.annotation ? statement.targets[0] : undefined;
      const target = statement.kind === "declare" ? statement.target : assigned;
      return target?.kind === "name" ? [{ name: target.name, stars: 0, default: assigned }] : [];
    });
    const names = fields.map(({ name }) => name);
    const values = bindArguments(this.node.name, fields, args).map((value, i) =>
      value === undefined ? (this.body.own(names[i], frame) ?? null) : value,
    );
    return new NamedTuple(names, values, this);
  }
}

export class NamedTuple extends Sequence {
  constructor(
    private readonly fields: readonly string[],
    items: PyValue[],
    private readonly owner?: PyClass,
  ) {
    super("tuple", items);
  }

  override with(items: PyValue[]): Sequence {
    return new NamedTuple(this.fields, items, this.owner);
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    if (this.fields.includes(name)) return this.items[this.fields.indexOf(name)];
    const shared = this.owner?.attribute(name, frame);
    return shared instanceof PyObject && shared.isCode ? method(shared, this) : shared;
  }

  override attributeNames(): Iterable<string> {
    return this.fields;
  }
}
