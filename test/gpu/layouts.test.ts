import fc from "fast-check";
import { expect, test } from "vitest";
import { elementCount } from "../../src/ir/index.js";
import {
  bitsBelow,
  bitsOfAxis,
  combinations,
  dealBits,
  type Layout,
  mapLayout,
  positionIn,
  unbroadcasting,
  withInRegisters,
  without,
} from "../../src/passes/gpu/bit-layout.js";
import { dotLayout, plainLayout, rowLayout } from "../../src/passes/gpu/layout/preferred.js";
import { chooseQuad, MOST_PADDING, place, stridesIn } from "../../src/passes/gpu/vector/staging.js";

fc.configureGlobal({ seed: 1 });

const size = fc.integer({ min: 0, max: 4 }).map((bits) => 2 ** bits);
const shapes = (minLength: number, maxLength: number) => fc.array(size, { minLength, maxLength });
const threadBits = fc.integer({ min: 0, max: 6 });

function layoutsOf(shape: number[], threads: number) {
  const bits = bitsBelow(elementCount(shape));
  const shuffled = fc.shuffledSubarray(bits, { minLength: bits.length });
  return fc.tuple(shuffled, fc.nat(3)).map(([order, held]) => dealBits(order, order.slice(0, held), threads));
}

const tiles = fc
  .tuple(shapes(1, 3), threadBits)
  .chain(([shape, threads]) =>
    fc.record({ shape: fc.constant(shape), layout: layoutsOf(shape, threads), other: layoutsOf(shape, threads) }),
  );

/** The elements of each thread, by register. */
const holdings = ({ registers, threads }: Layout) =>
  combinations(threads).map((first) => combinations(registers).map((offset) => first + offset));

/** Every element is held, by no thread twice. */
function expectToCover(layout: Layout, shape: readonly number[]) {
  const held = holdings(layout);
  expect([...new Set(held.flat())].sort((a, b) => a - b)).toEqual([...Array(elementCount(shape)).keys()]);
  expect(new Set(held[0]).size).toBe(held[0].length);
}

test("the layouts that ops choose cover their tiles with the threads that there are", () => {
  fc.assert(
    fc.property(shapes(2, 3), threadBits, size, (shape, threads, wider) => {
      const matrix = shape.slice(-2);
      const chosen = [
        [plainLayout(shape, threads), shape],
        [dotLayout(shape, matrix[1] * wider, threads), shape],
        [rowLayout(matrix, threads), matrix],
      ];
      for (const [layout, covered] of chosen) {
        expect(layout.threads).toHaveLength(threads);
        expectToCover(layout, covered);
      }
    }),
  );
});

test("an element is found in the thread and the register that its bits name", () => {
  fc.assert(
    fc.property(tiles, fc.nat(), ({ shape, layout }, number) => {
      const index = number % elementCount(shape);
      expect(holdings(layout)[positionIn(layout.threads, index)][positionIn(layout.registers, index)]).toBe(index);
    }),
  );
});

test("each thread holds just the elements of a source that its part of the broadcast repeats", () => {
  fc.assert(
    fc.property(tiles, fc.nat(), ({ shape, layout }, number) => {
      const axis = number % shape.length;
      const inner = elementCount(shape.slice(axis + 1));
      const sourceIndex = (index: number) => Math.floor(index / (inner * shape[axis])) * inner + (index % inner);
      const source = mapLayout(layout, unbroadcasting(shape, shape.with(axis, 1)));
      expect(holdings(source)).toEqual(holdings(layout).map((held) => [...new Set(held.map(sourceIndex))]));
    }),
  );
});

test("bringing an axis into registers gives a thread whole lines, among them all that it had", () => {
  fc.assert(
    fc.property(tiles, ({ shape, layout }) => {
      const gathered = withInRegisters(layout, bitsOfAxis(shape, 0));
      expectToCover(gathered, shape);
      const [before, after] = [layout, gathered].map((each) => holdings(each).at(-1));
      const stride = elementCount(shape.slice(1));
      const lines = before.flatMap((index) =>
        Array.from({ length: shape[0] }, (_, row) => (index % stride) + row * stride),
      );
      expect(new Set(after)).toEqual(new Set(lines));
    }),
  );
});

test("dots with the same rows give each thread the same rows", () => {
  fc.assert(
    fc.property(size, size, size, threadBits, (rows, columns, wider, threads) => {
      const rowsIn = (width: number) =>
        mapLayout(dotLayout([rows, width], columns * wider, threads), (bit) => Math.floor(bit / width));
      expect(rowsIn(columns)).toEqual(rowsIn(columns * wider));
    }),
  );
});

test("in workgroup memory each quad has its own place, and eight neighbouring writers or readers meet no bank twice", () => {
  fc.assert(
    fc.property(tiles, ({ shape, layout, other }) => {
      const bits = bitsBelow(elementCount(shape));
      const quad = chooseQuad(layout, other.registers);
      const placement = place(bits, quad, [layout, other], Infinity);
      const places = combinations(stridesIn(placement, without(bits, quad)));
      expect(new Set(places).size).toBe(places.length);
      expect(Math.max(...places)).toBeLessThan(placement.size);
      expect(placement.size).toBeLessThanOrEqual(places.length + MOST_PADDING);
      for (const { threads } of [layout, other]) {
        const touched = new Set(combinations(stridesIn(placement, threads.slice(0, 3))));
        expect(new Set([...touched].map((address) => address % 8)).size).toBe(touched.size);
      }
    }),
    { numRuns: 500 },
  );
});
