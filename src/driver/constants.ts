// Between JavaScript's values and Python's. In a `Constant`, a bigint is an int and a number is a float.
import type { FixedValue } from "../abi/values.js";
import { type ArrayArgument, type Constant, formatConstant } from "../frontend/index.js";

/** Undefined for what Python has no constant for. A whole number is an int. */
export function toConstant(value: unknown): Constant | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (value === null || typeof value === "bigint" || typeof value === "boolean" || typeof value === "string")
    return value;
  if (Array.isArray(value)) {
    const items = value.map(toConstant);
    return items.every((item) => item !== undefined) ? items : undefined;
  }
  const python = (value as { python?: unknown } | undefined)?.python;
  return typeof python === "string" ? { python } : undefined;
}

export function fromConstant(constant: Constant): FixedValue {
  if (typeof constant === "bigint") return Number.isSafeInteger(Number(constant)) ? Number(constant) : constant;
  return Array.isArray(constant) ? constant.map(fromConstant) : constant;
}

export function isArrayArgument(value: Constant | ArrayArgument | undefined): value is ArrayArgument {
  return typeof value === "object" && value !== null && "array" in value;
}

/** `A=1, B='relu'`. */
export function formatConstexprs(constexprs: Readonly<Record<string, Constant>>): string {
  return Object.entries(constexprs)
    .map(([name, value]) => `${name}=${formatConstant(value)}`)
    .join(", ");
}

export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  convert: (value: T, name: string) => U,
): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, convert(value, name)]));
}

/** Python text that `parseConstant` reads back. Python itself prints infinity in a way that it cannot read. */
export function literalOf(constant: Constant): string {
  const readable = (each: Constant): Constant => {
    if (typeof each === "number" && !Number.isFinite(each)) return { python: `float('${formatConstant(each)}')` };
    return Array.isArray(each) ? each.map(readable) : each;
  };
  return formatConstant(readable(constant));
}
