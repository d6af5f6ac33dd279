import type { ArgumentFacts, Parameter, WasmKernel, WgslKernel } from "./compiled.js";
import type { Composites } from "./composites.js";
import type { Plan } from "./functions.js";
import type { TargetKind, WasmTarget, WebGpuTarget } from "./target.js";
import type { FixedValue } from "./values.js";

/** Users keep emitted modules, so a change to the types below needs a new number, and a reader for the old one. */
export const PRECOMPILED_FORMAT = 2;

/** What an emitted module exports for a kernel: plain data, which any device can launch. */
export interface PrecompiledKernel {
  readonly format: number;
  readonly name: string;
  /** A launch takes the one that fits its arguments. In format 1 the kernel itself was the only one. */
  readonly instances: readonly PrecompiledInstance[];
}

/** The same for a function of arrays. */
export interface PrecompiledFunction {
  readonly format: number;
  readonly name: string;
  readonly calls: readonly PrecompiledCall[];
}

export type Precompiled = PrecompiledKernel | PrecompiledFunction;

/** Some arguments of a launch: a scalar's value, or a tensor's shape. */
export type Occasion = Readonly<Record<string, FixedValue>>;

/** Which of a recorded kernel's instances a launch means, where it leaves constexprs out. */
export interface InstanceChoice {
  /** The constexprs that it must give. */
  readonly required?: readonly string[];
  /** Those that heuristics computed, which it must give unless it is one of these occasions. */
  readonly computed?: { readonly names: readonly string[]; readonly occasions: readonly Occasion[] };
  /** Where the autotuner chose this instance. It is right anywhere. */
  readonly tunedFor?: readonly Occasion[];
  readonly numWarps?: number;
}

/** What a launch or a call must give, and may. */
export interface Interface extends InstanceChoice {
  readonly parameters: readonly Pick<Parameter, "name" | "type">[];
  readonly constexprs: Readonly<Record<string, FixedValue>>;
  readonly defaults: Readonly<Record<string, FixedValue>>;
  /** Its tuples and descriptors, if it has any. */
  readonly composites?: Composites;
}

/** A kernel for one set of types and constexprs. */
export interface PrecompiledInstance extends Interface {
  readonly fingerprint: string;
  readonly parameters: readonly Parameter[];
  /** The arrays to clear before each launch. */
  readonly zeroed?: readonly string[];
  /** A launch takes the first that suits its device and its arguments. */
  readonly variants: readonly PrecompiledVariant[];
  /** Why there is no variant for WebGPU, if there is none. */
  readonly webgpuRefusal?: string;
  /** The binaries and the WGSL of all variants in a row, compressed with zlib, in base64. */
  readonly archive: string;
}

/** A function for one set of types, shapes and constants. */
export interface PrecompiledCall extends Interface {
  readonly parameters: readonly (Parameter & { readonly shape?: readonly number[] })[];
  /** Which of its arrays may overlap. */
  readonly facts: readonly ArgumentFacts[];
  readonly plans: readonly PrecompiledPlan[];
  readonly webgpuRefusal?: string;
}

export interface PrecompiledPlan {
  readonly target: TargetKind;
  readonly plan: Plan;
  readonly kernels: readonly PrecompiledKernel[];
}

export type PrecompiledVariant = {
  readonly facts: readonly ArgumentFacts[];
  readonly maxPrograms?: number;
  /** Where its code is in the archive. */
  readonly span: readonly [start: number, end: number];
} & (
  | (Pick<WasmKernel, "target" | "scratchBytes"> & { readonly needs: WasmTarget })
  | (Omit<WgslKernel, "name" | "parameters" | "code"> & { readonly needs: WebGpuTarget })
);
