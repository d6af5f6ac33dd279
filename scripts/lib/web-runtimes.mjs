// The libraries that examples/custom-op works beside. At 200 MB, they are no part of `npm install`.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { attempt, root } from "./process.mjs";

export const WEB_RUNTIMES = join(root, ".cache", "web-runtimes");

/** The folder in which they are installed, or undefined. */
export function findOrInstallWebRuntimes() {
  const wanted = readFileSync(join(root, "examples/custom-op/package.json"), "utf8");
  const installed = join(WEB_RUNTIMES, "installed.json");
  if (existsSync(installed) && readFileSync(installed, "utf8") === wanted) return WEB_RUNTIMES;
  mkdirSync(WEB_RUNTIMES, { recursive: true });
  writeFileSync(join(WEB_RUNTIMES, "package.json"), wanted);
  if (!attempt("npm install --ignore-scripts --no-package-lock", [], { cwd: WEB_RUNTIMES, shell: true }))
    return undefined;
  writeFileSync(installed, wanted);
  return WEB_RUNTIMES;
}
