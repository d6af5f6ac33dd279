import { candidateConfigs, describeConfig, tuningKey } from "../driver/configs.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { describeVariant } from "../driver/variant.js";
import type { Config, PythonArguments } from "../frontend/index.js";
import type { Arguments, Grid } from "../runtime/api.js";
import type { Cached, KernelCache } from "../runtime/device/cache.js";
import { type Launcher, snapshot } from "../runtime/device/device.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import { andThen, type Eventually, type Executable } from "../runtime/engine.js";
import { type Call, runCall } from "../runtime/launch/call.js";
import { resolveGrid } from "../runtime/launch/grid.js";
import { type Contender, type Trial, type TuningProgress, tune } from "./autotune.js";
import { type BoundLaunch, bindLaunch, givenArguments, withAdded } from "./bind.js";
import { type JitEngine, loadVariant } from "./engines.js";
import { RecentLaunches } from "./recent.js";
import type { TuningTable } from "./tuning-table.js";

interface JitContext {
  readonly engine: JitEngine;
  readonly cache: KernelCache;
  readonly tuning: TuningTable;
}

export interface TuningOptions {
  onProgress?(progress: TuningProgress): void;
}

/** How to run the kernel for one pattern of arguments. */
interface Route extends BoundLaunch {
  readonly config: Config | undefined;
  readonly cached: Cached;
}

interface Resolution {
  readonly route: Route;
  readonly executable: Executable;
  /** Empty unless this very launch was tuned. */
  readonly trials: readonly Trial[];
}

/** Launches one kernel on one device: it picks a config, binds the arguments, and compiles what the cache lacks. */
export class JitLauncher implements Launcher {
  private readonly recent: RecentLaunches<Route>;

  constructor(
    private readonly kernel: ConfiguredKernel,
    private readonly context: JitContext,
  ) {
    this.recent = new RecentLaunches(kernel.definition);
  }

  callFor(grid: Grid, args: Arguments): Eventually<Call> {
    const known = this.recent.find(args);
    const ready = known && this.context.cache.reuse(known.cached);
    if (ready) return this.callOf(known, ready, grid, args);
    const call = snapshot(grid, args);
    return andThen(this.resolve(call.grid, call.args), ({ route, executable }) => {
      this.recent.add(call.args, route);
      return this.callOf(route, executable, call.grid, call.args);
    });
  }

  /** Does all that a launch does before it runs the kernel. */
  resolve(grid: Grid, args: Arguments, options: TuningOptions = {}): Eventually<Resolution> {
    const { kernel } = this;
    const { engine, tuning } = this.context;
    const { autotune, fingerprint } = kernel.definition;
    const given = givenArguments(kernel, args);
    const configs = candidateConfigs(kernel, given);
    // The interpreter's times would say nothing about any real target.
    if (!autotune || configs.length < 2 || kernel.settings.tune === false || engine.kind === "interp") {
      return this.build(args, given, configs[0]);
    }
    const tuningCase = {
      kernel: kernel.name,
      source: fingerprint,
      device: engine.description,
      key: tuningKey(kernel, given),
    };
    const label = tuning.get(tuningCase);
    const remembered = configs.find((config) => describeConfig(config) === label);
    if (remembered) return this.build(args, given, remembered);
    const built = new Map<Config, Resolution>();
    const build = async (config: Config): Promise<Contender> => {
      const resolution = await this.build(args, given, config);
      const { route, executable } = resolution;
      const size = resolveGrid(kernel.name, grid, withAdded(args, route.added));
      built.set(config, resolution);
      return { executable, run: () => runCall(this.callOf(route, executable, size, args)) };
    };
    return tune({ engine, autotune, configs, args, build, onProgress: options.onProgress }).then(({ best, trials }) => {
      tuning.set(tuningCase, describeConfig(best));
      return { ...(built.get(best) as Resolution), trials };
    });
  }

  private build(args: Arguments, given: PythonArguments, config: Config | undefined): Eventually<Resolution> {
    const { kernel } = this;
    const { engine, cache } = this.context;
    const bound = bindLaunch(kernel, args, given, config);
    // Only a GPU has warps, so elsewhere their number must not cost a compilation.
    const variant = engine.kind === "webgpu" ? bound.variant : { ...bound.variant, numWarps: undefined };
    const label = describeVariant(kernel.definition, variant);
    const entry = cache.obtain(kernel.definition.fingerprint, kernel.name, label, () =>
      loadVariant(engine, kernel, variant),
    );
    return andThen(entry, (cached) => ({
      route: { ...bound, config, cached },
      executable: cached.executable as Executable,
      trials: [],
    }));
  }

  private callOf({ added, config }: Route, executable: Executable, grid: Grid, given: Arguments): Call {
    const { name } = this.kernel;
    const args = withAdded(given, added);
    const zeroed = config?.zeroed.map((array) => args[array]).filter((value) => value instanceof DeviceTensor);
    return { kernel: name, executable, grid: resolveGrid(name, grid, args), args, zeroed };
  }
}
