import { createRequire } from "node:module";
import { relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { CompileError } from "../../ir/diagnostics.js";
import type { WrittenTypes } from "../../node/app/write-types.js";
import { importPackage } from "../../node/import-package.js";
import { EXIT } from "../exit.js";
import type { Terminal } from "../terminal.js";

export interface TypesFlags {
  readonly config?: string;
}

interface Vite {
  resolveConfig(
    config: { configFile?: string },
    command: "build",
  ): Promise<{ plugins: readonly { name: string; api: { writeTypes(): Promise<WrittenTypes> } }[] }>;
}

/** The application's own plugin does the work, with its options and Vite's aliases. */
export async function types({ config }: TypesFlags, terminal: Terminal): Promise<number> {
  const vite = await importPackage<Vite>(viteOfApplication());
  const { plugins } = await vite.resolveConfig({ configFile: config }, "build").catch(fail);
  const plugin = plugins.find(({ name }) => name === "tilec");
  if (!plugin) {
    throw new CompileError("Vite's configuration has no tilec plugin", undefined, 'add tilec(), from "tilec/vite"');
  }
  const { path, warnings, errors } = await plugin.api.writeTypes().catch(fail);
  for (const message of warnings) terminal.report({ severity: "warning", message });
  for (const error of errors) terminal.streams.stderr.write(`${error.message}\n`);
  terminal.note(path ? `the types are in ${relative(".", path)}` : "there is no import of kernels to declare");
  return errors.length > 0 ? EXIT.failure : EXIT.success;
}

/** The plugin is bundled apart from this command, so its errors are of other classes. */
function fail(error: Error): never {
  throw new CompileError(error.message);
}

/** By its name, `require` would find the CommonJS form that Vite had until version 7. */
function viteOfApplication(): string {
  try {
    const manifest = createRequire(resolve("package.json")).resolve("vite/package.json");
    return new URL("dist/node/index.js", pathToFileURL(manifest)).href;
  } catch {
    throw new CompileError("Vite is not installed here", undefined, "run this in the folder of the application");
  }
}
