/** Operations across lanes: reductions, scans and histograms. */
import { type Block, elementCount, type OpDef, sameShape, tensorType, tt, type Value } from "../../ir/index.js";
import { cast } from "../lower/casts.js";
import { int32 } from "../lower/data-types.js";
import { broadcastTo, expandDims, reshape, toAxis, toShape } from "../lower/shapes.js";
import { typeText } from "../lower/structure.js";
import { type Tile, valuesOf } from "../lower/tile.js";
import { apply, type NativeTable } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { fail, isTruthy, type PyValue, Sequence, tuple } from "../python/values.js";
import { toMask } from "./memory.js";
import { tileOf } from "./tiles.js";

/** Runs `operation` on one tile or on a tuple of them, and answers in kind. */
function onOneOrMore(frame: Frame, input: PyValue, operation: (tiles: Tile[]) => Tile[]): PyValue {
  const tiles = (input instanceof Sequence ? input.items : [input]).map((item) => tileOf(frame, item));
  if (tiles.length === 0 || !tiles.every(({ shape }) => sameShape(shape, tiles[0].shape))) {
    fail(`expected tiles of one shape, but these are ${typeText(input)}`, "bring them to one shape with tl.broadcast");
  }
  const results = operation(tiles);
  return input instanceof Sequence ? tuple(results) : results[0];
}

function combiner(frame: Frame, combine: PyValue, tiles: readonly Tile[], terminator: OpDef): Block {
  const pairs = [...tiles, ...tiles];
  const build = (lanes: Value[]): Value[] => {
    const result = apply(
      combine,
      lanes.map((lane, i) => pairs[i].with(lane)),
      frame,
    );
    const results = (result instanceof Sequence ? result.items : [result]).map((item) => tileOf(frame, item));
    const [expected, actual] = [tiles.map(({ dtype }) => dtype.name), results.map((tile) => tile.repr())].map((names) =>
      names.join(", "),
    );
    const fits = results.length === tiles.length && results.every(({ value }, i) => value.type === lanes[i].type);
    return fits ? valuesOf(results) : fail(`the combiner must return ${expected}, but returns ${actual}`);
  };
  return tiles[0].builder.region(
    pairs.map(({ dtype }) => dtype.ir),
    build,
    terminator,
  );
}

function reduce(frame: Frame, tiles: readonly Tile[], axis: number, combine: PyValue): Tile[] {
  const region = combiner(frame, combine, tiles, tt.ReduceReturn);
  const { results } = tiles[0].builder.op(tt.Reduce, valuesOf(tiles), { axis }, undefined, [region]);
  return tiles.map((tile, i) => tile.with(results[i]));
}

export const REDUCTION_FUNCTIONS: NativeTable = {
  "reduce(input, axis, combine_fn, keep_dims?)": (frame, input, axis, combine, keep) =>
    onOneOrMore(frame, input, (tiles) => {
      const { shape } = tiles[0];
      if (axis === null) {
        const flat = tiles.map((tile) => reshape(tile, [elementCount(shape)], "allow_reorder"));
        return reduce(frame, flat, 0, combine).map((tile) =>
          isTruthy(keep)
            ? broadcastTo(
                tile,
                shape.map(() => 1),
              )
            : tile,
        );
      }
      const along = toAxis(axis, shape.length);
      return reduce(frame, tiles, along, combine).map((tile) => (isTruthy(keep) ? expandDims(tile, along) : tile));
    }),
  "associative_scan(input, axis, combine_fn, reverse?)": (frame, input, axis, combine, reverse) =>
    onOneOrMore(frame, input, (tiles) => {
      const attrs = { axis: toAxis(axis, tiles[0].shape.length), reverse: isTruthy(reverse) };
      const region = combiner(frame, combine, tiles, tt.ScanReturn);
      const { results } = tiles[0].builder.op(tt.Scan, valuesOf(tiles), attrs, undefined, [region]);
      return tiles.map((tile, i) => tile.with(results[i]));
    }),
  "histogram(input, num_bins, mask?)": (frame, input, bins, mask) => {
    const tile = tileOf(frame, input);
    if (tile.shape.length !== 1 || !tile.dtype.isInteger)
      fail(`tl.histogram takes integers along one axis, but is given ${tile.repr()}`);
    const on = toMask(tile, mask);
    const operands = [tile.dtype.bits < 32 ? cast(tile, int32) : tile, ...(on ? [broadcastTo(on, tile.shape)] : [])];
    const type = tensorType(toShape(tuple([bins])), int32.ir);
    return tile.with(tile.builder.value(tt.Histogram, valuesOf(operands), {}, type), int32);
  },
};
