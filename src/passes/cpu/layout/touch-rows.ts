/**
 * Hardware does not prefetch short rows that lie far apart, and a nest that works on each row for a while meets their
 * cache misses one at a time. So it first touches all its rows, and waits for them together.
 *   before:  cpu.nest { %sums + extf (view.load %x strides [8192, 1] : tensor<8x64xf16>) }
 *   after:   scf.for %row = 0 to 8 { cpu.prefetch %x[%row * 8192];  cpu.prefetch %x[%row * 8192 + 32] }
 *            cpu.nest { the same as before }
 */

import {
  arith,
  Builder,
  byteSize,
  cpu,
  definePass,
  elementOf,
  isConstant,
  named,
  numberOf,
  type OpOf,
  scf,
  shapeOf,
  type Value,
  view,
  viewType,
} from "../../../ir/index.js";
import { range } from "../loops.js";
import { CACHE_LINE_BYTES, LANES } from "../machine.js";
import { arrayOf, isBuffer } from "./accesses.js";
import { sourcesOf } from "./copy-scalar.js";
import { instructionsIn } from "./cost.js";

const FAR_BYTES = 1024;
const MAX_ROW_BYTES = 4 * CACHE_LINE_BYTES;
const MIN_ROWS = 4;
const MAX_STREAMS = 32;
/** With fewer instructions for each row, the processor gets to the next rows by itself while it waits. */
const MIN_ROW_INSTRUCTIONS = 40;

type Nest = OpOf<typeof cpu.Nest>;

export const touchRows = definePass(
  "cpu-touch-rows",
  "Fetches together the short rows of a tile that lie far apart.",
  ({ body }) => {
    const fetched = new Map<Value, Set<Value>>();
    for (const nest of body.opsOf(cpu.Nest).filter(isBusy)) {
      for (const place of nest.regions[0].opsOf(view.Load).map(view.viewOf)) {
        const { array, offset } = view.partsOf(place);
        const offsets = fetched.get(array) ?? new Set();
        if (!offsets.has(offset) && hasShortRows(nest, place) && !areStreams(nest, place)) touch(nest, place);
        fetched.set(array, offsets.add(offset));
      }
    }
  },
);

function isBusy({ attrs: { shape, order, vectorized }, regions: [body] }: Nest): boolean {
  if (!vectorized || shape.length !== 2) return false;
  return (instructionsIn(body.ops) * shape[order[1]]) / LANES >= MIN_ROW_INSTRUCTIONS;
}

function hasShortRows(nest: Nest, place: Value): boolean {
  const [down, along] = nest.attrs.order;
  const [{ strides, indices }, shape] = [view.partsOf(place), shapeOf(place.type)];
  const isShort = shape[along] * byteSize(elementOf(place.type)) <= MAX_ROW_BYTES;
  const areRows = isConstant(strides[along], 1) && indices.length === 0 && shape[down] >= MIN_ROWS;
  return isShort && areRows && !isBuffer(arrayOf(place));
}

/** Hardware keeps up with a few rows, as long as each trip or program goes on where the one before stopped. */
function areStreams(nest: Nest, place: Value): boolean {
  const [down] = nest.attrs.order;
  const { offset, strides } = view.partsOf(place);
  const isRows = (value: Value): boolean =>
    value === strides[down] ||
    (numberOf(value) ?? Number.NaN) % (numberOf(strides[down]) ?? Number.NaN) === 0 ||
    value.definedBy(arith.MulI)?.operands.some(isRows) === true;
  const isOfLoop = ({ op, block }: Value): boolean => !op && block?.parent?.def === scf.For;
  const movesDown = (term: Value): boolean => {
    if (!isOfLoop(term)) return isRows(term) && sourcesOf(term).some(isOfLoop);
    const next = term.block?.terminator.operands[term.index - 1];
    return next?.definedBy(arith.AddI)?.operands.some(isRows) === true;
  };
  return shapeOf(place.type)[down] <= MAX_STREAMS && !sourcesOf(offset).some(movesDown);
}

function touch(nest: Nest, place: Value): void {
  const [builder, [down, along]] = [Builder.before(nest), nest.attrs.order];
  const [{ array, offset, strides }, shape] = [view.partsOf(place), shapeOf(place.type)];
  const element = elementOf(place.type);
  const perLine = CACHE_LINE_BYTES / byteSize(element);
  const touchRow = (row: Value): undefined => {
    const start = builder.add(offset, builder.mul(named("row", row), strides[down]));
    for (const line of range(Math.ceil(shape[along] / perLine))) {
      const first = builder.value(view.Make, [array, builder.add(start, line * perLine)], {}, viewType([], element));
      builder.op(cpu.Prefetch, [first]);
    }
  };
  const areFar = builder.compare("uge", strides[down], FAR_BYTES / byteSize(element));
  builder.ifElse(areFar, () => builder.forLoop([0, shape[down], 1], [], touchRow));
}
