// The Wasm module itself: its encoding, its description, its size, and what it leaves untouched.

import { describe, expect, onTestFinished, test, vi } from "vitest";
import loadWabt from "wabt";
import { WASM_BLOCK } from "../../src/abi/compiled.js";
import { emitWasm, emitWat } from "../../src/backends/wasm/index.js";
import { OPCODES } from "../../src/backends/wasm/opcodes.js";
import { lowerKernel } from "../../src/driver/index.js";
import { cpu, parseModule, SourceFile, scf } from "../../src/ir/index.js";
import { LIMITS } from "../../src/ir/limits.js";
import { describeLayouts } from "../../src/passes/cpu/index.js";
import { CASES, fixedKernelOf } from "../support/conformance.js";
import { lowered } from "./support.js";

const wabt = await loadWabt();

function assemble(text, features = {}) {
  const parsed = wabt.parseWat("test.wat", text, features);
  const { buffer } = parsed.toBinary({});
  parsed.destroy();
  return Buffer.from(buffer);
}

const SOFTMAX = `
@triton.jit
def softmax(x, out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    v = tl.load(x + i, mask=i < n, other=-float("inf"))
    weights = tl.exp(v - tl.max(v))
    tl.store(out + i, weights / tl.sum(weights), mask=i < n)
`;

describe("wat assembles to the binary, up to its custom section", () => {
  test.each(CASES.map((testCase, index) => [testCase.name, testCase, index % 2 === 0]))(
    "%s",
    (_, testCase, portable) => {
      const features = portable ? [] : ["relaxed-simd", "threads"];
      const module = lowerKernel(fixedKernelOf(testCase), "low", { target: "wasm", features });
      const assembled = assemble(emitWat(module).text, { threads: true, relaxed_simd: !portable });
      const binary = Buffer.from(emitWasm(module).binary);
      expect(binary.subarray(0, assembled.length).equals(assembled)).toBe(true);
      expect(binary[assembled.length], "the id of a custom section").toBe(0);
    },
  );
});

test("every opcode is the one that wabt knows by that name", () => {
  const bodyOf = (code) =>
    assemble(`(module (memory 1) (global i32 (i32.const 0)) (func (local i32) ${code}))`, {
      threads: true,
      relaxed_simd: true,
    });
  const start = bodyOf("").length - 1;
  const OPERANDS = [
    [/^(loop|if)$/, "end"],
    [/^v128.const/, "i64x2 0 0"],
    [/shuffle/, "0 ".repeat(16)],
    [/^(br|call|local|global)|\.const|_lane$/, "0"],
  ];
  for (const [name, { prefix, code }] of OPCODES) {
    if (name === "else" || name === "end") continue;
    const bytes = prefix === undefined ? [code] : [prefix, ...(code < 128 ? [code] : [(code & 127) | 128, code >> 7])];
    const operands = OPERANDS.find(([names]) => names.test(name))?.[1] ?? "";
    expect([...bodyOf(`${name} ${operands}`).subarray(start, start + bytes.length)], name).toEqual(bytes);
  }
});

test("a module describes itself", () => {
  const { binary, scratchBytes } = emitWasm(lowered(SOFTMAX, "low", { BLOCK: 256n }));
  const [section] = WebAssembly.Module.customSections(new WebAssembly.Module(binary), "tilec");
  expect(JSON.parse(new TextDecoder().decode(section))).toEqual({
    version: 1,
    name: "softmax",
    parameters: [
      { name: "x", type: "*fp32", written: false },
      { name: "out", type: "*fp32", written: true },
      { name: "n", type: "i32", written: false },
    ],
    scratchBytes,
  });
});

test("no name can end the comment that holds the description", () => {
  const module = lowered(SOFTMAX, "low", { BLOCK: 4n });
  module.kernel.attrs = { ...module.kernel.attrs, name: 'a\n(start 0)\r\u2028"' };
  const assembled = assemble(emitWat(module).text);
  expect(Buffer.from(emitWasm(module).binary).subarray(0, assembled.length)).toEqual(assembled);
});

test("code does not grow with the block, and scratch holds just the tile that is kept", () => {
  const [small, large] = [256n, 65536n].map((BLOCK) => emitWasm(lowered(SOFTMAX, "low", { BLOCK })));
  expect(large.binary.length).toBeLessThan(1.1 * small.binary.length);
  expect(large.scratchBytes - small.scratchBytes).toBe(4 * (65536 - 256));
});

