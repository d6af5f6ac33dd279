// From FILE and the kernel flags to a kernel.

import { type ConfiguredKernel, type LoadedProgram, load } from "../driver/index.js";
import { parseConstant } from "../frontend/index.js";
import { CompileError } from "../ir/diagnostics.js";
import { diskResolver } from "../node/imports.js";
import { readFile, STANDARD_STREAM } from "./files.js";
import type { KernelFlags, SourceFlags } from "./flags.js";
import type { Terminal } from "./terminal.js";

export async function readProgram(file: string, { include }: SourceFlags, terminal: Terminal): Promise<LoadedProgram> {
  if (/\.(wgsl|wat|wasm|m?js|npy)$/i.test(file)) {
    const help = "give Triton source (.tk, .py), a .ttir file, or the dump of a stage up to low";
    throw new CompileError(`${file} is not a kind of file that tilec compiles`, undefined, help);
  }
  const [fileName, source] =
    file === STANDARD_STREAM ? ["<stdin>", await terminal.readInput()] : [file, readFile(file)];
  return load(source, { fileName, resolveImport: diskResolver(include) });
}

export async function readKernel(file: string, flags: KernelFlags, terminal: Terminal): Promise<ConfiguredKernel> {
  return withFlags((await readProgram(file, flags, terminal)).kernel(flags.kernel), flags);
}

export function withFlags(kernel: ConfiguredKernel, flags: KernelFlags): ConfiguredKernel {
  const constexprs = [...(flags.define ?? [])].map(([name, text]) => [name, parseConstant(text, `-D ${name}`)]);
  const { signature, numWarps, opt: optimize } = flags;
  return kernel.with({ constexprs: Object.fromEntries(constexprs), signature, numWarps, optimize });
}
