// The command line in the form that bin/load.js starts: one script, with V8's bytecode beside it.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cachePath, loadCommandLine } from "../../bin/load.js";
import { root } from "./process.mjs";

/** A script can call `import()` only through a function that it is given. */
const givenImport = {
  name: "given-import",
  setup(build) {
    build.onLoad({ filter: /import-package\.ts$/ }, () => ({ contents: "export const importPackage = importModule;" }));
  },
};

export const COMMAND_LINE_BUNDLE = {
  platform: "node",
  entryPoints: ["src/cli/main.ts"],
  outdir: "dist/cli",
  format: "iife",
  globalName: "commandLine",
  banner: { js: '(function (require, scriptUrl, importModule) {"use strict";' },
  footer: { js: "return commandLine; })" },
  define: { "import.meta.url": "scriptUrl" },
  // Names stay, so that a stack trace can be read.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "none",
  plugins: [givenImport],
};

/** V8 compiles a function when it is first called, so the cache holds what these commands use. */
const REHEARSALS = ["wasm", "wgsl", "ttir"].flatMap((stage) => [
  ["softmax.tk", "--emit", stage, "-D", "BLOCK=1024"],
  ["matmul.tk", "--emit", stage],
]);

export async function writeCodeCache() {
  rmSync(cachePath, { force: true });
  const { main, script } = loadCommandLine();
  const discard = { write() {} };
  for (const [file, ...flags] of REHEARSALS) {
    await main(["compile", join(root, "examples", file), ...flags, "-o", "-"], {
      stdout: discard,
      stderr: discard,
      env: {},
    });
  }
  writeFileSync(cachePath, script.createCachedData());
}
