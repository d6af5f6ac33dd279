import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

/** A path inside the project. */
export function projectPath(...parts: string[]): string {
  return join(fileURLToPath(new URL("../..", import.meta.url)), ...parts);
}

export function readProjectFile(...parts: string[]): string {
  return readFileSync(projectPath(...parts), "utf8");
}

/** The files at any depth under a folder of the project, as sorted paths from the root with forward slashes. */
export function filesUnder(folder: string, ending: string): string[] {
  const names = readdirSync(projectPath(folder), { recursive: true, encoding: "utf8" });
  return names.flatMap((name) => (name.endsWith(ending) ? [`${folder}/${name.replaceAll(sep, "/")}`] : [])).sort();
}

/** A new folder with these files in it, removed when the current test ends. */
export function scratchFolder(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(tmpdir(), "tilec-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
