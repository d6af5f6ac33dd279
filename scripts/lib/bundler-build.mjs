// The library for an application's bundler. One file would be all or nothing, since loading the compiler builds its
// tables, which no bundler can prove harmless. So what src/index.ts imports stays in chunks that may be left out.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./process.mjs";

const folder = join(root, "dist/bundler");
/** An entry point ends a chunk. The files that esbuild writes for those below are of no use. */
const UNUSED = "entries";

export async function buildForBundlers(bundle) {
  const index = readFileSync(join(root, "src/index.ts"), "utf8");
  const parts = Array.from(index.matchAll(/ from "\.\/(.*)\.js"/g), ([, path]) => [
    `${UNUSED}/${path}`,
    `src/${path}.ts`,
  ]);
  rmSync(folder, { recursive: true, force: true });
  await bundle({
    entryPoints: { index: "src/index.ts", ...Object.fromEntries(parts) },
    outdir: folder,
    splitting: true,
  });
  rmSync(join(folder, UNUSED), { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", sideEffects: false }));
}
