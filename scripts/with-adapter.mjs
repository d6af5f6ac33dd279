// Runs a Node script where WebGPU has an adapter, a software one if need be: `node scripts/with-adapter.mjs SCRIPT ...`
import { node } from "./lib/process.mjs";
import { findOrInstallAdapter } from "./lib/vulkan.mjs";

const [script, ...args] = process.argv.slice(2);
node(script, args, { env: { ...process.env, ...findOrInstallAdapter() } });
