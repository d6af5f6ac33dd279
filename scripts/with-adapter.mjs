// Runs a Node script where WebGPU has an adapter, a software one if need be: `node scripts/with-adapter.mjs SCRIPT ...`
// With `--naga` among its arguments, it runs under Deno.
import { findOrInstallDeno } from "./lib/deno.mjs";
import { attempt } from "./lib/process.mjs";
import { findOrInstallAdapter } from "./lib/vulkan.mjs";

const words = process.argv.slice(2);
const command = words.includes("--naga") ? findOrInstallDeno() : [process.execPath];
if (!command) {
  console.error("error: --naga needs Deno, which could not be installed. Install micromamba, and try again.");
  process.exit(1);
}
const [program, ...args] = [...command, ...words.filter((word) => word !== "--naga")];
process.exitCode = attempt(program, args, { env: { ...process.env, ...findOrInstallAdapter() } }) ? 0 : 1;
