/** As much of Python's standard library as constants and autotuning configs are computed with. */
import { erf } from "../../ir/special-functions.js";
import { attribute } from "../python/attributes.js";
import { reserve, spend } from "../python/budget.js";
import { apply, BoundFunction, Native, type NativeBody, natives } from "../python/calls.js";
import { AUTOMATIC, NamedTuple } from "../python/classes.js";
import { copyOf, deepCopy } from "../python/copy.js";
import { binary, boundedInt, compare, subscript } from "../python/operators.js";
import * as py from "../python/values.js";
import { Dict, Instance, list, type PyValue, toItems, toText, tuple, Unknown } from "../python/values.js";
import { BUILTINS, wholeNumber } from "./builtins.js";
import { torch } from "./torch.js";

export const TRITON_VERSION = "3.6.0";

type Members = Readonly<Record<string, PyValue>>;

const real = (value: PyValue): number => py.toFloat(py.asConstant(value), "the argument of a function of math");
const whole = (value: PyValue): bigint => py.toInt(value, "the argument");

function rounding(round: (x: number) => number): NativeBody {
  return (_, x) => (typeof x === "bigint" ? x : wholeNumber(round(real(x))));
}

function gcd(a: bigint, b: bigint): bigint {
  let [x, y] = [a, b];
  for (; y !== 0n; spend()) [x, y] = [y, x % y];
  return x < 0n ? -x : x;
}

const SAME_AS_JAVASCRIPT =
  "sqrt cbrt exp expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh";

function math(): Members {
  const unary = SAME_AS_JAVASCRIPT.split(" ").map((name): [string, NativeBody] => [
    `${name}(x)`,
    (_, x) => Math[name as "sqrt"](real(x)),
  ]);
  return {
    ...{ pi: Math.PI, e: Math.E, tau: 2 * Math.PI, inf: Infinity, nan: Number.NaN },
    ...natives("math.", {
      ...Object.fromEntries(unary),
      "log(x, base?)": (_, x, base) => Math.log(real(x)) / (base === null ? 1 : Math.log(real(base))),
      "exp2(x)": (_, x) => 2 ** real(x),
      "pow(x, y)": (_, x, y) => real(x) ** real(y),
      "erf(x)": (_, x) => erf(real(x)),
      "fabs(x)": (_, x) => Math.abs(real(x)),
      "atan2(y, x)": (_, y, x) => Math.atan2(real(y), real(x)),
      "hypot(x, y)": (_, x, y) => Math.hypot(real(x), real(y)),
      "copysign(x, y)": (_, x, y) => Math.abs(real(x)) * (real(y) < 0 || Object.is(real(y), -0) ? -1 : 1),
      "fmod(x, y)": (_, x, y) => real(x) % real(y),
      "radians(x)": (_, x) => real(x) * (Math.PI / 180),
      "degrees(x)": (_, x) => real(x) * (180 / Math.PI),
      "isnan(x)": (_, x) => Number.isNaN(real(x)),
      "isinf(x)": (_, x) => Math.abs(real(x)) === Infinity,
      "isfinite(x)": (_, x) => Number.isFinite(real(x)),
      "floor(x)": rounding(Math.floor),
      "ceil(x)": rounding(Math.ceil),
      "trunc(x)": rounding(Math.trunc),
      "isqrt(n)": (_, n) => wholeNumber(Math.floor(Math.sqrt(Number(whole(n))))),
      "gcd(*integers)": (_, integers) => toItems(integers).map(whole).reduce(gcd, 0n),
      "lcm(*integers)": (_, integers) =>
        toItems(integers)
          .map(whole)
          .reduce((a, b) => boundedInt((a * b) / (gcd(a, b) || 1n)), 1n),
      "prod(items)": (frame, items) => toItems(items).reduce((a, b) => binary("*", a, b, frame), 1n),
      "factorial(n)": (_, n) =>
        new py.Range([1n, whole(n) + 1n, 1n], "unrolled")
          .iterate()
          .map(whole)
          .reduce((a, b) => boundedInt(a * b), 1n),
    }),
  };
}

function product(factors: readonly (readonly PyValue[])[]): PyValue {
  const rows = factors.reduce<PyValue[][]>(
    (partial, factor) => {
      reserve(partial.length * factor.length * ((partial[0]?.length ?? 0) + 1));
      return partial.flatMap((row) => factor.map((item) => [...row, item]));
    },
    [[]],
  );
  return list(rows.map(tuple));
}

const COMPARISONS = { lt: "<", le: "<=", gt: ">", ge: ">=", eq: "==", ne: "!=" } as const;

const version: NativeBody = (_, text) =>
  tuple([...toText(text).split("."), "0", "0"].slice(0, 3).map((part) => BigInt(/^\d{0,9}/.exec(part)?.[0] ?? "")));

/** A module that tilec cannot find may still be on the host, so its spec is unknown too. */
function specOf(module: PyValue): PyValue {
  if (module instanceof Unknown) return new Unknown("only the host knows its packages");
  const loader = new Instance("a loader", natives("", { "exec_module(module)": () => null }));
  return new Instance("a module's spec", { module, loader });
}

