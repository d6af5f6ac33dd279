/** How Python's variables cross a branch or go round a loop inside `forall`: as scalars of one type on every path. */
import { named, type Value } from "../../ir/index.js";
import { isNumber, PyObject, type PyValue, Sequence } from "../python/values.js";
import { cast, convert, rangeOf, typeOf } from "./convert.js";
import { int32, int64, type NumpyType, resultType, type Typed } from "./dtypes.js";
import { NdArray } from "./ndarray.js";
import { hull, INT32, INT64, liesIn, type Range } from "./ranges.js";
import type { Trace } from "./trace.js";

interface ScalarForm extends Typed {
  /** Absent for floats. */
  readonly range?: Range;
}

/** A number, a tuple, or anything else, which must then be the same on every path. */
export type Form =
  ScalarForm | { readonly like: Sequence; readonly items: readonly Form[] } | { readonly fixed: PyValue };

/** What a variable holds where it may not be read. */
export class Unavailable extends PyObject {
  constructor(
    readonly description: string,
    readonly help?: string,
  ) {
    super();
  }
}

const UNMERGED = new Unavailable(
  "what it holds depends on a condition at run time, and only numbers and tuples of numbers can",
);

export function formOf(trace: Trace, value: PyValue): Form {
  if (value instanceof Sequence && value.kind === "tuple")
    return { like: value, items: value.items.map((item) => formOf(trace, item)) };
  if (!isNumber(value) && !(value instanceof NdArray && value.role !== "array")) return { fixed: value };
  const { dtype, weak } = typeOf(value);
  return dtype.kind === "f"
    ? { dtype: weak ? trace.pythonFloat : dtype, weak }
    : { dtype, weak, range: rangeOf(value) };
}

/** The form that holds both. A Python number yields to a NumPy type, as it would at its first operation with one. */
export function join(trace: Trace, a: Form | undefined, b: Form | undefined): Form {
  if (!a || !b) return (a ?? b) as Form;
  if ("dtype" in a && "dtype" in b) {
    const [dtype, weak] = [resultType([a, b]), a.weak && b.weak];
    if (!a.range || !b.range || dtype.kind === "f") return { dtype: weak ? trace.pythonFloat : dtype, weak };
    const range = hull([...a.range, ...b.range]);
    return liesIn(range, dtype.range) || dtype.bits === 64 ? { dtype, weak, range } : { dtype: int64, weak, range };
  }
  if ("items" in a && "items" in b && a.items.length === b.items.length) {
    return { like: a.like, items: a.items.map((item, index) => join(trace, item, b.items[index])) };
  }
  return "fixed" in a && "fixed" in b && a.fixed === b.fixed ? a : { fixed: UNMERGED };
}

/** `next` holds `form`. Undefined if it is no more than that, or else a form so much larger that loops settle soon. */
export function widen(form: Form | undefined, next: Form): Form | undefined {
  if (!form) return next;
  if ("fixed" in next) return "fixed" in form && form.fixed === next.fixed ? undefined : next;
  if ("items" in next) {
    const items = next.items.map((item, index) => widen((form as typeof next).items[index], item));
    return items.some(Boolean) ? { ...next, items: items.map((item, index) => item ?? next.items[index]) } : undefined;
  }
  const { dtype, weak, range } = form as ScalarForm;
  const fits = !next.range || (range !== undefined && liesIn(next.range, range));
  if (fits) return dtype === next.dtype && !weak === !next.weak ? undefined : next;
  const steps: Range[] = next.dtype === int64 ? [[0n, INT32[1]], INT32, [0n, INT64[1]]] : [];
  return {
    ...next,
    range:
      steps.find((step) => liesIn(next.range as Range, step)) ?? hull([...next.dtype.range, ...(next.range as Range)]),
  };
}

function carrier({ dtype, range }: ScalarForm): NumpyType {
  return dtype === int64 && range && liesIn(range, INT32) ? int32 : dtype;
}

/** The scalars of a value of this form. For a variable with no value yet, any will do. */
export function pack(trace: Trace, form: Form, value: PyValue | undefined): Value[] {
  if ("fixed" in form) return [];
  if ("items" in form)
    return form.items.flatMap((item, index) => pack(trace, item, (value as Sequence | undefined)?.items[index]));
  return [cast(trace, (value ?? false) as NdArray | boolean, carrier(form)).read()];
}

/** Takes as many scalars from the front of `values` as `pack` gave. */
export function unpack(trace: Trace, form: Form, values: Value[], name?: string): PyValue {
  if ("fixed" in form) return form.fixed;
  if ("items" in form) return form.like.with(form.items.map((item) => unpack(trace, item, values, name)));
  const carried = named(name?.replace("#", ""), values.shift() as Value);
  return NdArray.of(trace, convert(trace, carried, carrier(form), form.dtype), form, form.range);
}
