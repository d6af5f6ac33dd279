// What a compiled function of arrays is: launches of ordinary kernels on its arguments, results and temporaries.
import type { DType } from "./types.js";

/** An array, which has a shape, or a scalar. */
export interface ArgumentType {
  readonly dtype: DType;
  readonly shape?: readonly number[];
  /** The scalar is a Python number, which yields to the type of the arrays that it meets. */
  readonly weak?: boolean;
  /** The first argument in the same allocation, if that is an earlier one. */
  readonly sharesWith?: string;
}

/** As in a signature: `fp32[64,768]`, or `fp32` for a scalar. */
export function formatArgumentType({ dtype, shape }: ArgumentType): string {
  return shape ? `${dtype}[${shape}]` : dtype;
}

export interface ArrayType {
  readonly dtype: DType;
  readonly shape: readonly number[];
}

/** An argument by its name, or a result or a temporary by its number. */
export type Holder = { readonly argument: string } | { readonly result: number } | { readonly temporary: number };

/** An array is passed from `offset` elements on, as one of `dtype`. */
export type LaunchOperand = Holder & { readonly offset?: number; readonly dtype: DType };

export interface PlannedLaunch {
  /** Its number among the kernels. Launches with the same code have the same. */
  readonly kernel: number;
  readonly grid: readonly number[];
  /** By the name of the kernel's parameter. */
  readonly operands: Readonly<Record<string, LaunchOperand>>;
}

export interface Plan {
  readonly launches: readonly PlannedLaunch[];
  /** The bytes of each. Arrays whose lifetimes do not meet use the same one. */
  readonly temporaries: readonly number[];
  readonly results: readonly ArrayType[];
  /** The results are a tuple, even if there is one. */
  readonly tuple: boolean;
  /** The arguments that it may store to. */
  readonly written: readonly string[];
}
