// Which instance of a precompiled kernel the arguments of a launch mean.
import { type Composites, isComposite } from "../../abi/composites.js";
import type { Occasion, PrecompiledInstance } from "../../abi/precompiled.js";
import { isArrayType, type ParameterType } from "../../abi/types.js";
import { describeValue } from "../../abi/values.js";
import type { Arguments } from "../api.js";
import { DeviceTensor } from "../device/tensor.js";
import { launchError } from "../errors.js";
import { LAUNCH_OPTIONS, typeMismatch } from "../launch/arguments.js";
import type { Forms } from "../launch/flatten.js";

/** Says why an instance does not fit. Most are never asked, so the text is not made before. */
type Objection = () => string;

const OBJECTIONS_SHOWN = 4;

export function chooseInstance<Instance extends PrecompiledInstance>(
  kernel: string,
  instances: readonly Instance[],
  args: Arguments,
  forms: Forms | undefined,
): Instance {
  let best: Instance | undefined;
  for (const instance of instances) {
    if (objectionTo(instance, args, forms)) continue;
    if (!best || distance(instance, args) < distance(best, args)) best = instance;
  }
  if (best) return best;
  const reasons = [...new Set(instances.map((instance) => objectionTo(instance, args, forms)?.()))];
  if (reasons.length === 1) throw launchError(kernel, `${reasons[0]}`);
  const shown = [...reasons.slice(0, OBJECTIONS_SHOWN), ...(reasons.length > OBJECTIONS_SHOWN ? ["..."] : [])];
  throw launchError(kernel, `none of its ${instances.length} recorded variants fits:\n  ${shown.join("\n  ")}`);
}

function objectionTo(instance: PrecompiledInstance, args: Arguments, forms: Forms | undefined): Objection | undefined {
  const { parameters, constexprs, defaults, required = [], computed } = instance;
  for (const name in constexprs) {
    const [value, fixed] = [args[name], constexprs[name]];
    if (value === undefined || !Object.hasOwn(args, name)) {
      if (required.includes(name)) return () => `argument '${name}' is missing`;
    } else if (!isSame(value, fixed)) {
      return () => `it was compiled with ${name} = ${spell(fixed)}, not ${spell(value)}`;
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
function distance({ parameters, tunedFor, numWarps }: PrecompiledInstance, args: Arguments): number {
  const isChosen = args.num_warps ? args.num_warps === numWarps : tunedFor?.some((each) => isOccasion(each, args));
  let sum = isChosen ? 0 : 1;
  for (const { name, type } of parameters) {
    const wanted = typeOf(args[name]);
    if (wanted !== type) sum += isFloat(wanted) === isFloat(type) ? 2 : 2 * parameters.length + 2;
  }
  return sum;
}

function typeOf(value: unknown): ParameterType {
  if (value instanceof DeviceTensor) return `*${(value as DeviceTensor).dtype}`;
  if (typeof value === "boolean") return "i1";
  if (typeof value !== "number") return "i64";
  return (value | 0) === value ? "i32" : Number.isInteger(value) ? "i64" : "fp32";
}

function isFloat(type: ParameterType): boolean {
  return !isArrayType(type) && type.includes("f");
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
  return a === b || ((typeof a !== typeof b || typeof a === "object" || Number.isNaN(a)) && spell(a) === spell(b));
}

function spell(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spell).join(", ")}]`;
  if (typeof value === "string") return JSON.stringify(value);
  // JavaScript cannot tell 2.0 from 2, so neither can a module.
  return (value as { python?: string } | null)?.python?.replace(/^(-?\d+)\.0$/, "$1") ?? describeValue(value);
}
