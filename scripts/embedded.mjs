// Parts of the runtime that tilec needs as text (see src/runtime/embedded.d.ts). Code that runs from src/, as the tests
// do, calls these functions. A bundle takes the plugin at the end, which puts their results in their place.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { root } from "./lib/process.mjs";

const once = (compute) => {
  let value;
  return () => (value ??= compute());
};

const read = (path) => readFileSync(join(root, path), "utf8");

function bundle(entry, options) {
  const { buildSync } = createRequire(import.meta.url)("esbuild");
  const common = { absWorkingDir: root, bundle: true, minify: true, write: false, format: "iife", target: "es2023" };
  return buildSync({ ...common, entryPoints: [entry], ...options }).outputFiles[0].text.trim();
}

/** A module whose functions give what these give now. */
const frozen = (functions) =>
  Object.entries(functions)
    .map(([name, compute]) => `export const ${name} = () => ${JSON.stringify(compute())};`)
    .join("\n");

export const workerScript = once(() => bundle("src/runtime/wasm/worker.ts"));

export const standaloneRuntime = once(() => {
  const alias = { "#embedded": `data:text/javascript,${encodeURIComponent(frozen({ workerScript }))}` };
  return `(()=>{${bundle("src/runtime/module/standalone.ts", { alias, globalName: "runtime" })}return runtime})()`;
});

export const standaloneTypes = once(() => {
  const [dtype] = read("src/abi/types.ts").match(/^export type DType =[^;]*;/m);
  const [, declarations] = read("src/runtime/api.ts").split(/^import .*$/m);
  return dtype + declarations;
});

export const releaseId = once(() => {
  const files = readdirSync(join(root, "src"), { recursive: true }).filter((name) => /\.\w+$/.test(name));
  const texts = files.sort().map((name) => read(join("src", name)));
  return createHash("sha256").update(texts.join("\0")).digest("hex").slice(0, 16);
});

export const inlineEmbedded = {
  name: "inline-embedded",
  setup(build) {
    build.onResolve({ filter: /^#embedded$/ }, ({ path }) => ({ path, namespace: "embedded" }));
    build.onLoad({ filter: /./, namespace: "embedded" }, () => ({
      contents: frozen({ workerScript, standaloneRuntime, standaloneTypes, releaseId }),
    }));
  },
};
