// Which of `@triton.autotune`'s configs are in question, and what a choice among them depends on.
import { type Config, formatConstant, type PythonArguments } from "../frontend/index.js";
import type { ConfiguredKernel } from "./configured.js";
import { formatConstexprs, isArrayArgument } from "./constants.js";

/** `BLOCK_M=64, BLOCK_N=32, num_warps=4`. */
export function describeConfig({ constexprs, numWarps }: Config): string {
  return [formatConstexprs(constexprs), numWarps === undefined ? "" : `num_warps=${numWarps}`]
    .filter(Boolean)
    .join(", ");
}

/**
 * The distinct configs that are left once `given` has overridden what it names. Those that agree with it are
 * preferred, and if it names all of their constexprs, one is left.
 */
export function candidateConfigs(kernel: ConfiguredKernel, given: PythonArguments): Config[] {
  const { autotune } = kernel.definition;
  if (!autotune) return [];
  const pruned = autotune.prune(given);
  const all = pruned.length > 0 ? pruned : autotune.configs;
  const agreeing = all.filter((config) => agrees(config, given));
  const numWarpsGiven = given.num_warps !== undefined || kernel.settings.numWarps !== undefined;
  const open = (agreeing.length > 0 ? agreeing : all).map((config) => ({
    ...config,
    constexprs: Object.fromEntries(Object.entries(config.constexprs).filter(([name]) => !Object.hasOwn(given, name))),
    numWarps: numWarpsGiven ? undefined : config.numWarps,
  }));
  const hasConstexprs = (config: Config): boolean => Object.keys(config.constexprs).length > 0;
  if (all.some(hasConstexprs) && !open.some(hasConstexprs)) return open.slice(0, 1);
  const labels = open.map(describeConfig);
  return open.filter((_, index) => labels.indexOf(labels[index]) === index);
}

/**
 * What `reset_to_zero` clears for the first launch of each key. Triton tunes then, and so the launch gets the same
 * result here even where the config is chosen without timing. One that is given its config is never tuned.
 */
export function zeroedByTuning(
  { definition: { autotune } }: ConfiguredKernel,
  given: PythonArguments,
): readonly string[] {
  if (!autotune || autotune.configs.length < 2) return [];
  const tuned = autotune.configs.flatMap(({ constexprs }) => Object.keys(constexprs));
  return tuned.length > 0 && tuned.every((name) => Object.hasOwn(given, name)) ? [] : autotune.resetToZero;
}

/** The values of the `key` parameters and, as in Triton, the types of the arrays. */
export function tuningKey(kernel: ConfiguredKernel, given: PythonArguments): string {
  const { definition } = kernel;
  const key = definition.autotune?.key ?? [];
  const values: PythonArguments = key.every((name) => Object.hasOwn(given, name))
    ? given
    : { ...definition.complete(given), ...given };
  const pinned = (name: string): boolean =>
    definition.autotune?.configs.some((config) => Object.hasOwn(config.constexprs, name)) === true;
  const parts = definition.parameters.flatMap(({ name }) => {
    if (!Object.hasOwn(values, name)) return [];
    const value = values[name];
    if (isArrayArgument(value)) return [`${name}=${value.array}`];
    return key.includes(name) || (Object.hasOwn(given, name) && pinned(name))
      ? [`${name}=${formatConstant(value)}`]
      : [];
  });
  return parts.join(", ");
}

function agrees(config: Config, given: PythonArguments): boolean {
  return Object.entries(config.constexprs).every(([name, value]) => {
    const other = Object.hasOwn(given, name) ? given[name] : value;
    return !isArrayArgument(other) && formatConstant(other) === formatConstant(value);
  });
}
