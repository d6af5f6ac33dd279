// Matrix units multiply f16, which lacks most of bf16's range. No result may show that.
import { beforeAll, describe, expect, test } from "vitest";
import type { JitDevice } from "../../src/jit/index.js";
import { machineHas } from "../support/machine.js";
import { kernelFor } from "./cases.js";
import { openGpuAs } from "./devices.js";

const [SIZE, STEP, TRIPS] = [64, 16, 4];
const DEPTH = STEP * TRIPS;

const START = `
      at = tl.arange(0, ${SIZE})[:, None] * ${DEPTH} + tl.arange(0, ${STEP})
      acc = tl.zeros((${SIZE}, ${SIZE}), tl.float32)`;
const END = `
      tl.store(c + tl.arange(0, ${SIZE})[:, None] * ${SIZE} + tl.arange(0, ${SIZE}), acc)`;

/** Each multiplies the rows of a by those of b, and says which of a's columns meets b's k-th. */
const FORMS = {
  "a sum that a loop carries": [
    `${START}
      for k in range(0, n, ${STEP}):
          acc += tl.dot(tl.load(a + at + k), tl.load(b + at + k).T)${END}`,
    (k) => k,
  ],
  "an operand from outside the loop": [
    `${START}
      x = tl.load(a + at)
      for k in range(0, n, ${STEP}):
          acc += tl.dot(x, tl.load(b + at + k).T)${END}`,
    (k) => k % STEP,
  ],
  "a sum that each trip changes": [
    `${START}
      for k in range(0, n, ${STEP}):
          acc = tl.dot(tl.load(a + at + k), tl.load(b + at + k).T, acc * (n // ${DEPTH}))${END}`,
    (k) => k,
  ],
  "operands that are rounded from f32, one of them for two dots": [
    `${START}
      x = tl.load(a + at).to(tl.bfloat16)
      for k in range(0, n, ${2 * STEP}):
          acc += tl.dot(x, tl.load(b + at + k).to(tl.bfloat16).T)
          acc += tl.dot(tl.load(b + at + k + ${STEP}).to(tl.bfloat16), x.T).T${END}`,
    (k) => k % STEP,
    "fp32",
  ],
};

let seed = 1;
const random = (below: number) => {
  seed = (seed * 48271) % 2147483647;
  return seed % below;
};
/** All eight significant bits are in use. */
const near = (power: number) => (random(2) ? 1 : -1) * (128 + random(128)) * 2 ** (power - 7);
const between = (low: number, high: number) => near(low + random(high - low + 1));
const ordinary = () => between(-8, 2);
const sometimes = (rare, usual) => (row, k) => (row % 4 === 1 && random(40) === 0 ? rare() : usual(row, k));
const special = () => [Infinity, -Infinity, Infinity, NaN][random(4)];
const orZero = (make) => (row, k) => (random(8) ? make(row, k) : 0);
const oneEach = (make) => (row, k) => (k === row % STEP ? make(row) : 0);

/** Rows are numbered modulo 32. */
type Element = (row: number, k: number) => number;

