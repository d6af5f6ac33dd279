// Keeps the file that tells TypeScript what an application's imports of kernels export.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { AMBIENT_BANNER, ambientDeclarations, type DeclaredImport } from "../../aot/ambient-types.js";
import { findImports } from "./find-imports.js";
import { type ImportHost, importRecording, importSource, recordingIn } from "./kernel-imports.js";

export interface Application {
  readonly root: string;
  readonly outDir: string;
  readonly includeDirs: readonly string[];
  /** Where the types go, from the root, if not to the usual place. */
  readonly types?: string;
  /** The path and query that an import means, after aliases. */
  resolve(specifier: string, importer: string): Promise<string | undefined>;
}

export interface WrittenTypes {
  /** Absent if there was nothing to declare. */
  readonly path?: string;
  readonly warnings: readonly string[];
  /** Each left an import with no types. */
  readonly errors: readonly Error[];
}

const FILE_NAME = "tilec-env.d.ts";

export async function writeTypes(app: Application): Promise<WrittenTypes> {
  const { root, includeDirs } = app;
  const path = resolve(root, app.types ?? join(existsSync(join(root, "src")) ? "src" : "", FILE_NAME));
  // The build says all the rest, when it gets to the import.
  const host: ImportHost = { includeDirs, onRead() {}, onNote() {}, onWarning() {} };
  const [imports, warnings, errors]: [Map<string, DeclaredImport>, string[], Error[]] = [new Map(), [], []];
  for (const { specifier, importer } of findImports(resolve(root), resolve(root, app.outDir))) {
    const id = await app.resolve(specifier, importer);
    const key = `${specifier} ${id}`;
    if (id === undefined || imports.has(key)) continue;
    const recording = recordingIn(id);
    if (recording && !specifier.includes("?")) {
      warnings.push(`${relative(".", importer)}: TypeScript takes ${specifier} for JSON; import ${specifier}?kernels`);
      continue;
    }
    try {
      const module = recording ? importRecording(recording, host) : importSource(id, host);
      if (module) imports.set(key, { specifier, bringsCompiler: module.bringsCompiler, kernels: module.describe() });
    } catch (error) {
      errors.push(error as Error);
    }
  }
  if (imports.size === 0 && !existsSync(path)) return { warnings, errors };
  replace(path, ambientDeclarations([...imports.values()]));
  return { path, warnings, errors };
}

/** A file that has the text already is not touched, lest it wake those who watch it. */
function replace(path: string, text: string): void {
  const present = existsSync(path) ? readFileSync(path, "utf8").replaceAll("\r\n", "\n") : "";
  if (present === text) return;
  if (present && !present.includes(AMBIENT_BANNER)) {
    throw new Error(`tilec did not write ${path}, and will not replace it; give the plugin another as 'types'`);
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
