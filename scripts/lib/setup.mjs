import { statSync } from "node:fs";
import { join } from "node:path";
import { attempt, node, root } from "./process.mjs";

const modifiedAt = (path) => statSync(join(root, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Installs the packages, unless they are newer than the lockfile, and builds. */
export function installAndBuild() {
  if (modifiedAt("node_modules/.package-lock.json") < modifiedAt("package-lock.json")) {
    console.log("Installing packages");
    // npm is a batch file on Windows, which only a shell can start.
    if (!attempt("npm ci --ignore-scripts", [], { shell: true })) process.exit(1);
  }
  node("scripts/build.mjs");
}
