// Source as people really have it: untidy, mistaken, or enormous.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { loadProgram } from "../../src/frontend/index.js";
import { PythonParser } from "../../src/frontend/syntax/parser.js";
import { CompileError, findViolation } from "../../src/ir/index.js";
import { LIMITS } from "../../src/ir/limits.js";
import { CASES } from "../support/conformance.js";
import { readProjectFile } from "../support/files.js";
import { count, dedent, errorOf, kernelText, ttirOf } from "./support.js";

const CLEAN = `import triton
import triton.language as tl

@triton.jit
def k(p, n):
    i = tl.arange(0, 8)
    if n > 0:
        tl.store(p + i, 1.5 + 2.0 * i, mask=i < n)
`;

test("the grammar is unambiguous", () => {
  expect(() => new PythonParser({ validate: true })).not.toThrow();
});

describe("gives the same IR as the clean file", () => {
  const utf16 = (text) => Buffer.from(text, "utf16le");
  test.each([
    ["CRLF", CLEAN.replaceAll("\n", "\r\n")],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["a BOM", `\ufeff${CLEAN}`],
    ["UTF-8 bytes with a BOM", Buffer.from(`\ufeff${CLEAN}`)],
    ["UTF-16LE", utf16(`\ufeff${CLEAN}`)],
    ["UTF-16BE", utf16(`\ufeff${CLEAN}`).swap16()],
    ["UTF-16 with no BOM", utf16(CLEAN)],
    ["a Latin-1 comment", Buffer.from(`# caf\xe9\n${CLEAN}`, "latin1")],
    ["tabs", CLEAN.replaceAll("    ", "\t")],
    ["no final newline", CLEAN.trimEnd()],
    ["continuations", CLEAN.replace("i = ", "i = \\\r\n  ")],
    ["comments and blank lines at any indentation", CLEAN.replaceAll("\n", "  # “ü” 日本語\n\n          # (\n\f \n")],
    ["no imports", CLEAN.slice(CLEAN.indexOf("@"))],
    ["indented as a whole", CLEAN.replace(/^/gm, "    ")],
    ["a notebook line as a whole block", `try:\n    import triton\nexcept:\n    !pip install triton\n${CLEAN}`],
    ["notebook lines that are assigned", `files = !ls "it's (\nif True:\n    a, b = %sx pwd\n${CLEAN}`],
    ["notebook lines", `%%time\n!pip install "triton (it's new\n${CLEAN}if True:\n    %timeit k[1](\n    pass\n`],
    [
      "other import spellings",
      CLEAN.replaceAll("tl.", "L.")
        .replace("@triton.", "@")
        .replace(/.*\n.*/, "from triton import jit, language as L"),
    ],
  ])("%s", (_, source) => expect(ttirOf(source)).toBe(ttirOf(CLEAN)));

  test("names that are not ASCII, or that JavaScript's objects have", () => {
    const anonymous = (ttir) => ttir.replace(/%\w+/g, "%").replace(/ \{tilec\.name = ".*?"\}/, "");
    for (const name of ["größe", "列", "constructor", "__proto__"]) {
      expect(anonymous(ttirOf(CLEAN.replace(/\bn\b/g, name)))).toBe(anonymous(ttirOf(CLEAN)));
    }
  });
});

test("all of Python's syntax parses", () => {
  const host = dedent(String.raw`
    from ...a.b import (c as d, e,)
    type Alias[T] = list[T]
    match, case, type = 1_0.5e-3j, 0XFF, rb'\'' U"x"
    @a.b[0](c)
    async def f[T: int, *Ts](a, /, b: int = 1, *c: *Ts, d, **e) -> None:
        global g; nonlocal h
        async with (open(a) as x, y as (p, q)): await z
        async for i, *j in k: yield from (yield)
        else: del a[0], b.c
        try: raise E from None
        except* (A, B) as error: pass
        finally: return *a, b
    class C[T](B, metaclass=M): x: int; y: int = lambda *a, b=1: ...
    match f(x)[0], y:
        case [1, *rest] | {"k": v, **kw} if v > (n := 0): pass
        case Point(x=0, y=(1 | -2) as z) as w: pass
    s = f"{a["k"]!r:>{width}} {b:#x} {{ {f'{c}'}" f'''{
        d = }''' + x[::2, ..., a:b, *c] @ {*a}, {**b, 1: 2}, {k: v async for k, v in z if not k is not v}
    print(a if b else c, *d, e=1, **f); assert(x), "m"
    while x: continue`);
  expect(ttirOf(`${host}\n${CLEAN}`)).toBe(ttirOf(CLEAN));
});

