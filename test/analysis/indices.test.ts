import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { divisorOver, IndexAnalysis } from "../../src/analysis/index.js";
import { interpret } from "../../src/backends/interp/index.js";
import { load, lowerKernel } from "../../src/driver/index.js";
import { lower } from "../../src/driver/pipeline.js";
import { tt } from "../../src/ir/index.js";

const [LANES, PROGRAMS] = [64, 4];

/** A kernel that stores `expression` for each program, and the tile that it stores. */
function storing(expression, { before = "", maxPrograms = PROGRAMS } = {}) {
  const source = `
@triton.jit
def k(out, n, m):
    pid = tl.program_id(0)
    lanes = tl.arange(0, ${LANES})
    i = pid * ${LANES} + lanes
${before.replace(/^/gm, "    ")}
    tl.store(out + i, (${expression}).to(tl.int64))
`;
  const module = lowerKernel(load(source).kernel("k").with({ signature: "*i64,i32:16,i32" }), "ttir", {});
  module.attrs = { ...module.attrs, maxPrograms: maxPrograms ?? undefined };
  return { module, tile: module.body.opsOf(tt.Store)[0].named.value };
}

describe("runs", () => {
  const runOf = (expression, options, analysisOptions?) => {
    const { module, tile } = storing(expression, options);
    return new IndexAnalysis(module, analysisOptions).run(tile, 0);
  };

  test.each([
    ["i", 64, 1],
    ["i % 32", 32, 1],
    ["i // 32", 32, 0],
    ["i % 24", 8, 1],
    ["i // 24 % 7", 8, 0],
    ["i % 32 + 288 * (i // 32 % 49)", 32, 1],
    ["(i + 4) % 32", 4, 1],
    ["(i + 3) % 32", 1, 0],
    ["i % 49", 1, 0],
    ["i % n", 16, 1],
    ["i % m", 1, 0],
    ["3 * (i & 15)", 16, 3],
    ["(i - 64) >> 3", 8, 0],
    ["i % 56 < 48", 8, 0],
    ["i % 56 <= 48", 1, 0],
    ["i.to(tl.int64) % 96", 32, 1],
    ["(i - 64) % 32", 1, 0],
    ["(i + n) // 16", 1, 0],
    ["(i + n).to(tl.uint32) // 16", 16, 0],
  ])("%s comes in runs of %i, with a step of %i", (expression, length, step) => {
    expect(runOf(expression, {})).toEqual({ length, step });
  });

  test("a grid of any size may take the index below zero, where runs are only likely", () => {
    expect(runOf("i % 32", { maxPrograms: null }).length).toBe(1);
    expect(runOf("i % 32", { maxPrograms: null }, { ignoreSigns: true }).length).toBe(32);
  });

  test("a carried tile keeps what each trip keeps", () => {
    expect(runOf("j & 31", { before: "j = i\nfor _ in range(m):\n    j += 8" })).toEqual({ length: 8, step: 1 });
  });
});

describe("a random index", () => {
  const constant = fc.constantFrom(
    1,
    2,
    3,
    4,
    7,
    8,
    15,
    16,
    24,
    31,
    32,
    48,
    64,
    96,
    100,
    2 ** 24,
    2 ** 30,
    2 ** 31 - 8,
  );
  const { index } = fc.letrec((tie) => {
    const join = (...parts) =>
      fc
        .tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part)))
        .map((all) => all.join(""));
    const [inner, operand] = [tie("index"), fc.oneof(constant, constant, fc.constantFrom("n", "m", "pid"))];
    const comparison = join(
      "(",
      inner,
      fc.constantFrom(" < ", " <= ", " > ", " >= ", " == "),
      fc.oneof(operand, inner),
      ")",
    );
    return {
      index: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom("i", "i", "lanes", "(-i)", "(i + n)", "carried", "tl.trans(i.reshape(8, 8)).reshape(64)"),
        join("(", inner, fc.constantFrom(" + ", " - ", " * ", " & ", " | ", " ^ "), fc.oneof(operand, inner), ")"),
        {
          arbitrary: join("(", inner, fc.constantFrom(" // ", " % "), fc.oneof(constant, fc.constant("(n | 16)")), ")"),
          weight: 3,
        },
        join("(", inner, fc.constantFrom(" << ", " >> "), fc.nat(6), ")"),
        join(
          inner,
          fc.constantFrom(".to(tl.int64)", ".to(tl.int32)", ".to(tl.int8).to(tl.int32)", ".to(tl.uint32).to(tl.int64)"),
        ),
        join(
          "(",
          inner,
          ".to(tl.uint32)",
          fc.constantFrom(" // ", " % ", " >> "),
          fc.constantFrom(3, 4, 8, 24),
          ").to(tl.int32)",
        ),
        join("tl.", fc.constantFrom("minimum(", "maximum("), inner, ", ", operand, ")"),
        join("tl.where(", comparison, ", ", inner, ", ", inner, ")"),
        join(comparison, ".to(tl.int32)"),
      ),
    };
  });
  const before = "carried = i\nfor trip in range(0, 24, 8):\n    carried = carried % 96 + trip";
  const scalars = fc.tuple(
    fc.constantFrom(0, 16, -32, 48, 2 ** 31 - 16, -(2 ** 31)),
    fc.integer({ min: -70, max: 70 }),
  );
  const valuesOf = (module, [n, m]) => {
    const out = new BigInt64Array(LANES * PROGRAMS);
    interpret(module, { grid: [PROGRAMS], args: [new Uint8Array(out.buffer), n, m] });
    return [...out];
  };
  const options = { seed: 1, numRuns: 300 };

  test("has all that is claimed for it", () => {
    const property = fc.property(index, scalars, (expression, args) => {
      const { module, tile } = storing(expression, { before });
      const facts = new IndexAnalysis(module).of(tile);
      const isWrong = (value, lane, values) => {
        const divisor = divisorOver(facts, (bit) => ((lane >> bit) & 1) === 1);
        const missesStep = (step, bit) =>
          step !== undefined &&
          (lane >> bit) & 1 &&
          BigInt.asIntN(64, value - values[lane - 2 ** bit]) !== BigInt(step);
        return value < facts.min || value > facts.max || value % BigInt(divisor) !== 0n || facts.steps.some(missesStep);
      };
      return !valuesOf(module, args).some(isWrong);
    });
    fc.assert(property, options);
  });

  test("is the same after the views stage", () => {
    const property = fc.property(index, scalars, (expression, args) => {
      const { module } = storing(expression, { before });
      expect(valuesOf(lower(module.clone(), "views", { verify: true }), args)).toEqual(valuesOf(module, args));
    });
    fc.assert(property, options);
  });
});
