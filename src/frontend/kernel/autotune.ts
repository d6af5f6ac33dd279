/** What `@triton.autotune` says. */
import { CompileError } from "../../ir/diagnostics.js";
import type { Autotune, Config, Constexprs, PythonArguments } from "../api.js";
import { TritonConfig } from "../library/config.js";
import type { Decoration } from "../lower/jit-function.js";
import { callValue, Native } from "../python/calls.js";
import { deepCopy } from "../python/copy.js";
import { PyFunction } from "../python/functions.js";
import { sorted } from "../python/methods.js";
import { Dict, known, list, type PyValue, toInt, toItems, toText } from "../python/values.js";
import { formatConstant, toConstexprs } from "./constants.js";
import type { Decorations } from "./decorations.js";
import { PreHook } from "./hooks.js";
import { inductorConfig } from "./inductor.js";
import { orUndefined } from "./request.js";

export interface Tuning extends Autotune {
  hookFor(constexprs: Constexprs): PreHook | undefined;
}

/** The arguments of a launch, as the host's functions see them. */
type Named = ReadonlyMap<string, PyValue>;

interface Tuned {
  readonly decorations: Decorations;
  readonly parameters: readonly string[];
  named(args: PythonArguments): Named;
}

/** For a kernel of `torch.compile`, the one config has its block sizes. */
export function autotuneOf(kernel: Tuned): Tuning | undefined {
  const { decorations, parameters } = kernel;
  const [tuner] = decorations.named("autotune");
  if (tuner) return new DecoratedTuning(kernel, tuner);
  const [inductor] = decorations.named("inductor");
  const configs = inductor && [inductorConfig(decorations, inductor, parameters)];
  return (
    configs && { configs, key: [], resetToZero: [], restoreValue: [], prune: () => configs, hookFor: () => undefined }
  );
}

class DecoratedTuning implements Tuning {
  readonly configs: readonly Config[];
  readonly key: readonly string[];
  readonly resetToZero: readonly string[];
  readonly restoreValue: readonly string[];
  readonly hasHooks: boolean;
  private readonly listed: readonly TritonConfig[];
  private readonly pruning: Dict;

  constructor(
    private readonly kernel: Tuned,
    tuner: Decoration,
  ) {
    const { decorations } = kernel;
    const listed = orUndefined(() => toItems(decorations.argument(tuner, "configs", 0) ?? null)) ?? [];
    this.listed = listed.filter((config) => config instanceof TritonConfig);
    this.configs = this.listed.flatMap((config) => this.read(config) ?? []);
    this.hasHooks = this.listed.some((config) => config.attribute("pre_hook") !== null);
    const pruning = decorations.argument(tuner, "prune_configs_by", 2);
    this.pruning = pruning instanceof Dict ? pruning : new Dict();
    this.key = decorations.parameterNames(tuner, "key", 1);
    this.restoreValue = decorations.parameterNames(tuner, "restore_value", 4);
    // The tuner's own `pre_hook` takes the place of `reset_to_zero`.
    const reset = this.hookOf(decorations.argument(tuner, "pre_hook", 5))?.effects([], new Map([["reset_only", true]]));
    this.resetToZero = reset?.zeroed ?? decorations.parameterNames(tuner, "reset_to_zero", 3);
  }

  prune(args: PythonArguments): readonly Config[] {
    if (!this.pruning.truth() && !this.hasHooks) return this.configs;
    const named = this.kernel.named(args);
    // As in Triton, a single config is taken as it is.
    const kept = this.listed.length > 1 ? this.pruned(named) : this.listed;
    if (kept.length === 0) {
      const refusal = new CompileError(
        "early_config_prune leaves no config for these arguments",
        this.kernel.decorations.location,
      );
      return this.configs.map((config) => ({ ...config, refusal }));
    }
    const [ranked, promising] = this.ranked(kept, named) ?? [kept, kept.length];
    return ranked.flatMap((given, place) => {
      const config = this.read(given, named);
      return !config ? [] : place < promising ? config : { ...config, unpromising: true };
    });
  }

  /** Values that were given by hand may match no config, and then the first one's hook serves. */
  hookFor(given: Constexprs): PreHook | undefined {
    const agrees = (config: TritonConfig): boolean =>
      Object.entries(this.read(config)?.constexprs ?? {}).every(
        ([name, value]) => Object.hasOwn(given, name) && formatConstant(given[name]) === formatConstant(value),
      );
    return this.hookOf((this.listed.find(agrees) ?? this.listed.at(0))?.attribute("pre_hook"));
  }

  /** The function gets copies, so that what it does to them for one launch is not seen by the next. */
  private pruned(named: Named): readonly TritonConfig[] {
    const pruner = this.pruning.get("early_config_prune") ?? null;
    const frame = this.kernel.decorations.frame();
    const kept = orUndefined(() => {
      const positional = [deepCopy(list(this.listed)), new Dict(named)];
      // Any argument may have been passed by name. Early releases passed none on, and functions of that time take none.
      const takesNone = pruner instanceof PyFunction && pruner.node.parameters.length === positional.length;
      return toItems(callValue(pruner, { positional, keywords: takesNone ? new Map() : named }, frame));
    });
    const isUsable =
      kept?.every((config) => config instanceof TritonConfig) && (kept.length > 0 || !frame.session.guess);
    return isUsable ? (kept as TritonConfig[]) : this.listed;
  }

  /** The configs by their estimated time, and how many of them are to be timed. */
  private ranked(configs: readonly TritonConfig[], named: Named): [readonly TritonConfig[], number] | undefined {
    const [model = null, share = 1] = ["perf_model", "top_k"].map((name) => this.pruning.get(name));
    const count = typeof share === "number" ? Math.max(1, Math.floor(this.listed.length * share)) : Number(share);
    if (model === null || !(count >= 1 && count < configs.length)) return undefined;
    const frame = this.kernel.decorations.frame();
    const estimate = new Native("perf_model", "config", (_, config) => {
      const keywords = new Map([...named, ...namedValuesOf(config as TritonConfig)]);
      return known(callValue(model, { positional: [], keywords }, frame));
    });
    const ranked = orUndefined(() => sorted(frame, configs, estimate, 1) as TritonConfig[]);
    return ranked && !frame.session.guess ? [ranked, count] : undefined;
  }

  private read(config: TritonConfig, named: Named = new Map()): Config | undefined {
    const { decorations, parameters } = this.kernel;
    return orUndefined(() => {
      const values = namedValuesOf(config);
      const warps = config.fields.get("num_warps") ?? null;
      const effects = this.hookOf(config.attribute("pre_hook"))?.effects([...named, ...values]);
      return {
        // Configs also hold options for one vendor's compiler, which are no parameters.
        constexprs: toConstexprs(
          values.filter(([name]) => parameters.includes(name)),
          decorations.frame(),
        ),
        numWarps: warps === null ? undefined : Number(toInt(warps, "num_warps")),
        options: toConstexprs(config.options, decorations.frame()),
        zeroed: effects?.zeroed ?? [],
        refusal: effects?.refusal(decorations.location),
      };
    });
  }

  private hookOf(callee: PyValue = null): PreHook | undefined {
    return callee === null ? undefined : new PreHook(callee, this.kernel.parameters, this.kernel.decorations.frame());
  }
}

function namedValuesOf(config: TritonConfig): (readonly [string, PyValue])[] {
  return [...config.constants.map(([name, value]) => [toText(name), value] as const), ...config.options];
}
