import { suggestName } from "../../ir/diagnostics.js";
import { LIMITS } from "../../ir/limits.js";
import { deeper, spend } from "./budget.js";
import type { Frame } from "./frame.js";
import { type CallArguments, Dict, describe, fail, PyObject, type PyValue, tuple } from "./values.js";

export interface Formal {
  readonly name: string;
  readonly stars: number;
  /** Anything but undefined makes it optional. */
  readonly default?: unknown;
}

/** One value for each formal parameter, by Python's rules; undefined where the default applies. */
export function bindArguments(
  callee: string,
  formals: readonly Formal[],
  args: CallArguments,
): (PyValue | undefined)[] {
  const { positional, keywords } = args;
  const firstStarred = formals.findIndex(({ stars }) => stars > 0);
  const slots = firstStarred < 0 ? formals.length : firstStarred;
  if (positional.length > slots && !(formals[slots]?.stars === 1 && formals[slots].name)) {
    fail(
      `${callee} takes at most ${slots} positional argument${slots === 1 ? "" : "s"}, but is given ${positional.length}`,
    );
  }
  const extra: [string, PyValue][] = [];
  for (const [name, value] of keywords) {
    const index = formals.findIndex((formal) => formal.name === name && formal.stars === 0);
    if (index >= 0 && index < Math.min(slots, positional.length)) fail(`${callee} is given '${name}' twice`);
    if (index < 0) extra.push([name, value]);
  }
  if (extra.length > 0 && formals.at(-1)?.stars !== 2) {
    const names = formals.map(({ name }) => name);
    fail(`${callee} has no parameter '${extra[0][0]}'`, suggestName(extra[0][0], names));
  }
  return formals.map((formal, index) => {
    if (formal.stars > 0) return formal.stars === 1 ? tuple(positional.slice(slots)) : new Dict(extra);
    const value = index < Math.min(slots, positional.length) ? positional[index] : keywords.get(formal.name);
    if (value === undefined && formal.default === undefined) fail(`${callee} is missing the argument '${formal.name}'`);
    return value;
  });
}

export type NativeBody = (frame: Frame, ...args: PyValue[]) => PyValue;

/** A function's work grows with the length of a string or of a huge integer. */
function extraCostOf(value: PyValue): number {
  if (typeof value === "string") return value.length / 8;
  return typeof value === "bigint" && BigInt.asIntN(128, value) !== value ? LIMITS.integerBits / 8 : 0;
}

/** A function implemented in TypeScript. */
export class Native extends PyObject {
  private formals: Formal[] | undefined;

  /** `signature` reads like Python's, with `?` after a parameter that is None unless given: `"pointer, mask?"`. */
  constructor(
    readonly name: string,
    private readonly signature: string,
    private readonly body: NativeBody,
  ) {
    super();
  }

  get description(): string {
    return `the function ${this.name}`;
  }

  get parameters(): readonly Formal[] {
    this.formals ??= Array.from(this.signature.matchAll(/(\**)(\w+)(\?)?/g), ([, stars, name, optional]) => ({
      name,
      stars: stars.length,
      default: optional,
    }));
    return this.formals;
  }

  override call(args: CallArguments, frame: Frame): PyValue {
    for (const value of args.positional) spend(extraCostOf(value));
    return this.body(frame, ...bindArguments(this.name, this.parameters, args).map((value) => value ?? null));
  }
}

/** Functions by signature: `{ "load(pointer, mask?)": (frame, pointer, mask) => ... }`. */
export type NativeTable = Readonly<Record<string, NativeBody>>;

/** The functions of a table by name. Messages put `prefix` before the name. */
export function natives(prefix: string, table: NativeTable): Record<string, Native> {
  const functions: Record<string, Native> = {};
  for (const [declaration, body] of Object.entries(table)) {
    const [name, signature] = declaration.split("(");
    functions[name] = new Native(prefix + name, signature, body);
  }
  return functions;
}

/** A function with its first arguments fixed, such as a method. */
export class BoundFunction extends PyObject {
  readonly description = "a method";

  constructor(
    readonly callee: PyValue,
    readonly fixed: CallArguments,
  ) {
    super();
  }

  override call({ positional, keywords }: CallArguments, frame: Frame): PyValue {
    const all = {
      positional: [...this.fixed.positional, ...positional],
      keywords: new Map([...this.fixed.keywords, ...keywords]),
    };
    return callValue(this.callee, all, frame);
  }
}

const NO_KEYWORDS: ReadonlyMap<string, PyValue> = new Map();

export function method(callee: PyValue, self: PyValue): BoundFunction {
  return new BoundFunction(callee, { positional: [self], keywords: NO_KEYWORDS });
}

export function callValue(callee: PyValue, args: CallArguments, frame: Frame): PyValue {
  const intercepted = frame.session.intercept?.(callee, args, frame);
  if (intercepted !== undefined) return intercepted;
  if (callee instanceof PyObject && callee.call) return deeper(() => callee.call?.(args, frame) ?? null);
  return fail(`${describe(callee)} cannot be called`);
}

export function apply(callee: PyValue, positional: readonly PyValue[], frame: Frame): PyValue {
  return callValue(callee, { positional, keywords: NO_KEYWORDS }, frame);
}
