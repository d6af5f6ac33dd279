/** Classes as far as kernels use them: namespaces, enums, and records whose fields are fixed once they are made. */
import { CompileError, suggestName } from "../../ir/diagnostics.js";
import { type StatementOf, textOf } from "../syntax/ast.js";
import { isConstexprAnnotation } from "./annotations.js";
import { attempt, deeper } from "./budget.js";
import { apply, bindArguments, type Formal, method, Native } from "./calls.js";
import { evaluate } from "./expressions.js";
import { Frame, type Origin, type Scope, Variables } from "./frame.js";
import { PyFunction } from "./functions.js";
import { LazyScope } from "./lazy-scope.js";
import {
  type CallArguments,
  type Dict,
  fail,
  Instance,
  PyObject,
  type PyValue,
  Sequence,
  toInt,
  toText,
  tuple,
  Unknown,
} from "./values.js";

interface Field extends Formal {
  readonly isConstexpr: boolean;
}

/** What `enum.auto()` gives. */
export const AUTOMATIC = new Instance("auto()", {});

export class PyClass extends PyObject {
  private readonly body: LazyScope;
  private readonly members = new Map<string, Instance>();
  /** Those that are in the source. The others, such as `NamedTuple`, add nothing that tilec needs. */
  private readonly bases: readonly PyClass[];
  private readonly origin: Origin;
  private declared: Field[] | undefined;

  constructor(
    readonly node: StatementOf<"class">,
    private readonly scope: Scope,
    frame: Frame,
  ) {
    super();
    this.origin = frame.origin;
    this.body = new LazyScope(node.body, scope, frame.origin);
    const bases = node.bases.map(({ value }) => attempt(() => evaluate(value, frame)));
    this.bases = bases.filter((base) => base instanceof PyClass);
  }

  get description(): string {
    return `the class ${this.node.name}`;
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    const value = this.find(name, frame);
    if (isDecorated(value, "classmethod")) return method(value, this);
    const isEnum = this.node.bases.length === 1 && /(^|\.)Enum$/.test(textOf(this.node.bases[0].value));
    if (value === undefined || !isEnum || (value instanceof PyObject && value.isCode)) return value;
    const member = this.members.get(name) ?? new Instance(`${this.node.name}.${name}`, { name, value });
    this.members.set(name, member);
    return member;
  }

  /** What an instance has from its class. */
  attributeOf(self: PyValue, name: string, frame: Frame): PyValue | undefined {
    const value = this.attribute(name, frame);
    if (isDecorated(value, "property") || isDecorated(value, "cached_property")) return apply(value, [self], frame);
    const isMethod = value instanceof PyObject && value.isCode && value === this.find(name, frame);
    return isMethod && !isDecorated(value, "staticmethod") ? method(value, self) : value;
  }

  override attributeNames(): Iterable<string> {
    return this.body.ownNames();
  }

  /** The host's classes do all sorts of things when they are made, and matter only if a kernel needs the result. */
  override call(args: CallArguments, frame: Frame): PyValue {
    if (frame.mode !== "host") return this.instantiate(args, frame);
    const instance = attempt(() => this.instantiate(args, frame));
    return instance instanceof CompileError
      ? new Unknown(`only the host can make an instance of ${this.description}`)
      : instance;
  }

  extends(other: PyClass): boolean {
    return this === other || deeper(() => this.bases.some((base) => base.extends(other)));
  }

  declaresConstexpr(name: string): boolean {
    return this.fields().some((field) => field.name === name && field.isConstexpr);
  }

  private instantiate(args: CallArguments, frame: Frame): NamedTuple {
    const [initializer, finisher] = ["__init__", "__post_init__"].map((name) => this.find(name, frame));
    const draft = new Draft(this);
    if (initializer instanceof PyFunction) initializer.run({ ...args, positional: [draft, ...args.positional] }, frame);
    else {
      const fields = this.fields();
      for (const [i, value] of bindArguments(this.node.name, fields, args).entries()) {
        draft.setAttribute(fields[i].name, value === undefined ? (this.find(fields[i].name, frame) ?? null) : value);
      }
      if (finisher instanceof PyFunction) finisher.run({ positional: [draft], keywords: new Map() }, frame);
    }
    return new NamedTuple([...draft.fields.keys()], [...draft.fields.values()], this);
  }

