/**
 * A long axis with few others would keep one program busy and the rest idle, so it is worked on in chunks.
 *   before:  %s = array.reduce %x {axis = 0} : 1048576xf32 -> f32
 *   after:   %p = array.reduce view(%x) {axis = 1} : 64x16384xf32 -> 64xf32
 *            %s = array.reduce %p {axis = 0}
 */
import {
  applyPatterns,
  array,
  type Builder,
  definePass,
  definePattern,
  elementCount,
  elementOf,
  type Shape,
  shapeOf,
  stridesOf,
  tensorType,
  type Value,
} from "../../ir/index.js";
import { combine, identityOf } from "./combiners.js";
import { threeAxes } from "./indices.js";
import { isTiledProduct, LONGEST_SCAN } from "./nest.js";

const ENOUGH_PROGRAMS = 128;
/** Elements that a program may read before a second launch pays, and those that it then reads. */
const [MOST_READ, CHUNK_READ] = [2 ** 17, 2 ** 15];
/** One program takes this many neighbouring columns of a reduction, and a square of this side of a product. */
const [COLUMNS, SIDE] = [32, 64];

/** The length of the chunks of an axis, or undefined if it is best left whole. Each program has `width` such axes. */
function chunkFor(length: number, programs: number, width: number): number | undefined {
  if (programs >= ENOUGH_PROGRAMS || length * width <= MOST_READ) return undefined;
  return 2 ** Math.ceil(Math.log2(Math.max(CHUNK_READ / width, length / 4096)));
}

function view(builder: Builder, source: Value, shape: Shape, strides: readonly number[] = stridesOf(shape)): Value {
  return builder.value(array.View, [source], { offset: 0, strides }, tensorType(shape, elementOf(source.type)));
}

function fill(builder: Builder, like: Value, axis: number, length: number, kind: array.Combiner): Value {
  const element = elementOf(like.type);
  return builder.constant(identityOf(kind, element), tensorType(shapeOf(like.type).with(axis, length), element));
}

/** Makes two axes of one, whose end is padded with what changes no total. */
function inChunks(builder: Builder, source: Value, axis: number, chunk: number, kind: array.Combiner): Value {
  const shape = shapeOf(source.type);
  const count = Math.ceil(shape[axis] / chunk);
  const gap = count * chunk - shape[axis];
  const padded =
    gap === 0 ? source : builder.value(array.Concat, [source, fill(builder, source, axis, gap, kind)], { axis });
  return view(builder, padded, shape.toSpliced(axis, 1, count, chunk));
}

const splitReduction = definePattern({
  root: array.Reduce,
  rewrite({ source, attrs: { kind, axis } }, builder) {
    const [outer, length, inner] = threeAxes(shapeOf(source.type), axis);
    const chunk = chunkFor(length, outer * Math.ceil(inner / COLUMNS), Math.min(inner, COLUMNS));
    if (!chunk) return undefined;
    const partial = builder.value(array.Reduce, [inChunks(builder, source, axis, chunk, kind)], {
      kind,
      axis: axis + 1,
    });
    return builder.value(array.Reduce, [partial], { kind, axis });
  },
});

/** The chunks of the depth become a batch. */
const splitProduct = definePattern({
  root: array.Matmul,
  rewrite(op, builder) {
    const { a, b } = op.named;
    const shape = shapeOf(op.result.type);
    const axis = shape.length - 2;
    const side = isTiledProduct(op) ? SIDE : COLUMNS;
    const programs = elementCount(shape.map((size, at) => (at < axis ? size : Math.ceil(size / side))));
    const chunk = chunkFor(shapeOf(b.type)[axis], programs, Math.min(COLUMNS, shape[axis] * shape[axis + 1]));
    if (!chunk) return undefined;
    const left = inChunks(builder, a, axis + 1, chunk, "add");
    const swapped = (items: Shape): Shape => items.toSpliced(axis, 2, items[axis + 1], items[axis]);
    const batches = view(builder, left, swapped(shapeOf(left.type)), swapped(stridesOf(shapeOf(left.type))));
    const partial = builder.value(array.Matmul, [batches, inChunks(builder, b, axis, chunk, "add")]);
    return builder.value(array.Reduce, [partial], { kind: "add", axis });
  },
});

/** Each chunk is scanned, and combined with the scan of the totals of the chunks before it. */
const splitScan = definePattern({
  root: array.Scan,
  rewrite({ source, attrs: { kind, axis } }, builder) {
    const shape = shapeOf(source.type);
    if (shape[axis] <= LONGEST_SCAN) return undefined;
    const chunks = inChunks(builder, source, axis, LONGEST_SCAN / 2, kind);
    const totals = builder.value(array.Reduce, [chunks], { kind, axis: axis + 1 });
    const later = builder.value(array.Concat, [fill(builder, totals, axis, 1, kind), totals], { axis });
    const earlier = view(builder, later, shapeOf(totals.type), stridesOf(shapeOf(later.type)));
    const starts = builder.value(array.Scan, [earlier], { kind, axis });
    const spread = view(
      builder,
      starts,
      shapeOf(chunks.type),
      stridesOf(shapeOf(starts.type)).toSpliced(axis + 1, 0, 0),
    );
    const whole = combine(builder, kind, spread, builder.value(array.Scan, [chunks], { kind, axis: axis + 1 }));
    return view(builder, whole, shape, stridesOf(shapeOf(whole.type)).toSpliced(axis, 1));
  },
});

const PATTERNS = [splitReduction, splitProduct, splitScan];

export const splitLong = definePass(
  "split-long-axes",
  "Shares a long reduction, product or scan among programs.",
  ({ body }) => {
    applyPatterns(body, PATTERNS);
  },
);
