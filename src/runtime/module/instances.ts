// Which instance of a precompiled kernel or function some arguments mean.

import { type Composites, isComposite } from "../../abi/composites.js";
import { type Interface, type Occasion, PRECOMPILED_FORMAT, type Precompiled } from "../../abi/precompiled.js";
import { isFloatScalar, type ParameterType } from "../../abi/types.js";
import { LAUNCH_OPTIONS, spellConstant } from "../../abi/values.js";
import type { Arguments, TargetName } from "../api.js";
import { DeviceTensor } from "../device/tensor.js";
import { launchError } from "../errors.js";
import { typeMismatch } from "../launch/arguments.js";
import type { Forms } from "../launch/flatten.js";

/** Says why an instance does not fit. Most are never asked, so the text is not made before. */
export type Objection = () => string;

interface Given {
  readonly args: Arguments;
  readonly forms?: Forms;
}

const OBJECTIONS_SHOWN = 4;

export function checkFormat({ format, name }: Precompiled): void {
  if (format <= PRECOMPILED_FORMAT) return;
  throw launchError(name, "a later release of tilec emitted it; use the openDevice of its own module");
}

export function noCode({ webgpuRefusal }: { readonly webgpuRefusal?: string }, target: TargetName): string {
  return (target === "webgpu" && webgpuRefusal) || `it has no code for this ${target} device`;
}

/** `further` is asked about those whose types and constexprs fit. */
export function chooseInstance<Instance extends Interface>(
  kernel: string,
  instances: readonly Instance[],
  given: Given,
  further?: (instance: Instance) => Objection | undefined,
): Instance {
  const object = (instance: Instance): Objection | undefined => objectionTo(instance, given) ?? further?.(instance);
  let best: Instance | undefined;
  for (const instance of instances) {
    if (object(instance)) continue;
    if (!best || distance(instance, given.args) < distance(best, given.args)) best = instance;
  }
  if (best) return best;
  const reasons = [...new Set(instances.map((instance) => object(instance)?.()))];
  if (reasons.length === 1) throw launchError(kernel, `${reasons[0]}`);
  const shown = [...reasons.slice(0, OBJECTIONS_SHOWN), ...(reasons.length > OBJECTIONS_SHOWN ? ["..."] : [])];
  throw launchError(kernel, `none of its ${instances.length} recorded variants fits:\n  ${shown.join("\n  ")}`);
}

function objectionTo(instance: Interface, { args, forms }: Given): Objection | undefined {
  const { parameters, constexprs, defaults, required = [], computed } = instance;
  for (const name in constexprs) {
    const [value, fixed] = [args[name], constexprs[name]];
    if (value === undefined || !Object.hasOwn(args, name)) {
      if (required.includes(name)) return () => `argument '${name}' is missing`;
    } else if (!isSame(value, fixed)) {
      return () => `it was compiled with ${name} = ${spellConstant(fixed)}, not ${spellConstant(value)}`;
    }
  }
  if (forms && layoutOf(forms.composites) !== layoutOf(instance.composites ?? {})) {
    return () => `it was compiled for the tuples and descriptors {${layoutOf(instance.composites ?? {})}}`;
  }
  for (const name in args) {
    const isKnown = Object.hasOwn(constexprs, name) || parameters.some((each) => each.name === name);
    if (!isKnown && args[name] !== undefined && !LAUNCH_OPTIONS.includes(name))
      return () => `it has no parameter '${name}'`;
  }
  for (const { name, type } of parameters) {
    const value = args[name] === undefined ? defaults[name] : args[name];
    const mismatch = typeMismatch(name, type, value);
    if (mismatch) return () => mismatch;
    const stated = value === null ? "None" : (forms?.types[name] ?? type);
    if (stated !== type) return () => `it was compiled for '${name}' of type ${type}, not ${stated}`;
  }
  const open = computed?.names.find((name) => args[name] === undefined);
  if (open === undefined || computed?.occasions.some((occasion) => isOccasion(occasion, args))) return undefined;
  return () => `a heuristic computes '${open}', and no launch like this was recorded; pass it, or record one`;
}

/** Among those that fit, the types of the scalars count first, and then what the autotuner chose. */
function distance({ parameters, tunedFor, numWarps }: Interface, args: Arguments): number {
  const isChosen = args.num_warps ? args.num_warps === numWarps : tunedFor?.some((each) => isOccasion(each, args));
  let sum = isChosen ? 0 : 1;
  for (const { name, type } of parameters) {
    const wanted = typeOf(args[name]);
    if (wanted !== type) sum += isFloatScalar(wanted) === isFloatScalar(type) ? 2 : 2 * parameters.length + 2;
  }
  return sum;
}

function typeOf(value: unknown): ParameterType {
  if (value instanceof DeviceTensor) return `*${(value as DeviceTensor).dtype}`;
  if (typeof value === "boolean") return "i1";
  if (typeof value !== "number") return "i64";
  return (value | 0) === value ? "i32" : Number.isInteger(value) ? "i64" : "fp32";
}

function isOccasion(occasion: Occasion, args: Arguments): boolean {
  for (const name in occasion) {
    const value = args[name];
    if (!isSame(value instanceof DeviceTensor ? value.shape : value, occasion[name])) return false;
  }
  return true;
}

/** Whether an item was marked as a constexpr does not matter: the instance has it as one, or not. */
function layoutOf(composites: Composites): string {
  const whole = Object.entries(composites).filter(([, form]) => isComposite(form));
  const texts = whole.map(([name, form]) => `${name}: ${JSON.stringify(form).replaceAll('"constexpr"', "null")}`);
  return texts.sort().join(", ");
}

function isSame(a: unknown, b: unknown): boolean {
  // JavaScript cannot tell 2.0 from 2, so neither can a module.
  const spell = (value: unknown): string => spellConstant(value).replace(/^(-?\d+)\.0$/, "$1");
  return a === b || ((typeof a !== typeof b || typeof a === "object" || Number.isNaN(a)) && spell(a) === spell(b));
}
