import type { KernelModule } from "../aot/kernel-module.js";
import { moduleCode } from "../aot/module-text.js";
import { messageOf } from "../runtime/errors.js";
import { mayChangeImports } from "./app/find-imports.js";
import { type ImportHost, importRecording, importSource, recordingIn } from "./app/kernel-imports.js";
import { type WrittenTypes, writeTypes } from "./app/write-types.js";

export interface TilecPluginOptions {
  /** Where else to look for the files that kernels import, as the command line's `-I`. */
  readonly includeDirs?: readonly string[];
  /** The file that declares the imports for TypeScript, from Vite's root, or `false` for none. */
  readonly types?: string | false;
}

// As much of Vite's interfaces as is used, so that tilec's types do not need Vite's.

interface Context {
  addWatchFile(path: string): void;
  warn(message: string): void;
  info?(message: string): void;
}

interface Resolver {
  resolve(id: string, importer: string | undefined, options: { skipSelf: true }): Promise<{ id: string } | null>;
}

interface Config {
  readonly root: string;
  readonly command: string;
  readonly isWorker: boolean;
  readonly build: { readonly outDir: string };
  assetsInclude(path: string): boolean;
  createResolver(): (id: string, importer?: string) => Promise<string | undefined>;
}

export interface TilecPlugin {
  readonly name: string;
  readonly enforce: "pre";
  resolveId(id: string, importer?: string): string | undefined | Promise<string | undefined>;
  load(this: Context, id: string): string | undefined;
}

const RUNTIME = "virtual:tilec-runtime";
/** The prefix tells other plugins that this is no file. */
const RUNTIME_ID = `\0${RUNTIME}`;
/** Under its own name, Vite would take the module of a recording for JSON. */
const RECORDING_ID = /^\0tilec-recording:(.*)\.js$/s;

/** Makes `import { add, openDevice } from "./add.tk"` work, for Python files and recordings too, and gives it types. */
export default function tilec({ includeDirs = [], types }: TilecPluginOptions = {}): TilecPlugin {
  let config: Config | undefined;

  const hostFor = (context: Context): ImportHost => ({
    includeDirs,
    onRead: (path) => context.addWatchFile(path),
    onNote: (note) => context.info?.(note),
    onWarning: (warning) => context.warn(warning),
  });
  const sourceModule = (context: Context, id: string): KernelModule | undefined =>
    id.endsWith(".py") && config?.assetsInclude(id) ? undefined : importSource(id, hostFor(context));

  async function declare(): Promise<WrittenTypes> {
    if (!config || config.isWorker || types === false) return { warnings: [], errors: [] };
    const { root, build } = config;
    return writeTypes({ root, outDir: build.outDir, includeDirs, types, resolve: config.createResolver() });
  }

  /** An application runs without its types, so nothing here stops it. */
  async function refreshTypes(this: Context): Promise<void> {
    const { warnings } = await declare().catch((error) => ({ warnings: [messageOf(error)] }));
    for (const warning of warnings) this.warn(warning);
  }

  const plugin = {
    name: "tilec",
    enforce: "pre" as const,
    api: { writeTypes: declare },
    config: () => ({
      // A file of kernels may lie outside the application, where no tilec is installed.
      resolve: { dedupe: ["tilec"] },
      worker: { plugins: () => [tilec({ includeDirs, types: false })] },
    }),
    configResolved(resolved: Config): void {
      config = resolved;
    },
    buildStart: refreshTypes,
    async watchChange(this: Context, path: string): Promise<void> {
      if (mayChangeImports(path)) await refreshTypes.call(this);
    },
    resolveId(this: Resolver, id: string, importer?: string) {
      if (!/\.json($|\?)/.test(id)) return id === RUNTIME ? RUNTIME_ID : undefined;
      return this.resolve(id, importer, { skipSelf: true }).then((resolved) => {
        const path = resolved && recordingIn(resolved.id);
        return path ? `\0tilec-recording:${path}.js` : undefined;
      });
    },
    load(this: Context, id: string): string | undefined {
      if (id === RUNTIME_ID) return moduleCode([]);
      const [, recording] = id.match(RECORDING_ID) ?? [];
      if (recording) return importRecording(recording, hostFor(this)).code(RUNTIME);
      return config?.command === "serve" ? undefined : sourceModule(this, id)?.code(RUNTIME);
    },
    /** The development server reads the file first, and so applies its rules on which files it may give out. */
    transform(this: Context, _text: string, id: string) {
      const code = config?.command === "serve" ? sourceModule(this, id)?.code(RUNTIME) : undefined;
      return code === undefined ? undefined : { code, map: { mappings: "" }, moduleType: "js" };
    },
  };
  return plugin;
}
