// Deno's WebGPU compiles WGSL with naga, as Firefox does.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installFromCondaForge } from "./conda.mjs";
import { root } from "./process.mjs";

const folder = join(root, ".cache", "deno");
const deno = join(folder, process.platform === "win32" ? "Library/bin/deno.exe" : "bin/deno");

/** The command that runs a Node script under Deno, or undefined. */
export function findOrInstallDeno() {
  if (!existsSync(deno)) installFromCondaForge("Deno", folder, ["deno=2.8"]);
  return existsSync(deno) ? [deno, "run", "--allow-all", "--no-lock"] : undefined;
}
