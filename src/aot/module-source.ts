// A whole source file as an ES module, for a bundler's plugin.

import { missingConstexprs } from "../driver/ahead-of-time.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { load } from "../driver/load.js";
import { type Constexprs, type ImportedFile, type ImportResolver, parseConstant } from "../frontend/index.js";
import { readSource } from "../frontend/syntax/source.js";
import { CompileError, suggestName } from "../ir/index.js";
import { precompileKernel } from "./emit-module.js";
import { jitModuleCode, moduleCode } from "./module-text.js";

interface ModuleRequest extends ImportedFile {
  readonly resolveImport: ImportResolver;
  /** `jit`, `kernel=NAME`, `signature=TYPES`, `num_warps=N`, and `NAME=PYTHON_LITERAL` for any constexpr. */
  readonly query: URLSearchParams;
  /** Where the module is to import the standalone runtime from, so that several can share it. */
  readonly runtime: string;
  onWarning(warning: string): void;
}

const RESERVED = ["jit", "kernel", "signature", "num_warps"];

/** Compiled ahead of time if every constexpr has a value. Otherwise the module imports the compiler. */
export function moduleOfSource(request: ModuleRequest): string {
  const { fileName, source, query } = request;
  const imports = new Map<string, ImportedFile>();
  const resolveImport: ImportResolver = (path, importer) => {
    const file = request.resolveImport(path, importer);
    if (file) imports.set(`${importer} ${path}`, asText(file));
    return file;
  };
  const program = load(source, { fileName, resolveImport });
  const only = query.get("kernel");
  const kernels =
    only === null ? program.kernels.filter(({ definition }) => !definition.isHelper) : [program.kernel(only)];
  const configured = configure(kernels, query);
  const missing = [...new Set(configured.flatMap(missingConstexprs))];
  if (missing.length === 0 && !query.has("jit")) {
    return moduleCode(
      configured.map((kernel) => precompileKernel(kernel, { onNote: request.onWarning })),
      request.runtime,
    );
  }
  const wanted = `?${missing.map((name) => `${name}=...`).join("&")}`;
  if ([...query.keys()].some((key) => key !== "jit" && key !== "kernel")) {
    const problem = query.has("jit")
      ? "?jit takes its constexprs and types at launch"
      : `the import also needs ${wanted}`;
    throw new CompileError(problem, kernels[0]?.definition.location);
  }
  if (!query.has("jit")) {
    request.onWarning(
      `${fileName} brings the compiler along; import it with ${wanted} to compile it now, or with ?jit`,
    );
  }
  // Imports are resolved lazily, and a fingerprint visits all that a kernel reaches.
  for (const { definition } of kernels) void [definition.fingerprint, definition.autotune, definition.heuristics];
  return jitModuleCode(kernels, asText(request), imports);
}

function asText({ fileName, source }: ImportedFile): ImportedFile {
  return { fileName, source: readSource(fileName, source).text };
}

/** Each kernel takes those of the query's constexprs that it has. */
function configure(kernels: readonly ConfiguredKernel[], query: URLSearchParams): ConfiguredKernel[] {
  const known = kernels.flatMap(({ parameters }) => parameters.map(({ name }) => name));
  const defines = [...query].filter(([name]) => !RESERVED.includes(name));
  for (const [name] of defines) {
    if (kernels.some((kernel) => kernel.accepts(name))) continue;
    throw new CompileError(
      `no kernel of this file has a parameter '${name}'`,
      undefined,
      suggestName(name, [...known, ...RESERVED]),
    );
  }
  const signature = query.get("signature") ?? undefined;
  const numWarps = query.has("num_warps") ? Number(query.get("num_warps")) : undefined;
  return kernels.map((kernel) => {
    const own = defines.filter(([name]) => kernel.accepts(name));
    const constexprs: Constexprs = Object.fromEntries(
      own.map(([name, text]) => [name, parseConstant(text, `?${name}`)]),
    );
    return kernel.with({ constexprs, signature, numWarps });
  });
}
