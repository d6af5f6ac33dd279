import type { Arguments, Autotune, Config } from "../api.js";
import type { Decoration } from "../lower/jit-function.js";
import { apply, callValue, Native } from "../python/calls.js";
import { Dict, Instance, list, PyObject, type PyValue, toInt, toItems, toText, Unknown } from "../python/values.js";
import { toConstexprs, toPyValue } from "./constants.js";
import { type Decorations, orUndefined } from "./decorations.js";

/** What `@triton.autotune` says, or else the block sizes for a kernel of `torch.compile`. */
export function autotuneOf(decorations: Decorations, parameters: readonly string[]): Autotune | undefined {
  const [tuner] = decorations.named("autotune");
  if (tuner) return readAutotune(decorations, tuner, parameters);
  const [inductor] = decorations.named("inductor");
  const configs = inductor && [inductorConfig(decorations, inductor, parameters)];
  return configs && { configs, key: [], resetToZero: [], restoreValue: [], prune: () => configs };
}

function readAutotune(decorations: Decorations, tuner: Decoration, parameters: readonly string[]): Autotune {
  const listed = orUndefined(() => toItems(decorations.argument(tuner, "configs", 0) ?? null)) ?? [];
  const byValue = new Map(
    listed.map((value) => [value, orUndefined(() => readConfig(value, decorations, parameters))]),
  );
  const configsOf = (values: readonly PyValue[]): Config[] => values.flatMap((value) => byValue.get(value) ?? []);
  const configs = configsOf(listed);
  const pruning = decorations.argument(tuner, "prune_configs_by", 2);
  const pruner = pruning instanceof Dict ? pruning.get("early_config_prune") : undefined;
  const prune = (args: Arguments): readonly Config[] => {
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
  };
}

function readConfig(value: PyValue, decorations: Decorations, parameters: readonly string[]): Config | undefined {
  if (!(value instanceof Instance && value.fields.kwargs instanceof Dict)) return undefined;
  const { kwargs, stated_num_warps: warps, pre_hook: hook } = value.fields;
  // Configs also hold options for one vendor's compiler, which are no parameters.
  const entries = (kwargs as Dict).entries().map(([name, given]) => [toText(name), given] as const);
  return {
    constexprs: toConstexprs(entries.filter(([name]) => parameters.includes(name))),
    numWarps: warps === null ? undefined : Number(toInt(warps, "num_warps")),
    zeroed: hook === null ? [] : arraysZeroedBy(hook, decorations, parameters),
  };
}

/** An argument that notes when `zero_` is called on it. */
class Watched extends PyObject {
  readonly description = "an argument";
  isZeroed = false;

  override attribute(name: string): PyValue {
    const zero = (): PyValue => {
      this.isZeroed = true;
      return this;
    };
    return name === "zero_" ? new Native(name, "", zero) : new Unknown("the arguments are not known yet");
  }
}

function arraysZeroedBy(hook: PyValue, decorations: Decorations, parameters: readonly string[]): string[] {
  const watched = parameters.map((name) => [name, new Watched()] as const);
  orUndefined(() => apply(hook, [new Dict(watched)], decorations.frame()));
  return watched.filter(([, argument]) => argument.isZeroed).map(([name]) => name);
}

/** The elements of one block of a `torch.compile` kernel, at most. */
const INDUCTOR_BLOCK = 1024;

/** The reduction axes take what they can of a block, and the others share the rest, innermost first. */
function inductorConfig(decorations: Decorations, inductor: Decoration, parameters: readonly string[]): Config {
  const hints = decorations.argument(inductor, "size_hints", 0);
  const hintFor = (axis: string): number => {
    const hint = hints instanceof Dict ? hints.get(axis.toLowerCase()) : undefined;
    return typeof hint === "bigint" && hint > 0n ? 2 ** Math.ceil(Math.log2(Number(hint))) : Infinity;
  };
  const constexprs: Record<string, bigint> = {};
  const isPersistent = hints instanceof Dict && hints.get("r0_") !== undefined && !parameters.includes("R0_BLOCK");
  let room = Math.max(1, INDUCTOR_BLOCK / (isPersistent ? hintFor("r0_") : 1));
  for (const axis of ["R", "R0_", "R1_", "X", "Y", "Z"].filter((prefix) => parameters.includes(`${prefix}BLOCK`))) {
    const isTiled = axis === "X" && parameters.includes("YBLOCK");
    const size = Math.min(room, hintFor(axis), isTiled ? Math.sqrt(INDUCTOR_BLOCK) : Infinity);
    constexprs[`${axis}BLOCK`] = BigInt(size);
    room /= size;
  }
  return { constexprs, zeroed: [] };
}
