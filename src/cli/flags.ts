// The flags that several commands share.
import { InvalidArgumentError, Option } from "commander";
import type { TargetName } from "../runtime/api.js";

/** The `NAME=VALUE`s of a flag that may be repeated. */
export type Assignments = ReadonlyMap<string, string>;

export interface SourceFlags {
  readonly include?: readonly string[];
}

export interface KernelFlags extends SourceFlags {
  readonly kernel?: string;
  readonly define?: Assignments;
  readonly signature?: string;
  readonly numWarps?: number;
  readonly opt: boolean;
}

export interface LaunchFlags extends KernelFlags {
  readonly grid?: string;
  readonly arg?: Assignments;
  readonly save?: Assignments;
  readonly target?: TargetName | "auto";
  readonly threads?: number;
  readonly portable?: boolean;
  readonly debug?: boolean;
  readonly tuning?: string;
  readonly json?: boolean;
}

export function assignment(text: string, earlier: Assignments = new Map()): Assignments {
  const [, name, value] = /^\s*([^=\s]+)\s*=(.+)$/s.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  if (earlier.has(name) && earlier.get(name) !== value) throw new InvalidArgumentError(`${name} already has a value.`);
  return new Map([...earlier, [name, value]]);
}

export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(",").map((item) => item.trim())];
}

export function integerBetween(lowest: number, highest: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= lowest && Number(text) <= highest) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${lowest} to ${highest}.`);
  };
}

export function tolerance(text: string): number {
  if (text.trim() !== "" && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError("Give a number from 0 up.");
}

function powerOfTwo(text: string): number {
  if (/^\d{1,9}$/.test(text) && Number.isInteger(Math.log2(Number(text)))) return Number(text);
  throw new InvalidArgumentError("Give a power of two.");
}

const MAX_THREADS = 1024;

const inGroup = (heading: string, options: Option[]): Option[] => options.map((option) => option.helpGroup(heading));

export function includeOption(): Option {
  return new Option("-I, --include <DIR>", "look for imported files here too").argParser(
    (folder: string, earlier: readonly string[] = []) => [...earlier, folder],
  );
}

export function kernelOptions(): Option[] {
  return inGroup("Kernel options:", [
    new Option("--kernel <NAME>", "the kernel, if the file has several"),
    new Option("-D, --define <NAME=VALUE>", "fix a constexpr to a Python literal").argParser(assignment),
    new Option("--signature <TYPES>", "as in 'x_ptr=*fp16,n=i32' or '*fp32:16,i32,1024'"),
    new Option("--num-warps <N>", "a hint for the GPU, 32 threads each").argParser(powerOfTwo),
    new Option("--no-opt", "leave ttir as the front end wrote it"),
    includeOption(),
  ]);
}

export function launchOptions(): Option[] {
  const launch = inGroup("Launch options:", [
    new Option(
      "--grid <X[,Y[,Z]]>",
      "numbers, or expressions such as 'cdiv(n, BLOCK)'; a function of arrays needs none",
    ),
    new Option(
      "--arg <NAME=VALUE>",
      "x.npy, x.npz:NAME, x.safetensors:NAME, a number, True, False, None, @other, or zeros, ones, arange or randn with a shape and a type, as in randn:64x64:fp16",
    ).argParser(assignment),
    new Option("--save <NAME=FILE>", "write an array as .npy after the launch").argParser(assignment),
    new Option("--target <TARGET>", "where to run").choices(["auto", "wasm", "webgpu", "interp"]),
    new Option("--threads <N>", "threads for wasm (default: one for each core)").argParser(
      integerBetween(1, MAX_THREADS),
    ),
    new Option("--portable", "use no optional feature of the engine or the GPU"),
    new Option("--tuning <FILE>", "keep the autotuner's choices in this file"),
  ]);
  return [...launch, ...kernelOptions()];
}
