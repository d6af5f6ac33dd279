/** The functions of `np` that are not written in NumPy. Those with an underscore serve the prelude. */
import { array, type Shape, stridesOf } from "../../ir/index.js";
import { apply, callValue, Native, type NativeBody, natives } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import * as py from "../python/values.js";
import { fail, Instance, type PyValue, Sequence } from "../python/values.js";
import { cast, type Operand, toArray, toOperand, typeOf } from "./convert.js";
import { int32, int64, type NumpyType, numpyFunction, resultType, toType } from "./dtypes.js";
import { applyUfunc, where } from "./elementwise.js";
import { axisOf, broadcast, broadcastShapes, permute } from "./layout.js";
import { NdArray } from "./ndarray.js";
import { rulesFor } from "./operators.js";
import { type Combiner, concatenate, empty, matmul, reduce, reshape, scan } from "./shapes.js";
import { deliver } from "./statements.js";
import { Trace } from "./trace.js";
import { UFUNCS } from "./ufuncs.js";

const arrayOf = (frame: Frame, value: PyValue): NdArray => toArray(Trace.of(frame), value);
const operandsOf = (frame: Frame, values: readonly PyValue[]): Operand[] =>
  values.map((value) => toOperand(Trace.of(frame), value));
const optionalType = (value: PyValue): NumpyType | undefined => (value === null ? undefined : toType(value));
const numbersOf = (value: PyValue, role: string): number[] =>
  (value instanceof Sequence || value instanceof py.Range ? py.toItems(value) : [value]).map((item) =>
    Number(py.toInt(item, role)),
  );
const tupleOf = (numbers: readonly number[]): PyValue => py.tuple(numbers.map(BigInt));

function shapeOf(value: PyValue): Shape {
  const shape = numbersOf(value, "a size");
  return shape.some((size) => size < 0) ? fail("negative sizes are not allowed") : shape;
}

function axesOf(value: PyValue, rank: number): number[] {
  const axes =
    value === null ? [...new Array(rank).keys()] : numbersOf(value, "an axis").map((axis) => axisOf(axis, rank));
  return new Set(axes).size < axes.length ? fail("an axis is named twice") : axes;
}

/** The functions of the prelude that `np.add.reduce` and its like stand for. */
const UFUNC_METHODS: Readonly<Record<string, Readonly<Record<string, string>>>> = {
  add: { reduce: "sum", accumulate: "cumsum" },
  multiply: { reduce: "prod", accumulate: "cumprod" },
  maximum: { reduce: "max", accumulate: "_cummax" },
  minimum: { reduce: "min", accumulate: "_cummin" },
};

class UfuncObject extends Native {
  constructor(private readonly ufunc: string) {
    const { arity } = UFUNCS[ufunc];
    super(`np.${ufunc}`, `${arity === 1 ? "x" : "x1, x2"}, out?, dtype?`, (frame, ...args) => {
      const trace = Trace.of(frame);
      const [out, dtype] = [args[arity], optionalType(args[arity + 1])];
      const operands = operandsOf(frame, args.slice(0, arity)).map((operand) =>
        dtype ? cast(trace, operand, dtype) : operand,
      );
      return deliver(applyUfunc(trace, ufunc, operands), out);
    });
  }

  override attribute(name: string): PyValue | undefined {
    if (name === "outer" && UFUNCS[this.ufunc].arity === 2) {
      return new Native(`${this.name}.outer`, "A, B", (frame, ...operands) =>
        apply(this, py.toItems(apply(numpyFunction("_outer_operands", frame), operands, frame)), frame),
      );
    }
    if (name === "at" && this.ufunc === "add") {
      return new Native("np.add.at", "a, indices, b", (frame, ...args) =>
        apply(numpyFunction("_add_at", frame), args, frame),
      );
    }
    const meaning = py.entry(py.entry(UFUNC_METHODS, this.ufunc) ?? {}, name);
    const along: NativeBody = (frame, a, axis, options) => {
      const keywords = new Map(py.dictEntries(options).map(([key, value]) => [py.toText(key), value]));
      return callValue(numpyFunction(meaning as string, frame), { positional: [a, axis ?? 0n], keywords }, frame);
    };
    return meaning && new Native(`${this.name}.${name}`, "array, axis?, **options", along);
  }
}

const FLOAT_FORMATS: Readonly<Record<string, readonly [mantissa: number, bias: number]>> = {
  float16: [10, 15],
  bfloat16: [7, 127],
  float32: [23, 127],
  float64: [52, 1023],
};

function finfo(frame: Frame, type: PyValue): PyValue {
  const dtype = type instanceof NdArray ? type.dtype : toType(type);
  const [mantissa, bias] = py.entry(FLOAT_FORMATS, dtype.name) ?? fail(`${dtype.name} is not a float type`);
  const [eps, tiny] = [2 ** -mantissa, 2 ** (1 - bias)];
  const facts = { eps, tiny, smallest_normal: tiny, max: (2 - eps) * 2 ** bias, min: (eps - 2) * 2 ** bias };
  return new Instance(
    "np.finfo",
    Object.fromEntries(Object.entries(facts).map(([name, value]) => [name, cast(Trace.of(frame), value, dtype)])),
  );
}

