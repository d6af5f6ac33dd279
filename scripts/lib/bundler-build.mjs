// The library for an application's bundler. One file would be all or nothing, since loading the compiler builds its
// tables, which no bundler can prove harmless. So what src/index.ts imports stays in chunks that may be left out.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./process.mjs";

const folder = join(root, "dist/bundler");

/** These bypass the rest, so that a page can have them at once and fetch the compiler later, with `import()`. */
const WITHOUT_COMPILER = {
  "runtime/errors": ["DeviceError"],
  "runtime/numbers": ["cdiv"],
  "runtime/files/tensors": ["readTensor", "readTensors"],
};

export async function buildForBundlers(bundle) {
  const index = readFileSync(join(root, "src/index.ts"), "utf8");
  // An entry point ends a chunk.
  const parts = Array.from(index.matchAll(/ from "\.\/(.*)\.js"/g), ([, path]) => [`parts/${path}`, `src/${path}.ts`]);
  rmSync(folder, { recursive: true, force: true });
  await bundle({
    entryPoints: { library: "src/index.ts", ...Object.fromEntries(parts) },
    outdir: folder,
    splitting: true,
  });
  const direct = Object.entries(WITHOUT_COMPILER).map(([path, names]) => `{ ${names} } from "./parts/${path}.js"`);
  const exports = ['* from "./library.js"', ...direct].map((what) => `export ${what};\n`);
  writeFileSync(join(folder, "index.js"), exports.join(""));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", sideEffects: false }));
}
