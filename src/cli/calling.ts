// What run, check, bench and explain have in common when they are given a function of arrays.
import { CompileError, suggestName } from "../ir/diagnostics.js";
import type { GivenArray } from "../tools/array-arguments.js";
import { describeArray, previewArray } from "../tools/host-array.js";
import type { HostLaunch } from "../tools/launch.js";
import type { LaunchFlags } from "./flags.js";
import { saveArrays } from "./launching.js";
import type { Terminal } from "./terminal.js";

/** Writes those of a call's results and arguments that `--save` names. */
export function saveOutputs(
  { kernel }: HostLaunch,
  arrays: ReadonlyMap<string, GivenArray>,
  flags: LaunchFlags,
  terminal: Terminal,
): Promise<void> {
  return saveArrays(flags, terminal, (name) => {
    const array = arrays.get(name);
    if (array) return array;
    const help = suggestName(name, arrays.keys()) ?? `its arrays are ${[...arrays.keys()].join(", ") || "none"}`;
    throw new CompileError(`cannot save '${name}': ${kernel.name} has no such array`, kernel.definition.location, help);
  });
}

export function printArray(name: string, array: GivenArray, terminal: Terminal): void {
  const { style } = terminal;
  terminal.print(
    `${style.bold(name)} ${style.dim(describeArray(array))}`,
    ...previewArray(array).map((row) => `  ${row}`),
  );
}
