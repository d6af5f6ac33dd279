/** The instructions for one op, with its operands standing in for the code that pushes them. */

import { CompileError, elementOf, i1, type Op, type Type, type Value } from "../../ir/index.js";
import type { Instruction, ValueType } from "./module.js";

/** Pushes a v128 that never changes. */
interface VectorConstant {
  readonly constant: Uint8Array;
}

/** A string is an instruction with no immediate. */
export type Ingredient = Value | Instruction | VectorConstant | string;
export type Recipe = readonly Ingredient[];

export const VECTOR_BYTES = 16;

/** Bools and pointers are i32. */
export function valueTypeOf(type: Type): ValueType {
  if (type.kind === "vector") return "v128";
  const { kind, bits } = elementOf(type);
  if (kind === "float") return bits === 64 ? "f64" : "f32";
  return kind === "int" && bits === 64 ? "i64" : "i32";
}

/** Bytes of a register that one lane takes. A mask fills the register, with all ones for true. */
export function laneBytesOf(type: Type): number {
  if (type.kind === "vector" && type.element === i1) return VECTOR_BYTES / type.lanes;
  return valueTypeOf(elementOf(type)).endsWith("64") ? 8 : 4;
}

/** What the names of a type's instructions start with: `i32`, `f32x4`. */
export function prefixOf(type: Type): string {
  if (type.kind !== "vector") return valueTypeOf(type);
  const bytes = laneBytesOf(type);
  return `${type.element.kind === "float" ? "f" : "i"}${8 * bytes}x${VECTOR_BYTES / bytes}`;
}

/** Only a dump that was edited by hand can get here. */
export function unsupported(op: Op): CompileError {
  const types = [...op.operands, ...op.results].map(({ type }) => type.text).join(", ");
  return new CompileError(`WebAssembly has no instruction for ${op.def.name} on ${types}`, op.location);
}
