/** Python's built-in functions. `min`, `max`, `abs` and `print` also work on tiles. */
import { roundHalfToEven } from "../../abi/floats.js";
import { BlockType, DataType, StructuralType } from "../lower/data-types.js";
import { Tile } from "../lower/tile.js";
import { findAttribute } from "../python/attributes.js";
import { reserve } from "../python/budget.js";
import { apply, Native, type NativeBody, natives } from "../python/calls.js";
import { NamedTuple, PyClass } from "../python/classes.js";
import { sorted } from "../python/methods.js";
import { binary, boundedInt, unary } from "../python/operators.js";
import { NOT_IMPLEMENTED } from "../python/special-methods.js";
import * as py from "../python/values.js";
import {
  Dict,
  dictEntries,
  fail,
  isTruthy,
  list,
  PyObject,
  type PyValue,
  Sequence,
  toItems,
  toText,
  Unknown,
} from "../python/values.js";
import { TensorDescriptor } from "./block-pointers.js";
import { absolute, extremum } from "./elementwise.js";
import { HostDescriptor } from "./host-descriptor.js";
import { devicePrint, rangeOf } from "./language.js";
import { TorchTensor } from "./torch.js";

const INSTANCE_TESTS: Readonly<Record<string, (value: PyValue) => boolean>> = {
  bool: (value) => typeof value === "boolean",
  int: (value) => typeof value === "bigint" || typeof value === "boolean",
  float: (value) => typeof value === "number",
  str: (value) => typeof value === "string",
  tuple: (value) => value instanceof Sequence && value.kind === "tuple",
  list: (value) => value instanceof Sequence && value.kind === "list",
  dict: (value) => value instanceof Dict,
  "torch.Tensor": (value) => value instanceof TorchTensor,
  TensorDescriptor: (value) => value instanceof HostDescriptor,
  "tl.tuple": (value) => value instanceof Sequence,
  "tl.constexpr": (value) => !py.isRuntime(value),
  "tl.tensor": (value) => value instanceof Tile,
  "tl.tensor_descriptor": (value) => value instanceof TensorDescriptor,
  "tl.dtype": (value) => value instanceof DataType || value instanceof BlockType,
  "tl.constexpr_type": (value) => value instanceof StructuralType && value.kind === "constexpr_type",
  "tl.tuple_type": (value) => value instanceof StructuralType && value.kind === "tuple_type",
  "tl.block_type": (value) => value instanceof BlockType,
  "tl.pointer_type": (value) => value instanceof DataType && value.kind === "pointer",
};

/** No value of a kernel is an instance of one of the host's classes. */
function isInstance(value: PyValue, types: PyValue): PyValue {
  if (value instanceof Unknown && !(value instanceof TorchTensor)) return value;
  const candidates = types instanceof Sequence ? types.items : [types];
  return candidates.some((type) =>
    type instanceof PyClass
      ? value instanceof NamedTuple && value.owner?.extends(type)
      : type instanceof Native && py.entry(INSTANCE_TESTS, type.name)?.(value),
  );
}

function extreme(name: "minimum" | "maximum"): NativeBody {
  return (frame, args, key, fallback, propagateNan) => {
    const given = toItems(args);
    const items = given.length === 1 ? toItems(given[0]) : given;
    if (items.some(py.isRuntime)) return items.reduce((a, b) => extremum(name)(frame, a, b, propagateNan));
    const [first = fallback ?? fail(`an empty sequence has no ${name}`)] = sorted(
      frame,
      items,
      key,
      name === "minimum" ? 1 : -1,
    );
    return first;
  };
}

export function wholeNumber(value: number): bigint {
  return Number.isFinite(value) ? BigInt(value) : fail(`${py.repr(value)} cannot be converted to an int`);
}

function constantArgument(name: string, value: PyValue): PyValue {
  const constant = py.asConstant(value);
  return py.isRuntime(constant)
    ? fail(`${name}() needs a constant, but is given ${py.describe(value)}`, "convert it with .to(...)")
    : constant;
}

function toPythonInt(value: PyValue): bigint {
  if (typeof value === "number") return wholeNumber(Math.trunc(value));
  return typeof value === "string" && /^\s*[+-]?\d{1,1000}\s*$/.test(value)
    ? boundedInt(BigInt(value))
    : py.toInt(value, "the argument of int()");
}

function toPythonFloat(value: PyValue): number {
  if (typeof value !== "string") return py.toFloat(value, "the argument of float()");
  const text = value.trim().replace(/inf(inity)?$/i, "Infinity");
  const isValid = /^[+-]?nan$/i.test(text) || (text !== "" && !Number.isNaN(Number(text)));
  return isValid ? Number(text) : fail(`${py.repr(value)} is not a number`);
}

