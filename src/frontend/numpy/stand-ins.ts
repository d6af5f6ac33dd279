/** What Python's own functions and operators do when they are given arrays or run-time numbers. */
import { apply, BoundFunction, Native } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { compare } from "../python/operators.js";
import { entry, isRuntime, type PyValue, Range, Sequence } from "../python/values.js";
import type { CompareOperator } from "../syntax/ast.js";
import { bool, numpyFunction } from "./dtypes.js";
import { NdArray } from "./ndarray.js";
import { UFUNC_ALIASES, UFUNCS } from "./ufuncs.js";

const TAKE_ITEMS = ["min", "max", "any", "all"];
const BUILT_IN = [...TAKE_ITEMS, "len", "abs", "bool", "int", "float", "round"];
const OWN_MATH = ["log", "floor", "ceil", "trunc", "radians", "degrees", "isqrt", "gcd"];

const holdsRuntime = (items: readonly PyValue[]): boolean => items.some(isRuntime);

/** The function that stands in for a built-in one on these arguments, if one must. */
export function standInFor({ name }: Native, args: readonly PyValue[], frame: Frame): PyValue | undefined {
  const [owner, member] = name.split(".");
  const [first] = args;
  if (name === "reversed")
    return first instanceof Range && holdsRuntime(first.bounds) ? numpyFunction("_py_reversed", frame) : undefined;
  const isGivenItems = TAKE_ITEMS.includes(owner) && first instanceof Sequence && holdsRuntime(first.items);
  if (!isGivenItems && !holdsRuntime(args)) return undefined;
  if (name === "isinstance") return IS_INSTANCE;
  if (BUILT_IN.includes(owner)) return numpyFunction(`_py_${owner}`, frame);
  if (owner !== "math") return undefined;
  if (OWN_MATH.includes(member)) return numpyFunction(`_py_math_${member}`, frame);
  const ufunc = member === "gamma" ? "tgamma" : (entry(UFUNC_ALIASES, member) ?? member);
  return (
    entry(UFUNCS, ufunc) &&
    new BoundFunction(numpyFunction("_py_math", frame), { positional: [ufunc], keywords: new Map() })
  );
}

const PYTHON_CLASSES = { b: ["bool", "int"], i: ["int"], u: ["int"], f: ["float"] };

const IS_INSTANCE = new Native("isinstance of an array", "value, types", (_, value, types) => {
  if (!(value instanceof NdArray)) return false;
  const { role, dtype } = value;
  const names = { array: ["np.ndarray"], scalar: [], python: PYTHON_CLASSES[dtype.kind] }[role] as readonly string[];
  const candidates = types instanceof Sequence ? types.items : [types];
  return candidates.some((type) =>
    type instanceof Native ? names.includes(type.name) : role === "scalar" && type === dtype,
  );
});

export function compareAtRunTime(operator: CompareOperator, left: PyValue, right: PyValue, frame: Frame): PyValue {
  const isFlag = left instanceof NdArray && left.weak && left.dtype === bool && typeof right === "boolean";
  if (isFlag && (operator === "is" || operator === "is not"))
    return compare(operator === "is" ? "==" : "!=", left, right, frame);
  if (!(left instanceof NdArray) || (operator !== "in" && operator !== "not in"))
    return compare(operator, left, right, frame);
  return compare("==", apply(numpyFunction("_py_in", frame), [left, right], frame), operator === "in", frame);
}
