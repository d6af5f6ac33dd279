import type { Value } from "../core.js";
import { Constant } from "../dialects/arith/constant.js";
import { i1 } from "../types.js";

/** Hands out names that differ from each other: a hint as it is the first time, and then with a number. */
export class UniqueNames {
  readonly #taken = new Set<string>();
  readonly #nextSuffix = new Map<string, number>();

  fresh(hint: string): string {
    let suffix = this.#nextSuffix.get(hint) ?? 0;
    let name = hint;
    while (this.#taken.has(name)) name = `${hint}_${suffix++}`;
    this.#nextSuffix.set(hint, suffix);
    this.#taken.add(name);
    return name;
  }
}

/** The name of a value in ASCII letters, digits and underscores. A constant is named for what it holds, as in MLIR. */
export function nameHintOf(value: Value): string | undefined {
  const lanes = value.definedBy(Constant)?.attrs.value;
  if (lanes === undefined) return value.name?.replace(/\W/g, "_").replace(/^(?=\d)/, "_") || undefined;
  if (value.type === i1) return lanes ? "true" : "false";
  return value.type.kind === "int" ? `c${lanes}_${value.type.text}`.replace("-", "m") : "cst";
}
