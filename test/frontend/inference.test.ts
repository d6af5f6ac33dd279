import { expect, test } from "vitest";
import { loadProgram } from "../../src/frontend/index.js";
import { kernelText } from "./support.js";

const MODULE = "@triton.jit\ndef fetch(base, at):\n    return tl.load(at + base), at";

function signatureOf(parameters: string, body: string, types = {}): string {
  const kernel = loadProgram(kernelText(parameters, `i = tl.arange(0, 8)\n${body}`, MODULE)).kernel("k");
  return Object.values(kernel.inferSignature({ types, constexprs: {} })).join(" ");
}

test.each([
  ["p, a", "tl.load(p + a)", "*fp32 i32"],
  ["p, a", "tl.load(a + p)", "i32 *fp32"],
  ["p, a", "tl.load(a + p)\ntl.load(p)", "*fp32 i32"],
  ["p, a", "tl.load(a * 2 + i + p)", "*fp32 i32"],
  ["p, q", "tl.load(p + tl.load(q + i).to(tl.int64))", "*fp32 *i32"],
  ["p, q", "tl.load(p + (tl.load(q + i) * 0.5).to(tl.int32))", "*fp32 *fp32"],
  ["p", "for j in range(tl.load(p)): pass", "*i32"],
  ["p", "x = tl.load(p) >> 4", "*i32"],
  ["p", "x = tl.load(p) & 15", "*i32"],
  ["p", "x = i == tl.load(p)", "*i32"],
  ["p", "x = tl.load(p) > 0", "*fp32"],
  ["p", "n = 0\nfor j in range(4):\n    n += tl.load(p + j)", "*i32"],
  ["p, m", "tl.load(p + i, mask=tl.load(m + i) & (i < 4))", "*fp32 *i1"],
  ["p, a, b", "x = a * b * tl.load(p)", "*fp32 fp32 fp32"],
  ["p, a", "x = tl.sqrt(tl.load(p) + a)", "*fp32 fp32"],
  ["p, n", "x = tl.sum(tl.load(p + i, i < n)) / n", "*fp32 i32"],
  ["p, n", "x = tl.load(p) * n\ny = n % 2", "*fp32 i32"],
  ["p, a", "tl.load(p + i, i < 4, other=a)", "*fp32 fp32"],
  ["p, a", "x = tl.where(tl.rand(a, i) > p, 1, 0)", "fp32 i32"],
  ["p, s", "for j in range(4):\n    tl.load(p)\n    p += s", "*fp32 i32"],
  ["p, q, c", "tl.load(p if c else q)", "*fp32 *fp32 i32"],
  ["p, a", "x, _ = fetch(p, i * 2)\ny = x * a", "*fp32 fp32"],
  ["p, n, s", "tl.load(tl.make_block_ptr(p, (n,), (s,), (0,), (8,), (0,)))", "*fp32 i32 i32"],
  ["p", "x = i.to(p.dtype.element_ty)", "*fp32"],
  ["p, F: tl.constexpr = False", "if F:\n    tl.load(p)", "*fp32"],
  ["a, F: tl.constexpr = False", "if F:\n    a = tl.load(a)\nx = a * 0.5", "fp32"],
  ["a", "x = a.to(tl.float32, bitcast=True) * 2.0", "i32"],
  ["p", "x = tl.exp(tl.load(p + i)) + tl.argmax(tl.load(p + i), 0)", "*fp32"],
  ["p", "x = tl.load(p).to(tl.float8e5, bitcast=True)", "*u8"],
  ["p, n", "x = (tl.load(p) >> n).to(tl.float16, bitcast=True)", "*i16 i32"],
  ["p, q", "tl.load(tl.load(p).to(tl.pointer_type(q.dtype.element_ty)))", "*i64 *fp32"],
  ["p, q", "x = tl.dot(tl.load(p), tl.load(q))", "*fp32 *fp32"],
  ["p, q", "x = tl.dot(tl.load(p).to(tl.int8), tl.load(q))", "*i32 *i8"],
  ["p, q", "x = tl.dot(tl.load(p), tl.load(q), out_dtype=tl.int32)", "*i8 *i8"],
  ["p, q", "x = tl.zeros((8, 8), tl.int32)\nfor j in range(4):\n    x += tl.dot(tl.load(p), tl.load(q))", "*i8 *i8"],
  ["p, s, q", "x = tl.dot_scaled(tl.load(p), tl.load(s), 'e2m1', tl.load(q), None, 'e4m3')", "*u8 *u8 *u8"],
  ["p, n", "x = tl.load(p) if n > 0 else tl.program_id(0)", "*i32 i32"],
  ["p, n", "x = -1\nif n > 0:\n    x = tl.load(p)", "*i32 i32"],
  ["p, q", "x = -1\nif q.dtype.element_ty == tl.float32:\n    x = tl.load(p)", "*fp32 *fp32"],
  ["p", "tl.load((tl.load(p) + i).to(tl.pointer_type(tl.int8)))", "*i64"],
  ["unused", "pass", "i32"],
  ["a: 'u1', b: 'tl.uint1', c: '*u1'", "pass", "i1 i1 *i1"],
  [
    "a: tl.int64, b: float, c: '*bf16', d: tl.pointer_type(tl.uint8), e: torch.Tensor",
    "tl.load(e)",
    "i64 fp32 *bf16 *u8 *fp32",
  ],
])("%s in %j: %s", (parameters, body, expected) => {
  expect(signatureOf(parameters, body)).toBe(expected);
});

