import { describe, expect, test } from "vitest";
import { compile, dumpStages, load } from "../../src/driver/index.js";
import { STAGES } from "../../src/ir/index.js";
import { CASES, fixedKernelOf } from "../support/conformance.js";

describe.each(CASES.map((testCase) => [testCase.name, testCase]))("%s", (_, testCase) => {
  test("every dump parses back and prints the same", () => {
    const dumps = [...dumpStages(fixedKernelOf(testCase))].filter(({ stage }) => STAGES.includes(stage));
    // Two shared stages, and three for each target that takes the kernel.
    expect(dumps.length).toBe(testCase.refusedOn ? 5 : 8);
    for (const { fileName, contents, stage } of dumps) {
      expect(compile(load(contents, { fileName }).kernel(), { emit: stage }), fileName).toBe(contents);
    }
  });

  test("its ttir compiles to itself", () => {
    const ttir = compile(fixedKernelOf(testCase));
    expect(compile(load(ttir).kernel())).toBe(ttir);
  });
});