test.each([1, 2, -1])("with a stride of %i, a lane that is off may lie outside the memory", (stride) => {
  const source = `
@triton.jit
def double(x, n, STRIDE: tl.constexpr):
    i = tl.arange(0, 64)
    tl.store(x + i * STRIDE, tl.load(x + i * STRIDE, mask=i < n) * 2, mask=i < n)
`;
  const memory = new WebAssembly.Memory({ initial: 1 });
  const { binary } = emitWasm(lowered(source, "low", { STRIDE: BigInt(stride) }));
  const { run } = new WebAssembly.Instance(new WebAssembly.Module(binary), { env: { memory } }).exports;
  const [words, floats] = [new Uint32Array(memory.buffer), new Float32Array(memory.buffer)];
  const [block, scratch] = [4096, 8192];
  for (const n of [1, 4, 15, 16, 33, 64]) {
    // The last lane is the memory's first or last element, so that an access beyond it traps.
    const last = stride > 0 ? floats.length - 1 : 0;
    floats[last] = n;
    words.set([1, 1, 1], (block + WASM_BLOCK.grid) / 4);
    words.set([4 * (last - (n - 1) * stride), 0, n], (block + WASM_BLOCK.slots) / 4);
    run(block, scratch, 0, 1);
    expect(floats[last]).toBe(2 * n);
  }
});

test.each(["i % 1000", "i // 128", "i // 8", "i // n * 7 + i % n", "tl.minimum(i, n)", "tl.where(i < n, i, 0)"])(
  "x[%s] is read without a gather in the main loop",
  (index) => {
    const source = `
@triton.jit
def pick(x, out, n):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(out + i, tl.load(x + (${index})))
`;
    const loop = lowered(source, "low")
      .body.walk()
      .findLast((op) => op.def.name === "scf.for" && op.regions[0].opsOf(cpu.Store).length === 4);
    expect(loop.regions[0].opsOf(cpu.Gather)).toEqual([]);
  },
);

test("a whole tile of short rows has a version without masks, which sums four rows at once", () => {
  const source = `
@triton.jit
def row_sums(x, out, m, n):
    r, c = tl.arange(0, 8), tl.arange(0, 32)
    tl.store(out + r, tl.sum(tl.load(x + r[:, None] * n + c, (r[:, None] < m) & (c < n)), 1))
`;
  const [whole] = lowered(source, "vector").body.opsOf(scf.If)[0].regions;
  expect(whole.opsOf(scf.If)).toEqual([]);
  expect(whole.opsOf(cpu.Load)).toHaveLength(4);
  expect(whole.opsOf(cpu.Store).map(({ operands }) => operands[0].type.text)).toEqual(["vector<4xf32>"]);
});

test("rows that follow one another in memory are summed in order", () => {
  const source = `
@triton.jit
def row_sums(x, out):
    r, c = tl.arange(0, 8), tl.arange(0, 64)
    tl.store(out + r, tl.sum(tl.load(x + r[:, None] * 64 + c), 1))
`;
  expect(lowered(source, "vector").body.opsOf(cpu.Store)[0].operands[0].type.text).toBe("f32");
});

test("a prefetch of a row beyond the memory does not trap", () => {
  const source = SOFTMAX.replace("i = tl.arange(0, BLOCK)", "i = tl.arange(0, BLOCK); x += tl.program_id(0) * n");
  const module = lowered(source, "low", { BLOCK: 256n });
  expect(module.body.opsOf(cpu.Touch)).not.toEqual([]);
  const memory = new WebAssembly.Memory({ initial: 1 });
  const { run } = new WebAssembly.Instance(new WebAssembly.Module(emitWasm(module).binary), { env: { memory } })
    .exports;
  const [block, scratch, out, n] = [64, 1024, 8192, 128];
  new Uint32Array(memory.buffer).set([1, 1, 1, 0, memory.buffer.byteLength - 4 * n, 0, out, 0, n], block / 4);
  run(block, scratch, 0, 1);
  expect([...new Float32Array(memory.buffer, out, n)]).toEqual(Array(n).fill(1 / n));
});

test("layouts are put into words", () => {
  const { tiles } = describeLayouts(lowered(SOFTMAX, "layout", { BLOCK: 64n }));
  expect(tiles.map(({ label, layout }) => `${label}: ${layout}`)).toEqual([
    "load x: vectors of 4 along axis 0; in registers",
    "keep weights: vectors of 4 along axis 0; in scratch memory",
    "store out: vectors of 4 along axis 0; in registers",
  ]);
});

test("an op that has no instruction gets a located error", () => {
  const text =
    "tt.func public @k(%x: f32, %p: i32) {\n  %y = math.exp %x : f32\n  cpu.store %y, %p {bytes = 4}\n  tt.return\n}";
  expect(() => emitWasm(parseModule(new SourceFile("k.low", text)))).toThrow(/k.low:2:\d+: error: .* math.exp on f32/);
});

// A kernel that reaches the true limits takes too long to build.
test.each([
  ["wasmLocals", 20, "keeps more than 20 values at once"],
  ["wasmCodeBytes", 500, "bytes of WebAssembly, and engines allow 500"],
])("a kernel beyond the limit %s gets a located error", (name, limit, message) => {
  const module = lowered(SOFTMAX, "low", { BLOCK: 64n });
  const lowering = vi.spyOn(LIMITS, name, "get").mockReturnValue(limit);
  onTestFinished(() => lowering.mockRestore());
  expect(() => emitWasm(module)).toThrow(new RegExp(`test.tk:\\d+:\\d+: error: .*${message}[^]*unroll less`));
});
