// What the driver asks of a front end. Triton source is one, and the text of IR another.
import type { Composites } from "../abi/composites.js";
import type { ParameterType } from "../abi/types.js";
import type {
  Autotune,
  Completion,
  Constexprs,
  Instantiation,
  KernelParameter,
  PythonArguments,
  TraceRequest,
} from "../frontend/index.js";
import type { Location, Module, ModuleAttrs } from "../ir/index.js";

export interface Program {
  readonly kernels: readonly Kernel[];
  /** The names of the kernels that the file imports and does not call, which `kernel` gives too. */
  reexports?(): string[];
  /** Asks the resolver now for each file that a launch of this kernel may need. */
  readImports?(name: string): void;
  /** The kernel of that name, or with no name the only one that no other calls. Otherwise a CompileError. */
  kernel(name?: string): Kernel;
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
  /** Names the kernel in tuning results, the same in every release. An edit may leave it alone, so no code is kept by it. */
  readonly fingerprint: string;
  /** What its modules state from the start, such as their stage and target. Source states nothing. */
  readonly attrs?: ModuleAttrs;
  /**
   * Values for the names that `args` lacks, from heuristics or else defaults (of run-time parameters too). What
   * cannot be evaluated is left out, and `lower` then asks for it. Never throws.
   */
  complete(args: PythonArguments, completion?: Completion): Constexprs;
  /**
   * A type for each run-time parameter: the given one, else its annotation, else inferred from its uses. Where those
   * with no type are known to hold whole numbers, one gets a type other than `i32` only if the kernel has no use for that.
   */
  inferSignature(instantiation: Instantiation, untyped?: "whole numbers"): Record<string, ParameterType>;
  /** The same, with no type for a parameter whose uses say nothing. Constexprs may be missing. */
  evidentTypes?(instantiation: Instantiation): ReadonlyMap<string, ParameterType | undefined>;
  /**
   * A fresh module, on which no pass has run. Its function has the parameters that are not in `constexprs`, in order. Types left out are
   * inferred, and constexprs left out take their default; an error lists any that are still missing.
   */
  lower(instantiation: Instantiation): Module;
  /** Only a function of arrays has this, in place of `lower`. It gives a fresh module of the `array` dialect. */
  trace?(request: TraceRequest): Module;
  /** The kernel with plain parameters in place of these. Absent if its language has no such thing. */
  withComposites?(composites: Composites): Kernel;
}
