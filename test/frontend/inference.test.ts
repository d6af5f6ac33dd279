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
