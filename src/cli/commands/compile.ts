import { extname, join, parse } from "node:path";
import { emitModule, precompileKernel } from "../../aot/emit-module.js";
import { moduleCode } from "../../aot/module-text.js";
import * as driver from "../../driver/index.js";
import { CompileError } from "../../ir/diagnostics.js";
import { type BuildingFlags, moduleFiles, optionsOf } from "../building.js";
import { EXIT, UsageError } from "../exit.js";
import { isSameFile, type OutputFile, STANDARD_STREAM, writeOutputs } from "../files.js";
import type { KernelFlags } from "../flags.js";
import { readProgram, withFlags } from "../input.js";
import type { Terminal } from "../terminal.js";

export interface CompileFlags extends KernelFlags, BuildingFlags {
  readonly emit: driver.EmitStage;
}

export async function compile(file: string, flags: CompileFlags, terminal: Terminal): Promise<number> {
  const program = await readProgram(file, flags, terminal);
  const options = { ...optionsOf(flags, terminal), emit: flags.emit };
  const path = flags.output ?? defaultOutput(file, flags.emit);
  if (isSameFile(path, file) && extname(file) !== `.${flags.emit}`) {
    throw new UsageError(`the output would replace the input, ${file}`, "name another file with -o");
  }
  // The launches of a function of arrays belong together, so their ttir compiles to itself as a whole.
  const isWhole = extname(file) === ".ttir" && flags.emit === "ttir" && !flags.kernel && !flags.dumpDir;
  if (isWhole && program.kernels.length > 1) {
    const kernels = program.kernels.map(({ name }) => withFlags(program.kernel(name), flags));
    writeOutputs([{ path, content: driver.compileTogether(kernels, options) }], terminal);
    return EXIT.success;
  }
  const kernel = withFlags(program.kernel(flags.kernel), flags);
  const outputs =
    flags.emit === "js"
      ? moduleFiles(emitModule(kernel, options), path, terminal)
      : [{ path, content: driver.compile(kernel, options) }];
  const dumps = flags.dumpDir === undefined ? [] : dumpFiles(kernel, flags.dumpDir, options);
  writeOutputs([...dumps.filter((dump) => !isSameFile(dump.path, file)), ...outputs], terminal);
  warnOfMisleadingName(path, flags.emit, terminal);
  return EXIT.success;
}

function defaultOutput(file: string, stage: driver.EmitStage): string {
  if (stage !== "wasm") return STANDARD_STREAM;
  return `${file === STANDARD_STREAM ? "kernel" : parse(file).name}.wasm`;
}

/** `-o add.wgsl` without `--emit wgsl` is an easy slip, since other compilers go by the extension. */
function warnOfMisleadingName(path: string, stage: driver.EmitStage, terminal: Terminal): void {
  const extension = extname(path).replace(".mjs", ".js");
  const named = driver.EMIT_STAGES.find((each) => extension === `.${each}`);
  if (named === undefined || named === stage) return;
  terminal.report({
    severity: "warning",
    message: `${path} holds ${stage}`,
    help: `for ${named}, give --emit ${named}`,
  });
}

function dumpFiles(kernel: driver.ConfiguredKernel, folder: string, options: driver.CompileOptions): OutputFile[] {
  const dumps = [...driver.dumpStages(kernel, options)];
  const files = dumps.map(({ fileName, contents }) => ({ path: join(folder, fileName), content: contents }));
  const [name] = dumps[0].fileName.split(".");
  try {
    // The runtime says nothing of the kernel, so the dump imports it.
    const content = moduleCode([precompileKernel(kernel, options)], "tilec");
    return [...files, { path: join(folder, `${name}.js`), content }];
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    options.onNote?.(`there is no js module: ${error.diagnostic.message}`);
    return files;
  }
}
