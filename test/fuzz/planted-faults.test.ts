// Shows that the fuzzer can fail: each test breaks one pass, and expects a wrong result to be found and shrunk.
import { expect, onTestFinished, test, vi } from "vitest";
import { Comparison, type Configuration } from "../../fuzz/compare.js";
import { type Generated, generate } from "../../fuzz/generate/index.js";
import { shrink } from "../../fuzz/shrink.js";
import { passesFor } from "../../src/driver/pipeline.js";
import { arith, Builder, type Module, type Op, type OpDef, scf, view } from "../../src/ir/index.js";

interface Fault {
  readonly pass: string;
  readonly mistake: string;
  readonly on: Configuration;
  readonly op: OpDef;
  /** Applied to each such op that the pass leaves. */
  spoil(op: Op, builder: Builder): void;
}

const FAULTS: Fault[] = [
  {
    pass: "raise-windows",
    mistake: "ends each mask one lane early",
    on: "wasm-strict",
    op: view.Window,
    spoil: (op, builder) =>
      op.setOperand(1, builder.binary(arith.MaxSI, builder.sub(op.operands[1], 1), op.operands[0])),
  },
  {
    pass: "raise-views",
    mistake: "drops the mask of a store",
    on: "wasm-strict",
    op: view.Store,
    spoil: (op) => op.setOperands(op.operands.slice(0, 2)),
  },
  {
    pass: "carry-scalars",
    mistake: "skips the first trip of a loop",
    on: "wasm-strict",
    op: scf.For,
    spoil: (op, builder) => op.setOperand(0, builder.add(op.operands[0], op.operands[2])),
  },
  {
    pass: "widen-narrow-ints",
    mistake: "extends signed values with zeros",
    on: "wasm-relaxed",
    op: arith.ShRSI,
    spoil(op, builder) {
      const [shifted, count] = op.operands;
      if (shifted.definedBy(arith.ShLI)) op.replaceWith([builder.binary(arith.ShRUI, shifted, count)]);
    },
  },
];

function plant({ pass: name, op: def, spoil }: Fault): void {
  const pass = passesFor().get(name);
  const { run } = pass;
  vi.spyOn(pass, "run").mockImplementation((module: Module) => {
    run(module);
    for (const op of module.body.opsOf(def)) spoil(op, Builder.before(op));
  });
}

/** On devices of its own, which have no code from before in their caches. */
function mismatchFinder(on: Configuration) {
  const comparison = new Comparison();
  onTestFinished(() => comparison.close());
  return async ({ sample }: Generated) =>
    (await comparison.check(sample, [on])).failures.some(({ kind }) => kind === "mismatch");
}

test.each(FAULTS)("finds that $pass $mistake", async (fault) => {
  onTestFinished(() => void vi.restoreAllMocks());
  plant(fault);
  const isWrong = mismatchFinder(fault.on);
  let seed = 1;
  while (!(await isWrong(generate(seed)))) expect(++seed).toBeLessThan(60);

  const small = await shrink(generate(seed), isWrong);
  expect(small.sample.source.length, small.sample.source).toBeLessThan(700);
  vi.restoreAllMocks();
  expect(await mismatchFinder(fault.on)(small)).toBe(false);
});
