/** A `@tilec.jit` function from its arguments to its results, as a module of the `array` dialect. */
import { type Composites, partsOf } from "../../abi/composites.js";
import { array, Module, pointerType, sameShape, tt, type Value } from "../../ir/index.js";
import type { TraceRequest } from "../api.js";
import { assemble } from "../kernel/composites.js";
import { toPyValue } from "../kernel/constants.js";
import { metered } from "../python/budget.js";
import { Frame, Variables } from "../python/frame.js";
import { describe, fail, isNumber, type PyValue, Sequence } from "../python/values.js";
import { cast, toArray } from "./convert.js";
import type { ArrayJit } from "./decorator.js";
import { float32, float64, int64, typeOfSignature } from "./dtypes.js";
import { assignTo } from "./indexing.js";
import { isWhole, rowMajor } from "./layout.js";
import { NdArray } from "./ndarray.js";
import { openSession } from "./session.js";
import { empty } from "./shapes.js";
import { callFunction } from "./statements.js";
import { Storage } from "./storage.js";
import { Trace } from "./trace.js";

/** Throws `NeedsValues` if scalars among the `types` have to be among the `constants`. */
export function traceFunction(
  { plain }: ArrayJit,
  { types, constants, hasFloat64 }: TraceRequest,
  composites: Composites,
): Module {
  const { node } = plain;
  const locate = <Result>(work: () => Result): Result => metered(() => plain.outerFrame({}).within(node.nameAt, work));
  const parameters = Object.entries(types).map(([name, type]) => ({
    name,
    ...type,
    numpy: locate(() => typeOfSignature(type.dtype)),
  }));
  const module = Module.withKernel(
    node.name,
    parameters.map(({ name, shape, numpy }) => ({ name, type: shape ? pointerType(numpy.stored) : numpy.ir })),
    node.nameAt,
  );
  module.attrs = { arrays: true };
  const trace = new Trace(module, hasFloat64 ? float64 : float32);
  const globals = new Map<string, PyValue>();
  const frame = new Frame(openSession(trace, globals), "arrays", plain.origin, new Variables(plain.scope));
  const keywords = new Map<string, PyValue>();
  const parts = Object.entries(composites).flatMap(([name, form]) => partsOf(name, form).map(([part]) => part));
  locate(() => {
    for (const [name, given] of Object.entries(constants)) {
      const isParameter = parts.includes(name) || node.parameters.some((parameter) => parameter.name === name);
      (isParameter ? keywords : globals).set(name, toPyValue(name, given, plain.outerFrame(frame.session)));
    }
    for (const [index, { name, dtype, shape, weak, sharesWith, numpy }] of parameters.entries()) {
      const value = module.body.args[index];
      const sharer = sharesWith === undefined ? undefined : parameters.findIndex((other) => other.name === sharesWith);
      module.annotateParameter(index, {
        "tilec.type": shape ? `*${dtype}` : dtype,
        "tilec.shape": shape,
        "tilec.sharesWith": sharer,
      });
      if (shape)
        keywords.set(name, new NdArray(trace, new Storage(trace, numpy, shape, value), rowMajor(shape), "array"));
      else {
        const scalar = NdArray.of(trace, value, { dtype: numpy });
        const python = numpy.kind === "f" ? trace.pythonFloat : numpy.isInteger ? int64 : numpy;
        keywords.set(name, weak ? cast(trace, scalar, python).withRole("python") : scalar);
      }
    }
    assemble(keywords, composites);
    const declared = [...keywords].filter(([name]) => node.parameters.some((parameter) => parameter.name === name));
    const result = callFunction(plain, { positional: [], keywords: new Map(declared) }, frame);
    trace.builder.location = node.body.findLast(({ kind }) => kind === "return") ?? node.nameAt;
    if (result !== null) frame.within(trace.builder.location, () => handOver(trace, result));
  });
  trace.builder.op(tt.Return, []);
  // The copy is free of the ops of loops that were traced again, which still count as users.
  return module.clone();
}

/** Each result is an array of its own, even one that NumPy would give as a view. */
function handOver(trace: Trace, result: PyValue): void {
  const tuple = result instanceof Sequence;
  const taken = new Set<Storage>();
  const arrays = (tuple ? result.items : [result]).map((item) => {
    if (!(item instanceof NdArray || isNumber(item)))
      fail(`a result must be an array or a number, but this is ${describe(item)}`);
    const source = item instanceof NdArray && item.weak ? item : toArray(trace, item);
    const { storage, layout, shape, dtype } = source;
    const isOwn =
      !storage.isArgument && !taken.has(storage) && isWhole(layout, storage.shape) && sameShape(shape, storage.shape);
    const own = isOwn ? source : empty(trace, shape, dtype);
    if (!isOwn) assignTo(own, own.layout, source);
    taken.add(own.storage);
    return own;
  });
  const memory = arrays.map(
    ({ storage }, index): Value => Object.assign(storage.memory(), { name: tuple ? `result${index}` : "result" }),
  );
  trace.builder.op(array.Results, memory, { dtypes: arrays.map(({ dtype }) => dtype.dtype), tuple });
}