const OPERANDS: Record<string, [Element, Element]> = {
  "ordinary numbers": [ordinary, orZero(ordinary)],
  zeros: [() => 0, ordinary],
  "huge numbers times tiny ones": [() => between(118, 127), () => between(-126, -118)],
  "products near f32's largest": [() => between(55, 59), () => between(55, 59)],
  "products near f32's smallest": [() => between(-52, -50), () => between(-52, -50)],
  "powers of two, which some reach by rounding up": [() => 2 ** random(4), ordinary],
  "a range that just fits f16": [oneEach((row) => near(row ? -row - 1 : 0)), ordinary],
  "a range that is one too wide": [oneEach((row) => near(row ? -row - 2 : 0)), ordinary],
  "rows of every size": [(row) => near(110 - 7 * row), orZero(ordinary)],
  "rows of many sizes in both": [(row) => near(50 - 3 * row), (row) => near(3 * row - 45)],
  "sizes that cancel along the depth": [(_, k) => near(120 - 15 * (k % STEP)), (_, k) => near(15 * (k % STEP) - 120)],
  "trips that grow": [(_, k) => near(20 * (k >> 4)), (row, k) => (row % TRIPS >= k >> 4 ? ordinary() : 0)],
  "a later trip that is larger": [(_, k) => near(k < STEP ? 0 : 12), ordinary],
  "trips that shrink": [(_, k) => near(-20 * (k >> 4)), (row, k) => (row % TRIPS <= k >> 4 ? ordinary() : 0)],
  "infinities and NaN on the left": [sometimes(special, ordinary), orZero(ordinary)],
  "infinities and NaN on the right": [orZero(ordinary), sometimes(special, ordinary)],
  "infinities that meet a wide range": [sometimes(special, ordinary), orZero(() => between(-100, 100))],
  "infinities in both, and wide ranges": [0, 1].map(() =>
    sometimes(
      special,
      orZero(() => between(-45, 45)),
    ),
  ),
};

const subnormal = () => (random(255) - 127) * 2 ** -133;
/** A driver's own arithmetic may drop these. */
const SUBNORMALS: typeof OPERANDS = {
  subnormals: [subnormal, () => between(100, 110)],
  "subnormals beside ordinary rows": [() => between(60, 70), (row) => (row % 2 ? subnormal() : ordinary())],
  "subnormals that meet infinities": [sometimes(special, () => near(90)), subnormal],
};

/** An f32 that rounds to this bf16: from either side, and from a tie where the last bit is even. */
function unrounded(value: number): number {
  const [bits] = new Uint32Array(Float32Array.of(value).buffer);
  if (!Number.isFinite(value) || value === 0) return value;
  const farthest = bits & 0x10000 ? 0x7fff : 0x8000;
  return new Float32Array(Uint32Array.of(bits + [-farthest, farthest, random(farthest)][random(3)]).buffer)[0];
}

describe.runIf(machineHas.webgpu).each([{ portable: true }, {}])("a bf16 dot with %o", (options) => {
  let [device, hasMatrices]: [JitDevice?, boolean?] = [];
  beforeAll(async () => {
    const opened = await openGpuAs({ tensorCores: true }, options);
    [device, hasMatrices] = [opened.device, opened.target.subgroupMatrix !== undefined];
    return opened.close;
  });

  describe.each(Object.entries(FORMS))("and %s", (_, [body, columnOf, dtype = "bf16"]) => {
    test.for(Object.entries({ ...OPERANDS, ...SUBNORMALS }))("is right for %s", async ([name, elements], { skip }) => {
      skip(name in SUBNORMALS && !hasMatrices, "only the matrix units promise this");
      const [x, y] = elements.map((element) =>
        Float32Array.from({ length: SIZE * DEPTH }, (_, at) => element(Math.floor(at / DEPTH) % 32, at % DEPTH)),
      );
      const [a, b] = [x, y].map((values) => device.tensor(dtype === "bf16" ? values : values.map(unrounded), dtype));
      const arrays = { a, b, c: device.zeros(SIZE * SIZE) };
      await device.launch(kernelFor({ body, arrays, scalars: { n: DEPTH } }), [1], {
        ...arrays,
        n: DEPTH,
        num_warps: 8,
      });
      const wrong = [...(await arrays.c.read())].flatMap((actual, at) => {
        const [left, right] = [Math.floor(at / SIZE) * DEPTH, (at % SIZE) * DEPTH];
        const products = Array.from({ length: DEPTH }, (_, k) => x[left + columnOf(k)] * y[right + k]);
        const expected = products.reduce((sum, product) => sum + product);
        const allowed = 2 ** -20 * products.reduce((sum, product) => sum + Math.abs(product), 0);
        const isRight = Number.isFinite(expected)
          ? Math.abs(actual - expected) <= allowed
          : Object.is(actual, expected);
        return isRight ? [] : [{ at, actual, expected }];
      });
      expect(wrong.slice(0, 3)).toEqual([]);
    });
  });
});