test("given types decide the others", () => {
  expect(signatureOf("p, a", "x = tl.load(p) + a", { p: "*i8" })).toBe("*i8 i32");
  expect(signatureOf("p, a", "tl.load(a + p)", { p: "*fp16" })).toBe("*fp16 i32");
});

test("what is stored as an integer is one, though another use mixes it with a float", () => {
  const body = "tl.store(p, tl.load(p) / n)\ntl.store(q, tl.load(q) + n)";
  expect(signatureOf("p, q, n", body, { q: "*i32" })).toBe("*fp32 *i32 i32");
});

test("a branch that a given type turns off says nothing", () => {
  const body = "if p.dtype.element_ty == tl.int8:\n    x = tl.load(p) >> a\nelse:\n    x = tl.load(p) * a";
  expect([signatureOf("p, a", body, { p: "*fp16" }), signatureOf("p, a", body, { p: "*i8" })]).toEqual([
    "*fp16 fp32",
    "*i8 i32",
  ]);
});

test.each([
  ["x * a + b", "fp32 fp32"],
  ["x * (1 - a) / (a * b)", "fp32 fp32"],
  ["tl.exp(-a) + tl.sqrt(a * b)", "fp32 fp32"],
  ["x / a, k + a, x * b", "i32 fp32"],
  ["x / a, k + a, tl.exp(b)", "i32 fp32"],
  ["x * (k + a), x * (k * b)", "i32 i32"],
  ["x * (a - b)", "i32 i32"],
  ["x * (a * b), tl.maximum(k, b)", "i32 i32"],
  ["x / a, a.to(tl.int64), x + b, tl.full([4], b, tl.int32)", "i32 i32"],
  ["x / a, tl.where(x > 0, a, 0), x + b, tl.atomic_add(q, b)", "i32 i32"],
  ["x.to(tl.float64) + a, x * b.to(tl.float64)", "i32 i32"],
  ["x * a, a if x > 0 else 0.5, b", "fp32 i32"],
  ["tl.store(a, 1.0) if isinstance(a.dtype, tl.pointer_type) else None, x * b if False else None", "i32 i32"],
  ["(x.to(tl.float16) * a if x > 0 else x.to(tl.float16)), b", "i32 i32"],
  ["tl.load(a)", "*fp32 i32"],
])("whole numbers in %s: %s", (uses, expected) => {
  const kernel = loadProgram(kernelText("p, q, a, b", `x, k = tl.load(p), tl.load(q)\nuses = ${uses}`)).kernel("k");
  const { a, b } = kernel.inferSignature({ types: { p: "*fp32", q: "*i32" }, constexprs: {} }, "whole numbers");
  expect(`${a} ${b}`).toBe(expected);
});
