// From the options of a compilation to its kernel, variant and targets.
import type { TargetKind } from "../abi/target.js";
import { describeValue } from "../abi/values.js";
import { CompileError } from "../ir/index.js";
import { type AheadOfTime, aheadOfTime } from "./ahead-of-time.js";
import type { CompileOptions } from "./compile-options.js";
import { ConfiguredKernel } from "./configured.js";
import { mapValues, toConstant } from "./constants.js";
import type { FunctionVariant } from "./functions.js";
import { oneOf, TARGET_KINDS } from "./targets.js";
import type { Variant } from "./variant.js";

export interface VariantOptions extends CompileOptions {
  /** That of one launch, in place of the one for the signature. */
  readonly variant?: Variant;
  /** The same for a function of arrays. */
  readonly call?: FunctionVariant;
}

/** The kernel with the settings among the options. */
export function configure(base: ConfiguredKernel, options: CompileOptions): ConfiguredKernel {
  if (!(base instanceof ConfiguredKernel)) {
    throw new CompileError(
      `cannot compile ${describeValue(base)}`,
      undefined,
      "get a kernel from load(source).kernel(name)",
    );
  }
  const { signature, numWarps, optimize } = options;
  const constexprs = mapValues(options.constexprs ?? {}, (value, name) => {
    const constant = toConstant(value);
    if (constant === undefined) throw new CompileError(`the constexpr '${name}' cannot be ${describeValue(value)}`);
    return constant;
  });
  return base.with({ signature, numWarps, optimize, constexprs });
}

export function targetsOf({ ownTarget }: ConfiguredKernel, options: CompileOptions): readonly TargetKind[] {
  const only = options.target ?? ownTarget;
  return only === undefined ? TARGET_KINDS : [oneOf("target", only, TARGET_KINDS)];
}

/** Tells the caller what was chosen for it. */
export function announced(kernel: ConfiguredKernel, { onNote }: CompileOptions): AheadOfTime {
  const ahead = aheadOfTime(kernel);
  for (const note of ahead.notes) onNote?.(note);
  return ahead;
}

export function variantOf(base: ConfiguredKernel, options: VariantOptions): [ConfiguredKernel, Variant] {
  if (options.variant) return [base, options.variant];
  const kernel = configure(base, options);
  return [kernel, announced(kernel, options).variant];
}

/** The options of a function's kernels: what describes its arguments is not for them. */
export function forKernels({ features, limits }: CompileOptions, target: TargetKind): CompileOptions {
  return { features, limits, target };
}
