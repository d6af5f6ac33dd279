import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";

/** Removes the declaration files of a folder that its entry points do not lead to, and the folders left empty. */
export function pruneDeclarations(folder, entryPoints) {
  const reached = new Set(entryPoints.map((entry) => join(folder, entry)));
  for (const file of reached) {
    for (const [, stem] of readFileSync(file, "utf8").matchAll(/"(\.\.?\/[^"]+)\.js"/g)) {
      reached.add(resolve(file, "..", `${stem}.d.ts`));
    }
  }
  const deepestFirst = readdirSync(folder, { recursive: true }).sort().reverse();
  for (const path of deepestFirst.map((name) => join(folder, name))) {
    const needed = statSync(path).isDirectory() ? readdirSync(path).length > 0 : reached.has(path);
    if (!needed) rmSync(path, { recursive: true });
  }
}
