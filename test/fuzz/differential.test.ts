// A short run of the fuzzer, with the verifier on. `npm run fuzz` is the long one.
import { afterAll, describe, expect, test, vi } from "vitest";
import { Comparison, configurationsOf, kernelOf } from "../../fuzz/compare.js";
import { generate } from "../../fuzz/generate/index.js";
import { parseSample } from "../../fuzz/sample.js";
import { findPython } from "../../scripts/lib/python.mjs";
import { compile, dumpStages, load } from "../../src/driver/index.js";
import { STAGES } from "../../src/ir/index.js";
import { filesUnder, readProjectFile } from "../support/files.js";
import { machineHas } from "../support/machine.js";

const comparison = new Comparison({ verify: true });
afterAll(() => comparison.close());

const seeds = (count: number, first = 1) => Array.from({ length: count }, (_, index) => first + index);

describe.each([
  ["wasm", seeds(40), true],
  // A software adapter takes many seconds over a long shader, and these seeds give short ones.
  ["webgpu", seeds(10, 14), machineHas.webgpu],
])("on %s", (target, chosen, isRunnable) => {
  const expectAgreement = async (sample) => {
    const { failures } = await comparison.check(sample, configurationsOf(target));
    expect(failures, sample.source).toEqual([]);
  };

  test.runIf(isRunnable).each(chosen)("seed %i agrees with the interpreter", (seed) =>
    expectAgreement(generate(seed).sample),
  );

  test.runIf(isRunnable).each(filesUnder("fixtures/fuzz", ".tk"))("%s, which once failed, agrees too", (path) =>
    expectAgreement(parseSample(readProjectFile(path))),
  );
});

describe.each([
  ["wasm", seeds(30), true],
  ["webgpu", seeds(6), machineHas.webgpu],
  ["numpy", seeds(30), machineHas.python],
])("a function of arrays on %s", (target, chosen, isRunnable) => {
  test.runIf(isRunnable).each(chosen)("seed %i agrees with its unfused form in the interpreter", async (seed) => {
    vi.stubEnv("PYTHON", findPython());
    const { sample } = generate(seed, { functions: true });
    expect((await comparison.check(sample, configurationsOf(target))).failures, sample.source).toEqual([]);
  });
});

test.each([{}, { functions: true }])("replaying the decisions gives the same source, with %o", (options) => {
  for (const { record, sample } of seeds(50).map((seed) => generate(seed, options)))
    expect(generate(record, options).sample).toEqual(sample);
});

test.each(seeds(10))("every dump of seed %i parses back and prints the same", (seed) => {
  const dumps = [...dumpStages(kernelOf(generate(seed).sample))].filter(({ stage }) => STAGES.includes(stage));
  expect(dumps.length).toBeGreaterThanOrEqual(5);
  for (const { fileName, contents, stage } of dumps) {
    expect(compile(load(contents, { fileName }).kernel(), { emit: stage }), fileName).toBe(contents);
  }
});
