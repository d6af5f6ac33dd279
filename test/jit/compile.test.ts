import { describe, expect, test } from "vitest";
import { emitModule } from "../../src/aot/emit-module.js";
import { compile, dumpStages, load } from "../../src/driver/index.js";
import { add, kernelOf } from "./support.js";

const constexprs = { BLOCK: 64 };
const headerOf = (text) => text.match(/tt\.func.*/)[0];

describe("a signature", () => {
  test("may be named or positional, with or without the constexprs", () => {
    const named = compile(add, { constexprs, signature: "out_ptr=*fp16:16, x_ptr=*fp16,y_ptr=*bf16,n=i64" });
    expect(headerOf(named)).toContain(
      "%y_ptr: !tt.ptr<bf16>, %out_ptr: !tt.ptr<f16> {tt.divisibility = 16 : i32}, %n: i64)",
    );
    expect(compile(add, { signature: "*fp16,*bf16,*fp16:16,i64,64" })).toBe(named);
    expect(compile(add, { constexprs, signature: "*fp16,*bf16,*fp16:16,i64" })).toBe(named);
    const defaulted = load("@triton.jit\ndef k(x, A: tl.constexpr, B: tl.constexpr = 5): tl.store(x, A * B)").kernel();
    expect(compile(defaulted, { signature: "*i32,3" })).toContain("arith.constant 15 : i32");
  });

  test("takes a fixed scalar out of the parameters, of Python and of ttir alike", () => {
    const ttir = load(compile(add, { constexprs })).kernel();
    for (const text of [compile(add, { constexprs, signature: "n=48" }), compile(ttir, { signature: "n=48" })]) {
      expect(headerOf(text)).not.toContain("%n");
      expect(text).toContain("48");
    }
    expect(() => compile(ttir, { signature: "x_ptr=*fp16" })).toThrow(
      "'x_ptr' is *fp32 in this IR, and cannot be *fp16",
    );
  });

  test("declares shared arrays in either direction", () => {
    const forward = compile(add, { constexprs, signature: "x_ptr=*fp16,out_ptr=@x_ptr" });
    expect(headerOf(forward)).toContain("%out_ptr: !tt.ptr<f16> {tilec.sharesWith = 0");
    expect(compile(add, { constexprs, signature: "x_ptr=@out_ptr,out_ptr=*fp16" })).toBe(forward);
  });

  test.each([
    ["x_ptr=*float16", "did you mean 'fp16'?"],
    ["x_pt=*fp16", "did you mean 'x_ptr'?"],
    ["*fp32,n=i32", "mixes named and positional"],
    ["*fp32,*fp32", "has 2 entries"],
    ["n=i32,n=i64", "names 'n' twice"],
    ["n=i32:12", "no promise that 'n' can keep"],
    ["BLOCK=i32", "'BLOCK' is a constexpr"],
    ["x_ptr=@y_ptr,y_ptr=@x_ptr", "in a circle"],
    ["x_ptr=@n", "'n', which is not an array"],
  ])("%s is refused", (signature, message) => {
    expect(() => compile(add, { constexprs, signature })).toThrow(message);
  });
});

test("what was chosen for the caller is noted", () => {
  const notesOf = (kernel, options) => {
    const notes = [];
    compile(kernel, { ...options, onNote: (note) => notes.push(note) });
    return notes;
  };
  expect(notesOf(add, { constexprs })).toEqual(["inferred the signature x_ptr=*fp32,y_ptr=*fp32,out_ptr=*fp32,n=i32"]);
  const tuned = kernelOf(`
    @triton.autotune(configs=[triton.Config({"B": 8}), triton.Config({"B": 4})], key=[])
    @triton.jit
    def fill(out, B: tl.constexpr):
        tl.store(out + tl.arange(0, B), 1.0)
  `);
  expect(notesOf(tuned, { signature: "out=*fp32" })).toEqual(["taking the first autotune config: B=8"]);
  expect(notesOf(tuned, { signature: "*fp32,2" })).toEqual([]);
});

