// `npm run build [-- STEP...]` writes dist/. Every package but `webgpu` is bundled in, so the command starts fast.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { inlineEmbedded } from "./embedded.mjs";
import { buildForBundlers } from "./lib/bundler-build.mjs";
import { COMMAND_LINE_BUNDLE, writeCodeCache } from "./lib/command-line.mjs";
import { pruneDeclarations } from "./lib/declarations.mjs";
import { encloseCompiler } from "./lib/enclosed-compiler.mjs";
import { licencesOf } from "./lib/licences.mjs";
import { node, root } from "./lib/process.mjs";

const dist = join(root, "dist");
const bundledFiles = [];

async function bundle(options) {
  const common = { absWorkingDir: root, bundle: true, format: "esm", target: "es2023", logLevel: "warning" };
  // esbuild prints its own errors.
  const plugins = [inlineEmbedded, ...(options.plugins ?? [])];
  const result = await build({ ...common, ...options, plugins, metafile: true }).catch(() => process.exit(1));
  bundledFiles.push(...Object.keys(result.metafile.inputs));
  return result;
}

let enclosing;

async function bundleForBrowsers(options) {
  enclosing ??= encloseCompiler(bundle);
  return bundle({ ...options, plugins: [await enclosing] });
}

const STEPS = {
  async node() {
    await bundle({
      platform: "node",
      entryPoints: ["src/index.ts", "src/node/vite.ts"],
      outbase: "src",
      outdir: "dist",
      splitting: true,
      chunkNames: "chunks/[name]-[hash]",
    });
    await bundle(COMMAND_LINE_BUNDLE);
    await writeCodeCache();
  },
  browser: () => bundleForBrowsers({ entryPoints: ["src/index.ts"], outdir: "dist/browser" }),
  bundler: () => buildForBundlers(bundleForBrowsers),
  playground: () =>
    bundle({
      entryPoints: {
        index: "playground/index.html",
        logo: "playground/logo.svg",
        style: "playground/styles/style.css",
        page: "playground/page/main.ts",
        worker: "playground/worker/main.ts",
      },
      outdir: "dist/playground",
      loader: { ".html": "copy", ".svg": "copy", ".woff2": "file", ".tk": "text" },
      minify: true,
    }),
  types() {
    node("node_modules/typescript/bin/tsc", ["--project", "tsconfig.build.json"]);
    pruneDeclarations(join(dist, "types"), ["index.d.ts", "node/vite.d.ts"]);
  },
  licences: () => writeFileSync(join(dist, "THIRD-PARTY-LICENSES.txt"), licencesOf(bundledFiles)),
};

const named = process.argv.slice(2);
const unknown = named.find((name) => !Object.hasOwn(STEPS, name));
if (unknown) {
  console.error(`error: no build step is called ${unknown}; the steps are ${Object.keys(STEPS).join(", ")}`);
  process.exit(2);
}

if (named.length === 0) rmSync(dist, { recursive: true, force: true });
for (const name of named.length > 0 ? named : Object.keys(STEPS)) await STEPS[name]();
