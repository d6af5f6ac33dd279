/**
 * Turns the outer axes of each nest into loops, and leaves a `cpu.row` of tiles with one axis. What does not change
 * along the row becomes scalar code before it. A row may hold the ops of several: four in a band, and a strip of more
 * where a load is contiguous across them, so that it can be read in squares.
 *   before:  cpu.nest {shape = [8, 64]} { view.store %out, (view.load %x) * broadcast(view.load %scales) }
 *   after:   scf.for %row = 0 to 8 {
 *              %scale = view.load %scales[%row] : f32
 *              cpu.row 0, 64 { view.store %out[%row], (view.load %x[%row]) * splat(%scale) }
 *            }
 */

import { IndexAnalysis } from "../../../analysis/index.js";
import { Builder, cpu, definePass, named, type Value, view } from "../../../ir/index.js";
import { instructionsIn } from "../layout/cost.js";
import { count } from "../loops.js";
import { LANES } from "../machine.js";
import { buildRow, type Position } from "./nest-row.js";
import { axesOf, type Nest, opsOf, rowLengthOf, windowsOf } from "./nests.js";
import { allOf, isInWindow, least, roundDown, startsAtZero } from "./windows.js";

export const buildRows = definePass("cpu-build-rows", "Turns each nest into loops around a row.", (module) => {
  const analysis = new IndexAnalysis(module);
  for (const nest of module.body.opsOf(cpu.Nest)) {
    buildLoops(Builder.before(nest), analysis, nest);
    nest.erase();
  }
});

function buildLoops(builder: Builder, analysis: IndexAnalysis, nest: Nest): void {
  const { shape, transposing, banded } = nest.attrs;
  const span = [builder.int(0), builder.int(rowLengthOf(nest))] as const;
  const descend = ([axis, ...inner]: readonly number[], position: Position): void => {
    if (axis === undefined) {
      buildRow(builder, analysis, nest, { position, span, unrolls: true });
    } else if (inner.length === 0 && transposing) {
      buildStrips(builder, analysis, nest, position, axis);
    } else if (inner.length === 0 && banded) {
      const band = (first: Value): void =>
        buildRow(builder, analysis, nest, { position: position.with(axis, named("band", first)), span, height: LANES });
      count(builder, shape[axis], LANES, band);
    } else {
      count(builder, shape[axis], 1, (index) => descend(inner, position.with(axis, named("row", index))));
    }
  };
  descend(
    axesOf(nest).outerAxes,
    shape.map(() => span[0]),
  );
}

/** With more work than this, more than one square would not stay in registers. */
const LIGHT_STRIP_INSTRUCTIONS = 12;

/**
 * Two squares side by side use half of each cache line that they read, where one would fetch it four times. Four use
 * all of it, which pays for its code where the rows have no windows and the result leaves the cache as well.
 */
function stripHeight(nest: Nest): number {
  if (instructionsIn(opsOf(nest)) > LIGHT_STRIP_INSTRUCTIONS) return LANES;
  const leavesCache = opsOf(nest).some((op) => op.is(view.Store) && !view.arrayOf(op).definedBy(cpu.Scratch));
  return LANES * (windowsOf(nest).length === 0 && leavesCache ? 4 : 2);
}

/** Strips cover the corner in which the windows are on. What is left goes row by row. */
function buildStrips(builder: Builder, analysis: IndexAnalysis, nest: Nest, outer: Position, axis: number): void {
  const [{ shape }, { vectorAxis = -1 }] = [nest.attrs, axesOf(nest)];
  const height = Math.min(stripHeight(nest), shape[axis]);
  const windows = windowsOf(nest).filter(({ window }) => startsAtZero(window));
  const extent = (along: number, multiple: number): Value => {
    const ends = windows.flatMap((each) => (each.axis === along ? each.window.named.high : []));
    return roundDown(builder, analysis, least(builder, ends, shape[along]), multiple);
  };
  const outerOn = windows
    .filter((each) => each.axis !== axis && each.axis !== vectorAxis)
    .map((each) => isInWindow(builder, outer[each.axis] ?? builder.int(0), each.window));
  const columns = extent(vectorAxis, LANES);
  const hasCorner = allOf(builder, [builder.compare("sgt", columns, 0), ...outerOn]);
  const rows = builder.select(hasCorner, extent(axis, height), 0);
  const on = windows.map(({ window }) => window);
  builder.forLoop([0, rows, height], [], (first) => {
    const position = outer.with(axis, named("strip", first));
    return void buildRow(builder, analysis, nest, { position, span: [builder.int(0), columns], height, on });
  });

  const length = builder.int(shape[vectorAxis]);
  const rest = (row: Value): undefined => {
    const from = builder.select(builder.compare("slt", row, rows), columns, 0);
    buildRow(builder, analysis, nest, { position: outer.with(axis, named("row", row)), span: [from, length] });
  };
  const firstRagged = builder.select(builder.compare("slt", columns, length), 0, rows);
  if (windows.length > 0) builder.forLoop([firstRagged, shape[axis], 1], [], rest);
}