function round(value: PyValue, digits: PyValue): PyValue {
  if (typeof value === "bigint") return value;
  const scale = 10 ** Number(py.toInt(digits ?? 0n, "the number of digits"));
  const rounded = roundHalfToEven(py.toFloat(value, "the argument of round()") * scale) / scale;
  return digits === null ? wholeNumber(rounded) : rounded;
}

function zip(sequences: PyValue): Sequence[] {
  const columns = toItems(sequences).map(toItems);
  const length = columns.reduce((shortest, { length }) => Math.min(shortest, length), columns[0]?.length ?? 0);
  reserve(length * columns.length);
  return Array.from({ length }, (_, i) => py.tuple(columns.map((column) => column[i])));
}

const itemsOrNone = (value: PyValue): readonly PyValue[] => (value === null ? [] : toItems(value));

export const BUILTINS: Readonly<Record<string, PyValue>> = {
  __name__: "kernels",
  NotImplemented: NOT_IMPLEMENTED,
  __file__: new Unknown("only the host knows the path of a file"),
  ...natives("", {
    "range(start, stop?, step?, **hints)": rangeOf("rolled"),
    "len(obj)": (_, object) => BigInt(toItems(object).length),
    "min(*args, key?, default?, propagate_nan?)": extreme("minimum"),
    "max(*args, key?, default?, propagate_nan?)": extreme("maximum"),
    "abs(x)": (frame, x) => (py.isNumber(x) ? unary(Number(x) < 0 ? "-" : "+", x, frame) : absolute(frame, x)),
    "print(prefix?, *args, hex?)": (frame, ...args) => (frame.mode === "kernel" ? devicePrint(frame, ...args) : null),
    "bool(x?)": (_, x) => (x instanceof Unknown ? x : isTruthy(constantArgument("bool", x))),
    "int(x?)": (_, x) => toPythonInt(constantArgument("int", x ?? 0n)),
    "float(x?)": (_, x) => toPythonFloat(constantArgument("float", x ?? 0)),
    "__import__(name, globals?, locals?, fromlist?)": (frame, name, _globals, _locals, members) =>
      frame.origin.import(isTruthy(members) ? toText(name) : toText(name).split(".")[0]),
    "str(x)": (_, x) => toText(x),
    "repr(x)": (_, x) => py.repr(py.known(x)),
    "tuple(items?)": (_, items) => py.tuple(itemsOrNone(items)),
    "list(items?)": (_, items) => list(itemsOrNone(items)),
    "set(items?)": (_, items) => py.set(itemsOrNone(items)),
    "frozenset(items?)": (_, items) => py.set(itemsOrNone(items)),
    "dict(*args, **kwargs)": (_, args, keywords) => new Dict([...toItems(args), keywords].flatMap(dictEntries)),
    "round(number, ndigits?)": (_, number, digits) => round(number, digits),
    "pow(base, exp)": (frame, base, exponent) => binary("**", base, exponent, frame),
    "divmod(a, b)": (frame, a, b) => py.tuple([binary("//", a, b, frame), binary("%", a, b, frame)]),
    "sum(items, start?)": (frame, items, start) =>
      toItems(items).reduce((a, b) => binary("+", a, b, frame), start ?? 0n),
    "any(items)": (_, items) => toItems(items).map(py.known).some(isTruthy),
    "all(items)": (_, items) => toItems(items).map(py.known).every(isTruthy),
    "sorted(items, key?, reverse?)": (frame, items, key, reverse) =>
      list(sorted(frame, toItems(items), key, isTruthy(reverse) ? -1 : 1)),
    "reversed(items)": (_, items) => list(toItems(items).toReversed()),
    "enumerate(items, start?)": (_, items, start) =>
      list(toItems(items).map((item, i) => py.tuple([py.toInt(start ?? 0n, "the start") + BigInt(i), item]))),
    "zip(*sequences, strict?)": (_, sequences) => list(zip(sequences)),
    "map(function, *sequences)": (frame, mapper, sequences) =>
      list(zip(sequences).map(({ items }) => apply(mapper, items, frame))),
    "filter(function, items)": (frame, test, items) =>
      list(toItems(items).filter((item) => isTruthy(py.known(test === null ? item : apply(test, [item], frame))))),
    "isinstance(obj, types)": (_, object, types) => isInstance(object, types),
    "callable(obj)": (_, object) => py.known(object) instanceof PyObject && (object as PyObject).call !== undefined,
    "hasattr(obj, name)": (frame, object, name) => {
      const value = findAttribute(object, toText(name), frame);
      return value instanceof Unknown ? value : value !== undefined;
    },
    "getattr(obj, name, *default)": (frame, object, name, fallback) => {
      const [found] = [findAttribute(object, toText(name), frame), ...toItems(fallback)].filter(
        (value) => value !== undefined,
      );
      return found === undefined ? fail(`${py.describe(object)} has no attribute '${toText(name)}'`) : found;
    },
  }),
};
