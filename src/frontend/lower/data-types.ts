/** Types as kernels see them. Unlike the IR's, an integer type has a sign. */
import { type DType, dtypeOf, isArrayType, type ParameterType } from "../../abi/types.js";
import { elementCount, pointerType, type ScalarType, type Shape, typeOfDType } from "../../ir/index.js";
import { attribute } from "../python/attributes.js";
import { apply, Native } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import {
  type CallArguments,
  describe,
  entry,
  equals,
  fail,
  PyObject,
  type PyValue,
  repr,
  tuple,
} from "../python/values.js";

/** In the order of promotion, for the three that take part in it. */
export const KINDS = ["bool", "int", "float", "pointer"] as const;
export type Kind = (typeof KINDS)[number];

interface Traits {
  readonly kind: Kind;
  readonly bits: number;
  readonly signed?: boolean;
  /** Absent for a pointer, and for formats that only one vendor's hardware has. */
  readonly dtype?: DType;
  readonly pointee?: DataType;
  /** Nothing may be written through this pointer. */
  readonly isConst?: boolean;
  readonly mantissa?: number;
  readonly bias?: number;
}

/** Interned, so `===` compares them. */
export class DataType extends PyObject {
  readonly kind: Kind;
  readonly bits: number;
  readonly signed: boolean;
  private pointerToThis: DataType | undefined;
  private constPointerToThis: DataType | undefined;

  constructor(
    readonly name: string,
    readonly traits: Traits,
  ) {
    super();
    this.kind = traits.kind;
    this.bits = traits.bits;
    this.signed = traits.signed === true;
  }

  get description(): string {
    return `the type ${this.name}`;
  }

  override get isCode(): boolean {
    return false;
  }

  get isInteger(): boolean {
    return this.kind === "int" || this.kind === "bool";
  }

  get pointer(): DataType {
    this.pointerToThis ??= new DataType(`pointer<${this.name}>`, { kind: "pointer", bits: 64, pointee: this });
    return this.pointerToThis;
  }

  get constPointer(): DataType {
    this.constPointerToThis ??= new DataType(`const_${this.pointer.name}`, { ...this.pointer.traits, isConst: true });
    return this.constPointerToThis;
  }

  get ir(): ScalarType {
    const { dtype, pointee } = this.traits;
    if (pointee) return pointerType(pointee.ir);
    return dtype
      ? typeOfDType(dtype)
      : fail(`the type ${this.name} is not supported`, "use tl.float8e4nv or tl.float8e5");
  }

  /** The lowest and highest value of an integer type. */
  get range(): readonly [bigint, bigint] {
    const count = 1n << BigInt(this.bits);
    return this.signed ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
  }

  holds(value: bigint): boolean {
    const [lowest, highest] = this.range;
    return lowest <= value && value <= highest;
  }

  /** Its name in `triton.language`. */
  get pythonName(): string {
    return this.name.replace(/^fp/, "float").replace(/^bf/, "bfloat");
  }

  override repr(): string {
    const { pointee, isConst } = this.traits;
    return pointee ? `tl.pointer_type(${pointee.repr()}${isConst ? ", const=True" : ""})` : `tl.${this.pythonName}`;
  }

  /** `tl.float32(0.0)` is a scalar of that type. */
  override call({ positional }: CallArguments, frame: Frame): PyValue {
    return apply(languageFunction("full", frame), [tuple([]), ...positional, this], frame);
  }

  override text(): string {
    return this.name;
  }

  override attribute(name: string): PyValue | undefined {
    const isNamed = NUMBER_TYPES.some((type) => name === `is_${type.name}`);
    const query = isNamed ? (): boolean => name === `is_${this.name}` : entry(QUERIES, name);
    return query ? new Native(name, "", () => query(this)) : entry(PROPERTIES, name)?.(this);
  }

  override attributeNames(): Iterable<string> {
    return [...Object.keys(PROPERTIES), ...Object.keys(QUERIES), ...NUMBER_TYPES.map(({ name }) => `is_${name}`)];
  }
}

/** A function of `tl`, for the methods that are defined by one. */
export function languageFunction(name: string, frame: Frame): PyValue {
  return attribute(frame.origin.import("triton.language"), name, frame);
}

const optionalInt = (value: number | undefined): bigint | undefined => (value === undefined ? value : BigInt(value));

const PROPERTIES: Readonly<Record<string, (type: DataType) => PyValue | undefined>> = {
  name: (type) => type.name,
  scalar: (type) => type,
  element_ty: (type) => type.traits.pointee,
  const: ({ traits }) => traits.pointee && traits.isConst === true,
  primitive_bitwidth: (type) => BigInt(type.bits),
  with_element_ty: () => new Native("with_element_ty", "element_ty", (_, element) => toDataType(element)),
  itemsize: (type) => BigInt(type.bits >> 3),
  int_bitwidth: (type) => (type.isInteger ? BigInt(type.bits) : undefined),
  fp_mantissa_width: (type) => optionalInt(type.traits.mantissa),
  exponent_bias: (type) => optionalInt(type.traits.bias),
};

const QUERIES: Readonly<Record<string, (type: DataType) => PyValue>> = {
  is_bool: (type) => type.kind === "bool",
  is_int: (type) => type.isInteger,
  is_int_signed: (type) => type.signed,
  is_int_unsigned: (type) => type.isInteger && !type.signed,
  is_floating: (type) => type.kind === "float",
  is_standard_floating: (type) => type.kind === "float" && type.bits > 8,
  is_fp8: (type) => type.kind === "float" && type.bits === 8,
  is_ptr: (type) => type.kind === "pointer",
  is_block: () => false,
  is_const: (type) => type.traits.isConst === true,
  get_int_min_value: (type) => type.range[0],
  get_int_max_value: (type) => type.range[1],
};

