// `npm run fuzz [-- ARGUMENTS]` bundles the fuzzer with the compiler as it is now, and runs it.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { inlineEmbedded } from "./embedded.mjs";
import { root } from "./lib/process.mjs";

const outdir = join(root, "node_modules/.cache/fuzz");
await build({
  absWorkingDir: root,
  entryPoints: ["fuzz/main.ts", "fuzz/worker.ts"],
  outdir,
  bundle: true,
  platform: "node",
  format: "esm",
  external: ["commander", "webgpu"],
  plugins: [inlineEmbedded],
});
await import(pathToFileURL(join(outdir, "main.js")));
