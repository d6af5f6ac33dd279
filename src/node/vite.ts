import { readFileSync } from "node:fs";
import { relative, resolve } from "node:path";
import { moduleOfSource } from "../aot/module-source.js";
import { moduleCode } from "../aot/module-text.js";
import type { ImportResolver } from "../frontend/load-options.js";
import { diskResolver } from "./imports.js";

export interface TilecPluginOptions {
  /** Where else to look for the files that kernels import, as the command line's `-I`. */
  readonly includeDirs?: readonly string[];
}

/** As much of Vite's plugin interface as is used, so that tilec's types do not need Vite's. */
export interface TilecPlugin {
  readonly name: string;
  readonly enforce: "pre";
  resolveId(id: string): string | undefined;
  load(this: { addWatchFile(path: string): void; warn(message: string): void }, id: string): string | undefined;
}

const RUNTIME = "virtual:tilec-runtime";
/** The prefix tells other plugins that this is no file. */
const RUNTIME_ID = `\0${RUNTIME}`;

/** Queries by which an import asks Vite for the file itself. */
const FOR_THE_FILE = ["raw", "url", "inline", "no-inline"];
/** What Vite's development server adds to a query. */
const VITE_MARKS = ["import", "t", "v"];

/** Makes `import { add, openDevice } from "./add.tk"` work. */
export default function tilec(options: TilecPluginOptions = {}): TilecPlugin {
  return {
    name: "tilec",
    enforce: "pre",
    resolveId: (id) => (id === RUNTIME ? RUNTIME_ID : undefined),
    load(id) {
      if (id === RUNTIME_ID) return moduleCode([]);
      const [, path, search = ""] = id.match(/^([^?]*\.tk)(?:\?(.*))?$/s) ?? [];
      const query = new URLSearchParams(search);
      if (path === undefined || FOR_THE_FILE.some((key) => query.has(key))) return undefined;
      for (const key of VITE_MARKS) query.delete(key);
      const findFile = diskResolver(options.includeDirs);
      const resolveImport: ImportResolver = (...request) => {
        const file = findFile(...request);
        if (file) this.addWatchFile(resolve(file.fileName));
        return file;
      };
      this.addWatchFile(path);
      return moduleOfSource({
        fileName: relative(".", path),
        source: readFileSync(path),
        resolveImport,
        query,
        runtime: RUNTIME,
        onWarning: (warning) => this.warn(warning),
      });
    },
  };
}
