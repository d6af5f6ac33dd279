/** The ops that move elements between lanes, each as writes to a buffer and reads from it. */

import {
  arith,
  type Builder,
  cpu,
  elementOf,
  f32,
  i32,
  type OpDef,
  type OpOf,
  shapeOf,
  sourceAxes,
  stridesOf,
  tileType,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { soleOpOf } from "../combiners.js";
import { allocate, type Region, read, repeated, reversed, sliceOf, viewOf, write } from "./buffers.js";
import type { Destinations, Rule } from "./destinations.js";

type Fold = OpOf<typeof tt.Reduce> | OpOf<typeof tt.Scan>;

/** Builds a `cpu.reduce` or `cpu.scan` with the combiner of `op`, and gives its totals and its results. */
function buildFold(
  builder: Builder,
  def: typeof cpu.Reduce,
  op: Fold,
  tiles: readonly Value[],
  destinations: Destinations,
): Value[] {
  const { axis } = op.attrs;
  const [combiner] = op.regions;
  const shape = shapeOf(tiles[0].type);
  const element = elementOf(tiles[0].type);
  // A long chain of 16-bit sums would stop growing, where the tree of sums on a GPU does not.
  const widens = element.bits === 16 && soleOpOf(combiner) === arith.AddF;
  const sources = widens ? [builder.cast(arith.ExtF, tiles[0], f32)] : tiles;
  const elements = sources.map(({ type }) => elementOf(type));
  const region = builder.region([...elements, ...elements], (args) =>
    widens ? [builder.add(args[0], args[1])] : builder.inline(combiner, args),
  );

  const preferred = destinations.preferredAxis(op.source) ?? axis;
  const innerAxis = preferred === axis ? undefined : preferred - Number(preferred > axis);
  const totals = op.results.map(({ name }, i) =>
    allocate(builder, tileType(shape.toSpliced(axis, 1), elements[i]), { innerAxis }, name),
  );
  const views = totals.map((total) => viewOf(builder, repeated(total, axis, shape[axis])));
  const { results } = builder.op(def, [...sources, ...views], { axis }, undefined, [region]);
  const folded = def === cpu.Scan ? [...results] : totals.map((total) => read(builder, total));
  return widens ? [builder.cast(arith.TruncF, folded[0], element)] : folded;
}

const reduce: Rule = (op, builder, destinations) =>
  buildFold(builder, cpu.Reduce, op as Fold, op.operands, destinations);

const scan: Rule = (op, builder, destinations) => {
  const { axis, reverse } = (op as OpOf<typeof tt.Scan>).attrs;
  const forward = (tile: Value): Value =>
    reverse ? read(builder, reversed(destinations.spill(builder, tile), axis)) : tile;
  return buildFold(builder, cpu.Scan, op as Fold, op.operands.map(forward), destinations).map(forward);
};

const isDense = ({ shape, strides }: Region): boolean => strides.join() === stridesOf(shape).join();

const reshape: Rule = (op, builder, destinations) => {
  if (sourceAxes(op)) return undefined;
  const [source] = op.operands;
  const wanted = destinations.wanted(op.result);
  const region = wanted && isDense(wanted) ? wanted : allocate(builder, op.result.type, "dense", source.name);
  const shape = shapeOf(source.type);
  destinations.deliver(builder, { ...region, shape, strides: stridesOf(shape) }, source);
  return [read(builder, region)];
};

const join: Rule = (op, builder, destinations) => {
  const region = destinations.wanted(op.result) ?? destinations.fresh(builder, op.result);
  op.operands.forEach((half, position) => {
    write(builder, sliceOf(region, region.shape.length - 1, position), half);
  });
  return [read(builder, region)];
};

const split: Rule = (op, builder, destinations) => {
  const [pairs] = op.operands;
  const region = pairs.definedBy(tt.Reshape)
    ? allocate(builder, pairs.type, "dense")
    : destinations.fresh(builder, pairs);
  destinations.deliver(builder, region, pairs);
  return [0, 1].map((position) => read(builder, sliceOf(region, region.shape.length - 1, position)));
};

const cat: Rule = (op, builder, destinations) => {
  const region = destinations.fresh(builder, op.result);
  op.operands.forEach((half, position) => {
    const shape = shapeOf(half.type);
    write(builder, { ...region, shape, offset: position * shape[0] * region.strides[0] }, half);
  });
  return [read(builder, region)];
};

const gather: Rule = (op, builder, destinations) => {
  const { axis } = (op as OpOf<typeof tt.Gather>).attrs;
  const [source, indices] = op.operands;
  const region = destinations.spill(builder, source);
  // An index that is out of range may give any element, but must not leave the buffer.
  const inRange = lowBits(builder, toIndex(builder, indices), region.shape[axis] - 1);
  const others: Region = { ...region, shape: shapeOf(indices.type), strides: region.strides.with(axis, 0) };
  return [builder.value(view.Load, [viewOf(builder, others, [builder.mul(inRange, region.strides[axis])])])];
};

/** `i ^ d` keeps its form, which is quick to load through. */
function lowBits(builder: Builder, index: Value, mask: number): Value {
  const [line, distance] = index.definedBy(arith.XOrI)?.operands ?? [];
  return line
    ? builder.binary(arith.XOrI, builder.and(line, mask), builder.and(distance, mask))
    : builder.and(index, mask);
}

const histogram: Rule = (op, builder, destinations) => {
  const [source, mask] = op.operands;
  const counts = destinations.fresh(builder, op.result);
  write(builder, counts, builder.constant(0, op.result.type));
  const wide = elementOf(source.type).bits > 32 ? source : toIndex(builder, source);
  const inRange = builder.compare("ult", wide, counts.shape[0]);
  const bins = toIndex(builder, wide);
  const place = viewOf(builder, { ...counts, shape: shapeOf(bins.type), strides: [0] }, [bins]);
  const counted = mask ? builder.and(mask, inRange) : inRange;
  builder.op(view.AtomicRMW, [place, builder.constant(1, bins.type), counted], { kind: "add" });
  return [read(builder, counts)];
};

const unsplat: Rule = (op, builder, destinations) => [
  read(builder, { ...destinations.spill(builder, op.source), shape: [], strides: [] }),
];

function toIndex(builder: Builder, tile: Value): Value {
  return builder.cast(elementOf(tile.type).bits > 32 ? arith.TruncI : arith.ExtSI, tile, i32);
}

export const TILE_RULES: readonly (readonly [OpDef, Rule])[] = [
  [tt.Reduce, reduce],
  [tt.Scan, scan],
  [tt.Reshape, reshape],
  [tt.Join, join],
  [tt.Split, split],
  [tt.Cat, cat],
  [tt.Gather, gather],
  [tt.Histogram, histogram],
  [tt.Unsplat, unsplat],
];
