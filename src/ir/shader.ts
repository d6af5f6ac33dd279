// What the GPU passes decide about a module as a whole. It is kept in the module's attributes, for the emitter.
import type { Binding } from "../abi/compiled.js";
import type { WebGpuTarget } from "../abi/target.js";
import { CompileError } from "./diagnostics.js";
import type { Module } from "./module.js";

/** A binding with the type of its array: elements of half a word, of 1, 2 or 4 words, or atomic words of either sign. */
export type TypedBinding = {
  readonly access: Binding["access"];
  readonly parameters: readonly number[];
  readonly words: number;
  readonly atomic?: "signed" | "unsigned";
};

export interface ShaderAttrs {
  readonly threads: number;
  readonly bindings: readonly TypedBinding[];
  /** The lengths of the two arrays in workgroup memory. */
  readonly quads: number;
  readonly counters: number;
  /** A third has two words for each subgroup, if `gpu.workgroup_max` needs it. */
  readonly maxima?: number;
}

export type SharedLengths = Pick<ShaderAttrs, "quads" | "counters" | "maxima">;

export const QUAD_BYTES = 16;
export const HALF_WORD = 0.5;

const DECIDED_BY: Readonly<Record<keyof ShaderAttrs, string>> = {
  threads: "choose-threads",
  bindings: "assign-bindings",
  quads: "allocate-shared",
  counters: "allocate-shared",
  maxima: "allocate-shared",
};

export function shaderAttr<Name extends keyof ShaderAttrs>({ attrs, kernel }: Module, name: Name): ShaderAttrs[Name] {
  if (attrs[name] !== undefined) return attrs[name] as unknown as ShaderAttrs[Name];
  throw new CompileError(`the module has no attribute '${name}'`, kernel.location, `run ${DECIDED_BY[name]} first`);
}

export function shaderOf(module: Module): ShaderAttrs {
  return {
    threads: shaderAttr(module, "threads"),
    bindings: shaderAttr(module, "bindings"),
    quads: shaderAttr(module, "quads"),
    counters: shaderAttr(module, "counters"),
    maxima: module.attrs.maxima as number | undefined,
  };
}

export function webGpuTargetOf({ attrs: { target }, kernel }: Module): WebGpuTarget {
  if (target?.kind === "webgpu") return target;
  throw new CompileError("this step needs a module whose target is webgpu", kernel.location);
}

/** WebGPU rounds each array up to whole quads. */
export function sharedBytes({ quads, counters, maxima = 0 }: SharedLengths): number {
  return QUAD_BYTES * (quads + Math.ceil(maxima / 2) + Math.ceil(counters / 4));
}
