// A function of arrays, for one set of types and shapes, as plain data: for each target, a plan and its kernels.
import type { ArgumentFacts } from "../abi/compiled.js";
import type { LaunchOperand, Plan, PlannedLaunch } from "../abi/functions.js";
import type { PrecompiledCall, PrecompiledPlan } from "../abi/precompiled.js";
import { PRECOMPILED_FORMAT } from "../abi/precompiled.js";
import type { Target, TargetKind } from "../abi/target.js";
import { isArrayType } from "../abi/types.js";
import { aheadOfTime } from "../driver/ahead-of-time.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { fromConstant, mapValues } from "../driver/constants.js";
import { compileFunction, type FunctionVariant } from "../driver/functions.js";
import { boundOnPrograms, launchPromises, type Variant } from "../driver/variant.js";
import { parseConstant } from "../frontend/index.js";
import { lengthOf } from "../runtime/device/shapes.js";
import { VECTOR_BYTES } from "../runtime/engine.js";
import { forEachTarget, type PrecompileOptions, precompile } from "./precompile.js";

/** A function with the types and shapes that it is called with, and the devices that it was seen on. */
export interface FunctionUse {
  readonly kernel: ConfiguredKernel;
  readonly call: FunctionVariant;
  readonly targets?: readonly Target[];
}

export function precompileCall(use: FunctionUse, options: PrecompileOptions): PrecompiledCall {
  const { made: plans, webgpuRefusal } = forEachTarget(use.kernel, options, (kind) => [planOn(kind, use, options)]);
  return { ...interfaceOfCall(use, plans[0].plan), plans, webgpuRefusal };
}

export function interfaceOfCall(
  { kernel, call: { types, constants } }: FunctionUse,
  { written }: Plan,
): Omit<PrecompiledCall, "plans"> {
  const names = Object.keys(types);
  const usual = kernel.parameters.flatMap(({ name, defaultText }) =>
    defaultText && !names.includes(name) ? [[name, parseConstant(defaultText, `the default of ${name}`)]] : [],
  );
  return {
    parameters: Object.entries(types).map(([name, { dtype, shape }]) => ({
      name,
      type: shape ? `*${dtype}` : dtype,
      shape,
      written: written.includes(name),
    })),
    facts: Object.values(types).map(({ sharesWith }) => (sharesWith ? { sharesWith: names.indexOf(sharesWith) } : {})),
    constexprs: mapValues({ ...Object.fromEntries(usual), ...kernel.constexprs, ...constants }, fromConstant),
    defaults: {},
    required: Object.keys(constants).filter((name) => kernel.parameters.some((each) => each.name === name)),
    composites: kernel.composites,
  };
}

function planOn(
  target: TargetKind,
  { kernel: fn, call, targets = [] }: FunctionUse,
  options: PrecompileOptions,
): PrecompiledPlan {
  const { plan, kernels } = compileFunction(fn, call, { target });
  const precompiled = kernels.map((kernel, number) => {
    const general = aheadOfTime(kernel);
    const uses = plan.launches
      .filter((launch) => launch.kernel === number)
      .map((launch) => ({ variant: variantOf(launch, { kernel, call }, general.variant), targets }));
    const instance = precompile(kernel, general, { ...options, targets: [target] }, uses);
    return { format: PRECOMPILED_FORMAT, name: kernel.name, instances: [instance] };
  });
  return { target, plan, kernels: precompiled };
}

/** What the JIT makes of one launch, when the arguments of the call are aligned. */
function variantOf({ operands, grid }: PlannedLaunch, { kernel, call }: FunctionUse, general: Variant): Variant {
  const allocationOf = ({ dtype, offset, ...holder }: LaunchOperand): string =>
    "argument" in holder ? (call.types[holder.argument].sharesWith ?? holder.argument) : JSON.stringify(holder);
  const allocations = kernel.parameters.map(({ name }) => allocationOf(operands[name]));
  const facts = kernel.parameters.map(({ name }, index): ArgumentFacts => {
    if (!isArrayType(general.types[name])) return {};
    const first = allocations.indexOf(allocations[index]);
    return { divisibility: VECTOR_BYTES, sharesWith: first < index ? first : undefined };
  });
  const programs = lengthOf(grid);
  return { ...general, facts, promises: launchPromises(kernel.definition, boundOnPrograms(programs)) };
}
