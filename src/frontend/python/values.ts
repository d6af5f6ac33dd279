/** What expressions evaluate to. An int is a `bigint`, a float a `number`, and None is `null`. */
import { CompileError, type Help } from "../../ir/diagnostics.js";
import type { BinaryOperator, ExpressionOf, OrderOperator, UnaryOperator } from "../syntax/ast.js";
import { deeper, reserve, spend } from "./budget.js";
import type { Frame } from "./frame.js";

export type PyValue = null | boolean | bigint | number | string | PyObject;
export type PyNumber = boolean | bigint | number;
export type Operator = BinaryOperator | OrderOperator | "and" | "or";

export interface CallArguments {
  readonly positional: readonly PyValue[];
  readonly keywords: ReadonlyMap<string, PyValue>;
}

/** Any other value. It takes part in an operation by having the method for it. */
export abstract class PyObject {
  /** How messages refer to it: "a tuple". */
  abstract readonly description: string;

  attribute?(name: string, frame: Frame): PyValue | undefined;
  /** Only host code assigns to attributes. */
  setAttribute?(name: string, value: PyValue): void;
  /** For suggesting the nearest to a misspelt one. */
  attributeNames?(): Iterable<string>;
  call?(args: CallArguments, frame: Frame): PyValue;
  declare readonly isModule?: boolean;
  /** Its arguments are passed as `Deferred`. */
  declare readonly defersArguments?: boolean;
  /** Takes effect as soon as a `def` that it decorates is run. Other decorators are looked at only on demand. */
  decorate?(target: PyValue): PyValue;
  subscript?(index: PyValue, frame: Frame): PyValue;
  iterate?(): readonly PyValue[];
  /** A method such as `__add__` that its class defines in the source. */
  special?(name: string, frame: Frame): PyValue | undefined;
  /** It is `left` or `right`. */
  binary?(operator: Operator, left: PyValue, right: PyValue, frame: Frame): PyValue;
  unary?(operator: UnaryOperator, frame: Frame): PyValue;
  /** It is the test of `node`, and cannot be decided at compile time. */
  choose?(node: ExpressionOf<"conditional">, frame: Frame): PyValue;

  /** The constant that a run-time value is known to hold. It may be used where a constant is needed. */
  get constant(): PyNumber | undefined {
    return undefined;
  }

  /** A function, class or module, as opposed to data. */
  get isCode(): boolean {
    return this.call !== undefined || this.isModule === true;
  }

  /** Its value is known only when the kernel runs. */
  get isRuntime(): boolean {
    return false;
  }

  truth(): boolean {
    return this.iterate ? this.iterate().length > 0 : true;
  }

  equals(other: PyValue): boolean {
    return this === other;
  }

  repr(): string {
    return `<${this.description}>`;
  }

  /** What `str` gives. */
  text(): string {
    return repr(this);
  }
}

/** A fault in the source. The expression or statement under evaluation adds its location. */
export function fail(message: string, help?: Help): never {
  throw new CompileError(message, undefined, help);
}

export class Sequence extends PyObject {
  constructor(
    readonly kind: "tuple" | "list" | "set",
    readonly items: PyValue[],
  ) {
    super();
    reserve(items.length);
  }

  get description(): string {
    return `a ${this.kind}`;
  }

  /** A sequence of the same type. */
  with(items: PyValue[]): Sequence {
    return new Sequence(this.kind, items);
  }

  override iterate(): readonly PyValue[] {
    return this.items;
  }

  /** A list equals a tuple, since Triton makes a tuple of either. */
  override equals(other: PyValue): boolean {
    if (!(other instanceof Sequence) || other.items.length !== this.items.length) return false;
    const matches = (item: PyValue, i: number): boolean =>
      this.kind === "set" ? other.items.some((any) => equals(item, any)) : equals(item, other.items[i]);
    return deeper(() => this.items.every(matches));
  }

  override repr(): string {
    const [open, close] = { tuple: "()", list: "[]", set: "{}" }[this.kind];
    const comma = this.kind === "tuple" && this.items.length === 1 ? "," : "";
    return `${open}${deeper(() => this.items.map(repr).join(", "))}${comma}${close}`;
  }
}

