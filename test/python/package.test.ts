// The Python package's own tests, in python/tests.
import { describe, expect, test } from "vitest";
import { projectPath } from "../support/files.js";
import { machineHas } from "../support/machine.js";
import { hasTriton, pythonEnvironment, tilecPython } from "./support.js";

function expectToPass(target: string, triton: boolean, files: string[] = []) {
  const words = ["--target", target, "-m", "pytest", "-q", "-p", "no:cacheprovider", ...files];
  const { status, output } = tilecPython(words, projectPath("python/tests"), pythonEnvironment({ triton }));
  expect(output).toMatch(/\d+ passed/);
  expect(status, output).toBe(0);
}

/** The others do not depend on the target. */
const ON_EVERY_TARGET = ["test_arrays.py", "test_arguments.py", "test_faults.py", "test_functions.py"];

describe.runIf(machineHas.python)("pytest", () => {
  test("with no Triton", () => expectToPass("wasm", false));
  test.runIf(hasTriton)("beside real Triton", () => expectToPass("wasm", true));
  test("on the interpreter", () => expectToPass("interp", false, ON_EVERY_TARGET));
  test.runIf(machineHas.webgpu)("on WebGPU", () => expectToPass("webgpu", false, ON_EVERY_TARGET));
});
