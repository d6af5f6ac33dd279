import type { ParameterType } from "./types.js";

/** A run-time parameter. Constexprs are compiled in, and do not appear. */
export interface Parameter {
  readonly name: string;
  readonly type: ParameterType;
  /** The kernel may store to this array. */
  readonly written: boolean;
  /** An integer may be signed or unsigned, as in a kernel that was given as IR. */
  readonly signless?: boolean;
}

/** What one compilation may assume about the argument of a parameter. */
export interface ArgumentFacts {
  /** Divides the value of an integer, or the byte address of an array. */
  readonly divisibility?: number;
  /** The value of an integer. The parameter stays in the calling convention. */
  readonly value?: number;
  /** The index of the first parameter whose array lies in the same allocation, if that is an earlier one. */
  readonly sharesWith?: number;
  /** The index of an earlier parameter that has the very same type and address. */
  readonly sameAs?: number;
}

/**
 * A Wasm module imports `env.memory` and exports `run(block, scratch, first, end)`, which runs the programs numbered
 * from `first` up to `end`; x varies fastest, then y, then z. `scratch` is private to the calling thread,
 * and has as many bytes as the exported global `scratch_bytes` says.
 *
 * `block` is the address of the arguments: the grid as three u32, then one slot for each parameter. A slot holds an
 * array's byte address as a u32, or a scalar's bits, zero-extended.
 */
export const WASM_BLOCK = { grid: 0, slots: 16, slotBytes: 8 } as const;
export const WASM_SCRATCH_ALIGNMENT = 64;

/** A module describes itself in a custom section, as JSON. Users keep modules, so a field never changes its meaning. */
export const WASM_DESCRIPTION = { section: "tilec", version: 1 } as const;

export interface WasmDescription extends Pick<WasmKernel, "name" | "parameters" | "scratchBytes"> {
  readonly version: number;
  /** What the caller must see to, in words, if anything. */
  readonly assumes?: readonly string[];
}

export interface WasmKernel {
  readonly target: "wasm";
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly binary: Uint8Array;
  readonly scratchBytes: number;
}

/**
 * A WGSL module has the entry point `main`, and one program is one workgroup. Binding 0 of group 0 is a uniform
 * block with the grid as three u32, the program id of workgroup (0, 0, 0) as three u32 so that a large grid can be
 * dispatched in parts, and one slot for each parameter. A slot holds the byte offset of an array within its binding
 * as a u32, or a scalar's bits, zero-extended.
 */
export const WGSL_BLOCK = { grid: 0, origin: 16, slots: 32, slotBytes: 8 } as const;

/** A storage buffer, whose size is a multiple of 16 bytes. `bindings[i]` is binding `i + 1`. */
export interface Binding {
  readonly access: "read" | "read_write";
  /** Indices of the parameters in this buffer. If they come in different buffers, the launcher packs them into one. */
  readonly parameters: readonly number[];
}

export interface WgslKernel {
  readonly target: "webgpu";
  readonly name: string;
  readonly parameters: readonly Parameter[];
  readonly code: string;
  /** An array that the kernel never touches has no binding. */
  readonly bindings: readonly Binding[];
  readonly workgroupSize: number;
  readonly workgroupBytes: number;
}

export type CompiledKernel = WasmKernel | WgslKernel;
