/** Python's operators on arrays and run-time numbers. */
import { apply } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { entry, fail, type Operator, type PyValue } from "../python/values.js";
import type { UnaryOperator } from "../syntax/ast.js";
import { cast, type Operand, toOperand, typeOf } from "./convert.js";
import { bool, numpyFunction } from "./dtypes.js";
import { applyUfunc } from "./elementwise.js";
import { NdArray } from "./ndarray.js";
import { Trace } from "./trace.js";

const UFUNC_OF: Readonly<Record<string, string>> = {
  ...{ "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide", "%": "remainder" },
  ...{
    "**": "power",
    "<<": "left_shift",
    ">>": "right_shift",
    "&": "bitwise_and",
    "|": "bitwise_or",
    "^": "bitwise_xor",
  },
  ...{ "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal", "==": "equal", "!=": "not_equal" },
};

export const rulesFor = (operands: readonly Operand[]): "numpy" | "python" =>
  operands.every((operand) => typeOf(operand).weak) ? "python" : "numpy";

export function applyOperator(operator: Operator, left: PyValue, right: PyValue, frame: Frame): PyValue {
  if (operator === "@") return apply(numpyFunction("matmul", frame), [left, right], frame);
  const isForeign = [left, right].some((operand) => operand === null || typeof operand === "string");
  if (isForeign && (operator === "==" || operator === "!=")) return operator === "!=";
  const trace = Trace.of(frame);
  const operands = [left, right].map((operand) => toOperand(trace, operand));
  const name = entry(UFUNC_OF, operator) ?? fail(`'${operator}' on arrays is not supported outside a function`);
  return applyUfunc(trace, name, operands, rulesFor(operands));
}

export function applyUnary(operator: UnaryOperator, operand: NdArray): PyValue {
  const { trace } = operand;
  if (operator !== "not") {
    const name = { "+": "positive", "-": "negative", "~": "invert" }[operator];
    return applyUfunc(trace, name, [operand], rulesFor([operand]));
  }
  const truth = truthOf(operand).read();
  const opposite = trace.builder.not(truth);
  trace.ranges.imply(opposite, trace.ranges.factsOf(truth, false), trace.ranges.factsOf(truth, true));
  return NdArray.of(trace, opposite, { dtype: bool, weak: true });
}

/** As `bool(x)`, at run time. */
export function truthOf(array: NdArray): NdArray {
  if (array.size !== 1)
    fail(`the truth of ${array.description} is ambiguous`, "use .any() or .all(), or & and | in place of and and or");
  const scalar = array.viewed({ ...array.layout, shape: [], strides: [] });
  return cast(array.trace, scalar, bool).frozen().withRole("python");
}
