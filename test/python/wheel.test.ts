import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectPath, scratchFolder } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { outputOf } from "../support/programs.js";
import { KERNEL, PROGRAM, PYTHON, pythonEnvironment } from "./support.js";

test.runIf(machineHas.python)("the wheel needs only Node", () => {
  const folder = scratchFolder({
    "program.py": PROGRAM,
    "enables.py": `import tilec\ntilec.enable(target="interp")\n${PROGRAM}`,
    "conftest.py": "import triton",
    "test_double.py": `${KERNEL}\ndef test_double():\n    assert doubled(2).tolist() == [0, 2]\n`,
  });
  const wheel = outputOf(process.execPath, [projectPath("scripts/wheel.mjs")], folder).trim();
  const env = { ...pythonEnvironment(), PYTHONPATH: join(folder, "site") };
  const python = (...words) => outputOf(PYTHON, words, folder, env);
  python("-m", "pip", "install", "--no-index", "--target", "site", wheel);

  expect(python("-m", "tilec", "--check", "program.py")).toBe("[0. 2. 4.]\n");
  expect(python("enables.py")).toBe("[0. 2. 4.]\n");
  expect(python("-m", "pytest", "--tilec", "--tilec-record=used.json", "-n", "1", "test_double.py")).toContain(
    "1 passed",
  );
  expect(JSON.parse(readFileSync(join(folder, "used.json"), "utf8")).variants).toMatchObject([
    { file: "test_double.py" },
  ]);
});
