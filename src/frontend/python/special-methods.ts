/** Operators that a class of the source defines, through methods such as `__add__`. */
import type { BinaryOperator, OrderOperator, UnaryOperator } from "../syntax/ast.js";
import { apply } from "./calls.js";
import type { Frame } from "./frame.js";
import { Instance, PyObject, type PyValue } from "./values.js";

/** What such a method returns to let the other operand try. */
export const NOT_IMPLEMENTED = new Instance("NotImplemented", {});

const reflecting = (name: string): readonly [string, string] => [name, `r${name}`];

/** The method of the left operand, and that of the right one. */
const BINARY: Readonly<Record<BinaryOperator | OrderOperator, readonly [string, string]>> = {
  "+": reflecting("add"),
  "-": reflecting("sub"),
  "*": reflecting("mul"),
  "/": reflecting("truediv"),
  "//": reflecting("floordiv"),
  "%": reflecting("mod"),
  "**": reflecting("pow"),
  "@": reflecting("matmul"),
  "<<": reflecting("lshift"),
  ">>": reflecting("rshift"),
  "&": reflecting("and"),
  "|": reflecting("or"),
  "^": reflecting("xor"),
  "<": ["lt", "gt"],
  "<=": ["le", "ge"],
  ">": ["gt", "lt"],
  ">=": ["ge", "le"],
  "==": ["eq", "eq"],
  "!=": ["ne", "ne"],
};

const UNARY: Readonly<Record<UnaryOperator, string>> = { "+": "pos", "-": "neg", "~": "invert", not: "not" };

/** Undefined if `self` has no such method, or if it declines. */
export function callSpecial(self: PyValue, name: string, args: readonly PyValue[], frame: Frame): PyValue | undefined {
  const method = self instanceof PyObject ? self.special?.(`__${name}__`, frame) : undefined;
  const result = method === undefined ? undefined : apply(method, args, frame);
  return result === NOT_IMPLEMENTED ? undefined : result;
}

export function specialBinary(
  operator: BinaryOperator | OrderOperator,
  left: PyValue,
  right: PyValue,
  frame: Frame,
): PyValue | undefined {
  const [own, reflected] = BINARY[operator];
  return callSpecial(left, own, [right], frame) ?? callSpecial(right, reflected, [left], frame);
}

export function specialUnary(operator: UnaryOperator, operand: PyValue, frame: Frame): PyValue | undefined {
  return callSpecial(operand, UNARY[operator], [], frame);
}
