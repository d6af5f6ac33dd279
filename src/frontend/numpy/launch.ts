/** `kernel[grid](...)` inside a function of arrays. The kernel's `ttir` becomes the body of an `array.launch`. */

import type { ParameterType } from "../../abi/types.js";
import { LAUNCH_OPTIONS } from "../../abi/values.js";
import { array, pointerType, tt, type Value } from "../../ir/index.js";
import type { ArrayArgument, Constant } from "../api.js";
import { toConstexprs, toPyValue } from "../kernel/constants.js";
import { PythonKernel } from "../kernel/kernel.js";
import type { JitFunction } from "../lower/jit-function.js";
import { apply, bindArguments } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import * as py from "../python/values.js";
import { type CallArguments, Dict, fail, PyObject, type PyValue } from "../python/values.js";
import { cast, type Operand, rangeOf, typeOf } from "./convert.js";
import { float32, int32, type NumpyType, typeOfSignature } from "./dtypes.js";
import { assignTo } from "./indexing.js";
import { NdArray } from "./ndarray.js";
import { INT32, liesIn } from "./ranges.js";
import { Trace } from "./trace.js";

export class KernelWithGrid extends PyObject {
  readonly description = "a kernel with its grid";

  constructor(
    private readonly jit: JitFunction,
    private readonly grid: PyValue,
  ) {
    super();
  }

  override call(args: CallArguments, frame: Frame): null {
    const trace = Trace.of(frame);
    const { builder } = trace;
    if (trace.loop) fail("a kernel cannot be launched inside forall");
    const kernel = new PythonKernel(this.jit.plain.name, this.jit, () => true);
    const given = bindLaunch(kernel, args);
    const isRunTime = (name: string, value: PyValue): value is Operand =>
      !kernel.parameters.find((parameter) => parameter.name === name)?.constexpr &&
      (value instanceof NdArray || py.isNumber(value));
    const operands = new Map([...given].filter((entry): entry is [string, Operand] => isRunTime(...entry)));
    const fixed = toConstexprs(
      [...given].filter(([name]) => !operands.has(name)).map(([name, value]) => [name, py.asConstant(value)]),
      this.jit.plain.outerFrame({}),
    );
    const config = kernel.autotune?.configs[0];
    const chosen = { ...config?.constexprs, ...fixed };
    const { num_warps: warps, ...constexprs } = {
      ...kernel.complete({ ...asHeuristicsSee(operands), ...chosen }),
      ...chosen,
    } as Record<string, Constant>;

    // A heuristic may need the value of a scalar argument, with which the function is then traced again.
    if (kernel.heuristics.some((name) => name !== "num_warps" && !Object.hasOwn(constexprs, name))) {
      for (const operand of operands.values()) if (operand instanceof NdArray && operand.weak) py.asConstant(operand);
    }

    const meta = new Dict([
      ...Object.entries(constexprs).map(
        ([name, value]) => [name, toPyValue(name, value, this.jit.plain.outerFrame({}))] as const,
      ),
      ...operands,
    ]);
    const sizes = this.grid instanceof PyObject && this.grid.call ? apply(this.grid, [meta], frame) : this.grid;
    const grid = py.toItems(sizes).map((size) => Number(py.toInt(size, "a size of the grid")));
    if (grid.length < 1 || grid.length > 3 || grid.some((size) => size < 0))
      fail(`${py.repr(sizes)} is not a grid of one to three sizes`);
    if (grid.includes(0)) return null;

    const passed = kernel.parameters.flatMap(({ name, annotation }) => {
      const operand = operands.get(name);
      return operand === undefined ? [] : [{ name, ...pass(trace, operand, annotation) }];
    });
    for (const name of config?.zeroed ?? []) {
      const zeroed = operands.get(name);
      if (zeroed instanceof NdArray) assignTo(zeroed, zeroed.layout, false);
    }
    const module = kernel.lower({
      constexprs,
      types: Object.fromEntries(passed.map(({ name, type }) => [name, type])),
    });
    const body = builder.region([], () =>
      builder.inline(
        module.body,
        passed.map(({ build }) => build()),
      ),
    );
    const stated = args.keywords.get("num_warps") ?? (warps as bigint | undefined);
    const numWarps = stated === undefined ? config?.numWarps : Number(py.toInt(stated, "num_warps"));
    builder.op(array.Launch, [], { name: kernel.name, grid, numWarps }, [], [body]);
    trace.loaded.clear();
    return null;
  }
}

function bindLaunch({ name, parameters }: PythonKernel, { positional, keywords }: CallArguments): Map<string, PyValue> {
  const formals = parameters.map((parameter) => ({
    name: parameter.name,
    stars: 0,
    default: parameter.constexpr || parameter.defaultText,
  }));
  const own = new Map(
    [...keywords].filter(([key]) => !LAUNCH_OPTIONS.includes(key) || formals.some((formal) => formal.name === key)),
  );
  const values = bindArguments(name, formals, { positional, keywords: own });
  return new Map(values.flatMap((value, index) => (value === undefined ? [] : [[formals[index].name, value]])));
}

function asHeuristicsSee(operands: ReadonlyMap<string, Operand>): Record<string, Constant | ArrayArgument> {
  const entries = [...operands].flatMap(([name, operand]): [string, Constant | ArrayArgument][] => {
    if (!(operand instanceof NdArray)) return [[name, operand]];
    return operand.role === "array" ? [[name, { array: `*${operand.dtype.dtype}`, shape: operand.shape }]] : [];
  });
  return Object.fromEntries(entries);
}

/** An argument's type as Triton gives it, and how the launch's body gets its value. */
function pass(trace: Trace, operand: Operand, annotation?: ParameterType): { type: ParameterType; build(): Value } {
  const { builder } = trace;
  if (operand instanceof NdArray && operand.role === "array") {
    const { dtype, storage, layout } = operand;
    storage.expectWritable();
    const build = (): Value =>
      builder.cast(
        tt.Bitcast,
        trace.inBody(() => storage.address(layout)),
        pointerType(dtype.ir),
      );
    return { type: `*${dtype.dtype}`, build };
  }
  const dtype =
    annotation && annotation[0] !== "*" ? typeOfSignature(annotation as NumpyType["dtype"]) : scalarType(operand);
  return { type: dtype.dtype, build: () => trace.inBody(() => cast(trace, operand, dtype).read()) };
}

function scalarType(operand: Operand): NumpyType {
  const { dtype, weak } = typeOf(operand);
  if (!weak || dtype.kind === "b") return dtype;
  return dtype.kind === "f" ? float32 : liesIn(rangeOf(operand), INT32) ? int32 : dtype;
}
