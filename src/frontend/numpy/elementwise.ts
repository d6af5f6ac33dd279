/** Applies a ufunc: settles the type in which it computes, broadcasts, and keeps track of ranges. */
import type { Shape, Value } from "../../ir/index.js";
import { entry, fail, isTruthy } from "../python/values.js";
import { cast, convert, type Operand, rangeOf, typeOf } from "./convert.js";
import {
  bool,
  float16,
  float32,
  float64,
  int32,
  int64,
  type NumpyType,
  promote,
  resultType,
  sized,
  uint64,
} from "./dtypes.js";
import { broadcastShapes } from "./layout.js";
import { NdArray } from "./ndarray.js";
import { hull, INT32, liesIn, RANGE_RULES, type Range } from "./ranges.js";
import type { Trace } from "./trace.js";
import { UFUNCS } from "./ufuncs.js";

/** For each ordering: whether its first operand is the lower one, and by how much at least. */
const ORDERINGS: Readonly<Record<string, readonly [boolean, bigint]>> = {
  less: [true, 1n],
  less_equal: [true, 0n],
  greater: [false, 1n],
  greater_equal: [false, 0n],
};

const shapeOfAll = (operands: readonly Operand[]): Shape =>
  broadcastShapes(operands.map((operand) => (operand instanceof NdArray ? operand.shape : [])));

/** By Python's, the operands are all Python numbers, and so is the result. */
type Rules = "numpy" | "python";

export function applyUfunc(trace: Trace, name: string, given: readonly Operand[], rules: Rules = "numpy"): NdArray {
  const ufunc = UFUNCS[name];
  const shape = shapeOfAll(given);
  const operands = given.map((operand) =>
    operand instanceof NdArray && operand.shape.length === 0 ? operand.frozen() : operand,
  );
  const dtype = loopType(trace, name, operands, rules);
  const areWhole = operands.every((operand) => typeOf(operand).dtype.kind !== "f");
  if (ufunc.tests && ufunc.arity === 2 && areWhole && dtype.kind === "f")
    return compareAcrossSigns(trace, name, operands, rules);
  const ranges = dtype.isInteger ? operands.map(rangeOf) : [];
  const range = resultRange(name, ranges, dtype);
  const isSmall =
    dtype === int64 && (ufunc.tests || range) && [...ranges, range ?? INT32].every((one) => liesIn(one, INT32));
  const inner = isSmall ? int32 : dtype.kind === "f" && dtype.bits === 16 ? float32 : dtype;
  const values = operands.map((operand) => cast(trace, cast(trace, operand, dtype), inner).read(shape));

  const { b, u, i, f } = ufunc;
  const rule = { b, u: u ?? i, i, f }[dtype.kind];
  if (!rule || rule === "refused") return fail(`np.${name} does not take ${dtype.name}`);
  const arePositive = ranges.length > 0 && ranges.every(([lowest], index) => lowest >= index);
  const value = rule({ builder: trace.builder, dtype: inner, arePositive }, ...values);
  const weak = rules === "python";
  if (!ufunc.tests) return NdArray.of(trace, convert(trace, value, inner, dtype), { dtype, weak }, range);
  if (dtype.kind === "i" && shape.length === 0) learnOrder(trace, name, value, operands);
  return NdArray.of(trace, value, { dtype: bool, weak });
}

/** NumPy compares integers exactly, even where no type holds them all, as with an int64 and a uint64. */
function compareAcrossSigns(trace: Trace, name: string, operands: readonly Operand[], rules: Rules): NdArray {
  const ranges = operands.map(rangeOf);
  const lower = ranges[0][0] < ranges[1][0] ? 0 : 1;
  const inOrder = [0, 1].map((side) => NdArray.filled(trace, shapeOfAll(operands), side === lower ? 0 : 1, int32));
  const ifApart = applyUfunc(trace, name, inOrder, rules);
  if (ranges[lower][1] < ranges[1 - lower][0]) return ifApart;
  const unsigned = operands.map((operand) => cast(trace, operand, uint64));
  const isNegative = applyUfunc(trace, "less", [operands[lower], 0n]);
  return where(trace, isNegative, [ifApart, applyUfunc(trace, name, unsigned, rules)], rules);
}

/** The type to which NumPy converts the operands. */
function loopType(trace: Trace, name: string, operands: readonly Operand[], rules: Rules): NumpyType {
  const ufunc = UFUNCS[name];
  let type = resultType(operands.map(typeOf));
  if (type === bool && rules === "python" && !name.startsWith("bitwise")) type = int64;
  if (type.kind !== "f" && !ufunc.i) type = name === "divide" ? float64 : promote(type, float16);
  if (type === bool && !ufunc.b) type = sized("i", 8);
  if (type.isInteger && ufunc.tests) {
    // A comparison with a Python int is exact, even with one that the type cannot hold.
    const spread = hull(operands.flatMap(rangeOf));
    if (!liesIn(spread, type.range)) type = [int64, uint64].find(({ range }) => liesIn(spread, range)) ?? float64;
  }
  if (name === "power" && type.isInteger && rangeOf(operands[1])[1] < 0n) {
    if (rules === "numpy") fail("integers to negative integer powers are not allowed");
    type = float64;
  }
  return rules === "python" && type.kind === "f" ? trace.pythonFloat : type;
}

function resultRange(name: string, ranges: readonly Range[], dtype: NumpyType): Range | undefined {
  const range = dtype.kind === "i" ? entry(RANGE_RULES, name)?.(ranges[0], ranges[1]) : undefined;
  return range && [range, ...ranges].every((one) => liesIn(one, dtype.range)) ? range : undefined;
}

function learnOrder(trace: Trace, name: string, condition: Value, operands: readonly Operand[]): void {
  const ordering = entry(ORDERINGS, name);
  if (!ordering || operands.some((operand) => typeOf(operand).dtype.kind !== "i")) return;
  const facts = operands.map(
    (operand) => [cast(trace, operand, typeOf(operand).dtype).read(), rangeOf(operand)] as const,
  );
  const [low, high] = ordering[0] ? facts : facts.toReversed();
  trace.ranges.implyOrder(condition, low, high, ordering[1]);
}

/** As `np.where`. */
export function where(trace: Trace, condition: Operand, choices: readonly Operand[], rules: Rules = "numpy"): NdArray {
  const shape = shapeOfAll([condition, ...choices]);
  const joint = resultType(choices.map(typeOf));
  const dtype = rules === "python" && joint.kind === "f" ? trace.pythonFloat : joint;
  const spread = dtype.kind === "i" ? hull(choices.flatMap(rangeOf)) : undefined;
  const range = spread && liesIn(spread, dtype.range) ? spread : undefined;
  const inner = dtype === int64 && range && liesIn(range, INT32) ? int32 : dtype;
  const [ifTrue, ifFalse] = choices.map((choice) => cast(trace, choice, inner).read(shape));
  const test = cast(trace, condition instanceof NdArray ? condition : isTruthy(condition), bool).read(shape);
  const value = convert(trace, trace.builder.select(test, ifTrue, ifFalse), inner, dtype);
  return NdArray.of(trace, value, { dtype, weak: rules === "python" }, range);
}
