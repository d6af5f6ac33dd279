// Damaged input gives a result or an error for the user, and never a fault in tilec.
import fc from "fast-check";
import { expect, test } from "vitest";
import { CompileError, findViolation, parseModule, printModule, SourceFile } from "../../src/ir/index.js";
import { dumpStages } from "../../src/jit/index.js";
import { CASES, kernelOf } from "../support/conformance.js";
import { enterFolder, tilec } from "./support.js";

/** Set MUTATIONS for a longer run. */
const RUNS = { numRuns: Number(process.env.MUTATIONS ?? 300), seed: 1, endOnFailure: true };
const ODD_PIECES = [
  "",
  "0",
  "-1",
  "1e999",
  "99999999999999999999",
  "__proto__",
  "é",
  "\0",
  "\n",
  ..."\"'%@*,:=(){}[]<>x.",
];

/** The pieces with a few of them replaced, by others of them or by odd ones. */
function mutationsOf(pieces: string[]) {
  const edit = fc.tuple(
    fc.noBias(fc.nat(pieces.length - 1)),
    fc.noBias(fc.oneof(fc.constantFrom(...pieces), fc.constantFrom(...ODD_PIECES))),
  );
  return fc.array(edit, { minLength: 1, maxLength: 2 }).map((edits) => {
    const changed = [...pieces];
    for (const [at, piece] of edits) changed[at] = piece;
    return changed.join("");
  });
}

const piecesOf = (text: string) => text.match(/[%\w.]+\s*|\W\s*/g);

test.each([
  "compile add.tk --emit views -D BLOCK=4 --signature x_ptr=*fp16:16,out_ptr=@x_ptr,n=i32 --num-warps 4 --limit maxComputeWorkgroupStorageSize=32768",
  "run add.tk --grid cdiv(n,BLOCK),1 -D BLOCK=(2+2) --arg n=6 --arg x_ptr=randn:2x3:fp16 --arg y_ptr=@x_ptr --arg out_ptr=zeros:6 --signature *fp16,*fp16,*fp32,i32",
  "explain add.tk --grid 2 -D BLOCK=4 --arg n=6 --arg y_ptr=ones:6:i8 --kernel add",
])("flags: %s", async (line) => {
  enterFolder();
  const [command, file, ...flags] = line.split(" ");
  const property = fc.asyncProperty(mutationsOf(piecesOf(flags.join(" "))), async (mutated) => {
    const target = command === "compile" ? "wasm" : "interp";
    const { status, stderr } = await tilec([command, file, "--target", target, ...mutated.split(" ")]);
    expect([0, 1, 2], stderr).toContain(status);
  });
  await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 2 });
});

const SAMPLES = ["softmax_online", "matmul_k_loop", "while_loops", "atomic_cas_xchg", "argmax_argmin_ties"];

test.each(SAMPLES)("IR: every stage of %s", (name) => {
  const dumps = [...dumpStages(kernelOf(CASES.find((each) => each.name === name)))];
  const texts = dumps.filter(({ stage }) => !stage.startsWith("w")).map(({ contents }) => contents);
  const property = fc.property(fc.oneof(...texts.map((text) => mutationsOf(piecesOf(text)))), (mutated) => {
    try {
      const module = parseModule(new SourceFile("in.ttir", mutated));
      expect(findViolation(module)).toBeUndefined();
      parseModule(new SourceFile("again.ttir", printModule(module)));
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      expect(error.diagnostic.location?.source.name, error.message).toBe("in.ttir");
    }
  });
  fc.assert(property, RUNS);
});
