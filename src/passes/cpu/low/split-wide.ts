/**
 * Splits each vector of four 64-bit lanes into two that fit a register. Narrower vectors that meet them are halved or
 * joined with shuffles.
 *   before:  %y = arith.extf %x : vector<4xf32> to vector<4xf64>
 *   after:   %y0 = arith.extf (vector.shuffle %x [0, 1]);  %y1 = arith.extf (vector.shuffle %x [2, 3])
 */

import { cpu, definePass } from "../../../ir/index.js";
import { type Splitting, splitVectorsIn } from "../../legalize/split-vectors.js";
import { LANES } from "../machine.js";

const HALF = LANES / 2;
const HALF_BYTES = 16;

const IN_HALVES: Splitting = {
  lanes: HALF,
  cuts: (type) => type.kind === "vector" && type.lanes === LANES && type.element.bits === 64,
  hasShuffles: true,
  forPiece(op, operands, side) {
    if (op.is(cpu.Load) || op.is(cpu.Store)) {
      return { operands, attrs: { ...op.attrs, offset: (op.attrs.offset ?? 0) + side * HALF_BYTES } };
    }
    if (!op.is(cpu.Gather) && !op.is(cpu.Scatter)) return { operands, attrs: op.attrs };
    const addresses = op.named.addresses.slice(side * HALF, (side + 1) * HALF);
    return { operands: [...operands.slice(0, -LANES), ...addresses], attrs: op.attrs };
  },
};

export const splitWide = definePass(
  "cpu-split-wide",
  "Splits vectors of 64-bit lanes into two registers.",
  ({ body }) => splitVectorsIn(body, IN_HALVES),
);
