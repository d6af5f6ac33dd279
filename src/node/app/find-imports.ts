// What an application's TypeScript imports, found without building it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AMBIENT_BANNER } from "../../aot/ambient-types.js";

export interface FoundImport {
  readonly importer: string;
  readonly specifier: string;
}

const TYPED_SCRIPT = /\.([cm]?ts|tsx|vue|svelte|astro)$/;
const NOT_SOURCE = /^(\..*|node_modules|site-packages)$/;

const IMPORT = /\b(?:from|import)\s*\(?\s*(["'`])((?:(?!\1)[^?\n])+\.(?:tk|py|json)(?:\?.*?)?)\1/g;
const DECLARATION = /\bdeclare\s+module\s+(["'])(.+?)\1/g;

/** Those that may be of kernels, less any that the application has declared itself. */
export function findImports(root: string, outDir: string): FoundImport[] {
  const scripts = scriptsUnder(root, outDir)
    .map((path) => ({ path, text: readFileSync(path, "utf8") }))
    .filter(({ text }) => !text.includes(AMBIENT_BANNER));
  const matchesIn = (text: string, pattern: RegExp): string[] =>
    Array.from(text.matchAll(pattern), (match) => match[2]);
  const declared = scripts.flatMap(({ text }) => matchesIn(text, DECLARATION));
  return scripts
    .flatMap(({ path, text }) => matchesIn(text, IMPORT).map((specifier) => ({ importer: path, specifier })))
    .filter(({ specifier }) => !declared.some((pattern) => fits(specifier, pattern)));
}

/** An import that has gone leaves a declaration that does no harm. */
export function mayChangeImports(path: string): boolean {
  if (!TYPED_SCRIPT.test(path)) return /\.(tk|py|json)$/.test(path);
  return existsSync(path) && readFileSync(path, "utf8").search(IMPORT) >= 0;
}

function scriptsUnder(folder: string, outDir: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (NOT_SOURCE.test(entry.name) || path === outDir) return [];
    return entry.isDirectory() ? scriptsUnder(path, outDir) : entry.isFile() && TYPED_SCRIPT.test(path) ? [path] : [];
  });
}

/** As TypeScript matches the name of an ambient module, in which one `*` stands for anything. */
function fits(specifier: string, pattern: string): boolean {
  const [start, end, ...more] = pattern.split("*");
  if (end === undefined) return specifier === pattern;
  return more.length === 0 && specifier.startsWith(start) && specifier.endsWith(end);
}
