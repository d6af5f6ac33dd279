/** Python's operators on compile-time values. Division and remainder round down here, unlike on tiles. */
import { LIMITS } from "../../ir/limits.js";
import type { BinaryOperator, CompareOperator, OrderOperator, UnaryOperator } from "../syntax/ast.js";
import { deeper, LimitError, reserve, spend } from "./budget.js";
import type { Frame } from "./frame.js";
import { callSpecial, specialBinary, specialUnary } from "./special-methods.js";
import * as py from "./values.js";
import {
  Dict,
  fail,
  type PyNumber,
  PyObject,
  type PyValue,
  Sequence,
  Slice,
  Unknown,
  UnknownArgument,
} from "./values.js";

const INTEGER_BOUND = 1n << BigInt(LIMITS.integerBits);

function integerTooLarge(): never {
  throw new LimitError(`a compile-time integer is larger than the limit of ${LIMITS.integerBits} bits`);
}

export function boundedInt(value: bigint): bigint {
  return value < INTEGER_BOUND && value > -INTEGER_BOUND ? value : integerTooLarge();
}

function divisor<Value extends bigint | number>(value: Value): Value {
  return Number(value) === 0 ? fail("division by zero") : value;
}

function shiftCount(count: bigint): bigint {
  return count < 0n ? fail("a shift count cannot be negative") : count;
}

function intModulo(a: bigint, b: bigint): bigint {
  return ((a % divisor(b)) + b) % b;
}

function intPower(base: bigint, exponent: bigint): PyNumber {
  if (exponent < 0n) return Number(divisor(base)) ** Number(exponent);
  const magnitude = base < 0n ? -base : base;
  if (BigInt(magnitude.toString(2).length - 1) * exponent > LIMITS.integerBits) integerTooLarge();
  return base ** (magnitude <= 1n && exponent > 2n ? 2n + (exponent & 1n) : exponent);
}

function floatModulo(a: number, b: number): number {
  const remainder = a % divisor(b);
  return remainder !== 0 && remainder < 0 !== b < 0 ? remainder + b : remainder;
}

const ON_INTS: Partial<Record<BinaryOperator, (a: bigint, b: bigint) => PyNumber>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "//": (a, b) => (a - intModulo(a, b)) / b,
  "%": intModulo,
  "**": intPower,
  "<<": (a, b) => (b > LIMITS.integerBits ? integerTooLarge() : a << shiftCount(b)),
  ">>": (a, b) => a >> shiftCount(b),
  "&": (a, b) => a & b,
  "|": (a, b) => a | b,
  "^": (a, b) => a ^ b,
};

const ON_FLOATS: Partial<Record<BinaryOperator, (a: number, b: number) => number>> = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / divisor(b),
  "//": (a, b) => Math.round((a - floatModulo(a, b)) / b),
  "%": floatModulo,
  "**": (a, b) => a ** b,
};

function onNumbers(operator: BinaryOperator, a: PyNumber, b: PyNumber): PyValue | undefined {
  const onInts = typeof a !== "number" && typeof b !== "number" && ON_INTS[operator];
  if (!onInts) return ON_FLOATS[operator]?.(Number(a), Number(b));
  const result = onInts(BigInt(a), BigInt(b));
  if (typeof a === "boolean" && typeof b === "boolean" && "&|^".includes(operator)) return result !== 0n;
  return typeof result === "bigint" ? boundedInt(result) : result;
}

function repeat(items: string | Sequence, times: bigint): PyValue {
  const { length } = typeof items === "string" ? items : items.items;
  reserve(BigInt(length) * times);
  const count = length > 0 && times > 0n ? Number(times) : 0;
  if (typeof items === "string") return items.repeat(count);
  return new Sequence(items.kind, Array.from({ length: count }, () => items.items).flat());
}

function onCollections(operator: BinaryOperator, a: PyValue, b: PyValue): PyValue | undefined {
  const repeatable = (value: PyValue): value is string | Sequence =>
    typeof value === "string" || value instanceof Sequence;
  if (operator === "*" && repeatable(a) && typeof b === "bigint") return repeat(a, b);
  if (operator === "*" && repeatable(b) && typeof a === "bigint") return repeat(b, a);
  if (operator === "|" && a instanceof Dict && b instanceof Dict) return new Dict([...a.entries(), ...b.entries()]);
  if (operator !== "+") return undefined;
  if (a instanceof Sequence && b instanceof Sequence) return new Sequence(a.kind, [...a.items, ...b.items]);
  if (typeof a !== "string" || typeof b !== "string") return undefined;
  reserve(a.length + b.length);
  return a + b;
}

/** The result from an operand that defines operators of its own, as a tile does. */
function overloaded(
  operator: BinaryOperator | OrderOperator,
  left: PyValue,
  right: PyValue,
  frame: Frame,
): PyValue | undefined {
  const special = specialBinary(operator, left, right, frame);
  if (special !== undefined) return special;
  const owner = left instanceof PyObject && left.binary ? left : right;
  return owner instanceof PyObject ? owner.binary?.(operator, left, right, frame) : undefined;
}

export function failOperands(operator: string, left: PyValue, right: PyValue): never {
  const help = left === null || right === null ? "guard the use of an optional argument with `is not None`" : undefined;
  return fail(`'${operator}' cannot take ${py.describe(left)} and ${py.describe(right)}`, help);
}

