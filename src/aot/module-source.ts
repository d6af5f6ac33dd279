// A whole source file as an ES module, for a bundler's plugin.

import type { Precompiled } from "../abi/precompiled.js";
import { aheadOfTime, missingConstexprs } from "../driver/ahead-of-time.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { declaredVariant, isFunction } from "../driver/functions.js";
import { load } from "../driver/load.js";
import { type Constexprs, type ImportedFile, type ImportResolver, parseConstant } from "../frontend/index.js";
import { readSource } from "../frontend/syntax/source.js";
import { CompileError, suggestName } from "../ir/index.js";
import { precompileKernel } from "./emit-module.js";
import type { KernelModule, Reporter } from "./kernel-module.js";
import { fieldsAtLaunch, fieldsOf, type TypedKernel, typedFunction } from "./kernel-types.js";
import { jitModuleCode, moduleCode } from "./module-text.js";
import { interfaceOf } from "./precompile.js";

interface ModuleRequest extends ImportedFile {
  readonly resolveImport: ImportResolver;
  /** `jit`, `kernel=NAME`, `signature=TYPES`, `num_warps=N`, and `NAME=PYTHON_LITERAL` for any constexpr. */
  readonly query: URLSearchParams;
}

interface Exports {
  readonly kernels: readonly ConfiguredKernel[];
  /** What the file imports beside kernels of its own. That may be for its host code alone, so it fails no build. */
  readonly extras: readonly ConfiguredKernel[];
}

const RESERVED = ["jit", "kernel", "signature", "num_warps"];

/** Compiled ahead of time if every constexpr has a value. Otherwise the module imports the compiler. */
export function moduleOfSource(request: ModuleRequest, reporter: Reporter): KernelModule {
  const { fileName, query } = request;
  const { kernels, extras } = exportsOf(request);
  checkQuery([...kernels, ...extras], query);
  const missing = [...new Set(kernels.flatMap((kernel) => missingConstexprs(configure(kernel, query))))];
  // A function of arrays is compiled for the shapes that it is called with.
  if (kernels.some(isFunction) && !hasSettings(query)) return jitModule(request, [...kernels, ...extras]);
  if (missing.length === 0 && !query.has("jit")) return precompiledModule(request, { kernels, extras }, reporter);
  const wanted = `?${missing.map((name) => `${name}=...`).join("&")}`;
  if (hasSettings(query)) {
    const problem = query.has("jit")
      ? "?jit takes its constexprs and types at launch"
      : `the import also needs ${wanted}`;
    throw new CompileError(problem, kernels[0]?.definition.location);
  }
  if (!query.has("jit")) {
    reporter.onWarning(
      `${fileName} brings the compiler along; import it with ${wanted} to compile it now, or with ?jit`,
    );
  }
  return jitModule(request, [...kernels, ...extras]);
}

export function hasKernels(request: ModuleRequest): boolean {
  return exportsOf(request).kernels.length > 0;
}

function hasSettings(query: URLSearchParams): boolean {
  return [...query.keys()].some((key) => key !== "jit" && key !== "kernel");
}

function exportsOf({ source, fileName, resolveImport, query }: ModuleRequest): Exports {
  const program = load(source, { fileName, resolveImport });
  const only = query.get("kernel");
  if (only !== null) return { kernels: [program.kernel(only)], extras: [] };
  const own = program.kernels.filter(({ definition }) => !definition.isHelper);
  return own.length > 0 ? { kernels: own, extras: program.reexports() } : { kernels: program.reexports(), extras: [] };
}

function precompiledModule(
  { fileName, query }: ModuleRequest,
  { kernels, extras }: Exports,
  { onNote, onWarning }: Reporter,
): KernelModule {
  function mapKernels<Result>(make: (kernel: ConfiguredKernel) => Result): Result[] {
    const attempt = (kernel: ConfiguredKernel): Result[] => {
      try {
        return [make(configure(kernel, query))];
      } catch (error) {
        if (!(error instanceof CompileError)) throw error;
        onWarning(`${fileName} does not export ${kernel.name}, which it imports: ${error.diagnostic.message}`);
        return [];
      }
    };
    return [...kernels.map((kernel) => make(configure(kernel, query))), ...extras.flatMap(attempt)];
  }
  const compile = (kernel: ConfiguredKernel): Precompiled =>
    precompileKernel(kernel, { onNote: (note) => onNote(`${kernel.name} of ${fileName}: ${note}`) }, onWarning);
  const describe = (kernel: ConfiguredKernel): TypedKernel =>
    isFunction(kernel)
      ? typedFunction(kernel.name, [{ kernel, call: declaredVariant(kernel) }])
      : { name: kernel.name, ways: [fieldsOf(interfaceOf(kernel, aheadOfTime(kernel)))] };
  return {
    bringsCompiler: false,
    describe: () => mapKernels(describe),
    code: (runtime) => moduleCode(mapKernels(compile), runtime),
  };
}

function jitModule(request: ModuleRequest, kernels: readonly ConfiguredKernel[]): KernelModule {
  return {
    bringsCompiler: true,
    describe: () =>
      kernels.map((kernel) => ({
        name: kernel.name,
        ways: [fieldsAtLaunch(kernel)],
        results: isFunction(kernel) ? ["Returned"] : undefined,
      })),
    code: () => jitModuleCode(kernels, asText(request), importsOf(request, kernels)),
  };
}

/** The files that these kernels need, by importer and path. The search for re-exports has read more. */
function importsOf(request: ModuleRequest, kernels: readonly ConfiguredKernel[]): Map<string, ImportedFile> {
  const imports = new Map<string, ImportedFile>();
  const resolveImport: ImportResolver = (path, importer) => {
    const file = request.resolveImport(path, importer);
    if (file) imports.set(`${importer} ${path}`, asText(file));
    return file;
  };
  const program = load(request.source, { fileName: request.fileName, resolveImport });
  for (const { name } of kernels) program.readImports(name);
  return imports;
}

function asText({ fileName, source }: ImportedFile): ImportedFile {
  return { fileName, source: readSource(fileName, source).text };
}

function checkQuery(kernels: readonly ConfiguredKernel[], query: URLSearchParams): void {
  const known = kernels.flatMap(({ parameters }) => parameters.map(({ name }) => name));
  for (const name of query.keys()) {
    if (RESERVED.includes(name) || kernels.some((kernel) => kernel.accepts(name))) continue;
    throw new CompileError(
      `no kernel of this file has a parameter '${name}'`,
      undefined,
      suggestName(name, [...known, ...RESERVED]),
    );
  }
}

/** A kernel takes those of the query's constexprs that it has. */
function configure(kernel: ConfiguredKernel, query: URLSearchParams): ConfiguredKernel {
  const defines = [...query].filter(([name]) => !RESERVED.includes(name) && kernel.accepts(name));
  const constexprs: Constexprs = Object.fromEntries(
    defines.map(([name, text]) => [name, parseConstant(text, `?${name}`)]),
  );
  const numWarps = query.has("num_warps") ? Number(query.get("num_warps")) : undefined;
  return kernel.with({ constexprs, signature: query.get("signature") ?? undefined, numWarps });
}
