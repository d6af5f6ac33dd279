/** A WebAssembly module as data, from which both the binary and the text are written. */

import type { Location } from "../../ir/location.js";

export type ValueType = "i32" | "i64" | "f32" | "f64" | "v128";

/** A local, a global or a function. The binary knows it by its index and the text by its name. */
export interface Named {
  readonly name: string;
  readonly index: number;
}

export interface Variable extends Named {
  readonly type: ValueType;
}

export type Immediate =
  | { readonly kind: "name"; readonly target: Named }
  /** The depth of a branch's target, a lane, or a memory. */
  | { readonly kind: "index"; readonly index: number }
  | { readonly kind: "integer"; readonly value: bigint }
  | { readonly kind: "float"; readonly type: "f32" | "f64"; readonly value: number }
  | { readonly kind: "bytes"; readonly bytes: Uint8Array }
  /** `bytes` is the width of the access, which is also its alignment hint. */
  | { readonly kind: "memory"; readonly bytes: number; readonly offset: number; readonly lane?: number };

export interface Instruction {
  readonly name: string;
  readonly immediate?: Immediate;
  readonly location?: Location;
}

/** The instructions that open a block. None of ours takes or leaves values on the stack. */
export const BLOCK_OPENERS: ReadonlySet<string> = new Set(["loop", "if"]);

/** A function with no results. */
export interface WasmFunction extends Named {
  readonly exported: boolean;
  readonly parameters: readonly Variable[];
  readonly locals: readonly Variable[];
  readonly body: readonly Instruction[];
}

/** A mutable v128 global. */
export interface WasmGlobal extends Named {
  readonly bytes: Uint8Array;
}

export const MEMORY_IMPORT = { module: "env", name: "memory", minPages: 1, maxSharedPages: 65536 } as const;

export interface WasmModule {
  readonly sharedMemory: boolean;
  readonly globals: readonly WasmGlobal[];
  /** An immutable i32 that the module exports. It follows the other globals. */
  readonly constant: { readonly name: string; readonly value: number };
  readonly functions: readonly WasmFunction[];
  readonly customSection: { readonly name: string; readonly text: string };
}

export function variableAccess(name: "local.get" | "local.set" | "global.get" | "call", target: Named): Instruction {
  return { name, immediate: { kind: "name", target } };
}

export function withIndex(name: string, index: number): Instruction {
  return { name, immediate: { kind: "index", index } };
}

export function memoryAccess(name: string, bytes: number, offset: number, lane?: number): Instruction {
  return { name, immediate: { kind: "memory", bytes, offset, lane } };
}

export function i32Const(value: number): Instruction {
  return { name: "i32.const", immediate: { kind: "integer", value: BigInt(value | 0) } };
}
