/**
 * Gives a nest of several rows a version for whole tiles, as all but the last of an array are. It has no windows, so
 * short rows spend nothing on finding their zones. If it reduces, it takes a band of four rows at once: a total across
 * the rows is then loaded and stored once for all four, and the lanes of four totals along them are combined together.
 *   before:  cpu.nest { cpu.reduce (view.load %x, view.window 0, %n), %sums }
 *   after:   scf.if %n == 32 { cpu.nest {banded} { cpu.reduce (view.load %x, true), %sums } }
 *            else { the same as before }
 */

import {
  Builder,
  byteSize,
  cpu,
  definePass,
  elementOf,
  isConstant,
  numberOf,
  sameShape,
  shapeOf,
  type Value,
  view,
} from "../../../ir/index.js";
import { isAtomic, isFold } from "../layout/accesses.js";
import { CACHE_LINE_BYTES, LANES } from "../machine.js";
import { axesOf, LONGEST_SHORT_ROW, MAX_UNROLL, type Nest, opsOf, rowLengthOf, unrollFor, windowsOf } from "./nests.js";
import { allOf, fullnessTests, type Window } from "./windows.js";

export const versionNests = definePass(
  "cpu-version-nests",
  "Gives nests a version without windows for whole tiles, which reduces four rows at once.",
  ({ body }) => body.opsOf(cpu.Nest).forEach(version),
);

/** A constant window is never full, but it costs nothing to find its zones. */
const isOpen = ({ operands }: Window): boolean => operands.some((end) => numberOf(end) === undefined);

function version(nest: Nest): void {
  const { outerAxes, vectorAxis } = axesOf(nest);
  if (vectorAxis === undefined || outerAxes.every((axis) => nest.attrs.shape[axis] === 1)) return;
  const builder = Builder.before(nest);
  const windows = windowsOf(nest).map(({ window }) => window);
  const bandsGain = windows.every(isOpen) && fitsBands(nest) ? keepsStreams(builder, nest) : undefined;
  const open = windows.filter(isOpen);
  if (!bandsGain && (open.length === 0 || rowLengthOf(nest) > LONGEST_SHORT_ROW)) return;

  const areFull = open.flatMap((window) => fullnessTests(builder, window));
  const whole = (): undefined => {
    const copies = new Map<Value, Value>();
    builder.clone(nest, copies).attrs = { ...nest.attrs, banded: bandsGain && true };
    for (const { result } of open) {
      const { op } = copies.get(result) as Value;
      op?.replaceWith([Builder.before(op).constant(1, result.type)]);
    }
  };
  builder.ifElse(allOf(builder, [...areFull, bandsGain ?? builder.bool(true)]), whole, () => void builder.clone(nest));
  nest.erase();
}

/** Whether the nest reduces, and a vector from each of four rows fits in registers. */
function fitsBands(nest: Nest): boolean {
  const [ops, { shape, order }] = [opsOf(nest), nest.attrs];
  // A prefetch works best when it goes through memory in order.
  const gains = ops.some(isFold) && !ops.some((op) => isAtomic(op) || op.is(cpu.Prefetch));
  const isLight = unrollFor(ops) >= Math.min(MAX_UNROLL, rowLengthOf(nest) / LANES);
  return gains && isLight && shape[order[order.length - 2]] >= LANES;
}

/**
 * Whether no array is streamed through by rows that follow one another, or nothing if one is sure to be. Bands would
 * take its cache lines out of order, and the hardware would stop prefetching them.
 */
function keepsStreams(builder: Builder, nest: Nest): Value | undefined {
  const [length, { shape, order }] = [rowLengthOf(nest), nest.attrs];
  const streams = opsOf(nest)
    .filter((op) => view.isAccess(op) && !view.arrayOf(op).definedBy(cpu.Scratch))
    .map(view.viewOf)
    .filter(({ type }) => sameShape(shapeOf(type), shape) && length * byteSize(elementOf(type)) >= CACHE_LINE_BYTES)
    .map(view.partsOf);
  if (streams.some(({ indices }) => indices.length > 0)) return undefined;
  const areApart = streams.map(({ strides }) => builder.compare("ugt", strides[order[order.length - 2]], 2 * length));
  return areApart.some((test) => isConstant(test, 0)) ? undefined : allOf(builder, areApart);
}
