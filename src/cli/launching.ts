// What run, check, bench and explain have in common.
import { existsSync } from "node:fs";
import { extname, resolve } from "node:path";
import { isFunction } from "../driver/index.js";
import { parameterNamed } from "../driver/signature.js";
import { CompileError } from "../ir/diagnostics.js";
import { type JitDevice, openDevice, type TuningProgress } from "../jit/index.js";
import { DeviceError } from "../runtime/errors.js";
import { encodeNpy } from "../runtime/files/npy.js";
import type { GivenArray } from "../tools/array-arguments.js";
import { type HostLaunch, parseLaunch } from "../tools/launch.js";
import { UsageError } from "./exit.js";
import { isSameFile, openSource, readFile, STANDARD_STREAM, writeOutputs } from "./files.js";
import type { LaunchFlags } from "./flags.js";
import { readKernel } from "./input.js";
import type { Terminal } from "./terminal.js";

const ARCHIVE = /\.(npz|safetensors)$/i;

export async function readLaunch(
  file: string,
  flags: LaunchFlags,
  terminal: Terminal,
  grid: "required" | "optional" = "required",
): Promise<HostLaunch> {
  checkDestinations(file, flags);
  const kernel = await readKernel(file, flags, terminal);
  if (!isFunction(kernel) && grid === "required" && flags.grid === undefined) {
    throw new UsageError("required option '--grid <X[,Y[,Z]]>' not specified");
  }
  if (isFunction(kernel) && flags.grid !== undefined)
    terminal.note(`${kernel.name} is a function of arrays, and needs no grid`);
  const launch = parseLaunch(kernel, {
    args: Object.fromEntries(flags.arg ?? []),
    grid: flags.grid,
    openFile(path) {
      checkNotSavedOver(path, flags);
      return openSource(path);
    },
  });
  for (const name of flags.save?.keys() ?? []) {
    if (isFunction(kernel) && /^result\d*$/.test(name)) continue;
    const { location } = parameterNamed(launch.kernel.definition, name);
    if (launch.arrays.has(name)) continue;
    throw new CompileError(`cannot save '${name}': no array is given for it`, location);
  }
  for (const note of launch.notes) terminal.note(note);
  return launch;
}

/** An array may be saved over the file that it came from, but no output may replace the source or another output. */
function checkDestinations(source: string, { save, tuning }: LaunchFlags): void {
  const paths = [...(save?.values() ?? []), ...(tuning === undefined ? [] : [tuning])];
  for (const [index, path] of paths.entries()) {
    if (isSameFile(path, source)) throw new UsageError(`the output would replace the input, ${source}`);
    const isTaken = (other: string): boolean =>
      existsSync(path) ? isSameFile(path, other) : path !== STANDARD_STREAM && resolve(path) === resolve(other);
    if (paths.slice(0, index).some(isTaken)) {
      throw new UsageError(`two outputs would go to ${path}`, "give each a file of its own");
    }
  }
}

/** `--save` writes one array, so it would cost an archive all its others. */
function checkNotSavedOver(input: string, { save }: LaunchFlags): void {
  if (!ARCHIVE.test(input) || ![...(save?.values() ?? [])].some((path) => isSameFile(path, input))) return;
  throw new UsageError(`the output would replace the input, ${input}`, "save the array to a .npy file");
}

/** Opens the device that the flags name, with the tuning file's choices, and writes those back after `work`. */
export async function withDevice<T>(
  { kernel }: HostLaunch,
  { target = "auto", threads, portable, debug, tuning }: LaunchFlags,
  terminal: Terminal,
  work: (device: JitDevice) => Promise<T>,
): Promise<T> {
  const onPrint = (line: string): void => terminal.print(line);
  const device = await openDevice(target === "auto" ? kernel.ownTarget : target, { threads, portable, debug, onPrint });
  try {
    if (tuning !== undefined && existsSync(tuning)) loadTuning(device, tuning);
    const result = await work(device);
    if (tuning !== undefined) writeOutputs([{ path: tuning, content: device.saveTuning() }], terminal);
    return result;
  } finally {
    await device.close();
  }
}

function loadTuning(device: JitDevice, path: string): void {
  const text = new TextDecoder().decode(readFile(path));
  try {
    device.loadTuning(text);
  } catch (error) {
    if (!(error instanceof DeviceError)) throw error;
    throw new CompileError(`${path}: ${error.message}`, undefined, "delete the file to tune afresh");
  }
}

export function describeProgress({ step, label, done, total }: TuningProgress): string {
  return `${step} ${done + 1}/${total}: ${label}`;
}

/** Writes the arrays that `--save` names, each with the type and shape that it came with. */
export async function saveArrays(
  { save }: LaunchFlags,
  terminal: Terminal,
  read: (name: string) => GivenArray | Promise<GivenArray>,
): Promise<void> {
  const outputs = [];
  for (const [name, path] of save ?? []) {
    warnOfMisleadingName(path, terminal);
    const array = await read(name);
    outputs.push({ path, content: encodeNpy({ ...array, dtype: array.givenAs }) });
  }
  writeOutputs(outputs, terminal);
}

function warnOfMisleadingName(path: string, terminal: Terminal): void {
  if (["", ".npy"].includes(extname(path).toLowerCase())) return;
  terminal.report({
    severity: "warning",
    message: `${path} holds NumPy's binary .npy format, whatever its name`,
    help: "end the name in .npy, and read it with np.load",
  });
}