export const PRIMITIVES: Readonly<Record<string, PyValue>> = {
  ...Object.fromEntries(Object.keys(UFUNCS).map((name) => [name, new UfuncObject(name)])),
  ...natives("np.", {
    "asarray(a, dtype?)": (frame, a, dtype) => {
      const result = toArray(Trace.of(frame), a, optionalType(dtype));
      return result.role === "array" || result.trace.loop ? result : result.frozen().withRole("array");
    },
    "copy(a)": (frame, a) =>
      arrayOf(frame, a)
        .frozen()
        .withRole(a instanceof NdArray && a.role === "scalar" ? "scalar" : "array"),
    "dtype(dtype)": (_, dtype) => toType(dtype),
    "result_type(*items)": (frame, items) =>
      resultType(
        py
          .toItems(items)
          .map((item) =>
            py.isNumber(item) || item instanceof NdArray
              ? typeOf(toOperand(Trace.of(frame), item))
              : { dtype: toType(item) },
          ),
      ),
    "finfo(dtype)": finfo,
    "iinfo(dtype)": (_, type) => {
      const { range, bits } = toType(type);
      return new Instance("np.iinfo", { min: range[0], max: range[1], bits: BigInt(bits) });
    },
    "empty(shape, dtype?)": (frame, shape, dtype) => empty(Trace.of(frame), shapeOf(shape), toType(dtype ?? "float64")),
    "where(condition, x?, y?)": (frame, ...args) => {
      if (args.includes(null)) fail("np.where with one argument is not supported, since its shape depends on data");
      const [condition, ...choices] = operandsOf(frame, args);
      return where(Trace.of(frame), condition, choices);
    },
    "reshape(a, shape)": (frame, a, shape) => reshape(arrayOf(frame, a), numbersOf(shape, "a size")),
    "transpose(a, axes?)": (frame, a, axes) => {
      const source = arrayOf(frame, a);
      const order = axesOf(axes, source.shape.length);
      if (order.length !== source.shape.length) fail(`the axes do not match ${source.description}`);
      return source.viewed(permute(source.layout, axes === null ? order.reverse() : order));
    },
    "broadcast_to(array, shape)": (frame, a, shape) => {
      const source = arrayOf(frame, a);
      return source.viewed(broadcast(source.layout, shapeOf(shape)));
    },
    "broadcast_shapes(*shapes)": (_, shapes) => tupleOf(broadcastShapes(py.toItems(shapes).map(shapeOf))),
    "_scalar_of(value, dtype)": (frame, value, dtype) => toArray(Trace.of(frame), value, toType(dtype)).frozen(),
    "ndarray()": () => fail("make an array with np.empty or np.zeros"),
    "_bounds(items)": (_, items) => py.tuple((items as py.Range).bounds),
    "_python(value)": (frame, value) => {
      const scalar = reshape(arrayOf(frame, value), []);
      const { trace, dtype } = scalar;
      return cast(trace, scalar, dtype.kind === "f" ? trace.pythonFloat : dtype.isInteger ? int64 : dtype)
        .frozen()
        .withRole("python");
    },
    "_as_python_float(value)": (frame, value) => toArray(Trace.of(frame), value, Trace.of(frame).pythonFloat),
    "_pick(condition, x, y)": (frame, ...args) => {
      const [condition, ...choices] = operandsOf(frame, args);
      return where(Trace.of(frame), condition, choices, rulesFor(choices));
    },
    "_operator(name, *operands)": (frame, name, given) => {
      const operands = operandsOf(frame, py.toItems(given));
      return applyUfunc(Trace.of(frame), py.toText(name), operands, rulesFor(operands));
    },
    "_deliver(result, out)": (_, result, out) => deliver(result, out),
    "_read_only(a)": (frame, a) => {
      const source = arrayOf(frame, a);
      source.storage.isReadOnly = true;
      return source;
    },
    "_is_array(value)": (_, value) => value instanceof NdArray,
    "_axes(axis, rank)": (_, axis, rank) => tupleOf(axesOf(axis, Number(rank))),
    "_iota(size)": (frame, given) => {
      const [trace, [size]] = [Trace.of(frame), shapeOf(given)];
      return NdArray.of(trace, trace.builder.value(array.Iota, [], { size }), { dtype: int32 }, [
        0n,
        BigInt(Math.max(0, size - 1)),
      ]);
    },
    "_strides(a)": (frame, a) => tupleOf(arrayOf(frame, a).layout.strides),
    "_restride(a, shape, strides)": (frame, a, shape, strides) => {
      const source = arrayOf(frame, a);
      return source.viewed({ ...source.layout, shape: shapeOf(shape), strides: numbersOf(strides, "a stride") });
    },
    "_is_contiguous(a)": (frame, a) => {
      const { shape, strides } = arrayOf(frame, a).layout;
      return stridesOf(shape).every((stride, axis) => shape[axis] === 1 || stride === strides[axis]);
    },
    "_concatenate(arrays, axis, dtype)": (frame, items, axis, dtype) =>
      concatenate(
        py.toItems(items).map((item) => arrayOf(frame, item)),
        Number(axis),
        toType(dtype),
      ),
    "_reduce(a, axes, kind)": (frame, a, axes, kind) =>
      reduce(arrayOf(frame, a), numbersOf(axes, "an axis"), kind as Combiner),
    "_scan(a, axis, kind)": (frame, a, axis, kind) => scan(arrayOf(frame, a), Number(axis), kind as Combiner),
    "_matmul(a, b, dtype)": (frame, a, b, dtype) => matmul(arrayOf(frame, a), arrayOf(frame, b), toType(dtype)),
  }),
};
