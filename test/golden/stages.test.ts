// Every stage of the main kernels, against fixtures/stages. `npm run golden` rewrites them.
import { cpSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { diff } from "../../src/cli/commands/diff.js";
import { Terminal } from "../../src/cli/terminal.js";
import { dumpStages, load } from "../../src/driver/index.js";
import { projectPath, readProjectFile, scratchFolder } from "../support/files.js";

/** Files of examples/. The tiles are small, so that a diff stays readable. */
const KERNELS = {
  add: { BLOCK: 1024 },
  softmax: { BLOCK: 256 },
  layer_norm: { BLOCK: 256 },
  matmul: { BM: 16, BN: 16, BK: 8 },
  attention: { DIM: 16, BM: 16, BN: 16 },
};

test.each(Object.keys(KERNELS))("%s", (name) => {
  const kernel = load(readProjectFile("examples", `${name}.tk`), { fileName: `${name}.tk` }).kernel();
  const texts = [...dumpStages(kernel, { constexprs: KERNELS[name] })].filter(({ stage }) => stage !== "wasm");
  const fresh = scratchFolder(Object.fromEntries(texts.map(({ fileName, contents }) => [fileName, contents])));
  const golden = projectPath("fixtures/stages", name);
  if (expect.getState().snapshotState.snapshotUpdateState === "all") {
    rmSync(golden, { recursive: true, force: true });
    cpSync(fresh, golden, { recursive: true });
  }

  let report = "";
  const stdout = { write: (text) => (report += text) };
  const status = diff([golden, fresh], {}, new Terminal({ stdout, stderr: stdout, env: process.env }));
  if (status !== 0) expect.fail(`${report}\nIf the change is meant, run \`npm run golden\`.`);
});
