// Picks the config of a launch: the only one, the one that won before, or the one that wins now.
import { releaseId } from "#embedded";
import { candidateConfigs, describeConfig, tuningKey, zeroedByTuning } from "../driver/configs.js";
import type { Config } from "../frontend/index.js";
import { hashText } from "../ir/hash.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import { type Call, runCall, zeroing } from "../runtime/launch/call.js";
import { type Contender, type Trial, type TuningProgress, tune } from "./autotune.js";
import type { LaunchRequest } from "./bind.js";
import type { CodeContext } from "./code.js";
import type { Recorder } from "./recorder.js";
import { findRoute, type JitRoute } from "./route.js";
import type { Choice, TuningCase, TuningTable } from "./tuning-table.js";

export interface JitContext extends CodeContext {
  readonly tuning: TuningTable;
  readonly recorder: Recorder;
}

export interface TuningOptions {
  onProgress?(progress: TuningProgress): void;
}

export interface Resolution {
  readonly route: JitRoute;
  readonly call: Call;
  /** Empty unless this very launch was tuned. */
  readonly trials: readonly Trial[];
}

export async function resolveLaunch(
  context: JitContext,
  request: LaunchRequest,
  options: TuningOptions,
): Promise<Resolution> {
  const { engine, tuning, store } = context;
  const { kernel, args, given } = request;
  const { autotune } = kernel.definition;
  const resolve = async (config: Config | undefined): Promise<Resolution> => ({
    ...(await findRoute(context, request, config)),
    trials: [],
  });
  const configs = candidateConfigs(kernel, given);
  const zeroed = zeroedByTuning(kernel, given).map((name) => args[name]);
  // The interpreter's times would say nothing about any real target.
  if (!autotune || configs.length < 2 || kernel.settings.tune === false || engine.kind === "interp") {
    const resolution = await resolve(configs[0]);
    if (zeroed.length > 0 && tuning.isFirstOf(caseOf(context, request))) await clear(zeroed);
    return resolution;
  }
  const tuningCase = caseOf(context, request);
  const choice = tuning.get(tuningCase) ?? (await store?.get<Choice>(["tuning", tuningCase]));
  const remembered = configs.find((config) => describeConfig(config) === choice?.config);
  const earlier = remembered && (await resolve(remembered));
  if (choice && earlier && !wasEdited(choice, earlier.route)) {
    tuning.set(tuningCase, choice);
    return earlier;
  }
  const built = new Map<Config, Resolution>();
  const build = async (config: Config): Promise<Contender> => {
    const resolution = await resolve(config);
    built.set(config, resolution);
    return { executable: resolution.call.executable, run: () => runCall(resolution.call) };
  };
  const { best, trials } = await tune({ engine, autotune, configs, args, build, onProgress: options.onProgress });
  const winner = built.get(best) as Resolution;
  const made = { config: describeConfig(best), lowered: { [loweringOf(winner.route)]: winner.route.digest } };
  tuning.set(tuningCase, made);
  await store?.set(["tuning", tuningCase], made);
  await clear(zeroed);
  return { ...winner, trials };
}

function caseOf({ engine }: JitContext, { kernel, given }: LaunchRequest): TuningCase {
  const source = kernel.definition.fingerprint;
  return { kernel: kernel.name, source, device: engine.description, key: tuningKey(kernel, given) };
}

async function clear(arrays: readonly unknown[]): Promise<void> {
  for (const array of arrays) if (array instanceof DeviceTensor) await zeroing(array)();
}

/** The fingerprint of the source misses some edits. They show where the same lowering now gives something else. */
function wasEdited({ lowered }: Choice, route: JitRoute): boolean {
  return (lowered?.[loweringOf(route)] ?? route.digest) !== route.digest;
}

function loweringOf({ cached }: JitRoute): string {
  return hashText(releaseId() + cached.variant);
}
