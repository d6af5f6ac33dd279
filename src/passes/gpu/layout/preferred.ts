// The layouts that dots would choose for themselves, and the one for a tile that has no wishes.

import { elementCount, type Shape } from "../../../ir/index.js";
import { type Bits, bitsBelow, bitsOfAxis, dealBits, type Layout, without } from "../bit-layout.js";

/** Up to `run` neighbours for each thread, and neighbouring threads next to each other. */
export function plainLayout(shape: Shape, threadBits: number, run = 4): Layout {
  const bits = bitsBelow(elementCount(shape));
  return dealBits(bits, bits.slice(0, Math.min(Math.log2(run), Math.max(0, bits.length - threadBits))), threadBits);
}

/**
 * A block of results for each thread, as square as can be, since it reads one operand for each row and column.
 * Dots with the same rows all divide them as the one with `widest` columns does, so that what is computed for each row
 * passes from one to the next in registers.
 */
export function dotLayout(shape: Shape, widest: number, threadBits: number): Layout {
  const [rows, columns] = [bitsOfAxis(shape, shape.length - 2), bitsOfAxis(shape, shape.length - 1)];
  const batch = bitsBelow(elementCount(shape.slice(0, -2)), elementCount(shape.slice(-2)));
  const count = { rows: 0, columns: 0 };
  for (let left = threadBits - batch.length; left > 0; left--) {
    count[Math.log2(widest) - count.columns > rows.length - count.rows ? "columns" : "rows"]++;
  }
  const forThreads = (bits: Bits, wanted: number): number[] => {
    const first = Math.min(2, Math.max(0, bits.length - wanted));
    return Array.from({ length: wanted }, (_, position) => bits[first + position] ?? 0);
  };
  const [down, across] = [forThreads(rows, count.rows), forThreads(columns, count.columns)];
  // In each group of four threads, pairs then read the same quad of either operand, which halves the cost of a read.
  const order = [...across.slice(0, 1), ...down.slice(0, 1), ...across.slice(1), ...down.slice(1), ...batch];
  const threads = order.slice(0, threadBits);
  return { registers: without([...columns, ...rows, ...batch], threads), threads };
}

/** Whole rows in few threads, so that a reduction along them stays within a subgroup, and f16 fills whole quads. */
export function rowLayout(shape: Shape, threadBits: number): Layout {
  const [rows, columns] = [bitsOfAxis(shape, 0), bitsOfAxis(shape, 1)];
  const spare = Math.max(0, rows.length + columns.length - threadBits);
  const across = columns.slice(Math.min(3, spare)).slice(0, Math.max(0, threadBits - rows.length));
  const { threads } = dealBits(inBankOrder(rows, columns, across), [], threadBits);
  return { registers: without([...columns, ...rows], threads), threads };
}

/**
 * Neighbouring rows lie in different banks of workgroup memory, so they come first if a subgroup has room for both.
 * Best of all are four rows and a far column, whose banks differ among f32 results and f16 operands alike.
 */
function inBankOrder(rows: Bits, columns: Bits, across: Bits): Bits {
  if (across.length > 2) return [...across, ...rows];
  const far = columns.slice(4, 6).at(-1);
  if (across.length === 0 || far === undefined) return rows.toSpliced(3, 0, ...across);
  return rows.toSpliced(2, 0, far, ...without(across, [far]).slice(0, across.length - 1));
}
