import type { ConfiguredKernel } from "../driver/configured.js";
import type { Kernel } from "../driver/kernel.js";
import type { Arguments, Grid } from "../runtime/api.js";
import { type Launcher, snapshot } from "../runtime/device/device.js";
import { andThen, type Eventually } from "../runtime/engine.js";
import type { Call } from "../runtime/launch/call.js";
import type { Forms } from "../runtime/launch/flatten.js";
import { RecentLaunches } from "../runtime/launch/recent.js";
import { follow } from "../runtime/launch/route.js";
import { givenArguments } from "./bind.js";
import { Memo } from "./memo.js";
import { checkFeatures, checkPromises } from "./promises.js";
import type { JitRoute } from "./route.js";
import { type JitContext, type Resolution, resolveLaunch, type TuningOptions } from "./tuner.js";

/** Launches one kernel on one device. Arguments of a pattern that it knows go the short way. */
export class JitLauncher implements Launcher {
  private readonly recent: RecentLaunches<JitRoute>;
  private readonly memo: Memo;
  private readonly byForms = new Map<string, JitLauncher>();

  constructor(
    readonly kernel: ConfiguredKernel,
    private readonly context: JitContext,
  ) {
    checkFeatures(kernel.definition, context.engine);
    this.recent = recentLaunchesOf(kernel.definition);
    this.memo = new Memo(kernel, context.store);
  }

  withForms(forms: Forms): JitLauncher {
    const key = JSON.stringify(forms);
    const launcher = this.byForms.get(key) ?? new JitLauncher(this.kernel.passedAs(forms), this.context);
    this.byForms.set(key, launcher);
    return launcher;
  }

  callFor(grid: Grid, args: Arguments): Eventually<Call> {
    return andThen(this.resolve(grid, args), ({ call }) => call);
  }

  /** Does all that a launch does before it runs the kernel. */
  resolve(grid: Grid, given: Arguments, options?: TuningOptions): Eventually<Resolution> {
    const route = this.recent.find(given);
    const call = route && follow(route, this.context.cache, grid, given);
    if (call) return this.checked({ route, call, trials: [] });
    const copy = snapshot(grid, given);
    return this.resolveAnew(copy.grid, copy.args, options);
  }

  private async resolveAnew(grid: Grid, args: Arguments, options: TuningOptions = {}): Promise<Resolution> {
    const { kernel, memo } = this;
    const given = givenArguments(kernel, args);
    await memo.restore();
    const request = { kernel, grid, args, given, memo };
    const resolution = await resolveLaunch(this.context, request, options);
    this.context.recorder.note(request, resolution.route);
    this.recent.add(args, resolution.route);
    return this.checked(resolution);
  }

  private checked(resolution: Resolution): Resolution {
    checkPromises(this.kernel.definition, resolution.call);
    return resolution;
  }
}

/** Heuristics and hooks may read anything of any argument. */
function recentLaunchesOf({ parameters, heuristics, autotune }: Kernel): RecentLaunches<JitRoute> {
  const readsAll = heuristics.length > 0 || autotune?.hasHooks === true;
  const exact = [...(autotune?.key ?? []), "num_warps"];
  const loose = parameters.filter(({ name, constexpr }) => !constexpr && !readsAll && !exact.includes(name));
  return new RecentLaunches(new Set(loose.map(({ name }) => name)), readsAll);
}
