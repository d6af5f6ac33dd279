// Damaged input must give a result or a located error, never a crash. TILEC_MUTANTS sets how many are tried.
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../fuzz/choices.js";
import { main } from "../../src/cli/main.js";
import { compile, dumpStages, load } from "../../src/driver/index.js";
import { CompileError, STAGES } from "../../src/ir/index.js";
import { DeviceError } from "../../src/runtime/errors.js";
import { contentsOf } from "../../src/runtime/files/array-file.js";
import { sourceOf } from "../../src/runtime/files/source.js";
import { safetensorsOf } from "../support/arrays.js";
import { CASES, fixedKernelOf } from "../support/conformance.js";
import { filesUnder, projectPath, readProjectFile, scratchFolder } from "../support/files.js";

const MUTANTS = Number(process.env.TILEC_MUTANTS ?? 600);
const TIME_LIMIT = MUTANTS * 1000;

const AWKWARD = [
  ...["", "0", "-1", "3", "1e999", "0.5", "4294967296", "99999999999999999999", "None", "True", "()", "[]", "''"],
  ...[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    ",",
    ":",
    "=",
    "*",
    "@",
    "%",
    "#",
    "\\",
    '"',
    "\n",
    "\t",
    "\0",
    "é",
    "💥",
  ],
  ...["constructor", "__proto__", "toString"],
];

const kindOf = (token = "") => token.slice(0, 1).replace(/[a-z]/i, "a").replace(/\d/, "0");

/** Each of these gets one to three edits, mostly of whole tokens, so that much of it gets past the lexer. */
function* mutantsOf<T extends { text: string }>(originals: readonly T[]): Generator<T> {
  const random = seededRandom(1);
  const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)];
  for (let count = 0; count < MUTANTS; count++) {
    const original = pick(originals);
    const tokens = original.text.match(/[%!-]?\w+|\s+|./gs) ?? [];
    for (let edits = pick([1, 1, 1, 2, 3]); edits > 0; edits--) {
      const at = Math.floor(random() * tokens.length);
      const sameKind = tokens.filter((token) => kindOf(token) === kindOf(tokens[at]));
      pick([
        () => tokens.splice(at, 1, pick(sameKind) ?? ""),
        () => tokens.splice(at, 1, pick(sameKind) ?? ""),
        () => tokens.splice(at, 1, pick(AWKWARD)),
        () => tokens.splice(at, 1, pick(AWKWARD)),
        () => tokens.splice(at, 0, pick(tokens) ?? ""),
        () => tokens.splice(at, pick([1, 2, 5, 20, Infinity])),
      ])();
    }
    yield { ...original, text: tokens.join("") };
  }
}

/** Fails with one example of each kind of crash. Some mutants must be taken and some refused, or they test little. */
async function expectNoCrash<T extends { text: string }>(
  originals: readonly T[],
  read: (mutant: T) => unknown,
  needsPlace = true,
) {
  const crashes = new Map<string, string>();
  let taken = 0;
  for (const mutant of mutantsOf(originals)) {
    try {
      await read(mutant);
      taken++;
    } catch (error) {
      if (error instanceof CompileError && (error.diagnostic.location || !needsPlace)) continue;
      if (error instanceof DeviceError && !needsPlace) continue;
      crashes.set(error.stack.split("\n").slice(0, 3).join("\n"), mutant.text);
    }
  }
  expect([...crashes].flat().join("\n\n")).toBe("");
  expect(taken).toBeGreaterThan(0);
  expect(taken).toBeLessThan(MUTANTS);
}

test("Python", { timeout: TIME_LIMIT }, async () => {
  const files = CASES.map((testCase) => ({
    testCase,
    text: readProjectFile("fixtures/conformance", testCase.name, "kernel.tk"),
  }));
  await expectNoCrash(files, ({ testCase, text }) => {
    const program = load(text, { fileName: "mutant.tk" });
    const { parameters, settings } = fixedKernelOf(testCase);
    const kernel = program.kernels.find(({ name }) => name === testCase.kernel);
    // With another name or other parameters, the flags would be at fault, and they have no place in the file.
    if (kernel?.parameters.map(({ name }) => name).join() !== parameters.map(({ name }) => name).join()) return;
    compile(kernel.with(settings), { emit: "views" });
  });
});

test("IR of every stage", { timeout: TIME_LIMIT }, async () => {
  const dumps = CASES.filter((_, index) => index % 6 === 0)
    .flatMap((testCase) => [...dumpStages(fixedKernelOf(testCase))])
    .filter(({ stage, contents }) => STAGES.includes(stage) && contents.length < 8000)
    .map(({ fileName, stage, contents }) => ({ fileName, stage, text: contents as string }));
  await expectNoCrash(dumps, ({ fileName, stage, text }) => {
    for (const kernel of load(text, { fileName }).kernels)
      compile(kernel, { emit: stage, target: fileName.includes("webgpu") ? "webgpu" : "wasm" });
  });
});

test("array files", { timeout: TIME_LIMIT }, async () => {
  const files = filesUnder("fixtures/conformance", ".npy")
    .map((path) => ({ text: readFileSync(projectPath(path), "latin1") }))
    .filter(({ text }) => text.length < 400);
  const archives = [
    readFileSync(projectPath("fixtures/arrays/compressed.npz")),
    safetensorsOf({ a: ["I8", [1, 2], Int8Array.of(1, 2)] }),
  ].map((bytes) => ({ text: bytes.toString("latin1") }));
  const readAll = ({ text }) => {
    for (const read of contentsOf(sourceOf("mutant", Buffer.from(text, "latin1"))).values()) read();
  };
  for (const samples of [files, archives]) await expectNoCrash(samples, readAll, false);
});

const COMMANDS = [
  "compile - --emit views -D BLOCK=64 --signature *fp32:16,*fp16,*fp32,i32 --num-warps 2",
  "compile - --emit wat --kernel add -D BLOCK=(4*4) --signature x_ptr=*i64,out_ptr=@x_ptr,n=7 --no-opt",
  "run - --target interp --grid cdiv(n,BLOCK),1 -D BLOCK=8 --arg x_ptr=randn:4x5 --arg y_ptr=@x_ptr --arg out_ptr=zeros:20:fp16 --arg n=20",
  "opt - --pass cse,dce",
  "list -",
];

test("flags", { timeout: TIME_LIMIT }, async () => {
  const source = Buffer.from(readProjectFile("examples/add.tk"));
  // A damaged flag may become `-o`, and write a file.
  process.chdir(scratchFolder());
  onTestFinished(() => process.chdir(projectPath()));
  await expectNoCrash(
    COMMANDS.map((text) => ({ text })),
    async ({ text }) => {
      let errors = "";
      const streams = {
        stdin: Readable.from([source]),
        stdout: { write() {} },
        stderr: { write: (data) => (errors += data) },
        env: {},
      };
      const status = await main(text.split(" "), streams);
      if (status > 2) throw new Error(errors);
      if (status > 0) throw new CompileError(errors);
    },
    false,
  );
});