export function binary(operator: BinaryOperator, left: PyValue, right: PyValue, frame: Frame): PyValue {
  const result =
    py.isNumber(left) && py.isNumber(right)
      ? onNumbers(operator, left, right)
      : (overloaded(operator, left, right, frame) ?? onCollections(operator, left, right));
  return result ?? failOperands(operator, left, right);
}

export function unary(operator: UnaryOperator, operand: PyValue, frame: Frame): PyValue {
  const special = specialUnary(operator, operand, frame);
  if (special !== undefined) return special;
  if (operand instanceof PyObject && operand.unary) return operand.unary(operator, frame);
  if (operator === "not") return !py.isTruthy(operand);
  if (typeof operand === "number" && operator !== "~") return operator === "-" ? -operand : operand;
  if (typeof operand !== "bigint" && typeof operand !== "boolean") {
    return fail(`'${operator}' cannot take ${py.describe(operand)}`);
  }
  return { "+": BigInt(operand), "-": -BigInt(operand), "~": ~BigInt(operand) }[operator];
}

/** Negative, zero or positive as `a` sorts before, with or after `b`; NaN if they are unordered. */
export function order(a: PyValue, b: PyValue): number {
  spend();
  if ((py.isNumber(a) && py.isNumber(b)) || (typeof a === "string" && typeof b === "string")) {
    return a < b ? -1 : a > b ? 1 : a <= b ? 0 : Number.NaN;
  }
  if (!(a instanceof Sequence && b instanceof Sequence)) return failOperands("<", a, b);
  const differing = a.items.findIndex((item, i) => i < b.items.length && !py.equals(item, b.items[i]));
  return differing < 0 ? a.items.length - b.items.length : deeper(() => order(a.items[differing], b.items[differing]));
}

const ORDERINGS: Readonly<Record<OrderOperator, (a: PyValue, b: PyValue) => boolean>> = {
  "<": (a, b) => order(a, b) < 0,
  "<=": (a, b) => order(a, b) <= 0,
  ">": (a, b) => order(a, b) > 0,
  ">=": (a, b) => order(a, b) >= 0,
  "==": (a, b) => py.equals(a, b),
  "!=": (a, b) => !py.equals(a, b),
};

function contains(container: PyValue, item: PyValue): boolean {
  if (py.isRuntime(item))
    fail(`'in' needs a compile-time value, but this is ${py.describe(item)}`, "join comparisons with |");
  if (typeof container === "string" && typeof item === "string") return container.includes(item);
  return py.toItems(container).some((candidate) => py.equals(py.known(candidate), py.known(item)));
}

export function compare(operator: CompareOperator, left: PyValue, right: PyValue, frame: Frame): PyValue {
  switch (operator) {
    case "is":
    case "is not": {
      const unknown = [left, right].find((value) => value instanceof Unknown && !(value instanceof UnknownArgument));
      return unknown ?? (left === right) === (operator === "is");
    }
    case "in":
    case "not in":
      return contains(right, left) === (operator === "in");
    default:
      return overloaded(operator, left, right, frame) ?? ORDERINGS[operator](left, right);
  }
}

/** The positions that a slice takes among `size` items. */
export function resolveSlice({ bounds }: Slice, size: number): { start: number; length: number; step: number } {
  const [lower, upper, stride] = bounds.map((bound) =>
    bound === null ? null : Number(py.toInt(bound, "a slice bound")),
  );
  const step = stride ?? 1;
  if (step === 0) fail("the step of a slice cannot be zero");
  const [first, last] = step > 0 ? [0, size] : [-1, size - 1];
  const clamp = (at: number): number => Math.max(first, Math.min(last, at < 0 ? at + size : at));
  const start = lower === null ? (step > 0 ? first : last) : clamp(lower);
  const end = upper === null ? (step > 0 ? last : first) : clamp(upper);
  return { start, length: Math.max(0, Math.ceil((end - start) / step)), step };
}

function sliceItems<Item>(items: readonly Item[], slice: Slice): Item[] {
  const { start, length, step } = resolveSlice(slice, items.length);
  return Array.from({ length }, (_, i) => items[i === 0 ? start : start + i * step]);
}

/** The position that `index` names among `length` items. */
export function position(index: PyValue, length: number): number {
  const at = Number(py.toInt(index, "an index"));
  if (at < -length || at >= length) fail(`index ${at} is out of range for ${length} items`);
  return at < 0 ? at + length : at;
}

export function subscript(object: PyValue, index: PyValue, frame: Frame): PyValue {
  const special = callSpecial(object, "getitem", [index], frame);
  if (special !== undefined) return special;
  if (object instanceof PyObject && object.subscript) return object.subscript(index, frame);
  if (py.isNumber(object) && frame.mode === "kernel") {
    fail(`${py.describe(object)} has no axes`, "make a tile of it with tl.full");
  }
  const items = object instanceof Sequence ? object.items : py.toItems(object);
  if (!(index instanceof Slice)) return items[position(index, items.length)];
  const part = sliceItems(items, index);
  if (typeof object === "string") return part.join("");
  return new Sequence(object instanceof Sequence ? object.kind : "list", part);
}
