import { extname, join, parse } from "node:path";
import { emitModule } from "../../aot/emit-module.js";
import * as driver from "../../driver/index.js";
import { CompileError } from "../../ir/diagnostics.js";
import { EXIT, UsageError } from "../exit.js";
import { isSameFile, type OutputFile, STANDARD_STREAM, writeOutputs } from "../files.js";
import type { Assignments, KernelFlags } from "../flags.js";
import { readKernel } from "../input.js";
import type { Terminal } from "../terminal.js";

export interface CompileFlags extends KernelFlags {
  readonly emit: driver.EmitStage;
  readonly output?: string;
  readonly dumpDir?: string;
  readonly target?: "wasm" | "webgpu";
  readonly features?: readonly driver.Feature[];
  readonly limit?: Assignments;
}

/** TypeScript looks for the types of `add.mjs` in `add.d.mts`. */
const DECLARATION_EXTENSIONS: Readonly<Record<string, string>> = { ".mjs": ".d.mts" };

export async function compile(file: string, flags: CompileFlags, terminal: Terminal): Promise<number> {
  const kernel = await readKernel(file, flags, terminal);
  const notes = new Set<string>();
  const options: driver.CompileOptions = {
    emit: flags.emit,
    target: flags.target,
    features: flags.features,
    limits: Object.fromEntries([...(flags.limit ?? [])].map(([name, value]) => [name, Number(value)])),
    onNote(note) {
      if (!notes.has(note)) terminal.note(note);
      notes.add(note);
    },
  };
  const path = flags.output ?? defaultOutput(file, flags.emit);
  if (isSameFile(path, file) && extname(file) !== `.${flags.emit}`) {
    throw new UsageError(`the output would replace the input, ${file}`, "name another file with -o");
  }
  const outputs =
    flags.emit === "js" ? moduleFiles(kernel, path, options) : [{ path, content: driver.compile(kernel, options) }];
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

function moduleFiles(kernel: driver.ConfiguredKernel, path: string, options: driver.CompileOptions): OutputFile[] {
  const { code, declarations } = emitModule(kernel, options);
  if (path === STANDARD_STREAM) return [{ path, content: code }];
  const { dir, name, ext } = parse(path);
  return [
    { path, content: code },
    { path: join(dir, name + (DECLARATION_EXTENSIONS[ext] ?? ".d.ts")), content: declarations },
  ];
}

function dumpFiles(kernel: driver.ConfiguredKernel, folder: string, options: driver.CompileOptions): OutputFile[] {
  const dumps = [...driver.dumpStages(kernel, options)];
  const files = dumps.map(({ fileName, contents }) => ({ path: join(folder, fileName), content: contents }));
  const [name] = dumps[0].fileName.split(".");
  try {
    return [...files, { path: join(folder, `${name}.js`), content: emitModule(kernel, options).code }];
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    options.onNote?.(`there is no js module: ${error.diagnostic.message}`);
    return files;
  }
}
