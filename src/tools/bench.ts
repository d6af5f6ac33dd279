// Times a launch, and each of the autotuner's configs.

import { shortId } from "../backends/interp/index.js";
import { mapValues } from "../driver/constants.js";
import { type ConfiguredKernel, lowerKernel } from "../driver/index.js";
import { formatConstant } from "../frontend/index.js";
import { type Module, view } from "../ir/index.js";
import type { JitDevice, LaunchPlan, Trial, TuningProgress } from "../jit/index.js";
import type { Arguments, Tensor } from "../runtime/api.js";
import type { Work } from "./explain/report.js";
import { sampleLaunch } from "./explain/sampling.js";
import { type CompleteLaunch, planReference, upload } from "./launch.js";
import { type Action, measure, type Speed, speedOf, type Timing } from "./timing.js";

export type ConfigResult = { readonly config: string } & (
  | ({ readonly outcome: "chosen" | "timed" } & Speed)
  | { readonly outcome: "skipped"; readonly reason: string }
);

export interface BenchReport extends Timing {
  readonly version: 1;
  readonly kernel: string;
  readonly device: string;
  readonly grid: readonly number[];
  readonly constexprs: Readonly<Record<string, string>>;
  /** Empty if nothing was tuned. */
  readonly configs: readonly ConfigResult[];
}

export interface BenchOptions {
  onProgress?(progress: TuningProgress): void;
  /** Is called when the kernel has run exactly once on these arguments. */
  afterFirstRun?(args: Arguments): Promise<void>;
}

export async function bench(
  launch: CompleteLaunch,
  device: JitDevice,
  options: BenchOptions = {},
): Promise<BenchReport> {
  const args = upload(launch, device);
  const prepared = await device.prepare(launch.kernel, launch.grid, args, options);
  await prepared.run();
  await options.afterFirstRun?.(args);

  const { constexprs, trials, grid } = prepared;
  const kernel = launch.kernel.with({ constexprs: withoutArguments(constexprs, launch) });
  const chosen = kernel.ownTarget ? undefined : await analyse(launch, kernel);
  const restore = chosen && restorer(launch, args, chosen);
  const timing = await measure(device, { run: prepared.run, restore, work: chosen?.work });
  const configs: ConfigResult[] = [];
  for (const trial of trials) configs.push(await resultOf(trial, launch));
  return {
    version: 1,
    kernel: launch.kernel.name,
    device: device.description,
    grid: shortId(grid, grid),
    constexprs: mapValues(constexprs, formatConstant),
    ...timing,
    configs,
  };
}

/** A None among the arguments is a constexpr too, and must not be given twice. */
function withoutArguments<T>(constexprs: Readonly<Record<string, T>>, { scalars }: CompleteLaunch): Record<string, T> {
  return Object.fromEntries(Object.entries(constexprs).filter(([name]) => !Object.hasOwn(scalars, name)));
}

interface Analysis {
  readonly plan: LaunchPlan;
  readonly views: Module;
  readonly work: Work | undefined;
}

async function analyse(launch: CompleteLaunch, kernel: ConfiguredKernel): Promise<Analysis> {
  const plan = await planReference({ ...launch, kernel });
  const views = lowerKernel(kernel, "views", { variant: plan.variant });
  return { plan, views, work: sampleLaunch(views, plan)?.work };
}

async function resultOf(trial: Trial, launch: CompleteLaunch): Promise<ConfigResult> {
  if (trial.outcome === "skipped") return { config: trial.label, outcome: "skipped", reason: trial.reason };
  const { work } = await analyse(launch, launch.kernel.with({ constexprs: trial.config.constexprs }));
  return { config: trial.label, outcome: trial.chosen ? "chosen" : "timed", ...speedOf(trial.ms, work) };
}

/** Integers that a kernel both reads and writes may be counters or indices, which would lead a second run astray. */
function restorer({ arrays }: CompleteLaunch, args: Arguments, { plan, views }: Analysis): Action | undefined {
  const reads = views.body.walk().filter((op) => view.isAccess(op) && op.results.some(({ users }) => users.size > 0));
  const sources = new Set(reads.map(({ operands }) => view.partsOf(operands[0]).array));
  const read = new Set(plan.parameters.filter((_, i) => sources.has(views.body.args[i])).map(({ name }) => args[name]));
  const names = plan.parameters
    .filter(({ name, type, written }) => written && /^\*[iu]/.test(type) && read.has(args[name]))
    .map(({ name }) => name);
  if (names.length === 0) return undefined;
  return async () => {
    for (const [name, { bytes }] of arrays) if (names.includes(name)) await (args[name] as Tensor).writeBytes(bytes);
  };
}