test.each([
  ["x = “a”", "3:9", /curly quote.*straight "/s],
  ["x =\u00a01", "3:8", /non-breaking.*plain space/s],
  ["x = 1 − 2", "3:11", /not a minus sign/],
  ["x = 'abc", "3:9", /string is never closed/],
  ["x = f(1,\ny = 2", "3:10", /'\(' is never closed/],
  ["x = [1)", "3:9", /'\[' is closed by '\)'/],
  ["if n\n    pass", "3:9", /expected ':', but found the end of the line/],
  ["if n:\nx = 1", "4:5", /expected an indented block/],
  ["if n:\n    x = 1\n  y = 2", "5:7", /matches no block/],
  ["x = 1\n  y = 2", "4:7", /indent/],
  ["x = 1 +", "3:12", /expected an expression/],
  ["x = tl.arnage(0, 8)", "3:9", /no attribute 'arnage'.*did you mean 'arange'/s],
  ["x = tl.load(p, maks=True)", "3:9", /no parameter 'maks'.*did you mean 'mask'/s],
  ["offsets = 1\nx = ofsets", "4:9", /'ofsets' is not defined.*did you mean 'offsets'/s],
  ["x = tl.load(p).too(tl.int32)", "3:9", /did you mean 'to'/],
  ["tl.store(p)", "3:5", /missing the argument 'value'/],
  ["x = tl.arange(0, 100)", "3:9", /100 elements, which is not a power of two.*end the range at 128/s],
  ["x = tl.arange(0, n)", "3:9", /must be known at compile time.*tl.constexpr/s],
  ["x = tl.arange(0, 4) + tl.arange(0, 8)", "3:9", /\[4\] and \[8\] cannot be broadcast/],
  ["x = tl.arange(0, 4)[0]", "3:9", /indexed only by ':' and None/],
  ["x = []\nfor i in range(n):\n    x.append(i)", "5:9", /a list cannot be changed in a jit function/],
  ["x = tl.load(n)", "3:9", /expected a pointer/],
  ["x = tl.load(p, mask=n)", "3:9", /a mask must be bool/],
  ["x = tl.load(p) ** 2", "3:9", /'\*\*' does not work.*multiply/s],
  ["x = 0 < n < 4", "3:9", /cannot be chained/],
  ["x = tl.sigmoid(tl.load(p).to(tl.float16))", "3:9", /takes fp32 or fp64, but is given fp16/],
  ["x = tl.sum(tl.arange(0, 4), axis=1)", "3:9", /no axis 1/],
  ["x = tl.inline_asm_elementwise('mov.b32 $0, $1;', '=r,r', [n], tl.int32, True, 1)", "3:9", /inline assembly is PTX/],
  ["import torch\nx = torch.exp(n)", "4:9", /torch.exp is host code/],
])("%j gets a located error", (body, place, message) => {
  const error = errorOf(() => ttirOf(kernelText("p, n", body), { signature: "*fp32,i32" }));
  expect(error.message).toContain(`:${place}: error`);
  expect(error.message).toMatch(message);
});

describe("limits", () => {
  const doubling = count(40).map((i) => `@triton.jit\ndef f${i}(x):\n    return f${i + 1}(x) + f${i + 1}(x)`);
  const staircase = count(200).map((depth) => `${" ".repeat(depth)}if n:`);
  test.each([
    ["source size", `x = 1  # ${"a".repeat(LIMITS.sourceLength)}`, ""],
    ["brackets", `x = ${"(".repeat(5000)}n${")".repeat(5000)}`, ""],
    ["blocks", `${staircase.join("\n")} pass`, ""],
    ["conditional expressions", `x = ${"1 if n else ".repeat(5000)}0`, ""],
    ["signs", `x = ${"-".repeat(50_000)}n`, ""],
    ["method calls", `x = n${".abs()".repeat(50_000)}`, ""],
    ["elif", `if n == 0: pass\n${"elif n == 1: pass\n".repeat(20_000)}`, ""],
    ["recursion", "x = f(n)", "@triton.jit\ndef f(x):\n    return f(x)"],
    ["inlining", "x = f0(n)", `${doubling.join("\n")}\n@triton.jit\ndef f40(x):\n    return x`],
    ["unrolling", "for i in tl.static_range(10 ** 9): pass", ""],
    ["nested unrolling", "for i in tl.static_range(9999):\n    for j in tl.static_range(9999): n += 1", ""],
    ["powers", "x = 9 ** 9 ** 9", ""],
    ["shifts", "x = 1 << 10 ** 12", ""],
    ["sequences", "x = [0] * 10 ** 10", ""],
    ["an endless helper", "x = K", "def f():\n    while True: pass\nK = f()"],
    ["a tuple that doubles", `x = (n,)\n${"x = (x, x)\n".repeat(60)}`, ""],
    ["a list that holds itself", "x = K", "K = []\nK.append(K)\nK = repr(K)"],
    ["a chain of globals", "x = K", `K = 0\n${"K += 1\n".repeat(5000)}`],
    ["tile size", "x = tl.zeros([2048, 1024], tl.float32)", ""],
  ])("%s", (_, body, module) => {
    const { message, diagnostic } = errorOf(() => ttirOf(kernelText("n", body, module)));
    expect(message).toMatch(/limit/);
    expect(diagnostic.location).toBeDefined();
  });

  test.each([`x = ${'f"{ '.repeat(200_000)}`, `x = ${"'\\".repeat(400_000)}`])(
    "an unclosed string is scanned once, %#",
    (body) => {
      expect(errorOf(() => ttirOf(kernelText("", `${body}a`))).message).toContain("never closed");
    },
  );

  test("long code within the limits compiles", () => {
    const arms = count(2000).map((i) => `elif K == ${i}: x += 1`);
    const body = `x = ${"n + ".repeat(5000)}n\nif K < 0: pass\n${arms.join("\n")}\n${"x = x * n\n".repeat(5000)}tl.store(p, x)`;
    expect(
      ttirOf(kernelText("p, n, K: tl.constexpr = 1999", body), { signature: "*i32,i32" }).match(/muli/g).length,
    ).toBeGreaterThanOrEqual(5000);
  });
});

test("a mutated kernel gives valid IR or a located error", () => {
  const sources = CASES.map(({ name }) => readProjectFile("fixtures/conformance", name, "kernel.tk"));
  const split = (text) => text.match(/\w+|\s+|./gs);
  const vocabulary = [
    ...new Set(sources.flatMap(split)),
    "None",
    "()",
    "[]",
    "-1",
    "2 ** 40",
    "1e99",
    "''",
    "tl",
    "*",
    "\\",
  ];
  const edit = fc.record({ at: fc.nat(), removed: fc.nat(2), word: fc.nat(), isLocal: fc.boolean() });
  let [lowered, refused] = [0, 0];
  const property = fc.property(
    fc.nat(sources.length - 1),
    fc.array(edit, { minLength: 1, maxLength: 3 }),
    (index, edits) => {
      const tokens = split(sources[index]);
      for (const { at, removed, word, isLocal } of edits) {
        // Swapping one word for another mostly keeps the syntax, and so reaches the later stages.
        const words = [...tokens.keys()].filter((i) => /\w/.test(tokens[i]));
        if (isLocal) tokens[words[at % words.length]] = tokens[words[word % words.length]];
        else tokens.splice(at % tokens.length, removed, vocabulary[word % vocabulary.length]);
      }
      try {
        for (const kernel of loadProgram(tokens.join("")).kernels) {
          const constexprs = Object.fromEntries(
            kernel.parameters.flatMap(({ name, constexpr }) => (constexpr ? [[name, 16n]] : [])),
          );
          expect(findViolation(kernel.lower({ types: {}, constexprs }))).toBeUndefined();
          lowered++;
        }
      } catch (error) {
        if (!(error instanceof CompileError && error.diagnostic.location))
          throw new Error(tokens.join(""), { cause: error });
        refused++;
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: Number(process.env.TILEC_FUZZ_RUNS ?? 2000), endOnFailure: true });
  expect(Math.min(lowered, refused), "some mutants are taken, and some refused").toBeGreaterThan(0);
});