/** A setting read from it has its default. Every program shares it, so none may leave anything in it. */
class EmptyEnvironment extends Dict {
  override set(): void {}
}

export const HOST_MODULES: Readonly<Record<string, () => Members>> = {
  math,
  torch,
  numpy: () => {
    const { pi, e, inf, nan, sqrt, exp, log, log2 } = math();
    return { pi, e, inf, nan, sqrt, exp, log, log2 };
  },
  os: () => ({
    environ: new EmptyEnvironment(),
    ...natives("os.", { "getenv(key, default?)": (_, _key, fallback) => fallback }),
  }),
  typing: () => ({ TYPE_CHECKING: false, ...natives("typing.", { "cast(type, value)": (_, _type, value) => value }) }),
  operator: () =>
    natives("operator.", {
      ...Object.fromEntries(
        Object.entries(COMPARISONS).map(([name, symbol]): [string, NativeBody] => [
          `${name}(a, b)`,
          (frame, a, b) => compare(symbol, a, b, frame),
        ]),
      ),
      "itemgetter(item)": (_, item) =>
        new Native("itemgetter", "obj", (frame, object) => subscript(object, item, frame)),
      "attrgetter(name)": (_, name) =>
        new Native("attrgetter", "obj", (frame, object) => attribute(object, toText(name), frame)),
      "add(a, b)": (frame, a, b) => binary("+", a, b, frame),
      "mul(a, b)": (frame, a, b) => binary("*", a, b, frame),
    }),
  itertools: () =>
    natives("itertools.", {
      "product(*factors, repeat?)": (frame, factors, repeat) =>
        product(toItems(binary("*", factors, repeat ?? 1n, frame)).map(toItems)),
      "chain(*sequences)": (frame, sequences) =>
        toItems(sequences).reduce((all, more) => binary("+", all, list(toItems(more)), frame), list([])),
    }),
  functools: () =>
    natives("functools.", {
      "reduce(function, items, *initial)": (frame, combine, items, initial) => {
        const all = [...toItems(initial), ...toItems(items)];
        return all.length === 0
          ? py.fail("there is nothing to reduce")
          : all.reduce((a, b) => apply(combine, [a, b], frame));
      },
      "partial(function, *args, **kwargs)": (_, callee, args, named) => {
        const keywords = new Map((named as Dict).entries().map(([name, value]) => [toText(name), value]));
        return new BoundFunction(callee, { positional: toItems(args), keywords });
      },
    }),
  copy: () =>
    natives("copy.", { "copy(x)": (_, x) => copyOf(x, (item) => item), "deepcopy(x)": (_, x) => deepCopy(x) }),
  dataclasses: () =>
    natives("dataclasses.", {
      "field(**options)": (frame, options) => {
        const [value, factory] = ["default", "default_factory"].map((name) => (options as Dict).get(name));
        if (factory !== undefined) return apply(factory, [], frame);
        return value === undefined ? new Unknown("the field has no default") : value;
      },
      "replace(obj, **changes)": (_, record, changes) =>
        record instanceof NamedTuple
          ? record.replace(changes as Dict)
          : py.fail(`${py.describe(record)} is no dataclass`),
    }),
  enum: () => natives("enum.", { "auto()": () => AUTOMATIC }),
  types: () =>
    natives("types.", {
      "SimpleNamespace(**members)": (_, members) =>
        new NamedTuple(
          toItems(members).map(toText),
          py.dictEntries(members).map(([, value]) => value),
        ),
    }),
  collections: () =>
    natives("collections.", {
      "OrderedDict(*args, **kwargs)": (frame, args, keywords) =>
        apply(BUILTINS.dict, [...toItems(args), keywords], frame),
      "namedtuple(typename, field_names)": (_, name, given) => {
        const fields = typeof given === "string" ? given.trim().split(/[\s,]+/) : toItems(given).map(toText);
        return new Native(toText(name), fields.join(), (_, ...items) => new NamedTuple(fields, items));
      },
    }),
  importlib: () => natives("importlib.", { "import_module(name)": (frame, name) => frame.origin.import(toText(name)) }),
  "importlib.util": () =>
    natives("importlib.util.", {
      "find_spec(name)": (frame, name) => specOf(frame.origin.import(toText(name))),
      "module_from_spec(spec)": (frame, spec) => attribute(spec, "module", frame),
    }),
  "importlib.metadata": () =>
    natives("importlib.metadata.", {
      "version(name)": (_, name) =>
        name === "triton" ? TRITON_VERSION : new Unknown("only the host knows its packages"),
    }),
  packaging: () => ({}),
  "packaging.version": () => natives("packaging.version.", { "parse(text)": version, "Version(text)": version }),
  sys: () => ({
    float_info: new Instance("sys.float_info", { max: Number.MAX_VALUE, epsilon: Number.EPSILON }),
    maxsize: 2n ** 63n - 1n,
  }),
};
