import { constantOf, elementCount, type Shape, shapeOf, tileType, type Value } from "../../ir/index.js";
import { reserve, spend } from "../python/budget.js";
import { apply, method } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import * as py from "../python/values.js";
import { fail, type Operator, type PyNumber, PyObject, type PyValue } from "../python/values.js";
import type { UnaryOperator } from "../syntax/ast.js";
import { type NumpyType, numpyFunction, type Typed } from "./dtypes.js";
import { readIndexed } from "./indexing.js";
import { broadcast, formatShape, type Layout, permute, rowMajor } from "./layout.js";
import { applyOperator, applyUnary } from "./operators.js";
import type { Range } from "./ranges.js";
import { checkSize, refuseArrayInLoop, Storage } from "./storage.js";
import { NeedsValues, type Trace } from "./trace.js";

/** The functions of `np` that an array has as methods. */
const METHODS = `all any argmax argmin astype clip copy cumprod cumsum diagonal dot max mean min prod ravel repeat round
  squeeze std sum swapaxes take trace var`.split(/\s+/);

/** Methods that no function matches. The prelude has them with an underscore in front. */
const OWN_METHODS = ["fill", "flatten", "item", "reshape", "transpose"];

const PROPERTIES: Readonly<Record<string, (array: NdArray, frame: Frame) => PyValue>> = {
  dtype: ({ dtype }) => dtype,
  shape: ({ shape }) => py.tuple(shape.map(BigInt)),
  ndim: ({ shape }) => BigInt(shape.length),
  size: ({ size }) => BigInt(size),
  itemsize: ({ dtype }) => BigInt(dtype.stored.bits / 8),
  nbytes: ({ size, dtype }) => BigInt((size * dtype.stored.bits) / 8),
  strides: ({ layout, dtype }) => py.tuple(layout.strides.map((stride) => BigInt((stride * dtype.stored.bits) / 8))),
  T: (array) => array.viewed(permute(array.layout, [...array.shape.keys()].reverse())),
  mT: (array, frame) => apply(numpyFunction("matrix_transpose", frame), [array], frame),
};

/** What an object is to Python: an array, which can be changed, or else a NumPy scalar or a Python number. */
export type Role = "array" | "scalar" | "python";

/** A view of a storage, as in NumPy. A number that is known only at run time is one with no axes. */
export class NdArray extends PyObject implements Typed {
  constructor(
    readonly trace: Trace,
    readonly storage: Storage,
    readonly layout: Layout,
    readonly role: Role,
  ) {
    super();
    checkSize(layout.shape);
    spend();
  }

  /** A new array, or a scalar if the value has no axes. */
  static of(trace: Trace, value: Value, { dtype, weak }: Typed, range?: Range): NdArray {
    const shape = shapeOf(value.type);
    if (trace.loop && shape.length > 0) refuseArrayInLoop();
    if (range && dtype.kind === "i") trace.ranges.narrow(value, range);
    const role = shape.length > 0 ? "array" : weak ? "python" : "scalar";
    return new NdArray(trace, new Storage(trace, dtype, shape, value), rowMajor(shape), role);
  }

  static filled(trace: Trace, shape: Shape, value: PyNumber, dtype: NumpyType): NdArray {
    const lane = typeof value === "boolean" ? Number(value) : value;
    return NdArray.of(trace, trace.builder.constant(lane, tileType(shape, dtype.ir)), { dtype });
  }

  get dtype(): NumpyType {
    return this.storage.dtype;
  }

  get weak(): boolean {
    return this.role === "python";
  }

  get shape(): Shape {
    return this.layout.shape;
  }

  get size(): number {
    return elementCount(this.shape);
  }

  /** Its elements as they are now, broadcast to `shape`. */
  read(shape: Shape = this.shape): Value {
    return this.storage.read(broadcast(this.layout, shape));
  }

  /** An array that no later write changes, and whose value is already at hand. */
  frozen(): NdArray {
    return NdArray.of(this.trace, this.read(), this);
  }

  viewed(layout: Layout): NdArray {
    return new NdArray(this.trace, this.storage, layout, "array");
  }

  withRole(role: Role): NdArray {
    return new NdArray(this.trace, this.storage, this.layout, role);
  }

  /** Bounds on the elements of an array that holds no floats. */
  get range(): Range {
    const { dtype, storage, trace } = this;
    return (dtype.kind === "i" && storage.value && trace.ranges.of(storage.value)) || dtype.range;
  }

  /** The number that every element is known to be. */
  get known(): PyNumber | undefined {
    const lane = constantOf(this.storage.value);
    if (lane === undefined || this.dtype.kind === "f") return lane;
    if (this.dtype.kind === "b") return lane !== 0;
    return this.dtype.kind === "u" ? BigInt.asUintN(this.dtype.bits, BigInt(lane)) : BigInt(lane);
  }

  /** Asked for only where nothing else will do, so the scalar arguments behind it are fixed if they have to be. */
  override get constant(): PyNumber {
    const { known, trace, size, storage } = this;
    if (size !== 1) fail(`expected one number, but this is ${this.description}`, "reduce it, as with .any() or .all()");
    if (known !== undefined) return known;
    const names = storage.value && trace.argumentsBehind(storage.value);
    if (names) throw new NeedsValues(names, trace.builder.location);
    const help = "keep shapes fixed and choose with np.where, or branch and loop inside tilec.forall";
    return fail("a shape or a decision that depends on data is not supported, and this value does", help);
  }

  override get isRuntime(): boolean {
    return true;
  }

  get description(): string {
    const { role, dtype, shape } = this;
    if (role === "array") return `an array of ${dtype.name} with the shape ${formatShape(shape)}`;
    return `a run-time ${role === "scalar" ? dtype.name : dtype.name.replace(/\d+/, "")}`;
  }

  override truth(): boolean {
    return py.isTruthy(this.constant);
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    if (METHODS.includes(name)) return method(numpyFunction(name, frame), this);
    if (OWN_METHODS.includes(name)) return method(numpyFunction(`_${name}`, frame), this);
    return py.entry(PROPERTIES, name)?.(this, frame);
  }

  override attributeNames(): Iterable<string> {
    return [...METHODS, ...OWN_METHODS, ...Object.keys(PROPERTIES)];
  }

  override subscript(index: PyValue): NdArray {
    return readIndexed(this, index);
  }

  override iterate(): readonly PyValue[] {
    const [length = fail(`${this.description} has no items`)] = this.shape;
    reserve(length);
    return Array.from({ length }, (_, i) => this.subscript(BigInt(i)));
  }

  override binary(operator: Operator, left: PyValue, right: PyValue, frame: Frame): PyValue {
    return applyOperator(operator, left, right, frame);
  }

  override unary(operator: UnaryOperator): PyValue {
    return applyUnary(operator, this);
  }
}