  private find(name: string, frame: Frame): PyValue | undefined {
    const own = this.body.own(name, frame);
    if (own !== undefined) return own === AUTOMATIC ? this.automaticValue(name, frame) : own;
    return deeper(() => this.bases.map((base) => base.find(name, frame)).find((value) => value !== undefined));
  }

  /** One more than the member before, or in a `StrEnum` the member's name. */
  private automaticValue(name: string, frame: Frame): PyValue {
    if (this.node.bases.some(({ value }) => textOf(value).endsWith("StrEnum"))) return name.toLowerCase();
    const names = this.node.body.flatMap((statement) =>
      statement.kind === "assign" ? textOf(statement.targets[0]) : [],
    );
    const before = names[names.indexOf(name) - 1];
    return before === undefined
      ? 1n
      : toInt(
          deeper(() => this.find(before, frame) ?? null),
          "the member before",
        ) + 1n;
  }

  /** The annotated names, the inherited ones first. */
  private fields(): Field[] {
    this.declared ??= this.readFields();
    return this.declared;
  }

  private readFields(): Field[] {
    const frame = new Frame({}, "host", this.origin, new Variables(this.scope));
    const own = this.node.body.flatMap((statement): Field[] => {
      if (statement.kind !== "declare" && statement.kind !== "assign") return [];
      const [target] = statement.kind === "assign" ? statement.targets : [statement.target];
      if (target.kind !== "name" || !statement.annotation) return [];
      const isConstexpr = isConstexprAnnotation(statement.annotation, frame);
      return [{ name: target.name, stars: 0, default: statement.kind === "assign" || undefined, isConstexpr }];
    });
    const inherited = deeper(() => this.bases.toReversed().flatMap((base) => base.fields()));
    return [...new Map([...inherited, ...own].map((field) => [field.name, field])).values()];
  }
}

function isDecorated(value: PyValue | undefined, decorator: string): value is PyFunction {
  return value instanceof PyFunction && value.hasDecorator(decorator);
}

/** `self` while an instance is being made, which is the only time that it can change. */
class Draft extends PyObject {
  readonly description = "an instance";
  readonly fields = new Map<string, PyValue>();

  constructor(private readonly owner: PyClass) {
    super();
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    return this.fields.has(name) ? this.fields.get(name) : this.owner.attributeOf(this, name, frame);
  }

  override setAttribute(name: string, value: PyValue): void {
    this.fields.set(name, value);
  }
}

/** Any instance is one, so loops and branches can carry the tiles in it. */
export class NamedTuple extends Sequence {
  constructor(
    readonly fields: readonly string[],
    items: PyValue[],
    readonly owner?: PyClass,
  ) {
    super("tuple", items);
  }

  override with(items: PyValue[]): Sequence {
    return new NamedTuple(this.fields, items, this.owner);
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    if (this.fields.includes(name)) return this.items[this.fields.indexOf(name)];
    if (name === "_fields") return tuple(this.fields);
    if (name === "_replace") return new Native(name, "**changes", (_, changes) => this.replace(changes as Dict));
    return this.special(name, frame);
  }

  override special(name: string, frame: Frame): PyValue | undefined {
    return this.owner?.attributeOf(this, name, frame);
  }

  /** A copy with other values in some fields. */
  replace(changes: Dict): Sequence {
    const items = [...this.items];
    for (const [key, value] of changes.entries()) {
      const name = toText(key);
      if (!this.fields.includes(name)) fail(`there is no field '${name}'`, suggestName(name, this.fields));
      items[this.fields.indexOf(name)] = value;
    }
    return this.with(items);
  }

  isConstexpr(index: number): boolean {
    return this.owner?.declaresConstexpr(this.fields[index]) === true;
  }

  override attributeNames(): Iterable<string> {
    return this.fields;
  }
}
