import { describe, expect, test } from "vitest";
import { filesUnder, projectPath } from "./support/files.js";
import { machineHas } from "./support/machine.js";
import { outputOf } from "./support/programs.js";

const scripts = filesUnder("examples", ".tk").map((kernels) => kernels.replace(/\.tk$/, ".mjs"));

for (const target of ["wasm", "webgpu"]) {
  describe.runIf(target === "wasm" || machineHas.webgpu)(target, () => {
    // Each script compares every value with plain JavaScript, and throws at a wrong one.
    test.each(scripts)("%s", (script) => {
      expect(outputOf(process.execPath, [script, target], projectPath())).toMatch(/all [1-9]\d* values are right/);
    });
  });
}
