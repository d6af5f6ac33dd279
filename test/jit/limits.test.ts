import { expect, test } from "vitest";
import { compile, load } from "../../src/driver/index.js";
import { LIMITS } from "../../src/ir/limits.js";
import { NATIVE_TARGETS } from "../runtime/support.js";
import { kernelOf, numbersOf, range, testDevice } from "./support.js";

test("a file too large for a JavaScript string is refused like any other that is too long", () => {
  expect(() => load(new Uint8Array(2 ** 30))).toThrow(`limit of ${LIMITS.sourceLength} characters`);
});

test.each(NATIVE_TARGETS)(
  "a kernel may have as many parameters as the limit says on %s, and no more",
  async (target) => {
    const summing = (names) =>
      kernelOf(`
      @triton.jit
      def total(out, ${names}):
          tl.store(out, ${names.map((name) => `tl.load(${name})`).join(" + ")})`);
    const names = range(LIMITS.parameters - 1).map((index) => `x${index}`);
    const device = await testDevice(target);
    const out = device.zeros(1);
    const inputs = Object.fromEntries(names.map((name) => [name, device.tensor([2])]));
    await device.launch(summing(names), [1], { out, ...inputs });
    expect(await numbersOf(out)).toEqual([2 * names.length]);
    expect(() => summing([...names, "more"])).toThrow(new RegExp(`test.tk:5:.*limit of ${LIMITS.parameters}`));
  },
);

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