function integer(bits: 8 | 16 | 32 | 64, sign: "i" | "u"): DataType {
  const name = sign === "i" ? `int${bits}` : `uint${bits}`;
  return new DataType(name, { kind: "int", bits, signed: sign === "i", dtype: `${sign}${bits}` });
}

function float(name: DType, bits: number, mantissa: number, bias: number): DataType {
  return new DataType(name, { kind: "float", bits, mantissa, bias, dtype: name });
}

export const int1 = new DataType("int1", { kind: "bool", bits: 1, dtype: "i1" });
export const int8 = integer(8, "i");
export const int32 = integer(32, "i");
export const int64 = integer(64, "i");
export const uint32 = integer(32, "u");
export const uint64 = integer(64, "u");
export const float16 = float("fp16", 16, 10, 15);
export const bfloat16 = float("bf16", 16, 7, 127);
export const float32 = float("fp32", 32, 23, 127);
export const float64 = float("fp64", 64, 52, 1023);

export const NUMBER_TYPES: readonly DataType[] = [
  ...[int1, int8, integer(16, "i"), int32, int64, integer(8, "u"), integer(16, "u"), uint32, uint64],
  ...[float("fp8e4nv", 8, 3, 7), float("fp8e5", 8, 2, 15), float16, bfloat16, float32, float64],
  ...["fp8e4b8", "fp8e4b15", "fp8e5b16"].map((name) => new DataType(name, { kind: "float", bits: 8 })),
];

export function integerType(bits: number, signedness: "signed" | "unsigned"): DataType {
  const signed = signedness === "signed" && bits > 1;
  const found = NUMBER_TYPES.find((type) => type.isInteger && type.bits === bits && type.signed === signed);
  return found ?? fail(`there is no integer type of ${bits} bits`);
}

/** By its name in a signature (`*fp16`, `*kfp16` for a const pointer, `i64`) or in Python (`float16`, `tl.int64`). */
export function findDataType(text: string): DataType | undefined {
  if (/^\*k\w/.test(text)) return findDataType(text.slice(2))?.constPointer;
  if (text.startsWith("*")) return text[1] === "*" ? undefined : findDataType(text.slice(1))?.pointer;
  const name = text
    .slice(text.lastIndexOf(".") + 1)
    .replace(/^u(?=1$)/, "i")
    .replace(/^u(?=int1$)/, "");
  return NUMBER_TYPES.find((type) => [type.traits.dtype, type.name, type.pythonName].includes(name));
}

export function dataTypeOf(type: ParameterType): DataType {
  const element = findDataType(dtypeOf(type)) ?? fail(`'${type}' is not a type`);
  return isArrayType(type) ? element.pointer : element;
}

export function parameterTypeOf({ traits: { dtype, pointee } }: DataType): ParameterType | undefined {
  return pointee ? pointee.traits.dtype && `*${pointee.traits.dtype}` : dtype;
}

/** The type of a tile with at least one axis. */
export class BlockType extends PyObject {
  constructor(
    readonly element: DataType,
    readonly shape: Shape,
  ) {
    super();
  }

  get description(): string {
    return `the type ${formatType(this.element, this.shape)}`;
  }

  override equals(other: PyValue): boolean {
    return other instanceof BlockType && other.description === this.description;
  }

  override attribute(name: string): PyValue | undefined {
    return entry(BLOCK_PROPERTIES, name)?.(this) ?? this.element.attribute(name);
  }
}

const BLOCK_PROPERTIES: Readonly<Record<string, (type: BlockType) => PyValue>> = {
  element_ty: ({ element }) => element,
  shape: ({ shape }) => tuple(shape.map(BigInt)),
  numel: ({ shape }) => BigInt(elementCount(shape)),
  nbytes: ({ element, shape }) => BigInt(elementCount(shape) * (element.bits >> 3)),
  is_block: () => new Native("is_block", "", () => true),
  get_block_shapes: ({ shape }) => new Native("get_block_shapes", "", () => tuple(shape.map(BigInt))),
  with_element_ty: ({ shape }) =>
    new Native("with_element_ty", "scalar_ty", (_, element) => new BlockType(toDataType(element), shape)),
};

/** The type of a constant, which is the constant itself, or of a tuple, which is the types of its items. */
export class StructuralType extends PyObject {
  constructor(
    readonly kind: "constexpr_type" | "tuple_type",
    private readonly content: PyValue,
  ) {
    super();
  }

  get description(): string {
    return `the type ${this.repr()}`;
  }

  override repr(): string {
    return `${this.kind}(${repr(this.content)})`;
  }

  override equals(other: PyValue): boolean {
    return other instanceof StructuralType && other.kind === this.kind && equals(this.content, other.content);
  }

  override attribute(name: string): PyValue | undefined {
    return name === (this.kind === "tuple_type" ? "types" : "value") ? this.content : undefined;
  }
}

/** `fp32[16, 64]`, or just `fp32`. */
export function formatType(element: DataType, shape: Shape): string {
  return shape.length === 0 ? element.name : `${element.name}[${shape.join(", ")}]`;
}

export function toDataType(value: PyValue): DataType {
  if (value instanceof BlockType) return value.element;
  return value instanceof DataType ? value : fail(`expected a type such as tl.float32, but this is ${describe(value)}`);
}
