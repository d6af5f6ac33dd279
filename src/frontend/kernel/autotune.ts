import type { Autotune, Config, Constexprs, PythonArguments } from "../api.js";
import type { Decoration } from "../lower/jit-function.js";
import { callValue } from "../python/calls.js";
import { Dict, Instance, list, type PyValue, toInt, toItems, toText } from "../python/values.js";
import { formatConstant, toConstexprs, toPyValue } from "./constants.js";
import type { Decorations } from "./decorations.js";
import { PreHook } from "./hooks.js";
import { inductorConfig } from "./inductor.js";
import { orUndefined } from "./request.js";

interface Tuning extends Autotune {
  hookFor(constexprs: Constexprs): PreHook | undefined;
}

interface HookedConfig {
  readonly config: Config;
  readonly hook?: PreHook;
}

/** What `@triton.autotune` says, or else the block sizes for a kernel of `torch.compile`. */
export function autotuneOf(decorations: Decorations, parameters: readonly string[]): Tuning | undefined {
  const [tuner] = decorations.named("autotune");
  if (tuner) return readAutotune(decorations, tuner, parameters);
  const [inductor] = decorations.named("inductor");
  const configs = inductor && [inductorConfig(decorations, inductor, parameters)];
  return (
    configs && { configs, key: [], resetToZero: [], restoreValue: [], prune: () => configs, hookFor: () => undefined }
  );
}

function readAutotune(decorations: Decorations, tuner: Decoration, parameters: readonly string[]): Tuning {
  const listed = orUndefined(() => toItems(decorations.argument(tuner, "configs", 0) ?? null)) ?? [];
  const byValue = new Map(
    listed.map((value) => [value, orUndefined(() => readConfig(value, decorations, parameters))]),
  );
  const configsOf = (values: readonly PyValue[]): Config[] =>
    values.flatMap((value) => byValue.get(value)?.config ?? []);
  const configs = configsOf(listed);
  const pruning = decorations.argument(tuner, "prune_configs_by", 2);
  const pruner = pruning instanceof Dict ? pruning.get("early_config_prune") : undefined;
  const prune = (args: PythonArguments): readonly Config[] => {
    const frame = decorations.frame();
    const kept = orUndefined(() => {
      const keywords = new Map(Object.entries(args).map(([name, value]) => [name, toPyValue(name, value, frame)]));
      return toItems(callValue(pruner ?? null, { positional: [list(listed), new Dict(keywords)], keywords }, frame));
    });
    const survivors = frame.session.guess ? [] : configsOf(kept ?? []);
    return survivors.length > 0 ? survivors : configs;
  };
  return {
    configs,
    key: decorations.parameterNames(tuner, "key", 1),
    resetToZero: decorations.parameterNames(tuner, "reset_to_zero", 3),
    restoreValue: decorations.parameterNames(tuner, "restore_value", 4),
    prune: pruner ? prune : () => configs,
    hookFor: (constexprs) =>
      findHook(
        [...byValue.values()].filter((read) => read !== undefined),
        constexprs,
      ),
  };
}

function readConfig(value: PyValue, decorations: Decorations, parameters: readonly string[]): HookedConfig | undefined {
  if (!(value instanceof Instance && value.fields.kwargs instanceof Dict)) return undefined;
  const { kwargs, stated_num_warps: warps, pre_hook: callee } = value.fields;
  // Configs also hold options for one vendor's compiler, which are no parameters.
  const entries = (kwargs as Dict).entries().map(([name, given]) => [toText(name), given] as const);
  const constants = entries.filter(([name]) => parameters.includes(name));
  const hook = callee === null ? undefined : new PreHook(callee, parameters, decorations.frame());
  const numWarps = warps === null ? undefined : Number(toInt(warps, "num_warps"));
  return {
    config: { constexprs: toConstexprs(constants), numWarps, zeroed: hook?.zeroedArrays(constants) ?? [] },
    hook,
  };
}

/** Values that were given by hand may match no config, and then the first one's hook serves. */
function findHook(configs: readonly HookedConfig[], given: Constexprs): PreHook | undefined {
  const agrees = ({ config }: HookedConfig): boolean =>
    Object.entries(config.constexprs).every(
      ([name, value]) => Object.hasOwn(given, name) && formatConstant(given[name]) === formatConstant(value),
    );
  return (configs.find(agrees) ?? configs.at(0))?.hook;
}