test("a heuristic is never fixed by the default of a parameter that a launch may change", () => {
  const kernel = kernelOf(`
    @triton.heuristics({"EVEN": lambda args: args["n"] % 8 == 0})
    @triton.jit
    def fill(out, EVEN: tl.constexpr, n=8):
        tl.store(out + tl.arange(0, 8), 1.0, mask=None if EVEN else tl.arange(0, 8) < n)
  `);
  expect(() => compile(kernel)).toThrow("EVEN");
});

test("each dump is what compile gives, and compiles on to the same code", () => {
  const dumps = [...dumpStages(add, { constexprs })];
  const perTarget = (target) => ["layout", "vector", "low"].map((stage) => `add.${target}.${stage}`);
  const names = [
    "add.ttir",
    "add.views",
    ...perTarget("wasm"),
    "add.wat",
    "add.wasm",
    ...perTarget("webgpu"),
    "add.wgsl",
  ];
  expect(dumps.map(({ fileName }) => fileName)).toEqual(names);
  // A dump has made its names unique, and they live on in the names of WGSL's variables.
  const unnamed = (wgsl) => {
    const names = [...new Set(wgsl.match(/\bv[_\d]\w*/g))];
    return wgsl.replace(/\bv[_\d]\w*/g, (name) => `v${names.indexOf(name)}`);
  };
  const code = (stage) => dumps.find((dump) => dump.stage === stage).contents;
  for (const { stage, target, contents } of dumps) {
    expect(compile(add, { constexprs, emit: stage, target })).toEqual(contents);
    if (["wat", "wasm", "wgsl"].includes(stage)) continue;
    const parsed = load(contents).kernel();
    expect(compile(parsed, { emit: stage })).toBe(contents);
    if (target !== "webgpu") expect(compile(parsed, { emit: "wasm" })).toEqual(code("wasm"));
    if (target !== "wasm") expect(unnamed(compile(parsed, { emit: "wgsl" }))).toBe(unnamed(code("wgsl")));
  }
});

test("code uses an optional feature only when asked", () => {
  const sum = kernelOf(`
    @triton.jit
    def total(x, out):
        tl.store(out, tl.sum(tl.exp(tl.load(x + tl.arange(0, 1024)))))
  `);
  expect(compile(sum, { emit: "wgsl" })).not.toContain("enable ");
  expect(compile(sum, { emit: "wgsl", features: ["subgroups"] })).toContain("enable subgroups");
  expect(compile(sum, { emit: "wat" })).not.toMatch(/relaxed|shared/);
  expect(compile(sum, { emit: "wat", features: ["relaxed-simd", "threads"] })).toMatch(/shared.*relaxed_/s);
});

test.each([
  [{ emit: "wsgl" }, "there is no stage 'wsgl'"],
  [{ emit: "low", target: "cuda" }, "there is no target 'cuda'"],
  [{ emit: "wgsl", target: "wasm" }, "wgsl is code for webgpu"],
  [{ emit: "wgsl", features: ["subgroup"] }, "did you mean 'subgroups'?"],
  [{ emit: "wgsl", limits: { maxComputeInvocationsPerWorkgroup: 0 } }, "cannot be 0"],
  [{ emit: "wasm", limits: { threads: 64 } }, "there is no limit 'threads'"],
  [{ constexprs: {} }, "BLOCK"],
  [{ constexprs: { BLOCK: {} } }, "the constexpr 'BLOCK' cannot be an Object"],
  [{ features: "threads" }, "the features must be a list"],
  [{ numWarps: 3 }, "power of two"],
])("%j is refused", (options, message) => {
  expect(() => compile(add, { constexprs, ...options })).toThrow(message);
});

test("a dump goes neither back nor to the other target", () => {
  const low = load(compile(add, { constexprs, emit: "low" })).kernel();
  expect(() => compile(low, { emit: "views" })).toThrow("comes after views");
  expect(() => compile(low, { emit: "wgsl" })).toThrow("this dump is for wasm");
  expect(() => emitModule(low)).toThrow("start from the views stage");
});
