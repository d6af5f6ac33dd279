// A scan takes the axis one bit at a time, and combines the two halves that it tells apart.
import { i1, type OpOf, shapeOf, type tt, type Value, vectorType } from "../../../ir/index.js";
import { bitsOfAxis, combinations, layoutOf } from "../bit-layout.js";
import { combine, halve, hasBit, type Tiles } from "./combine.js";
import { lanesOf, reorder, type Thread } from "./shares.js";

/** After each bit, every element has been scanned within its block, and `totals` holds each block's total. */
export function scan(thread: Thread, op: OpOf<typeof tt.Scan>, shares: readonly Value[]): readonly Value[] {
  const { builder } = thread;
  const [combiner] = op.regions;
  const { reverse } = op.attrs;
  const layout = layoutOf(op.result);
  let totals: Tiles = { shares, layout };
  let scanned = shares;
  for (const bit of bitsOfAxis(shapeOf(op.result.type), op.attrs.axis)) {
    const halves = halve(thread, totals, bit);
    const [earlier, later] = reverse ? [halves.high, halves.low] : [halves.low, halves.high];
    const repeated = earlier.map((share) => reorder(builder, share, halves.layout.registers, layout.registers));
    const isHigh = layout.threads.includes(bit)
      ? hasBit(thread, layout, bit)
      : builder.constant(
          combinations(layout.registers).map((index) => Number((index & bit) !== 0)),
          vectorType(lanesOf(shares[0]), i1),
        );
    const extended = combine(builder, combiner, repeated, scanned);
    const [ifHigh, ifLow] = reverse ? [scanned, extended] : [extended, scanned];
    scanned = ifHigh.map((share, index) => builder.select(isHigh, share, ifLow[index]));
    totals = { shares: combine(builder, combiner, earlier, later), layout: halves.layout };
  }
  return scanned;
}
