import type { ArgumentFacts } from "../abi/compiled.js";
import type { ArgumentType } from "../abi/functions.js";
import type { ParameterType } from "../abi/types.js";
import type { CompileError } from "../ir/diagnostics.js";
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

export interface KernelParameter {
  readonly name: string;
  readonly location: Location;
  readonly constexpr: boolean;
  /** From an annotation such as `n: tl.int64`. It overrides the type of the argument's value. */
  readonly annotation?: ParameterType;
  /** That of an array which the IR of a function of arrays takes. */
  readonly shape?: readonly number[];
  /** The source text of the default. `Kernel.complete` evaluates it. */
  readonly defaultText?: string;
  /** False if `do_not_specialize` names it. */
  readonly specialize: boolean;
  /** What the kernel's own text assumes of the argument. A launch that breaks it is refused. */
  readonly promised?: ArgumentFacts;
  /** Its integers may be signed or unsigned. */
  readonly signless?: true;
}

export interface Config {
  readonly constexprs: Constexprs;
  /** Only where the config states it. */
  readonly numWarps?: number;
  /** Arrays that the config's `pre_hook` zeroes before every launch. */
  readonly zeroed: readonly string[];
  /** `num_warps`, `num_stages` and the like, as heuristics see them. */
  readonly options?: Constexprs;
  /** `perf_model` does not rank it among the `top_k`, so it is not timed. */
  readonly unpromising?: true;
  /** Why no launch can take it. */
  readonly refusal?: CompileError;
}

export interface Autotune {
  readonly configs: readonly Config[];
  readonly key: readonly string[];
  /** Arrays that are zeroed for each timed run, and once more for the launch that tunes. */
  readonly resetToZero: readonly string[];
  readonly restoreValue: readonly string[];
  /** A config has a `pre_hook`, which sees the arguments of every launch. */
  readonly hasHooks?: boolean;
  /** What `early_config_prune` gives, in the order of `perf_model`. One that cannot be evaluated is left out of account. */
  prune(args: PythonArguments): readonly Config[];
}

export interface Completion {
  /** The default of a run-time number is then not taken, since a launch may pass another. */
  readonly aheadOfTime?: boolean;
  /** Those of the config, which heuristics may read. */
  readonly options?: Config["options"];
}

/** What a function of arrays is traced for. */
export interface TraceRequest {
  /** The parameters that stay, in order. */
  readonly types: Readonly<Record<string, ArgumentType>>;
  /** Values for other parameters, and for globals. */
  readonly constants: Constexprs;
  /** Without f64, Python's floats are computed in f32 at run time. */
  readonly hasFloat64: boolean;
}

/** What is fixed for one compilation. A constant may be given for any parameter, which then leaves the signature. */
export interface Instantiation {
  readonly types: Readonly<Record<string, ParameterType>>;
  readonly constexprs: Constexprs;
}
