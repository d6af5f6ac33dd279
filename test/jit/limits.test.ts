import { expect, test } from "vitest";
import { LIMITS } from "../../src/ir/limits.js";
import { compile } from "../../src/jit/index.js";
import { kernelOf } from "./support.js";

test("a kernel whose code would fill the memory is refused, with the line that was being lowered", () => {
  const kernel = kernelOf(`
    @triton.jit
    def square(x):
        r = tl.arange(0, 1024)
        p = x + r[:, None] * 1024 + r[None, :]
        a = tl.load(p)
        for _ in tl.static_range(64):
            a = tl.dot(a, a)
        tl.store(p, a)`);
  expect(() => compile(kernel, { emit: "wgsl" })).toThrow(new RegExp(`test.tk:10:.*limit of ${LIMITS.builtOps} ops`));
});

test("a kernel that unrolls too far is refused before any target sees it", () => {
  const kernel = kernelOf(`
    @triton.jit
    def copy(x, y, TRIPS: tl.constexpr):
        i = tl.arange(0, 32)
        for _ in tl.static_range(TRIPS):
            tl.store(y + i, tl.load(x + i))`);
  const ttirOf = (TRIPS) => compile(kernel, { constexprs: { TRIPS } });
  expect(ttirOf(1024).match(/tt\.store/g)).toHaveLength(1024);
  expect(() => ttirOf(2048)).toThrow(new RegExp(`test.tk:\\d+:.*limit of ${LIMITS.tileOps} ops on tiles`));
});

test("the code for a mask that narrows with each unrolled trip grows linearly", () => {
  const kernel = kernelOf(`
    @triton.jit
    def total(x, out, n, TRIPS: tl.constexpr):
        i = tl.arange(0, 32)
        mask = i < n
        sum = tl.zeros([32], tl.float32)
        for trip in tl.static_range(TRIPS):
            mask &= i + trip < n
            sum += tl.load(x + i + trip, mask=mask)
        tl.store(out + i, sum)`);
  const [short, long] = [40, 120].map((TRIPS) => compile(kernel, { emit: "wgsl", constexprs: { TRIPS } }).length);
  expect(long / short).toBeLessThan(3.5);
});
