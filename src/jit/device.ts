import { releaseId } from "#embedded";
import { host } from "#host";
import { jitHost } from "#jit-host";
import type { Parameter } from "../abi/compiled.js";
import { ConfiguredKernel } from "../driver/configured.js";
import { isFunction } from "../driver/functions.js";
import { formatRecording, type RecordedVariant } from "../driver/recording.js";
import type { Variant } from "../driver/variant.js";
import type { Constexprs } from "../frontend/index.js";
import type {
  Arguments,
  Callable,
  DeviceOptions,
  Grid,
  Launchable,
  Meta,
  PreparedLaunch,
  TargetName,
} from "../runtime/api.js";
import type { Planner } from "../runtime/call/caller.js";
import { type Launcher, RuntimeDevice } from "../runtime/device/device.js";
import { checkCounts, openEngine } from "../runtime/device/open.js";
import type { Engine } from "../runtime/engine.js";
import { launchError } from "../runtime/errors.js";
import { type Call, writtenBy } from "../runtime/launch/call.js";
import type { GridSize } from "../runtime/launch/grid.js";
import type { Trial } from "./autotune.js";
import type { JitEngine } from "./code.js";
import { InterpreterEngine } from "./interpreter.js";
import { JitLauncher } from "./launcher.js";
import { MessageLog } from "./message-log.js";
import { JitPlanner, optionsFor } from "./planner.js";
import { Recorder } from "./recorder.js";
import { type Shelf, Store } from "./store.js";
import type { Resolution, TuningOptions } from "./tuner.js";
import { TuningTable } from "./tuning-table.js";

/** What a launch of a kernel from source came to. Its tuples and descriptors have become plain arguments. */
export interface Compiled {
  readonly kernel: ConfiguredKernel;
  readonly variant: Variant;
  readonly digest: string;
  readonly args: Arguments;
}

/** A launch that has been tuned and compiled, and has not run. */
interface Prepared extends PreparedLaunch {
  readonly grid: GridSize;
  readonly constexprs: Constexprs;
  readonly numWarps: number | undefined;
  readonly parameters: readonly Parameter[];
  /** Each config with its time. Empty if there was nothing to tune, or the result was known. */
  readonly trials: readonly Trial[];
  /** The kernel has prints or assertions, and this code has not. */
  readonly omitsMessages: boolean;
  /** Only for a kernel from source. */
  readonly compiled: Compiled;
}

/** A device with the compiler behind it. */
export class JitDevice extends RuntimeDevice<JitEngine> {
  readonly tuning = new TuningTable();
  readonly recorder = new Recorder();
  readonly store: Store | undefined;
  readonly log: MessageLog | undefined;

  constructor(engine: JitEngine, options: DeviceOptions, shelf?: Shelf) {
    super(engine, options);
    this.store = shelf && new Store(shelf);
    this.log = options.debug ? new MessageLog(this, options.onPrint) : undefined;
  }

  saveTuning(): string {
    return this.tuning.save();
  }

  loadTuning(text: string): void {
    this.tuning.load(text);
  }

  /** Its paths are the names that were given to `load`. */
  recordedVariants(): RecordedVariant[] {
    return this.recorder.variants((this.engine as Engine).target);
  }

  saveRecording({ path }: { readonly path?: string } = {}): string {
    const relocated = (variant: RecordedVariant): RecordedVariant =>
      path === undefined || variant.sources ? variant : { ...variant, file: jitHost.pathFrom(path, variant.file) };
    return formatRecording(this.recordedVariants().map(relocated));
  }

  prepare<M = Meta>(
    kernel: Launchable<unknown, M>,
    grid: Grid<M>,
    args: Arguments,
    options?: TuningOptions,
  ): Promise<Prepared> {
    return this.enqueue(kernel, grid as Grid, args, async (launcher, grid, args) => {
      const {
        call,
        route,
        trials = [],
      }: Partial<Resolution> & { call: Call } = launcher instanceof JitLauncher
        ? await launcher.resolve(grid, { ...args }, options)
        : { call: await launcher.callFor(grid, { ...args }) };
      const { constexprs = {}, numWarps } = route?.variant ?? {};
      const { parameters } = call.executable;
      const run = (): Promise<void> => this.runKept(call);
      const omitsMessages = route?.omitsMessages === true;
      const { kernel } = launcher as JitLauncher;
      const compiled = { kernel, variant: route?.variant, digest: route?.digest, args: call.args } as Compiled;
      return {
        grid: call.grid,
        written: writtenBy(call),
        constexprs,
        numWarps,
        parameters,
        trials,
        omitsMessages,
        compiled,
        run,
      };
    });
  }

  protected override createLauncher(kernel: Launchable<unknown, unknown>): Launcher {
    if (!(kernel instanceof ConfiguredKernel)) return super.createLauncher(kernel);
    if (isFunction(kernel)) throw launchError(kernel.name, "it is a function of arrays, which device.call runs");
    return new JitLauncher(kernel, this);
  }

  protected override createPlanner(fn: Callable<unknown, unknown>): Planner {
    if (!(fn instanceof ConfiguredKernel)) return super.createPlanner(fn);
    if (!isFunction(fn)) throw launchError(fn.name, "it is a kernel, which device.launch runs on a grid");
    return new JitPlanner(fn, optionsFor(this.engine), this.recorder);
  }
}

export async function openDevice(
  target: TargetName | "auto" = "auto",
  options: DeviceOptions = {},
): Promise<JitDevice> {
  const { persist } = options;
  const shelf = persist ? jitHost.openShelf(releaseId(), persist === true ? undefined : persist) : undefined;
  if (target !== "interp") return new JitDevice(await openEngine(host, target, options), options, shelf);
  checkCounts(options);
  return new JitDevice(new InterpreterEngine(options.onPrint), options);
}
