import { type Builder, constantOf, elementCount, type Shape, shapeOf, type Value } from "../../ir/index.js";
import { spend } from "../python/budget.js";
import { method } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import * as py from "../python/values.js";
import { fail, type Operator, type PyNumber, PyObject, type PyValue, Sequence, Slice } from "../python/values.js";
import type { Expression, ExpressionOf, UnaryOperator } from "../syntax/ast.js";
import { applyBinary, applyUnary } from "./arithmetic.js";
import { chooseAtRuntime } from "./branches.js";
import {
  BlockType,
  type DataType,
  float32,
  float64,
  formatType,
  int1,
  int32,
  int64,
  languageFunction,
  uint32,
  uint64,
} from "./data-types.js";
import { expandDims, permute } from "./shapes.js";

/** The functions of `tl` that a tile has as methods. `to` is `cast`. */
const METHODS = `abs advance argmax argmin associative_scan atomic_add atomic_and atomic_cas atomic_load atomic_max
  atomic_min atomic_or atomic_poll atomic_store atomic_xchg atomic_xor broadcast_to cast cdiv ceil cos cumprod cumsum
  erf exp exp2 expand_dims flip floor gather histogram item log log2 logical_and logical_or max min permute ravel reduce
  reduce_or reshape rsqrt sigmoid sin softmax sort split sqrt sqrt_rn squeeze store sum to trans unsqueeze view
  xor_sum`.split(/\s+/);

const PROPERTIES: Readonly<Record<string, (tile: Tile) => PyValue>> = {
  dtype: (tile) => tile.dtype,
  type: (tile) => tile.type,
  shape: (tile) => py.tuple(tile.shape.map(BigInt)),
  numel: (tile) => BigInt(elementCount(tile.shape)),
  T: (tile) => permute(tile, [1, 0]),
};

/** A run-time value, which Triton calls a tensor. A scalar is a tile with no axes. */
export class Tile extends PyObject {
  constructor(
    readonly builder: Builder,
    readonly value: Value,
    readonly dtype: DataType,
    private readonly known?: PyNumber,
  ) {
    super();
    // One call of the library may build dozens of ops, and each has a tile.
    spend(2);
  }

  get shape(): Shape {
    return shapeOf(this.value.type);
  }

  override get constant(): PyNumber | undefined {
    return this.known;
  }

  get type(): DataType | BlockType {
    return this.shape.length === 0 ? this.dtype : new BlockType(this.dtype, this.shape);
  }

  /** Another value of the same kernel. */
  with(value: Value, dtype = this.dtype): Tile {
    return new Tile(this.builder, value, dtype);
  }

  get description(): string {
    return `a run-time ${this.repr()}`;
  }

  override get isRuntime(): boolean {
    return true;
  }

  override repr(): string {
    return formatType(this.dtype, this.shape);
  }

  override truth(): boolean {
    return this.constant === undefined
      ? fail(`expected a constant, but this is ${this.description}`)
      : py.isTruthy(this.constant);
  }

  override attribute(name: string, frame: Frame): PyValue | undefined {
    if (name === "load" && this.dtype.kind === "pointer") {
      const help =
        "for a pointer, write tl.load(p); a descriptor from the host is declared as --signature 'NAME=tensordesc<fp16[64,32]>'";
      fail("a pointer has no method 'load'", help);
    }
    if (!METHODS.includes(name)) return py.entry(PROPERTIES, name)?.(this);
    return method(languageFunction(name === "to" ? "cast" : name, frame), this);
  }

  override attributeNames(): Iterable<string> {
    return [...METHODS, ...Object.keys(PROPERTIES)];
  }

  override subscript(index: PyValue): Tile {
    const parts = index instanceof Sequence ? index.items : [index];
    return parts.reduce<Tile>((tile, part, axis) => {
      if (part === null) return expandDims(tile, Math.min(axis, tile.shape.length));
      if (part instanceof Slice && part.bounds.every((bound) => bound === null)) return tile;
      const help =
        this.shape.length === 0
          ? "a parameter that is a tuple is declared as --signature 'NAME=(i32,i32)'"
          : "pick elements with tl.gather, tl.split, or tl.where and tl.sum";
      return fail("a tile can be indexed only by ':' and None", help);
    }, this);
  }

  override binary(operator: Operator, left: PyValue, right: PyValue): Tile {
    return keepingConstant(applyBinary(this.builder, operator, left, right), [left, right]);
  }

  override unary(operator: UnaryOperator): Tile {
    return keepingConstant(applyUnary(operator, this), [this]);
  }

  override choose(node: ExpressionOf<"conditional">, frame: Frame): PyValue {
    return chooseAtRuntime(this, node, frame);
  }
}

/** What is computed from known values alone is known too. */
function keepingConstant(result: Tile, operands: readonly PyValue[]): Tile {
  const { builder, value, dtype } = result;
  const lane = operands.every((operand) => py.isNumber(py.asConstant(operand))) ? constantOf(value) : undefined;
  if (lane === undefined) return result;
  const integer = (): bigint => (dtype.signed ? BigInt(lane) : BigInt.asUintN(dtype.bits, BigInt(lane)));
  return new Tile(builder, value, dtype, dtype.kind === "float" ? lane : dtype === int1 ? lane !== 0 : integer());
}

export const valuesOf = (tiles: readonly (Tile | undefined)[]): Value[] => tiles.flatMap((tile) => tile?.value ?? []);

export function builderOf(frame: Frame): Builder {
  return frame.session.builder ?? fail("this can be used only in a jit function");
}

/** The values that `assign` builds are named after the variable. */
export function namingAfter(target: Expression | undefined, frame: Frame, assign: () => void): void {
  const builder = builderOf(frame);
  const outer = builder.onInsert;
  if (target?.kind === "name" && !frame.origin.isLibrary) {
    builder.onInsert = ({ results }): void => {
      for (const result of results) result.name ??= target.name;
    };
  }
  try {
    assign();
  } finally {
    builder.onInsert = outer;
  }
}

const FLOAT32_NORMALS = [2 ** -126, (2 - 2 ** -23) * 2 ** 127];

/** The type that a Python number has on its own. */
export function literalType(value: PyNumber): DataType {
  if (typeof value === "boolean") return int1;
  if (typeof value === "bigint") {
    return (
      [int32, uint32, int64, uint64].find((type) => type.holds(value)) ??
      fail(`${py.describe(value)} does not fit in 64 bits`)
    );
  }
  const size = Math.abs(value);
  return Number.isFinite(size) && size !== 0 && (size < FLOAT32_NORMALS[0] || size > FLOAT32_NORMALS[1])
    ? float64
    : float32;
}

export function constantTile(builder: Builder, value: PyNumber, dtype: DataType = literalType(value)): Tile {
  const number = Number(value);
  if (dtype.kind === "pointer" || (dtype.isInteger && !Number.isFinite(number))) {
    fail(`${py.describe(value)} cannot be a value of type ${dtype.name}`);
  }
  const lanes = {
    bool: () => Number(number !== 0),
    int: () => (typeof value === "number" ? BigInt(Math.trunc(value)) : BigInt(value)),
    float: () => number,
  };
  return new Tile(builder, builder.constant(lanes[dtype.kind](), dtype.ir), dtype);
}

/** A tile as it is, or a number as a scalar. */
export function toTile(builder: Builder, value: PyValue): Tile {
  if (value instanceof Tile) return value;
  return py.isNumber(value)
    ? constantTile(builder, value)
    : fail(`expected a tile or a number, but this is ${py.describe(value)}`);
}
