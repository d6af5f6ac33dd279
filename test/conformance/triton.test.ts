import { test } from "vitest";
import { compile } from "../../src/driver/index.js";
import { hasTriton } from "../python/support.js";
import { CASES, kernelOf } from "../support/conformance.js";
import { expectTritonAccepts } from "../support/triton.js";

test.runIf(hasTriton)("Triton accepts the ttir of every conformance case", () => {
  const dumps = CASES.map((testCase) => {
    const kernel = kernelOf(testCase);
    // Ahead of time, a heuristic has no arguments to look at.
    const constexprs = Object.fromEntries(kernel.definition.heuristics.map((name) => [name, 64n]));
    return [`${testCase.name}.ttir`, compile(kernel.with({ constexprs }), { emit: "ttir" })];
  });
  expectTritonAccepts(dumps);
});
