import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { axisPatterns } from "../../src/analysis/index.js";
import { interpret } from "../../src/backends/interp/index.js";
import { load, lowerKernel } from "../../src/driver/index.js";
import { lower } from "../../src/driver/pipeline.js";
import { parseModule, SourceFile, view } from "../../src/ir/index.js";

const PREDICATES = ["slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];

/** Stores `start ± lane` compared with `limit`, as eight bytes. */
function comparison({ predicate, step, bits, extended, divisibility }) {
  const [type, parameter] = [`i${bits}`, extended ? "i32" : `i${bits}`];
  const tile = `tensor<8x${type}>`;
  const widened = (name) =>
    extended ? `arith.extsi %${name} : i32 to i64` : `arith.andi %${name}, %${name} : ${type}`;
  const text = `
    tt.func public @k(%out: !tt.ptr<i8>, %s: ${parameter} {tt.divisibility = ${divisibility}}, %n: ${parameter}) {
      %start = ${widened("s")}
      %limit = ${widened("n")}
      %lanes = tt.make_range {start = 0, end = 8} : tensor<8xi32>
      %wide = arith.extsi %lanes : tensor<8xi32> to tensor<8xi64>
      %starts = tt.splat %start : ${type} -> ${tile}
      %limits = tt.splat %limit : ${type} -> ${tile}
      %ramp = arith.${step} %starts, ${bits === 64 ? "%wide" : "%lanes"} : ${tile}
      %mask = arith.cmpi ${predicate}, %ramp, %limits : ${tile}
      %bytes = arith.extui %mask : tensor<8xi1> to tensor<8xi8>
      %outs = tt.splat %out : !tt.ptr<i8> -> tensor<8x!tt.ptr<i8>>
      %places = tt.addptr %outs, %lanes : tensor<8x!tt.ptr<i8>>, tensor<8xi32>
      tt.store %places, %bytes : tensor<8x!tt.ptr<i8>>
      tt.return
    }`;
  return parseModule(new SourceFile("compare.ttir", text));
}

describe.each([
  { bits: 32, extended: false },
  { bits: 64, extended: false },
  { bits: 64, extended: true },
])("a window has the lanes of its comparison in $bits bits (from 32: $extended)", ({ bits, extended }) => {
  const width = extended ? 32 : bits;
  const nearEdge = fc
    .tuple(fc.constantFrom(0n, 1n << BigInt(width - 1)), fc.bigInt(-10n, 10n))
    .map(([edge, distance]) => BigInt.asIntN(width, edge + distance));
  const shapes = PREDICATES.flatMap((predicate) =>
    ["addi", "subi"].flatMap((step) => [1, 8].map((divisibility) => ({ predicate, step, divisibility }))),
  );

  test.each(shapes)("$predicate, $step, from a multiple of $divisibility", (shape) => {
    const original = comparison({ ...shape, bits, extended });
    const raised = lower(original.clone(), "views", { verify: true });
    expect(raised.body.opsOf(view.Window)).toHaveLength(1);
    fc.assert(
      fc.property(nearEdge, nearEdge, (start, limit) => {
        const [got, expected] = [raised, original].map((module) => {
          const out = new Uint8Array(8);
          interpret(module, { grid: [1], args: [out, start & BigInt(-shape.divisibility), limit] });
          return out.join("");
        });
        return got === expected;
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe("the address", () => {
  const patternsOf = (lines) => {
    const source = `
@triton.jit
def k(x_ptr, ids_ptr, out_ptr, n, stride):
    i = tl.arange(0, 8)
    r = i[:, None]
    c = i[None, :]
${lines.replace(/^/gm, "    ")}
    tl.store(out_ptr, tl.sum(x))
`;
    const kernel = load(source).kernel("k").with({ signature: "*fp32,*i32,*fp32,i32,i32", verify: true });
    const loads = lowerKernel(kernel, "views", {}).body.opsOf(view.Load);
    const ofX = loads.map(({ operands }) => operands[0]).filter((each) => view.partsOf(each).array.name === "x_ptr");
    return ofX.map((each) => axisPatterns(each).join(" ")).join(", or ");
  };
  const summed = (first, next) =>
    `p = ${first}\nx = tl.zeros(p.shape, tl.float32)\nfor _ in range(n):\n    x += tl.load(p)\n    ${next}`;

  test.each([
    ["x = tl.load(x_ptr + n + i)", "contiguous"],
    ["x = tl.load(x_ptr + n - i)", "strided"],
    ["x = tl.load(x_ptr + i * stride)", "contiguous, or strided"],
    ["x = tl.load(x_ptr + r + c * stride)", "contiguous strided"],
    ["x = tl.load(x_ptr + tl.program_id(0).to(tl.int64) * stride + i)", "contiguous"],
    ["x = tl.load(x_ptr + tl.load(ids_ptr + r) * n + c)", "gather contiguous"],
    ["x = tl.load(x_ptr + (r % n) * stride + c)", "gather contiguous"],
    ["x = tl.load(x_ptr + tl.arange(0, 64).reshape(8, 8).trans())", "contiguous strided"],
    ["x = tl.load(x_ptr + r[:, :, None] * n + c[:, :, None] * 0 + c[:, None, :])", "strided broadcast contiguous"],
    ["x = tl.load(x_ptr + r * c)", "gather gather"],
    [summed("x_ptr + r * n + c", "p += 8 * stride"), "strided contiguous"],
    [summed("x_ptr + i", "if n > 3:\n        p += 8"), "contiguous"],
    [summed("x_ptr + i", "p += i"), "gather"],
    [summed("x_ptr + (n + i) % stride", "p += stride"), "contiguous, or gather"],
    [summed("x_ptr + tl.where(n + i < stride, n + i, 0)", "p += stride"), "contiguous, or gather"],
    [summed("x_ptr + tl.minimum(n + i, stride - 1)", "p += stride"), "contiguous, or gather"],
  ])("in %j is %s", (lines, expected) => {
    expect(patternsOf(lines)).toBe(expected);
  });
});
