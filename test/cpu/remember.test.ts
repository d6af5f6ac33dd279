// A tile that a batch keeps for later programs must be the one that they would have computed.
import fc from "fast-check";
import { expect, test } from "vitest";
import { lowerKernel } from "../../src/driver/index.js";
import { variantOf } from "../../src/driver/options.js";
import { launchPromises } from "../../src/driver/variant.js";
import { cpu } from "../../src/ir/index.js";
import { kernelOf, testDevice } from "../jit/support.js";
import { expectAsInterpreted, pattern } from "./support.js";

const kernelWith = (body) => `@triton.jit
def k(x, y, out, n):
    i = tl.program_id(0) * 32 + tl.arange(0, 32)
    ${body}`;
const storing = (term) => kernelWith(`tl.store(out + i, tl.load(y + i) + ${term})`);
const power = (index, more = "") => `tl.exp2(tl.load(x + ${index}${more}))`;

const KEPT = {
  "the same in every program": storing(power("tl.arange(0, 32)")),
  "a remainder": storing(power("i % 48")),
  "a quotient and a remainder": storing(power("i % 6 + i // 6 % 7 * 6")),
  "a shift and a mask": storing(power("((i * 3 >> 1) & 127)")),
  "an index that falls": storing(power("(9000000 - i) % 40")),
  "a mask that ends early": storing(power("i % 48", ", i < n, 3")),
  "a mask that starts late": storing(power("i % 48", ", i >= n, 3")),
  "a scalar phase": storing(power("tl.program_id(0) % 5 * 7 + tl.arange(0, 32)")),
  "two tiles, one from the other": kernelWith(`first = ${power("i % 48")}
    tl.store(out + i, (tl.load(y + i) + first) * tl.exp2(tl.floor(first) % 4))`),
  "one form for each trip": kernelWith(`total = tl.load(y + i)
    for outer in range(3, 9, 2):
        for inner in range(0, 128, 64):
            total = total * 2 + ${power("i % 48 + outer + inner")}
    tl.store(out + i, total)`),
  "a branch that some programs take": kernelWith(`if tl.program_id(0) * 32 > n:
        tl.store(out + i, tl.load(y + i) + ${power("i % 48")})`),
  "a tile from outside a loop, and one within": kernelWith(`first, total = ${power("i % 48")}, tl.load(y + i)
    for j in range(3):
        total += tl.exp2(tl.floor(first) % 4 + j)
    tl.store(out + i, total)`),
  "rows and columns": kernelWith(`at = i[:, None] + tl.arange(0, 4)[None, :] * 7
    tl.store(out + i, tl.sum(tl.load(y + at % 1024) * ${power("at % 24")}, 1))`),
};

const NOT_KEPT = {
  "an index that never comes again": storing(power("i")),
  "a dividend that may be negative": storing(power("(i - n) % 48 + 48")),
  "a divisor that is an argument": storing(power("i % n")),
  "another axis of the grid": storing(power("i % 48 + tl.program_id(1) * 0 + tl.program_id(2)")),
  "an array that the kernel writes": kernelWith(`tl.store(out + i, ${power("i % 48")})
    tl.store(x + 64 + i % 512, 1.0)`),
  "a mask that differs in every program": storing(power("i % 48", ", tl.arange(0, 32) <= tl.program_id(0), 3")),
  "a bit far up in an i64": storing(power("i % 2 + (((tl.program_id(0).to(tl.int64) << 45) & 2**49) != 0)")),
  "gains that a double cannot tell apart": kernelWith(`id = tl.program_id(0).to(tl.int64)
    slow = id // 3 * 2702159776422293 - id // 5 * 4503599627370488
    tl.store(out + i, ${power("tl.arange(0, 32) + (slow & 7)")})`),
  "a cheap step from a costly tile outside its loop": kernelWith(`first, total = ${power("i % 48")}, tl.load(y + i)
    for j in range(3):
        total += first * j
    tl.store(out + i, total)`),
  "a loop of unknown length": kernelWith(`total = tl.load(y + i)
    for start in range(0, n, 128):
        total += ${power("i % 48 + start")}
    tl.store(out + i, total)`),
};

/** The layout stage as a launch of a small grid has it. */
function keeps(source) {
  const [kernel, variant] = variantOf(kernelOf(source), {});
  const launched = { ...variant, promises: launchPromises(kernel.definition, 2 ** 16) };
  return lowerKernel(kernel, "layout", { target: "wasm", variant: launched }).body.opsOf(cpu.BatchIndex).length > 0;
}

test.each(Object.entries({ ...KEPT, ...NOT_KEPT }))("%s", async (name, source) => {
  expect(keeps(source)).toBe(name in KEPT);
  await expectAsInterpreted(source, { grid: [64], length: 2048 }, { n: 2000 }, { n: 333 });
});

const STEPS = [
  ...[3, 6, 16, 24].flatMap((size) => [`X % ${size}`, `X // ${size}`]),
  ...["X * 3", "X * -2", "X * 40000000", "X + 5", "X - 40", "9000000 - X", "X << 2", "X >> 3", "X & 63", "X & 40"],
  ...["int8", "int16", "uint32", "int64"].map((type) => `X.to(tl.${type}).to(tl.int32)`),
];

test("a tile at any index is kept rightly, or not at all", async () => {
  const { index } = fc.letrec((tie) => ({
    index: fc.oneof(
      { maxDepth: 4, depthSize: "xlarge" },
      fc.constantFrom("i", "tl.program_id(0)"),
      {
        weight: 6,
        arbitrary: fc.tuple(fc.constantFrom(...STEPS), tie("index")).map(([step, x]) => step.replace("X", `(${x})`)),
      },
      {
        weight: 2,
        arbitrary: fc
          .tuple(tie("index"), fc.constantFrom("+", "-", "*"), tie("index"))
          .map(([a, op, b]) => `(${a}) ${op} (${b})`),
      },
    ),
  }));
  let kept = 0;
  for (const text of fc.sample(index, { seed: 1, numRuns: 48 })) {
    const source = storing(power(`tl.arange(0, 32) + ((${text}) & 15)`));
    if (!keeps(source)) continue;
    kept++;
    await expectAsInterpreted(source, { grid: [64], length: 2048 }, { n: 0 });
  }
  expect(kept).toBeGreaterThan(8);
});

test("the rows of a grid may have any length", async () => {
  const source = kernelWith(`tl.store(out + tl.program_id(1) * 160 + i, ${power("i % 48", ", i < n, 1")})`);
  await expectAsInterpreted(source, { grid: [5, 6] }, { n: 160 }, { n: 130 });
});

test.each([1, 2])("nothing is kept from one launch to the next, on %d threads", async (threads) => {
  const [device, kernel] = [await testDevice("wasm", { threads }), kernelOf(KEPT["a remainder"])];
  const programs = 30000;
  const [y, out] = [0, 1].map(() => device.zeros(32 * programs));
  for (const seed of [1, 2]) {
    const exponents = pattern(48, seed);
    await device.launch(kernel, [programs], { x: device.tensor(exponents), y, out, n: 0 });
    expect((await out.read()).findIndex((value, i) => value !== 2 ** exponents[i % 48])).toBe(-1);
  }
});
