import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { ImportResolver } from "../frontend/api.js";

/**
 * Finds imported files on disk. An absolute import is looked for beside the importing file, then in `includeDirs`,
 * then in the folders above the importing file, where the root of its own package is.
 */
export function diskResolver(includeDirs: readonly string[] = []): ImportResolver {
  const names = new Map<string, string>();
  return (path, importer) => {
    const home = dirname(importer);
    const folders = path.startsWith(".") ? [home] : [home, ...includeDirs, ...packageRoots(home, path)];
    const found = folders.map((folder) => join(folder, path)).find(isFile);
    if (found === undefined) return undefined;
    const fileName = names.get(resolve(found)) ?? found;
    names.set(resolve(found), fileName);
    return { fileName, source: readFileSync(found) };
  };
}

/** The parents of those folders around `home` that are Python packages, or are named like the start of `path`. */
function packageRoots(home: string, path: string): string[] {
  const [top] = path.split("/");
  const roots: string[] = [];
  for (let folder = resolve(home); dirname(folder) !== folder; folder = dirname(folder)) {
    const parent = dirname(folder);
    if (folder !== join(parent, top) && !existsSync(join(folder, "__init__.py"))) continue;
    roots.push(isAbsolute(home) ? parent : relative(".", parent));
  }
  return roots;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
