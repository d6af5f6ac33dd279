import type { DType } from "../abi/types.js";
import { type Attr, type Attrs, formatAttr, isType, TYPE_BRAND } from "./attributes.js";

/** Types are interned, so `===` compares them. */
export type Type = ScalarType | TensorType | VectorType | ViewType | OpaqueType;
export type ScalarType = IntType | FloatType | PointerType;
export type Shape = readonly number[];

interface Interned {
  readonly [TYPE_BRAND]: true;
  readonly text: string;
}

/** Integers have no sign: each op says how it reads them. */
export interface IntType extends Interned {
  readonly kind: "int";
  readonly bits: number;
  readonly dtype: DType;
}

export interface FloatType extends Interned {
  readonly kind: "float";
  readonly bits: number;
  readonly dtype: Extract<DType, `fp${string}` | "bf16">;
}

export interface PointerType extends Interned {
  readonly kind: "pointer";
  readonly bits: 64;
  readonly pointee: ScalarType;
}

/** A tile. From the `layout` stage on, a target may record in `layout` where its elements live. */
export interface TensorType extends Interned {
  readonly kind: "tensor";
  readonly shape: Shape;
  readonly element: ScalarType;
  readonly layout?: Attrs;
}

export interface VectorType extends Interned {
  readonly kind: "vector";
  readonly lanes: number;
  readonly element: ScalarType;
}

/** The places of a tile's elements in one array. With an empty shape it is the place of a scalar. */
export interface ViewType extends Interned {
  readonly kind: "view";
  readonly shape: Shape;
  readonly element: ScalarType;
}

/** A type that only its own dialect looks into, written `!dialect.name<parameters>`. */
export interface OpaqueType extends Interned {
  readonly kind: "opaque";
  readonly name: string;
  readonly parameters: readonly Attr[];
}

const interned = new Map<string, Type>();

/** With every field present and in one order, the engine sees one shape wherever a type is asked for its kind. */
const FIELDS = "kind text bits element lanes shape layout dtype pointee name parameters".split(" ");

function intern<T extends Type>(text: string, fields: Omit<T, keyof Interned>): T {
  let type = interned.get(text) as T | undefined;
  if (!type) {
    const blank: object = Object.fromEntries(FIELDS.map((name) => [name, undefined]));
    type = Object.assign(blank, fields, { text, [TYPE_BRAND]: true }) as T;
    interned.set(text, type);
  }
  return type;
}

export function intType(bits: number): IntType {
  return intern<IntType>(`i${bits}`, { kind: "int", bits, dtype: `i${bits}` as DType });
}

export const i1: IntType = intType(1);
export const i8: IntType = intType(8);
export const i16: IntType = intType(16);
export const i32: IntType = intType(32);
export const i64: IntType = intType(64);
export const f8e4m3: FloatType = intern<FloatType>("f8E4M3FN", { kind: "float", bits: 8, dtype: "fp8e4nv" });
export const f8e5m2: FloatType = intern<FloatType>("f8E5M2", { kind: "float", bits: 8, dtype: "fp8e5" });
export const f16: FloatType = intern<FloatType>("f16", { kind: "float", bits: 16, dtype: "fp16" });
export const bf16: FloatType = intern<FloatType>("bf16", { kind: "float", bits: 16, dtype: "bf16" });
export const f32: FloatType = intern<FloatType>("f32", { kind: "float", bits: 32, dtype: "fp32" });
export const f64: FloatType = intern<FloatType>("f64", { kind: "float", bits: 64, dtype: "fp64" });

export const NUMBER_TYPES: readonly (IntType | FloatType)[] = [
  ...[i1, i8, i16, i32, i64],
  ...[f8e4m3, f8e5m2, f16, bf16, f32, f64],
];

/** The type that holds the elements of `dtype`; `u8` and `i8` give the same. */
export function typeOfDType(dtype: DType): IntType | FloatType {
  return NUMBER_TYPES.find((type) => type.dtype === dtype) ?? intType(Number(dtype.slice(1)));
}

export function pointerType(pointee: ScalarType): PointerType {
  return intern<PointerType>(`!tt.ptr<${pointee.text}>`, { kind: "pointer", bits: 64, pointee });
}

