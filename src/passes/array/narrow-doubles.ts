/**
 * NumPy turns to float64 easily: for `np.zeros(n)`, or beside a scalar such as `np.sqrt(4.0)`. Where the result goes
 * back to float32 and would be the same to the last bit, the doubles go. One sum, product, quotient or root of floats
 * is such a case, since a double has more than twice their digits.
 *   before:  %y = truncf(divf(extf %x, 2.0 : f64))
 *   after:   %y = divf(%x, 2.0 : f32)
 */
import {
  applyPatterns,
  arith,
  array,
  type Builder,
  CompileError,
  definePass,
  definePattern,
  elementOf,
  f32,
  f64,
  type Module,
  math,
  numberOf,
  type OpDef,
  type Value,
  withElement,
} from "../../ir/index.js";

const ROUNDS_ONCE: readonly OpDef[] = [arith.AddF, arith.SubF, arith.MulF, arith.DivF, math.Sqrt];
/** These give one of their operands, or its magnitude, so it makes no difference whether they come before the rounding. */
const PICKS: readonly OpDef[] = [array.View, array.Concat, arith.Select, arith.MaximumF, arith.MinimumF, math.AbsF];

const isDouble = ({ type }: Value): boolean => type.kind !== "opaque" && elementOf(type) === f64;

/** Whether a float holds every element of a double exactly. */
function isExact(double: Value, depth = 0): boolean {
  const [{ op }, number] = [double, numberOf(double)];
  if (number !== undefined) return Object.is(Math.fround(number), number);
  if (!op || depth > 8) return false;
  return (
    op.is(arith.ExtF) ||
    (PICKS.includes(op.def) && op.operands.filter(isDouble).every((each) => isExact(each, depth + 1)))
  );
}

function narrowed(builder: Builder, double: Value): Value | undefined {
  const { op } = double;
  if (!op) return undefined;
  if (op.is(arith.ExtF)) return builder.cast(arith.ExtF, op.source, f32);
  const isConversion = (op.is(arith.SIToFP) || op.is(arith.UIToFP)) && elementOf(op.source.type).bits <= 32;
  const roundsOnce = ROUNDS_ONCE.includes(op.def) && op.operands.every((operand) => isExact(operand));
  if (!isConversion && !roundsOnce && !(PICKS.includes(op.def) && (double.users.size === 1 || isExact(double))))
    return undefined;
  const operands = op.operands.map((operand) =>
    isDouble(operand) ? builder.cast(arith.TruncF, operand, f32) : operand,
  );
  return builder.value(op.def, operands, op.attrs, withElement(double.type, f32));
}

const PATTERNS = [
  definePattern({
    root: arith.TruncF,
    rewrite: ({ source, result }, builder) => (elementOf(result.type) === f32 ? narrowed(builder, source) : undefined),
  }),
  definePattern({
    root: arith.CmpF,
    rewrite({ operands, attrs }, builder) {
      if (!operands.every((operand) => isDouble(operand) && isExact(operand))) return undefined;
      return builder.value(
        arith.CmpF,
        operands.map((operand) => builder.cast(arith.TruncF, operand, f32)),
        attrs,
      );
    },
  }),
];

export const narrowDoubles = definePass(
  "narrow-doubles",
  "Computes in f32 what would come out the same in f64.",
  ({ body }) => {
    applyPatterns(body, PATTERNS);
  },
);

/** WebGPU would refuse the kernels too, but in Triton's terms. */
export function refuseDoubles({ body, kernel }: Module): void {
  const culprit = body
    .walk()
    .find(({ operands, results }) => operands.length > 0 && [...operands, ...results].some(isDouble));
  if (!culprit) return;
  const help =
    "NumPy takes float64 for np.zeros(n), for a quotient or mean of integers, and beside a scalar such as np.sqrt(2); " +
    "use dtype=np.float32, .astype(np.float32) or math.sqrt, or run on wasm";
  throw new CompileError("WebGPU has no 64-bit floats", culprit.location ?? kernel.location, help);
}
