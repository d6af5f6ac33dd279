import type { ChalkInstance } from "chalk";
import { isFunction } from "../../driver/index.js";
import type { TuningProgress } from "../../jit/index.js";
import { type BenchReport, bench as benchLaunch, type ConfigResult } from "../../tools/bench.js";
import { benchFunction, type FunctionBenchReport } from "../../tools/bench-function.js";
import { type CompleteLaunch, download, type HostLaunch, requireComplete } from "../../tools/launch.js";
import type { Speed } from "../../tools/timing.js";
import { formatTime, roughly, withCommas } from "../../tools/words.js";
import { saveOutputs } from "../calling.js";
import { EXIT } from "../exit.js";
import type { LaunchFlags } from "../flags.js";
import { describeProgress, readLaunch, saveArrays, withDevice } from "../launching.js";
import { type Terminal, table } from "../terminal.js";

export async function bench(file: string, flags: LaunchFlags, terminal: Terminal): Promise<number> {
  const launch = await readLaunch(file, flags, terminal);
  await (isFunction(launch.kernel)
    ? timeCall(launch, flags, terminal)
    : timeLaunch(requireComplete(launch), flags, terminal));
  return EXIT.success;
}

async function timeCall(launch: HostLaunch, flags: LaunchFlags, terminal: Terminal): Promise<void> {
  const report = await withDevice(launch, flags, terminal, (device) =>
    benchFunction(launch, device, ({ arrays }) => saveOutputs(launch, arrays, flags, terminal)),
  );
  if (flags.json) return terminal.printJson(report);
  const count = report.launchesPerCall;
  terminal.print(...summarize(report, [`${count} ${count === 1 ? "launch" : "launches"}`], "calls", terminal.style));
}

async function timeLaunch(launch: CompleteLaunch, flags: LaunchFlags, terminal: Terminal): Promise<void> {
  // A log gets a line for each config, and not one for each round of timing.
  const onProgress = (progress: TuningProgress): void => {
    if (terminal.streams.stderr.isTTY || progress.step === "compiling") terminal.progress(describeProgress(progress));
  };
  const report = await withDevice(launch, flags, terminal, (device) =>
    benchLaunch(launch, device, {
      onProgress,
      afterFirstRun: (args) => saveArrays(flags, terminal, (name) => download(launch, args, name)),
    }),
  );
  terminal.progress();
  if (flags.json) return terminal.printJson(report);
  const constexprs = Object.entries(report.constexprs).map(([name, value]) => `${name}=${value}`);
  const summary = summarize(report, [`grid ${report.grid.join("x")}`, ...constexprs], "launches", terminal.style);
  terminal.print(...configTable(report.configs, terminal.style), ...summary);
}

const rate = (value: number | undefined): string => (value === undefined ? "?" : roughly(value));
const cellsOf = (speed: Speed): string[] => [
  formatTime(speed.ms),
  rate(speed.gbPerSecond),
  rate(speed.gflopsPerSecond),
];

function configTable(configs: readonly ConfigResult[], style: ChalkInstance): string[] {
  if (configs.length === 0) return [];
  const rows = configs.map((result) => {
    if (result.outcome === "skipped") return [result.config, "", "", "", style.yellow(`skipped: ${result.reason}`)];
    const cells = [result.config, ...cellsOf(result)];
    return result.outcome === "chosen" ? [...cells, "<- best"].map((cell) => style.green(cell)) : cells;
  });
  const heading = ["config", "time", "GB/s", "GFLOP/s"].map((cell) => style.dim(cell));
  return [style.bold("Autotuner"), ...table([heading, ...rows], "lrrrl"), ""];
}

function summarize(
  report: BenchReport | FunctionBenchReport,
  about: readonly string[],
  runs: string,
  style: ChalkInstance,
): string[] {
  const [time, bandwidth, throughput] = cellsOf(report).map((cell) => style.bold(cell));
  const range = `${formatTime(report.fastestMs)} to ${formatTime(report.slowestMs)}`;
  return [
    `${style.bold(report.kernel)} ${style.dim(about.join(", "))}`,
    ...table(
      [
        ["device", report.device],
        ["time", `${time} ${style.dim(`(median of ${withCommas(report.launches)} ${runs}; ${range})`)}`],
        ["memory", `${bandwidth} GB/s`],
        ["compute", `${throughput} GFLOP/s`],
      ],
      "ll",
    ),
  ];
}