export const tuple = (items: readonly PyValue[]): Sequence => new Sequence("tuple", [...items]);
export const list = (items: readonly PyValue[]): Sequence => new Sequence("list", [...items]);
export const set = (items: readonly PyValue[]): Sequence =>
  new Sequence("set", new Dict(items.map((item) => [item, null])).iterate());

/** 1, 1.0 and True are one key. */
function keyText(key: PyValue): string {
  return repr(isNumber(key) && Number.isInteger(Number(key)) ? BigInt(key) : known(key));
}

export class Dict extends PyObject {
  readonly description = "a dict";
  private readonly byKey = new Map<string, readonly [PyValue, PyValue]>();

  constructor(entries: Iterable<readonly [PyValue, PyValue]> = []) {
    super();
    for (const [key, value] of entries) this.set(key, value);
  }

  get(key: PyValue): PyValue | undefined {
    return this.byKey.get(keyText(key))?.[1];
  }

  set(key: PyValue, value: PyValue): void {
    const text = keyText(key);
    this.byKey.set(text, [this.byKey.get(text)?.[0] ?? key, value]);
  }

  delete(key: PyValue): void {
    this.byKey.delete(keyText(key));
  }

  entries(): (readonly [PyValue, PyValue])[] {
    reserve(this.byKey.size);
    return [...this.byKey.values()];
  }

  override iterate(): PyValue[] {
    return this.entries().map(([key]) => key);
  }

  override subscript(key: PyValue): PyValue {
    const value = this.get(key);
    return value === undefined ? fail(`the dict has no key ${repr(key)}`) : value;
  }

  override equals(other: PyValue): boolean {
    if (!(other instanceof Dict) || other.byKey.size !== this.byKey.size) return false;
    const agrees = ([key, value]: readonly [PyValue, PyValue]): boolean =>
      other.get(key) !== undefined && equals(value, other.subscript(key));
    return deeper(() => this.entries().every(agrees));
  }

  override repr(): string {
    const entries = deeper(() => this.entries().map(([key, value]) => `${repr(key)}: ${repr(value)}`));
    return `{${entries.join(", ")}}`;
  }
}

export class Slice extends PyObject {
  readonly description = "a slice";

  constructor(readonly bounds: readonly [lower: PyValue, upper: PyValue, step: PyValue]) {
    super();
  }
}

/** `range` and its kin. The bounds may be run-time values, and then only a loop in a kernel can use it. */
export class Range extends PyObject {
  readonly description = "a range";

  constructor(
    readonly bounds: readonly [start: PyValue, end: PyValue, step: PyValue],
    readonly loop: "rolled" | "unrolled",
  ) {
    super();
  }

  get length(): bigint {
    const [start, end, step] = this.bounds.map((bound) => toInt(bound, "the bound of this range"));
    if (step === 0n) fail("the step of a range cannot be zero");
    const length = (end - start + step - (step > 0n ? 1n : -1n)) / step;
    return length > 0n ? length : 0n;
  }

  override iterate(): readonly PyValue[] {
    const { length } = this;
    reserve(length);
    const [start, , step] = this.bounds.map((bound) => toInt(bound, "the bound of this range"));
    return Array.from({ length: Number(length) }, (_, i) => start + BigInt(i) * step);
  }
}

/** A bag of attributes, such as a `triton.Config` or a member of an enum. */
export class Instance extends PyObject {
  constructor(
    readonly description: string,
    readonly fields: Readonly<Record<string, PyValue>>,
  ) {
    super();
  }

  override attribute(name: string): PyValue | undefined {
    return entry(this.fields, name);
  }

  override attributeNames(): Iterable<string> {
    return Object.keys(this.fields);
  }
}

/** A value that only running the host's code would give. It passes through operations, and fails where it is needed. */
export class Unknown extends PyObject {
  readonly description = "a value of the host";

  constructor(
    readonly reason: string,
    readonly help?: Help,
  ) {
    super();
  }

  fail(): never {
    return fail(this.reason, this.help);
  }

  override attribute(_name: string, _frame: Frame): PyValue {
    return this;
  }

