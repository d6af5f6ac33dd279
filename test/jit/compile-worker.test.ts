import { expect, test, vi } from "vitest";
import { aheadOfTime } from "../../src/driver/ahead-of-time.js";
import { compileUnit, unitOf } from "../../src/driver/lowering.js";
import { TARGET_KINDS, TARGETS } from "../../src/driver/targets.js";
import { CompileThread } from "../../src/jit/web/compile-thread.js";
import { answerTo } from "../../src/jit/web/compile-worker.js";
import { CASES, fixedKernelOf } from "../support/conformance.js";

vi.mock("#host", () => ({
  host: {
    startWorker: (_, { onMessage }) => ({
      post: (job) => onMessage(structuredClone(answerTo(structuredClone(job)))),
      terminate() {},
    }),
  },
}));

const thread = new CompileThread(() => "");

/** Text gives each value a name of its own, which shows in those of WGSL's variables. */
function withoutNames(kernel) {
  const names = [];
  const numbered = (name) => `v${names.includes(name) ? names.indexOf(name) : names.push(name) - 1}`;
  return { ...kernel, code: kernel.code?.replace(/\bv(\d|_)\w*/g, numbered) };
}

test.each(CASES)("$name comes back from the worker as if it were compiled here", async (testCase) => {
  const kernel = fixedKernelOf(testCase);
  const unit = () => unitOf(kernel, { ...aheadOfTime(kernel).variant, promises: {}, verify: false });
  for (const kind of TARGET_KINDS) {
    const outcomeOf = async (compile) => withoutNames(await compile(unit(), TARGETS[kind].portable));
    const [here, there] = await Promise.allSettled([outcomeOf(compileUnit), outcomeOf(thread.compile.bind(thread))]);
    expect(here.status).toBe(testCase.refusedOn?.[kind] ? "rejected" : "fulfilled");
    expect(there).toEqual(here);
  }
});
