import { Block, tileType, tt } from "../../ir/index.js";
import { broadcastAll } from "../lower/shapes.js";
import { valuesOf } from "../lower/tile.js";
import { apply } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { fail, type PyValue, Sequence, toItems, tuple } from "../python/values.js";
import { tileOf } from "./tiles.js";

/** The function takes `pack` lanes of each operand in turn, and gives `pack` lanes of each result. */
export function mapElementwise(frame: Frame, scalarFunction: PyValue, args: PyValue, packing: PyValue): PyValue {
  const tiles = broadcastAll(toItems(args).map((arg) => tileOf(frame, arg)));
  const pack = Number(packing ?? 1n);
  if (tiles.length === 0 || !Number.isInteger(pack) || pack < 1 || pack > tt.LARGEST_PACK)
    fail(`tl.map_elementwise needs a tile, and a pack from 1 to ${tt.LARGEST_PACK}`);
  const [{ builder, shape }] = tiles;
  const region = new Block();
  const lanes = tiles.flatMap((tile) =>
    Array.from({ length: pack }, () => tile.with(region.addArgument(tile.dtype.ir))),
  );
  const returned = builder.within(region, () => {
    const result = apply(scalarFunction, lanes, frame);
    const items = (result instanceof Sequence ? result.items : [result]).map((item) => tileOf(frame, item));
    if (items.length % pack !== 0 || items.some((item) => item.shape.length > 0))
      fail(`the function of tl.map_elementwise must return ${pack} scalar${pack === 1 ? "" : "s"} for each result`);
    builder.op(tt.MapElementwiseReturn, valuesOf(items));
    return items.filter((_, index) => index % pack === 0);
  });
  const operands = valuesOf(tiles);
  const types = returned.map(({ dtype }) => tileType(shape, dtype.ir));
  const { results } = builder.op(tt.MapElementwise, operands, { pack }, types, [region]);
  const mapped = returned.map((lane, index) => lane.with(results[index]));
  return mapped.length === 1 ? mapped[0] : tuple(mapped);
}
