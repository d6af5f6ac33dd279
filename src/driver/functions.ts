// A function of arrays, from the types and shapes of its arguments to kernels and the plan that launches them.

import { type ArgumentType, formatArgumentType, type Plan } from "../abi/functions.js";
import type { TargetKind } from "../abi/target.js";
import { type DType, dtypeOf, isArrayType } from "../abi/types.js";
import type { Constexprs } from "../frontend/index.js";
import { array, CompileError, type Module } from "../ir/index.js";
import {
  arrayPasses,
  type LaunchSummary,
  type PlanOptions,
  planFunction,
  refuseDoubles,
} from "../passes/array/index.js";
import { ConfiguredKernel } from "./configured.js";
import { formatConstexprs, mapValues } from "./constants.js";
import { IrKernel } from "./ir-kernel.js";
import type { Kernel } from "./kernel.js";
import { runPass } from "./pipeline.js";
import { aliasRoot, parameterNamed } from "./signature.js";
import { TARGETS } from "./targets.js";

/** All that one compilation of a function depends on, but the target. */
export interface FunctionVariant {
  /** Of the arguments that are passed at run time, in the order of the parameters. */
  readonly types: Readonly<Record<string, ArgumentType>>;
  readonly constants: Constexprs;
}

export interface FunctionOptions extends Omit<PlanOptions, "machine"> {
  readonly target: TargetKind;
  /** Those of a WebAssembly device. */
  readonly threads?: number;
}

export interface CompiledFunction {
  /** The `array` stage. */
  readonly module: Module;
  readonly plan: Plan;
  /** Ordinary kernels, as if they had been read from `ttir` files. */
  readonly kernels: readonly ConfiguredKernel[];
  /** One for each launch. */
  readonly summaries: readonly LaunchSummary[];
}

export const isFunction = ({ definition }: ConfiguredKernel): boolean => definition.trace !== undefined;

/** `x=fp32[64,768], y=fp32[768] beside x, a=fp64, axis=1`. */
export function describeCall({ types, constants }: FunctionVariant): string {
  const passed = Object.entries(types).map(
    ([name, type]) => `${name}=${formatArgumentType(type)}${type.sharesWith ? ` beside ${type.sharesWith}` : ""}`,
  );
  return [...passed, formatConstexprs(constants)].filter(Boolean).join(", ");
}

/** The types of Python's own numbers, which a scalar in a signature is taken for. */
export const PYTHON_TYPES: readonly DType[] = ["i1", "i32", "i64", "fp32", "fp64"];

/** The operations as they were traced, before any pass. Throws `NeedsValues` if a scalar must be a constant. */
export function traceFunction(fn: ConfiguredKernel, { types, constants }: FunctionVariant, target: TargetKind): Module {
  const definition = fn.definition as Required<Kernel>;
  const { hasFloat64 } = TARGETS[target];
  const asPassed = (type: ArgumentType): ArgumentType =>
    type.weak && type.dtype === "fp64" && !hasFloat64 ? { ...type, dtype: "fp32" } : type;
  return definition.trace({
    types: mapValues(types, asPassed),
    constants: { ...fn.constexprs, ...constants },
    hasFloat64,
  });
}

export function compileFunction(
  fn: ConfiguredKernel,
  variant: FunctionVariant,
  { target, threads, tripsApart }: FunctionOptions,
): CompiledFunction {
  const { optimize = true, verify } = fn.settings;
  const module = traceFunction(fn, variant, target);
  const isGrouped = module.body.ops.some((op) => op.is(array.Fused));
  const passes = arrayPasses(optimize);
  for (const pass of isGrouped ? passes.slice(-1) : passes) runPass(module, pass, { verify });
  if (!TARGETS[target].hasFloat64) refuseDoubles(module);
  const machine = TARGETS[target].machine(threads);
  const { plan, kernels, summaries } = planFunction(module, { machine, tripsApart });
  const wrap = (kernel: Module): ConfiguredKernel => new ConfiguredKernel(new IrKernel(kernel), { optimize, verify });
  return { module, plan, kernels: kernels.map(wrap), summaries };
}

/** The variant that the signature states, beside the `known` types. A parameter with neither takes its default. */
export function declaredVariant(fn: ConfiguredKernel, known: FunctionVariant["types"] = {}): FunctionVariant {
  const { definition, signature } = fn;
  const types: Record<string, ArgumentType> = {};
  const firsts = new Map<string, string>();
  const missing: string[] = [];
  for (const { name, defaultText, promised, shape: own } of definition.parameters.filter(
    ({ name }) => !Object.hasOwn(fn.constexprs, name),
  )) {
    const sharer = definition.parameters[promised?.sharesWith ?? -1]?.name;
    const root = sharer ?? aliasRoot(name, signature);
    const entry = signature.get(root);
    const type = fn.declaredType(name);
    const shape = entry?.kind === "type" ? entry.shape : own;
    if (Object.hasOwn(known, name)) types[name] = known[name];
    else if (type && !isArrayType(type)) types[name] = { dtype: type, weak: PYTHON_TYPES.includes(type) };
    else if (type && shape) types[name] = { dtype: dtypeOf(type), shape, sharesWith: firsts.get(root) };
    else if (type || !defaultText) missing.push(name);
    if (!firsts.has(root)) firsts.set(root, name);
  }
  if (missing.length === 0) return { types, constants: {} };
  throw new CompileError(
    `${fn.name} is compiled for the types and shapes of its arguments, and has none for ${missing.join(", ")}`,
    parameterNamed(definition, missing[0]).location,
    `give them as in --signature '${missing[0]}=fp32[64,768]', and a scalar as fp32 or i32`,
  );
}
