import { isFunction } from "../../driver/index.js";
import type { TuningProgress } from "../../jit/index.js";
import { callOnce } from "../../tools/call.js";
import { type CompleteLaunch, download, type HostLaunch, requireComplete, upload } from "../../tools/launch.js";
import { printArray, saveOutputs } from "../calling.js";
import { EXIT } from "../exit.js";
import type { LaunchFlags } from "../flags.js";
import { describeProgress, readLaunch, saveArrays, withDevice } from "../launching.js";
import type { Terminal } from "../terminal.js";

export async function run(file: string, flags: LaunchFlags, terminal: Terminal): Promise<number> {
  const launch = await readLaunch(file, flags, terminal);
  await (isFunction(launch.kernel)
    ? call(launch, flags, terminal)
    : launchKernel(requireComplete(launch), flags, terminal));
  return EXIT.success;
}

async function call(launch: HostLaunch, flags: LaunchFlags, terminal: Terminal): Promise<void> {
  const { arrays, changed } = await withDevice(launch, flags, terminal, (device) => callOnce(launch, device));
  if (flags.save) return saveOutputs(launch, arrays, flags, terminal);
  if (changed.length === 0) terminal.note(`${launch.kernel.name} has no result, and writes to no array`);
  for (const [name, array] of arrays) if (changed.includes(name)) printArray(name, array, terminal);
}

async function launchKernel(launch: CompleteLaunch, flags: LaunchFlags, terminal: Terminal): Promise<void> {
  const { streams } = terminal;
  const onProgress = (progress: TuningProgress): void => {
    if (streams.stderr.isTTY) terminal.progress(describeProgress(progress));
  };
  await withDevice(launch, flags, terminal, async (device) => {
    const args = upload(launch, device);
    const prepared = await device.prepare(launch.kernel, launch.grid, args, { onProgress });
    terminal.progress();
    const chosen = prepared.trials.find((trial) => trial.outcome === "timed" && trial.chosen);
    if (chosen) terminal.note(`the autotuner chose ${chosen.label}`);
    if (prepared.omitsMessages) {
      const message = `the code for ${device.target} leaves out the prints and asserts of ${launch.kernel.name}`;
      terminal.report({ severity: "note", message, help: "to get them, add --debug or use --target interp" });
    }
    await prepared.run();
    await device.synchronize();

    if (flags.save) return saveArrays(flags, terminal, (name) => download(launch, args, name));
    const written = prepared.parameters.filter(({ written }) => written);
    if (written.length === 0) terminal.note(`${launch.kernel.name} writes to no array`);
    for (const { name } of written) printArray(name, await download(launch, args, name), terminal);
  });
}
