import type { DType, ParameterType } from "../abi/types.js";
import type { Module } from "../ir/index.js";
import type { Location } from "../ir/location.js";

export type * from "./load-options.js";

/**
 * A Python value known at compile time. A `bigint` is an int and a `number` is a float. Anything richer, such as a
 * dtype or a jit function, is an expression for the kernel's module to evaluate: `{ python: "tl.float16" }`.
 */
export type Constant = bigint | number | boolean | string | null | readonly Constant[] | { readonly python: string };

/** An array as heuristics see it: `args["x"].dtype`, `.shape`, `.numel()` and `is not None` work. */
export interface ArrayArgument {
  readonly array: ParameterType;
  readonly shape?: readonly number[];
}

/** Arguments and constexprs by name. A run-time parameter that is left out has an unknown value other than None. */
export type PythonArguments = Readonly<Record<string, Constant | ArrayArgument>>;
export type Constexprs = Readonly<Record<string, Constant>>;

export interface Program {
  /** The file's `@triton.jit` functions, in order. */
  readonly kernels: readonly Kernel[];
  /** The kernel of that name, or with no name the only one that no other calls. Otherwise a CompileError. */
  kernel(name?: string): Kernel;
}

export interface KernelParameter {
  readonly name: string;
  readonly location: Location;
  readonly constexpr: boolean;
  /** From an annotation such as `n: tl.int64`. It overrides the type of the argument's value. */
  readonly annotation?: ParameterType;
  /** The source text of the default. `Kernel.complete` evaluates it. */
  readonly defaultText?: string;
  /** False if `do_not_specialize` names it. */
  readonly specialize: boolean;
}

/** A parameter that the host passes as a tuple, or as a `TensorDescriptor`. */
export type Composite =
  | { readonly kind: "tuple"; readonly items: readonly ParameterType[] }
  | { readonly kind: "descriptor"; readonly element: DType; readonly block: readonly number[] };

export interface Config {
  readonly constexprs: Constexprs;
  /** Only where the config states it. */
  readonly numWarps?: number;
  /** Arrays that the config's `pre_hook` zeroes before every launch. */
  readonly zeroed: readonly string[];
}

export interface Autotune {
  readonly configs: readonly Config[];
  readonly key: readonly string[];
  readonly resetToZero: readonly string[];
  readonly restoreValue: readonly string[];
  /** The configs that `early_config_prune` keeps; all of them if there is none or it cannot be evaluated. */
  prune(args: PythonArguments): readonly Config[];
}

/** What is fixed for one compilation. A constant may be given for any parameter, which then leaves the signature. */
export interface Instantiation {
  readonly types: Readonly<Record<string, ParameterType>>;
  readonly constexprs: Constexprs;
}

export interface Kernel {
  readonly name: string;
  readonly location: Location;
  readonly parameters: readonly KernelParameter[];
  /** Another jit function of the file refers to it. */
  readonly isHelper: boolean;
  /** Undefined without `@triton.autotune`. Configs that cannot be evaluated give an empty list. */
  readonly autotune: Autotune | undefined;
  /** The names that `@triton.heuristics` computes; `num_warps` may be one. */
  readonly heuristics: readonly string[];
  /** The module-level constants that it reads and helpers that it calls. Like constexprs, they may be given values. */
  readonly globals: readonly string[];
  /** A hash of the kernel's text and of every helper and global that it reaches. */
  readonly fingerprint: string;
  /**
   * Values for the names that `args` lacks, from heuristics or else defaults (of run-time parameters too). What
   * cannot be evaluated is left out, and `lower` then asks for it. Never throws. Ahead of time, the default of
   * a run-time number is not taken, since a launch may pass another.
   */
  complete(args: PythonArguments, options?: { readonly aheadOfTime?: boolean }): Constexprs;
  /** A type for each run-time parameter: the given one, else its annotation, else inferred from its uses. */
  inferSignature(binding: Instantiation): Record<string, ParameterType>;
  /**
   * Unoptimised `ttir`, whose function has the parameters that are not in `constexprs`, in order. Types left out are
   * inferred, and constexprs left out take their default; an error lists any that are still missing.
   */
  lower(binding: Instantiation): Module;
  /**
   * The kernel with plain parameters in place of these: `t_0`, `t_1`, ... for a tuple `t`, and for a descriptor `d` the
   * array `d`, then `d_shape0`, ... and `d_stride0`, ... for all axes but the last. Absent for a kernel read from IR.
   */
  withComposites?(composites: Readonly<Record<string, Composite>>): Kernel;
}
