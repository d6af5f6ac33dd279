import type { ArgumentFacts, Parameter, WasmKernel, WgslKernel } from "./compiled.js";
import type { WasmTarget, WebGpuTarget } from "./target.js";
import type { FixedValue } from "./values.js";

/** Users keep emitted modules, so a change to the types below needs a new number, and a reader for the old one. */
export const PRECOMPILED_FORMAT = 1;

/** What a module from `--emit js` exports for a kernel: plain data, which any device can launch. */
export interface PrecompiledKernel {
  readonly format: number;
  readonly name: string;
  readonly fingerprint: string;
  readonly parameters: readonly Parameter[];
  readonly constexprs: Readonly<Record<string, FixedValue>>;
  readonly defaults: Readonly<Record<string, FixedValue>>;
  /** A launch takes the first that suits its device and its arguments. */
  readonly variants: readonly PrecompiledVariant[];
  /** Why there is no variant for WebGPU, if there is none. */
  readonly webgpuRefusal?: string;
  /** The binaries and the WGSL (see deltas.ts) of all variants in a row, compressed with zlib, in base64. */
  readonly archive: string;
}

export type PrecompiledVariant = {
  readonly facts: readonly ArgumentFacts[];
  /** Where its code is in the archive. */
  readonly span: readonly [start: number, end: number];
} & (
  | (Pick<WasmKernel, "target" | "scratchBytes"> & { readonly needs: WasmTarget })
  | (Omit<WgslKernel, "name" | "parameters" | "code"> & { readonly needs: WebGpuTarget })
);