  override call(_args: CallArguments, frame: Frame): PyValue {
    return frame.mode === "host" ? this : this.fail();
  }

  override subscript(): PyValue {
    return this;
  }

  override binary(): PyValue {
    return this;
  }

  override unary(): PyValue {
    return this;
  }

  override iterate(): never {
    return this.fail();
  }

  override text(): never {
    return this.fail();
  }
}

/** An argument of the kernel whose value is not at hand, but which is not None. */
export class UnknownArgument extends Unknown {}

/** An argument that is evaluated only if the callee asks for it. */
export class Deferred extends PyObject {
  readonly description = "an argument";

  constructor(readonly force: (frame: Frame) => PyValue) {
    super();
  }
}

/** The entry of a table, which a name such as `constructor` must not find on its prototype. */
export function entry<Entry>(table: Readonly<Record<string, Entry>>, name: string): Entry | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

export function known(value: PyValue): PyValue {
  return value instanceof Unknown ? value.fail() : value;
}

export function isNumber(value: PyValue): value is PyNumber {
  return typeof value === "boolean" || typeof value === "bigint" || typeof value === "number";
}

export function isRuntime(value: PyValue): boolean {
  return value instanceof PyObject && value.isRuntime;
}

export function asConstant(value: PyValue): PyValue {
  if (value instanceof Sequence) return deeper(() => value.with(value.items.map(asConstant)));
  return value instanceof PyObject ? (value.constant ?? value) : value;
}

export function describe(value: PyValue): string {
  if (known(value) instanceof PyObject) return (value as PyObject).description;
  const kind = { bigint: "the int ", number: "the float ", string: "the string " }[typeof value as string];
  return `${kind ?? ""}${repr(value).slice(0, 40)}`;
}

export function isTruthy(value: PyValue): boolean {
  return value instanceof PyObject ? value.truth() : Boolean(value) || Number.isNaN(value);
}

export function equals(left: PyValue, right: PyValue): boolean {
  spend();
  if (isNumber(left) && isNumber(right)) return left <= right && left >= right;
  return left instanceof PyObject ? left.equals(right) : left === right;
}

export function repr(value: PyValue): string {
  const text = value instanceof PyObject ? value.repr() : reprOfPrimitive(value);
  reserve(text.length);
  return text;
}

export function reprOfPrimitive(value: Exclude<PyValue, PyObject>): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return `'${JSON.stringify(value).slice(1, -1).replaceAll("'", "\\'")}'`;
  if (typeof value === "bigint") return String(value);
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "inf").toLowerCase();
  return Object.is(value, -0) ? "-0.0" : String(value).replace(/^-?\d+$/, "$&.0");
}

export function toText(value: PyValue): string {
  if (typeof value === "string") return value;
  return value instanceof PyObject ? value.text() : repr(value);
}

export function toItems(value: PyValue): readonly PyValue[] {
  const items = typeof value === "string" ? [...value] : value instanceof PyObject ? value.iterate?.() : undefined;
  if (!items) fail(`expected a sequence, but this is ${describe(value)}`);
  spend(items.length / 8);
  return items;
}

export function dictEntries(source: PyValue): (readonly [PyValue, PyValue])[] {
  if (source instanceof Dict) return source.entries();
  return toItems(source).map((item) => {
    const pair = toItems(item);
    return pair.length === 2 ? [pair[0], pair[1]] : fail("expected pairs of a key and a value");
  });
}

/** `role` says what the value is for: "the end of tl.arange". */
export function toInt(value: PyValue, role: string): bigint {
  const constant = asConstant(value);
  if (typeof constant === "bigint" || typeof constant === "boolean") return BigInt(constant);
  if (!isRuntime(value)) fail(`${role} must be an int, but is ${describe(value)}`);
  const help = "declare the parameter or variable as `NAME: tl.constexpr`; a plain assignment makes a run-time value";
  return fail(`${role} must be known at compile time, but is ${describe(value)}`, help);
}

export function toFloat(value: PyValue, role: string): number {
  return isNumber(value) ? Number(value) : fail(`${role} must be a constant number, but is ${describe(value)}`);
}
