// `npm run build [-- STEP...]` writes dist/. Every package but `webgpu` is bundled in, so the command starts fast.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { inlineEmbedded } from "./embedded.mjs";
import { node, root } from "./lib/process.mjs";

const COMMON = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  target: "es2023",
  logLevel: "warning",
  plugins: [inlineEmbedded],
};

/** Commander is CommonJS, and asks for Node's own modules with `require`. */
const REQUIRE =
  'import { createRequire as __createRequire } from "node:module";\nconst require = __createRequire(import.meta.url);';

const present = (paths) => paths.filter((path) => existsSync(join(root, path)));

const STEPS = {
  node: () =>
    build({
      ...COMMON,
      platform: "node",
      entryPoints: present(["src/index.ts", "src/node/vite.ts", "src/cli/main.ts"]),
      outbase: "src",
      outdir: "dist",
      splitting: true,
      chunkNames: "chunks/[name]-[hash]",
      external: ["webgpu"],
      banner: { js: REQUIRE },
    }),
  browser: () =>
    build({ ...COMMON, platform: "browser", entryPoints: present(["src/index.ts"]), outdir: "dist/browser" }),
  types: () => node("node_modules/typescript/bin/tsc", ["--project", "tsconfig.build.json"]),
};

const named = process.argv.slice(2);
const unknown = named.filter((name) => !Object.hasOwn(STEPS, name));
if (unknown.length > 0) {
  console.error(`error: no build step is called ${unknown[0]}; the steps are ${Object.keys(STEPS).join(", ")}`);
  process.exit(2);
}

if (named.length === 0) rmSync(join(root, "dist"), { recursive: true, force: true });
try {
  for (const name of named.length > 0 ? named : Object.keys(STEPS)) await STEPS[name]();
} catch (error) {
  // esbuild has already printed its own errors.
  if (!error.errors) throw error;
  process.exit(1);
}
