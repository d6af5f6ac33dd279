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
import { type CompleteLaunch, upload } from "./launch.js";
import { planReference } from "./reference.js";

/** The rates are absent where the interpreter cannot count the work: for a late dump, or for very long programs. */
export interface Speed {
  readonly ms: number;
  readonly gbPerSecond?: number;
  readonly gflopsPerSecond?: number;
}

export type ConfigResult = { readonly config: string } & (
  | ({ readonly outcome: "chosen" | "timed" } & Speed)
  | { readonly outcome: "skipped"; readonly reason: string }
);

/** `ms` is the median time of one launch. */
export interface BenchReport extends Speed {
  readonly version: 1;
  readonly kernel: string;
  readonly device: string;
  readonly grid: readonly number[];
  readonly constexprs: Readonly<Record<string, string>>;
  readonly fastestMs: number;
  readonly slowestMs: number;
  readonly launches: number;
  readonly work?: Work;
  /** Empty if nothing was tuned. */
  readonly configs: readonly ConfigResult[];
}

export interface BenchOptions {
  onProgress?(progress: TuningProgress): void;
  /** Is called when the kernel has run exactly once on these arguments. */
  afterFirstRun?(args: Arguments): Promise<void>;
}

/** Warming up lets the engine optimise the Wasm, and a GPU raise its clock. */
const TIMING = { warmUpMs: 150, sampleMs: 20, samples: 25, fewestSamples: 3, atMostMs: 2000 } as const;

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
  const { times, launches } = await measure(device, prepared.run, restore);
  const configs: ConfigResult[] = [];
  for (const trial of trials) configs.push(await resultOf(trial, launch));
  return {
    version: 1,
    kernel: launch.kernel.name,
    device: device.description,
    grid: shortId(grid, grid),
    constexprs: mapValues(constexprs, formatConstant),
    ...speedOf(times[times.length >> 1], chosen?.work),
    fastestMs: times[0],
    slowestMs: times[times.length - 1],
    launches,
    work: chosen?.work,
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

function speedOf(ms: number, work: Work | undefined): Speed {
  if (!work) return { ms };
  const perSecond = (amount: number): number => amount / (ms * 1e6);
  return { ms, gbPerSecond: perSecond(work.bytesRead + work.bytesWritten), gflopsPerSecond: perSecond(work.flops) };
}

type Action = () => Promise<void>;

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

/** The time of a launch in each sample, shortest first. */
async function measure(
  device: JitDevice,
  run: Action,
  restore?: Action,
): Promise<{ times: number[]; launches: number }> {
  const sample = async (batch: number): Promise<number> => {
    await restore?.();
    await device.synchronize();
    const start = performance.now();
    for (let done = 0; done < batch; done++) await run();
    await device.synchronize();
    return (performance.now() - start) / batch;
  };
  let batch = 1;
  for (const end = performance.now() + TIMING.warmUpMs; performance.now() < end; ) {
    const ms = await sample(batch);
    if (!restore) batch = Math.max(1, Math.min(4 * batch, Math.round(TIMING.sampleMs / ms)));
  }
  const times: number[] = [];
  const end = performance.now() + TIMING.atMostMs;
  while (times.length < TIMING.fewestSamples || (times.length < TIMING.samples && performance.now() < end)) {
    times.push(await sample(batch));
  }
  return { times: times.sort((a, b) => a - b), launches: times.length * batch };
}