/** `4x8xf32`. */
export function formatShaped(shape: Shape, element: ScalarType): string {
  return shape.length === 0 ? element.text : `${shape.join("x")}x${element.text}`;
}

export function tensorType(shape: Shape, element: ScalarType, layout?: Attrs): TensorType {
  const text = `tensor<${formatShaped(shape, element)}${layout ? `, ${formatAttr(layout)}` : ""}>`;
  return intern<TensorType>(text, { kind: "tensor", shape, element, layout });
}

/** A tensor, or the scalar itself if the shape is empty. */
export function tileType(shape: Shape, element: ScalarType): TensorType | ScalarType {
  return shape.length === 0 ? element : tensorType(shape, element);
}

/** By element and lanes: most ops of the late stages ask for one, and spelling its text would cost more than the op. */
const vectorTypes = new Map<ScalarType, VectorType[]>();

export function vectorType(lanes: number, element: ScalarType): VectorType {
  const known = vectorTypes.get(element) ?? [];
  if (known.length === 0) vectorTypes.set(element, known);
  known[lanes] ??= intern<VectorType>(`vector<${lanes}x${element.text}>`, { kind: "vector", lanes, element });
  return known[lanes];
}

export function viewType(shape: Shape, element: ScalarType): ViewType {
  return intern<ViewType>(`!view<${formatShaped(shape, element)}>`, { kind: "view", shape, element });
}

export function opaqueType(name: string, parameters: readonly Attr[] = []): OpaqueType {
  const list = parameters.map((parameter) => formatAttr(parameter)).join(", ");
  return intern<OpaqueType>(`!${name}${list && `<${list}>`}`, { kind: "opaque", name, parameters });
}

/** The tile that a `!tt.tensordesc` moves, or a block pointer, `!tt.ptr<tensor<...>>`. */
export function describedTile(type: Type): TensorType | undefined {
  const [tile] =
    type.kind === "opaque" && (type.name === "tt.tensordesc" || type.name === "tt.ptr") ? type.parameters : [];
  return tile !== undefined && isType(tile) && tile.kind === "tensor" ? tile : undefined;
}

export function isScalar(type: Type): type is ScalarType {
  return type.kind === "int" || type.kind === "float" || type.kind === "pointer";
}

/** The type of one lane; a scalar is its own element. */
export function elementOf(type: Type): ScalarType {
  if (type.kind === "opaque") throw new Error(`${type.text} has no elements`);
  return isScalar(type) ? type : type.element;
}

/** Empty for a scalar. */
export function shapeOf(type: Type): Shape {
  if (type.kind === "vector") return [type.lanes];
  return type.kind === "tensor" || type.kind === "view" ? type.shape : [];
}

/** The same shape and layout, with other elements. */
export function withElement(type: Type, element: ScalarType): Type {
  if (type.kind === "tensor") return type.element === element ? type : tensorType(type.shape, element, type.layout);
  if (type.kind === "vector") return vectorType(type.lanes, element);
  return type.kind === "view" ? viewType(type.shape, element) : element;
}

export function withoutLayout(type: Type): Type {
  return type.kind === "tensor" && type.layout ? tensorType(type.shape, type.element) : type;
}

export function elementCount(shape: Shape): number {
  return shape.reduce((product, size) => product * size, 1);
}

/** How many elements apart two neighbours along each axis are, in row-major order. */
export function stridesOf(shape: Shape): number[] {
  return shape.map((_, axis) => elementCount(shape.slice(axis + 1)));
}

export function sameShape(a: Shape, b: Shape): boolean {
  return a.length === b.length && a.every((size, axis) => size === b[axis]);
}

/** Bytes that one element takes in memory. */
export function byteSize(type: ScalarType): number {
  return Math.max(1, type.bits / 8);
}

/** The lanes of a tile, a vector or a view. */
export function laneCount({ type }: { readonly type: Type }): number {
  return elementCount(shapeOf(type));
}

export function isPowerOfTwo(value: number): boolean {
  return value >= 1 && 2 ** Math.round(Math.log2(value)) === value;
}
