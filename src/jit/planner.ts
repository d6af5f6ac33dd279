import type { DType } from "../abi/types.js";
import { isFloatScalar } from "../abi/types.js";
import { isScalar } from "../abi/values.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { toConstant } from "../driver/constants.js";
import {
  type CompiledFunction,
  compileFunction,
  type FunctionOptions,
  type FunctionVariant,
  PYTHON_TYPES,
} from "../driver/functions.js";
import { TARGETS } from "../driver/targets.js";
import { type Constant, NeedsValues } from "../frontend/index.js";
import { suggestName } from "../ir/diagnostics.js";
import type { Arguments } from "../runtime/api.js";
import { argumentTypesOf, type Planner } from "../runtime/call/caller.js";
import type { Engine } from "../runtime/engine.js";
import { launchError } from "../runtime/errors.js";
import { notATensor } from "../runtime/launch/arguments.js";
import type { Forms } from "../runtime/launch/flatten.js";
import { NO_FORMS } from "../runtime/launch/flatten.js";
import type { Recorder } from "./recorder.js";
import { intsUsedAsFloats } from "./whole-floats.js";

/** The interpreter takes the CPU's blocks. */
export function optionsFor({ kind, threads }: Engine): FunctionOptions {
  return { target: kind === "interp" ? "wasm" : kind, threads };
}

/** Compiles a function of arrays for the arguments of a call. */
export class JitPlanner implements Planner {
  readonly fixed = new Set<string>();

  constructor(
    private readonly fn: ConfiguredKernel,
    private readonly options: FunctionOptions,
    private readonly recorder?: Recorder,
  ) {}

  /** A scalar stays a parameter until the function turns out to need its value, as for a shape. */
  planFor(
    args: Arguments,
    forms = NO_FORMS,
  ): CompiledFunction & { readonly fn: ConfiguredKernel; readonly variant: FunctionVariant } {
    const fn = this.fn.with({ composites: { ...this.fn.settings.composites, ...forms.composites } });
    for (;;) {
      const variant = this.variantFor(fn, args, forms);
      try {
        const compiled = this.compile(fn, variant);
        this.recorder?.noteCall(fn, compiled.variant);
        return { ...compiled, fn };
      } catch (error) {
        if (!(error instanceof NeedsValues) || error.names.every((name) => this.fixed.has(name))) throw error;
        for (const name of error.names) this.fixed.add(name);
      }
    }
  }

  private compile(
    fn: ConfiguredKernel,
    variant: FunctionVariant,
  ): CompiledFunction & { readonly variant: FunctionVariant } {
    const given = { ...compileFunction(fn, variant, this.options), variant };
    const names = intsUsedAsFloats(given.module, variant).filter((name) => !fn.declaredType(name));
    if (names.length === 0) return given;
    const floats = names.map((name) => [name, { dtype: this.float, weak: true }]);
    const other = { ...variant, types: { ...variant.types, ...Object.fromEntries(floats) } };
    const floating = compileFunction(fn, other, this.options);
    return JSON.stringify(floating.plan.results) === JSON.stringify(given.plan.results)
      ? { ...floating, variant: other }
      : given;
  }

  /** What Python's floats are passed as. */
  private get float(): DType {
    return TARGETS[this.options.target].hasFloat64 ? "fp64" : "fp32";
  }

  private variantFor(fn: ConfiguredKernel, args: Arguments, forms: Forms): FunctionVariant {
    const names = fn.parameters.map(({ name }) => name);
    const { float } = this;
    const types = argumentTypesOf(
      names.filter((name) => !(this.fixed.has(name) && isScalar(args[name]))),
      args,
      forms,
      float,
    );
    const constants: Record<string, Constant> = {};
    for (const [name, value] of Object.entries(args)) {
      if (Object.hasOwn(fn.constexprs, name))
        throw launchError(fn.name, `'${name}' is given as an argument and as a constant`);
      if (value === undefined || Object.hasOwn(types, name)) continue;
      if (!fn.accepts(name)) {
        const help = suggestName(name, names) ?? `its parameters are ${names.join(", ")}`;
        throw launchError(fn.name, `it has no parameter '${name}'; ${help}`);
      }
      const isFloat = isFloatScalar(forms.types[name] ?? fn.declaredType(name));
      const constant = isFloat && isScalar(value) ? Number(value) : toConstant(value);
      if (constant === undefined) throw launchError(fn.name, notATensor(name, value));
      constants[name] = constant;
    }
    for (const name of Object.keys(types).filter((each) => types[each].weak)) {
      // In JavaScript 2.0 is 2, so only a declared type can say that it is a float.
      const declared = fn.declaredType(name) as DType | undefined;
      if (declared)
        types[name] = {
          dtype: declared === "fp32" && !fn.definition.attrs ? float : declared,
          weak: PYTHON_TYPES.includes(declared),
        };
    }
    const given = [types, constants, fn.constexprs];
    const missing = fn.parameters.filter(
      ({ name, defaultText }) => !defaultText && !given.some((some) => Object.hasOwn(some, name)),
    );
    if (missing.length > 0) throw launchError(fn.name, `argument '${missing[0].name}' is missing`);
    return { types, constants };
  }
}
