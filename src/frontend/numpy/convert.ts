/** From Python's values to arrays, and from one type to another. */
import { arith, type OpDef, type Value } from "../../ir/index.js";
import { deeper } from "../python/budget.js";
import * as py from "../python/values.js";
import { fail, type PyNumber, type PyValue, Sequence } from "../python/values.js";
import { bool, float32, float64, int32, int64, type NumpyType, promote, type Typed, uint64 } from "./dtypes.js";
import { broadcast } from "./layout.js";
import { NdArray } from "./ndarray.js";
import { INT32, liesIn, type Range } from "./ranges.js";
import { concatenate } from "./shapes.js";
import type { Trace } from "./trace.js";

/** A Python number stays one until an operation settles its type. */
export type Operand = NdArray | PyNumber;

const FLOAT32_INTEGERS: Range = [-(2n ** 24n), 2n ** 24n];

export function typeOf(operand: Operand): Typed {
  if (operand instanceof NdArray) return operand;
  return { dtype: typeof operand === "boolean" ? bool : typeof operand === "bigint" ? int64 : float64, weak: true };
}

export function rangeOf(operand: Operand): Range {
  return operand instanceof NdArray ? operand.range : [BigInt(operand), BigInt(operand)];
}

export function toOperand(trace: Trace, value: PyValue): Operand {
  return py.isNumber(value) || value instanceof NdArray ? value : toArray(trace, value);
}

/** As `np.asarray`. */
export function toArray(trace: Trace, value: PyValue, dtype?: NumpyType): NdArray {
  if (py.isNumber(value)) {
    const isHuge = typeof value === "bigint" && value > int64.range[1];
    return cast(trace, value, dtype ?? (isHuge ? uint64 : typeOf(value).dtype));
  }
  if (value instanceof NdArray)
    return cast(trace, value, dtype ?? (value.weak && value.dtype.kind === "f" ? float64 : value.dtype));
  if (!(value instanceof Sequence || value instanceof py.Range))
    fail(`expected an array, but this is ${py.describe(value)}`);
  const items = py.toItems(value).map((item) => deeper(() => toArray(trace, item, dtype)));
  if (items.length === 0) return NdArray.filled(trace, [0], 0, dtype ?? float64);
  const rows = items.map((item) => item.viewed(broadcast(item.layout, [1, ...item.shape])));
  return concatenate(rows, 0, items.map((item) => item.dtype).reduce(promote));
}

/** An operand as a NumPy value of the type. An array that has it already is not copied. */
export function cast(trace: Trace, operand: Operand, to: NumpyType): NdArray {
  if (!(operand instanceof NdArray)) return NdArray.filled(trace, [], numberAs(operand, to), to);
  const { dtype: from } = operand;
  if (from === to) return operand.weak ? operand.withRole("scalar") : operand;
  const range = from.kind === "f" ? undefined : operand.range;
  const isSmall = range && from === int64 && to.kind === "f" && liesIn(range, INT32);
  // By way of float32, later passes can see that it holds these numbers too.
  const middle = range && to === float64 && liesIn(range, FLOAT32_INTEGERS) ? float32 : isSmall ? int32 : undefined;
  const source = middle ? cast(trace, operand, middle) : operand;
  const value = convert(trace, source.read(), source.dtype, to);
  return NdArray.of(
    trace,
    value,
    { dtype: to },
    range && to.kind === "i" && liesIn(range, to.range) ? range : undefined,
  );
}

function numberAs(value: PyNumber, to: NumpyType): PyNumber {
  if (to.kind === "b") return py.isTruthy(value);
  if (to.kind === "f") return Number(value);
  if (!Number.isFinite(Number(value))) fail(`${py.repr(value)} cannot be converted to ${to.name}`);
  const whole = BigInt(typeof value === "number" ? Math.trunc(value) : value);
  return liesIn([whole, whole], to.range) ? whole : fail(`the Python integer ${whole} is out of bounds for ${to.name}`);
}

export function convert(trace: Trace, value: Value, from: NumpyType, to: NumpyType): Value {
  const { builder } = trace;
  const by = (def: OpDef): Value => builder.cast(def, value, to.ir);
  const through = (middle: NumpyType): Value => convert(trace, convert(trace, value, from, middle), middle, to);
  if (from === to) return value;
  if (from.kind === "f" && from.bits === 16 && to !== float32) return through(float32);
  if (to.kind === "b") return builder.compare(from.kind === "f" ? "une" : "ne", value, 0);
  if (from.kind === "f") {
    if (to.kind === "f") return by(to.bits < from.bits ? arith.TruncF : arith.ExtF);
    return to.bits < 32 ? through(int32) : by(to.kind === "i" ? arith.FPToSI : arith.FPToUI);
  }
  if (to.kind === "f") return by(from.kind === "i" ? arith.SIToFP : arith.UIToFP);
  return by(to.bits < from.bits ? arith.TruncI : from.kind === "i" ? arith.ExtSI : arith.ExtUI);
}
