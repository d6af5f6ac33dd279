import { describeValue } from "../abi/values.js";
import { type LoadOptions, loadProgram } from "../frontend/index.js";
import { readSource } from "../frontend/syntax/source.js";
import { CompileError, STAGES } from "../ir/index.js";
import { ConfiguredKernel } from "./configured.js";
import { readIr } from "./ir-kernel.js";
import type { Kernel, Program } from "./kernel.js";
import { Sources } from "./sources.js";

export interface LoadedProgram {
  readonly kernels: readonly ConfiguredKernel[];
  kernel(name?: string): ConfiguredKernel;
  reexports(): ConfiguredKernel[];
  readImports(name: string): void;
}

const IR_EXTENSIONS = ["array", ...STAGES, "mlir"];

/** Reads Python, `ttir` or a dump of a later stage. */
export function load(source: string | Uint8Array, options: LoadOptions = {}): LoadedProgram {
  if (typeof source !== "string" && !ArrayBuffer.isView(source)) {
    throw new CompileError(`load() takes the text of a file, not ${describeValue(source)}`);
  }
  const fileName = options.fileName ?? "kernel.tk";
  const file = readSource(fileName, source);
  const sources = new Sources(file, options.fileName !== undefined, options.resolveImport);
  const program: Program = isIr(fileName, file.text)
    ? readIr(file)
    : loadProgram(source, { fileName, resolveImport: sources.resolve });
  const wrapped = new Map<Kernel, ConfiguredKernel>();
  const wrap = (definition: Kernel): ConfiguredKernel => {
    const kernel = wrapped.get(definition) ?? new ConfiguredKernel(definition, {}, sources);
    wrapped.set(definition, kernel);
    return kernel;
  };
  return {
    get kernels(): readonly ConfiguredKernel[] {
      return program.kernels.map(wrap);
    },
    kernel: (name) => wrap(program.kernel(name)),
    reexports: () => (program.reexports?.() ?? []).map((name) => wrap(program.kernel(name))),
    readImports: (name) => program.readImports?.(name),
  };
}

/** Standard input has no extension, so the first line that is neither a comment nor an alias counts too. */
function isIr(fileName: string, text: string): boolean {
  if (IR_EXTENSIONS.some((extension) => fileName.endsWith(`.${extension}`))) return true;
  const [firstLine = ""] = text.match(/^[ \t]*[^\s#/].*/m) ?? [];
  return /^\s*(module\s*(\{|attributes\b)|tt\.func\s)/.test(firstLine);
}
