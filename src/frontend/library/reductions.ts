/** Operations across lanes: reductions, scans, matrix products and histograms. */
import { type Block, elementCount, type OpDef, sameShape, tensorType, tt, type Value } from "../../ir/index.js";
import { cast } from "../lower/casts.js";
import { type DataType, float16, float32, float64, int8, int32, toDataType } from "../lower/data-types.js";
import { broadcastTo, checkedShape, expandDims, reshape, toAxis, toShape } from "../lower/shapes.js";
import { typeText } from "../lower/structure.js";
import { constantTile, type Tile } from "../lower/tile.js";
import { apply, type NativeTable } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { fail, isTruthy, type PyValue, Sequence, tuple } from "../python/values.js";
import { toMask } from "./memory.js";
import { choice, tileOf } from "./tiles.js";

const valuesOf = (tiles: readonly Tile[]): Value[] => tiles.map(({ value }) => value);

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

function productType(a: Tile, b: Tile, wanted: DataType): DataType {
  const bothFp8 = [a, b].every(({ dtype }) => dtype.kind === "float" && dtype.bits === 8);
  if (a.dtype !== b.dtype && !bothFp8) {
    fail(
      `tl.dot needs operands of one type, but is given ${a.dtype.name} and ${b.dtype.name}`,
      "convert one with .to(...)",
    );
  }
  if (a.dtype === int8) return int32;
  if (a.dtype.kind !== "float") fail(`tl.dot takes floats or int8, but is given ${a.dtype.name}`);
  if (a.dtype === float64) return float64;
  if (wanted !== float16 && wanted !== float32)
    fail(`tl.dot cannot give ${wanted.name}`, "take tl.float32 and convert the result");
  return a.dtype === float16 || bothFp8 ? wanted : float32;
}

function dot(a: Tile, b: Tile, addend: Tile | undefined, wanted: DataType, inputPrecision: string | undefined): Tile {
  const [left, right] = [a.shape, b.shape];
  if (left.length < 2 || left.length !== right.length || !sameShape(left.toSpliced(-2, 1), right.slice(0, -1))) {
    fail(`tl.dot cannot multiply ${a.repr()} by ${b.repr()}`, "the shapes must be [..., M, K] and [..., K, N]");
  }
  const shape = checkedShape([...left.slice(0, -1), ...right.slice(-1)]);
  const zero = broadcastTo(constantTile(a.builder, 0n, productType(a, b, wanted)), shape);
  if (addend && addend.repr() !== zero.repr())
    fail(`the accumulator of this tl.dot must be ${zero.repr()}, but is ${addend.repr()}`);
  const batched = (tile: Tile): Tile =>
    shape.length > 3 ? reshape(tile, [elementCount(shape.slice(0, -2)), ...tile.shape.slice(-2)]) : tile;
  const product = a.builder.value(tt.Dot, valuesOf([a, b, addend ?? zero].map(batched)), { inputPrecision });
  return reshape(zero.with(product), shape);
}

const PRECISIONS = { ieee: undefined, tf32: "tf32", tf32x3: "tf32x3", bf16x3: "bf16x3", bf16x6: "bf16x6" };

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
  "dot(input, other, acc?, input_precision?, allow_tf32?, max_num_imprecise_acc?, out_dtype?)": (
    frame,
    a,
    b,
    acc,
    precision,
    allowTf32,
    _,
    out,
  ) => {
    const named = choice(
      typeof precision === "string" ? precision.toLowerCase() : precision,
      "input_precision",
      Object.keys(PRECISIONS),
    );
    const inputPrecision =
      PRECISIONS[(named ?? (isTruthy(allowTf32 ?? true) ? "tf32" : "ieee")) as keyof typeof PRECISIONS];
    const addend = acc === null ? undefined : tileOf(frame, acc);
    return dot(tileOf(frame, a), tileOf(frame, b), addend, out === null ? float32 : toDataType(out), inputPrecision);
  },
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
