// Running programs in a way that suits Linux, macOS and Windows. Needs no installed package.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** Runs a program at the project's root, with its output on the terminal. Returns whether it succeeded. */
export function attempt(program, args, options = {}) {
  return spawnSync(program, args, { cwd: root, stdio: "inherit", ...options }).status === 0;
}

/** Runs a Node script, and ends this process if it fails. */
export function node(script, args = [], options = {}) {
  if (!attempt(process.execPath, [script, ...args], options)) process.exit(1);
}

/** The full path of the first of these programs that is on the PATH. */
export function findOnPath(names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const suffix = process.platform === "win32" ? ".exe" : "";
  return names.flatMap((name) => folders.map((folder) => join(folder, name + suffix))).find(existsSync);
}
