// From the path and query of an import to its kernels.
import { existsSync, readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { KernelModule, Reporter } from "../../aot/kernel-module.js";
import { moduleOfRecording } from "../../aot/module-recording.js";
import { hasKernels, moduleOfSource } from "../../aot/module-source.js";
import { isRecording } from "../../driver/recording.js";
import type { ImportResolver } from "../../frontend/index.js";
import { decodeText } from "../../frontend/syntax/source.js";
import { CompileError } from "../../ir/diagnostics.js";
import { diskResolver } from "../imports.js";
import { type RecordingHost, reviveRecording } from "../recordings.js";

export interface ImportHost extends Reporter {
  readonly includeDirs: readonly string[];
  /** Hears of each file that the module is made from. */
  onRead(path: string): void;
}

/** Queries by which an import asks Vite for the file itself. */
const FOR_THE_FILE = ["raw", "url", "inline", "no-inline"];
/** What Vite's development server adds to a query. */
const VITE_MARKS = ["import", "t", "v"];

function splitId(id: string, extension: RegExp): { path: string; query: URLSearchParams } | undefined {
  const [, path, search = ""] = id.match(/^([^?\0]*)(?:\?(.*))?$/s) ?? [];
  const query = new URLSearchParams(search);
  if (!extension.test(path ?? "") || !existsSync(path) || FOR_THE_FILE.some((key) => query.has(key))) return undefined;
  for (const key of VITE_MARKS) query.delete(key);
  return { path, query };
}

/** Undefined if the import is none of tilec's business. */
export function importSource(id: string, host: ImportHost): KernelModule | undefined {
  const { path, query } = splitId(id, /\.(tk|py)$/) ?? {};
  if (path === undefined || query === undefined) return undefined;
  const { readFile, resolverFor } = watchedDisk(host);
  const fileName = relative(".", path);
  const request = { fileName, source: readFile(path), query, resolveImport: resolverFor([]) };
  if (path.endsWith(".tk") || hasKernels(request)) return moduleOfSource(request, host);
  if (query.has("jit")) throw new CompileError(`${fileName} neither defines a kernel nor imports one`);
  host.onWarning(`${fileName} has no kernel, so it is left to other plugins`);
  return undefined;
}

/** The path of the recording that an import names, if it names one. */
export function recordingIn(id: string): string | undefined {
  const { path } = splitId(id, /\.json$/) ?? {};
  return path && isRecording(decodeText(readFileSync(path))) ? path : undefined;
}

export function importRecording(path: string, host: ImportHost): KernelModule {
  return moduleOfRecording(reviveRecording(relative(".", path), { ...watchedDisk(host), onNote: host.onNote }), host);
}

function watchedDisk({ includeDirs, onRead }: ImportHost): Omit<RecordingHost, "onNote"> {
  return {
    readFile(path) {
      onRead(resolve(path));
      return readFileSync(path);
    },
    resolverFor(include): ImportResolver {
      const findFile = diskResolver([...includeDirs, ...include]);
      return (...request) => {
        const file = findFile(...request);
        if (file) onRead(resolve(file.fileName));
        return file;
      };
    },
  };
}
