// Between JavaScript's values and Python's. In a `Constant`, a bigint is an int and a number is a float.
import type { FixedValue } from "../abi/precompiled.js";
import {
  type ArrayArgument,
  type Constant,
  formatConstant,
  type Arguments as PythonArguments,
} from "../frontend/index.js";
import type { Arguments } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/device/tensor.js";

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

/** Arguments as heuristics and grid expressions see them. Those that have no Python form are left out. */
export function toPythonArguments(args: Arguments): PythonArguments {
  const entries = Object.entries(args).map(([name, value]) => [name, toPythonArgument(value)] as const);
  return Object.fromEntries(entries.filter((entry) => entry[1] !== undefined)) as PythonArguments;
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

function toPythonArgument(value: unknown): Constant | ArrayArgument | undefined {
  if (!(value instanceof DeviceTensor)) return toConstant(value);
  const tensor: DeviceTensor = value;
  return { array: `*${tensor.dtype}`, shape: tensor.shape ?? [tensor.length] };
}
