import { host } from "#host";
import type { Parameter } from "../abi/compiled.js";
import { ConfiguredKernel } from "../driver/configured.js";
import type { Constexprs } from "../frontend/index.js";
import type { Arguments, DeviceOptions, Grid, Launchable, TargetName } from "../runtime/api.js";
import { type Launcher, RuntimeDevice, snapshot } from "../runtime/device/device.js";
import { checkCounts, openEngine } from "../runtime/device/open.js";
import { type GridSize, resolveGrid } from "../runtime/launch/grid.js";
import type { Trial } from "./autotune.js";
import { withAdded } from "./bind.js";
import type { JitEngine } from "./engines.js";
import { InterpreterEngine } from "./interpreter.js";
import { JitLauncher, type TuningOptions } from "./launcher.js";
import { TuningTable } from "./tuning-table.js";

/** A launch that has been tuned and compiled, and has not run. */
interface PreparedLaunch {
  readonly grid: GridSize;
  readonly constexprs: Constexprs;
  readonly numWarps: number | undefined;
  readonly parameters: readonly Parameter[];
  /** Each config with its time. Empty if there was nothing to tune, or the result was known. */
  readonly trials: readonly Trial[];
  run(): Promise<void>;
}

/** A device with the compiler behind it. */
export class JitDevice extends RuntimeDevice<JitEngine> {
  readonly tuning = new TuningTable();

  saveTuning(): string {
    return this.tuning.save();
  }

  loadTuning(text: string): void {
    this.tuning.load(text);
  }

  prepare(kernel: ConfiguredKernel, grid: Grid, args: Arguments, options?: TuningOptions): Promise<PreparedLaunch> {
    const call = snapshot(grid, args);
    return this.enqueue(kernel, grid, args, async (launcher) => {
      const { route, executable, trials } = await (launcher as JitLauncher).resolve(call.grid, call.args, options);
      const size = resolveGrid(kernel.name, call.grid, withAdded(call.args, route.added));
      const { constexprs, numWarps } = route.variant;
      const run = (): Promise<void> => this.launch(kernel, size, call.args);
      return { grid: size, constexprs, numWarps, parameters: executable.parameters, trials, run };
    });
  }

  protected override createLauncher(kernel: Launchable<unknown>): Launcher {
    return kernel instanceof ConfiguredKernel ? new JitLauncher(kernel, this) : super.createLauncher(kernel);
  }
}

export async function openDevice(
  target: TargetName | "auto" = "auto",
  options: DeviceOptions = {},
): Promise<JitDevice> {
  if (target !== "interp") return new JitDevice(await openEngine(host, target, options), options);
  checkCounts(options);
  return new JitDevice(new InterpreterEngine(), options);
}
