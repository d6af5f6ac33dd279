import type { ArgumentFacts, Parameter, WgslKernel } from "./compiled.js";

/** Users keep emitted modules, so a change to the types below needs a new number, and a reader for the old one. */
export const PRECOMPILED_FORMAT = 1;

export type FixedValue =
  number | bigint | boolean | string | null | readonly FixedValue[] | { readonly python: string };

/** What a module from `--emit js` exports for a kernel: plain data, which every device can launch. */
export interface PrecompiledKernel {
  readonly format: number;
  readonly name: string;
  readonly fingerprint: string;
  readonly parameters: readonly Parameter[];
  readonly constexprs: Readonly<Record<string, FixedValue>>;
  readonly defaults: Readonly<Record<string, FixedValue>>;
  /** A launch takes the first variant that suits its device and arguments. */
  readonly wasm: readonly WasmVariant[];
  readonly webgpu: readonly WgslVariant[];
  /** Why there is no variant for WebGPU. */
  readonly webgpuRefusal?: string;
}

export interface WasmVariant {
  readonly facts: readonly ArgumentFacts[];
  readonly relaxedSimd: boolean;
  readonly scratchBytes: number;
  /** The binary in base64 is one of the heads and then the tail, since only the import of the memory differs. */
  readonly heads: { readonly shared: string; readonly unshared: string };
  readonly tail: string;
}

export interface WgslVariant extends Pick<WgslKernel, "code" | "bindings" | "workgroupSize" | "workgroupBytes"> {
  readonly facts: readonly ArgumentFacts[];
  /** The optional features that the code enables, by the names of `WebGpuTarget`. */
  readonly needs: readonly ("shaderF16" | "subgroups" | "subgroupMatrix")[];
}
