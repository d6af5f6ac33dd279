/** NumPy's types, and the rules of NumPy 2 for combining them. */
import type { DType } from "../../abi/types.js";
import { i8, type ScalarType, typeOfDType } from "../../ir/index.js";
import { attribute } from "../python/attributes.js";
import { apply, Native } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { type CallArguments, describe, entry, fail, PyObject, type PyValue } from "../python/values.js";
import type { Range } from "./ranges.js";

/** As in `dtype.kind`: bool, unsigned, signed or float. */
type Kind = "b" | "u" | "i" | "f";

/** Interned, so `===` compares them. */
export class NumpyType extends PyObject {
  readonly ir: ScalarType;

  constructor(
    readonly name: string,
    readonly kind: Kind,
    readonly dtype: DType,
  ) {
    super();
    this.ir = typeOfDType(dtype);
  }

  get description(): string {
    return `the type ${this.name}`;
  }

  override get isCode(): boolean {
    return false;
  }

  get bits(): number {
    return this.ir.bits;
  }

  get isInteger(): boolean {
    return this.kind === "i" || this.kind === "u";
  }

  /** What memory holds: a bool takes a byte. */
  get stored(): ScalarType {
    return this.kind === "b" ? i8 : this.ir;
  }

  /** The lowest and the highest value of a type that is no float. */
  get range(): Range {
    const count = 1n << BigInt(this.bits);
    return this.kind === "i" ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
  }

  override equals(other: PyValue): boolean {
    return findType(other) === this;
  }

  override repr(): string {
    return this.name;
  }

  override attribute(name: string): PyValue | undefined {
    return entry<PyValue>(
      { name: this.name, kind: this.kind, itemsize: BigInt(this.stored.bits / 8), type: this },
      name,
    );
  }

  override call({ positional: [value = 0n] }: CallArguments, frame: Frame): PyValue {
    return apply(numpyFunction("_called_type", frame), [value, this], frame);
  }
}

/** A function of `np`, for the methods and operators that are defined by one. */
export function numpyFunction(name: string, frame: Frame): PyValue {
  return attribute(frame.origin.import("numpy"), name, frame);
}

const WIDTHS = [8, 16, 32, 64] as const;

export const TYPES: readonly NumpyType[] = [
  new NumpyType("bool", "b", "i1"),
  ...WIDTHS.map((bits) => new NumpyType(`int${bits}`, "i", `i${bits}`)),
  ...WIDTHS.map((bits) => new NumpyType(`uint${bits}`, "u", `u${bits}`)),
  ...([16, 32, 64] as const).map((bits) => new NumpyType(`float${bits}`, "f", `fp${bits}`)),
  new NumpyType("bfloat16", "f", "bf16"),
];

export function sized(kind: Kind, bits: number): NumpyType {
  return TYPES.find((type) => type.kind === kind && type.bits === bits) as NumpyType;
}

export const bool = sized("b", 1);
export const int32 = sized("i", 32);
export const int64 = sized("i", 64);
export const uint64 = sized("u", 64);
export const float16 = sized("f", 16);
export const float32 = sized("f", 32);
export const float64 = sized("f", 64);

export const TYPE_NAMES: Readonly<Record<string, NumpyType>> = {
  ...Object.fromEntries(TYPES.map((type) => [type.name, type])),
  ...{ bool_: bool, intc: int32, int_: int64, intp: int64, half: float16, single: float32, double: float64 },
};

/** From `np.float32`, `"float32"`, `"f4"` or Python's `float`. */
function findType(value: PyValue): NumpyType | undefined {
  if (value instanceof NumpyType) return value;
  const name = value instanceof Native ? value.name : value;
  if (typeof name !== "string") return undefined;
  const coded = TYPES.find(({ kind, stored }) => name.replace(/^[<=|]/, "") === `${kind}${stored.bits / 8}`);
  return coded ?? entry({ ...TYPE_NAMES, int: int64, float: float64 }, name);
}

export function toType(value: PyValue): NumpyType {
  return findType(value) ?? fail(`expected a type such as np.float32, but this is ${describe(value)}`);
}

export function typeOfSignature(dtype: DType): NumpyType {
  return TYPES.find((type) => type.dtype === dtype) ?? fail(`NumPy has no type for ${dtype}`);
}

/** The smallest type that holds the values of both, as `np.promote_types` gives it. */
export function promote(a: NumpyType, b: NumpyType): NumpyType {
  const [low, high] = "buif".indexOf(a.kind) <= "buif".indexOf(b.kind) ? [a, b] : [b, a];
  if (low === high || low.kind === "b") return high;
  if (low.kind === high.kind && low.bits !== high.bits) return low.bits > high.bits ? low : high;
  const bits = 2 * low.bits;
  if (bits <= high.bits) return high;
  return bits > 64 ? float64 : sized(high.kind, bits);
}

export interface Typed {
  readonly dtype: NumpyType;
  /** It is a Python number, which yields to any NumPy type of its kind or a higher one. */
  readonly weak?: boolean;
}

const rankOf = ({ kind }: NumpyType): number => ({ b: 0, u: 1, i: 1, f: 2 })[kind];

/** As `np.result_type`. A Python number that decides the kind brings that kind's default type. */
export function resultType(operands: readonly Typed[]): NumpyType {
  const strong = operands.reduce((type, { dtype, weak }) => (weak ? type : promote(type, dtype)), bool);
  const rank = operands.reduce((highest, { dtype }) => Math.max(highest, rankOf(dtype)), 0);
  return rank > rankOf(strong) ? [bool, int64, float64][rank] : strong;
}

/** NumPy's `same_kind` rule, which operations in place follow. */
export function castsWithinKind(from: NumpyType, to: NumpyType): boolean {
  return "buif".indexOf(from.kind) <= "buif".indexOf(to.kind);
}
