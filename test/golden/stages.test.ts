// The stages of the main kernels, against fixtures/stages. `npm run golden` rewrites them.
import { cpSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { diff } from "../../src/cli/commands/diff.js";
import { Terminal } from "../../src/cli/terminal.js";
import { dumpStages, load } from "../../src/driver/index.js";
import { projectPath, readProjectFile, scratchFolder } from "../support/files.js";

const EARLY_STAGES = ["ttir", "views", "layout"];
const EVERY_STAGE = [...EARLY_STAGES, "vector", "low", "wat", "wgsl"];

/** Files of examples/. Only the smallest kernels keep their later stages, so that a diff can be read. */
const KERNELS = {
  add: [EVERY_STAGE, { constexprs: { BLOCK: 4 }, signature: "n=i32:16" }],
  softmax: [EVERY_STAGE, { constexprs: { BLOCK: 8 }, signature: "cols=8" }],
  layer_norm: [EARLY_STAGES, { constexprs: { BLOCK: 256 } }],
  matmul: [EARLY_STAGES, { constexprs: { BM: 16, BN: 16, BK: 8 } }],
  attention: [EARLY_STAGES, { constexprs: { DIM: 16, BM: 16, BN: 16 } }],
  block: [["array", "ttir"], { signature: "x=fp32[20,48],w=fp32[48,100],b=fp32[100],r=fp32[20,100]" }],
};

test.each(Object.keys(KERNELS))("%s", (name) => {
  const [stages, options] = KERNELS[name];
  const kernel = load(readProjectFile("examples", `${name}.tk`), { fileName: `${name}.tk` }).kernel();
  const texts = [...dumpStages(kernel, options)].filter(({ stage }) => stages.includes(stage));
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
