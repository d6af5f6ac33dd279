import {
  CompileError,
  elementOf,
  type LaneFunction,
  laneFunctionOf,
  OPS,
  type Op,
  type OpOf,
  shapeOf,
  stridesOf,
  toLane,
  tt,
} from "../../ir/index.js";
import { type Action, type Machine, type Rules, rule, type Tiles } from "./machine.js";
import { copyTiles, newTile, type Tile } from "./tile.js";

export const COMPUTE_RULES: Rules = new Map([
  ...[...OPS.values()].filter((def) => def.evaluate).map((def) => rule(def, elementwise)),
  rule(tt.Reduce, reduce),
  rule(tt.Scan, scan),
  rule(tt.Dot, dot),
  rule(tt.Histogram, (_, { operands: [source, mask], results: [counts] }) => () => {
    counts.fill(0);
    for (let i = 0; i < source.length; i++) {
      const bin = Number(source[i]);
      if ((!mask || mask[i]) && bin >= 0 && bin < counts.length) counts[bin]++;
    }
  }),
]);

function elementwise(op: Op, { operands, results: [result] }: Tiles): Action {
  const evaluate = laneFunctionOf(op) as LaneFunction;
  // Spreading the lanes into the call would take ten times as long.
  const [x, y, z] = operands;
  const byArity: readonly Action[] = [
    () => {
      for (let i = 0; i < result.length; i++) result[i] = evaluate(x[i]);
    },
    () => {
      for (let i = 0; i < result.length; i++) result[i] = evaluate(x[i], y[i]);
    },
    () => {
      for (let i = 0; i < result.length; i++) result[i] = evaluate(x[i], y[i], z[i]);
    },
  ];
  const direct = byArity[operands.length - 1];
  if (direct && operands.every(({ length }) => length === result.length)) return direct;
  // One condition may select between whole tiles.
  return () => {
    for (let i = 0; i < result.length; i++) result[i] = evaluate(...operands.map((tile) => tile[i % tile.length]));
  };
}

/** The lines of a tile along one axis. */
interface Lines {
  readonly count: number;
  readonly length: number;
  readonly stride: number;
  firstLane(line: number): number;
}

function linesOf({ operands: [{ type }], attrs: { axis } }: Op<{ axis: number }>, tile: Tile): Lines {
  const [length, stride] = [shapeOf(type)[axis], stridesOf(shapeOf(type))[axis]];
  const firstLane = (line: number): number => Math.floor(line / stride) * stride * length + (line % stride);
  return { count: tile.length / length, length, stride, firstLane };
}

/** Runs the op's region on lanes `left` and `right` of some tiles, and puts the outcome in lane `into`. */
type Combine = (tiles: readonly Tile[], left: number, right: number, into: number) => void;

function combinerOf(op: Op, machine: Machine): Combine {
  const { args, yielded, run } = machine.prepare(op.regions[0]);
  return (tiles, left, right, into) => {
    for (let i = 0; i < tiles.length; i++) {
      args[i][0] = tiles[i][left];
      args[tiles.length + i][0] = tiles[i][right];
    }
    run();
    for (let i = 0; i < tiles.length; i++) tiles[i][into] = yielded[i][0];
  };
}

/** Combines neighbours pairwise, which keeps the rounding error of a long sum as small as on the targets. */
function reduce(op: Op<{ axis: number }>, { operands, results }: Tiles, machine: Machine): Action {
  const { count, length, stride, firstLane } = linesOf(op, operands[0]);
  const combine = combinerOf(op, machine);
  const partials = op.operands.map(({ type }) => newTile(type));
  return () => {
    copyTiles(partials, operands);
    for (let line = 0; line < count; line++) {
      const first = firstLane(line);
      const end = first + length * stride;
      for (let gap = stride; first + gap < end; gap *= 2) {
        for (let lane = first; lane + gap < end; lane += 2 * gap) combine(partials, lane, lane + gap, lane);
      }
      for (const [i, result] of results.entries()) result[line] = partials[i][first];
    }
  };
}

function scan(op: Op<{ axis: number; reverse: boolean }>, { operands, results }: Tiles, machine: Machine): Action {
  const { count, length, stride, firstLane } = linesOf(op, operands[0]);
  const combine = combinerOf(op, machine);
  const [start, step] = op.attrs.reverse ? [(length - 1) * stride, -stride] : [0, stride];
  return () => {
    copyTiles(results, operands);
    for (let line = 0; line < count; line++) {
      for (let done = 1, lane = firstLane(line) + start; done < length; done++, lane += step) {
        combine(results, lane, lane + step, lane + step);
      }
    }
  };
}

/** Floats are summed as doubles and rounded once. */
function dot(op: OpOf<typeof tt.Dot>, { operands, results: [result] }: Tiles): Action {
  if (operands.some((tile) => typeof tile[0] === "bigint")) {
    throw new CompileError("tt.dot does not take 64-bit integers", op.location);
  }
  const [a, b, accumulator] = operands as readonly Float64Array[];
  const [rows, depth] = shapeOf(op.named.a.type).slice(-2);
  const [columns] = shapeOf(op.result.type).slice(-1);
  const type = elementOf(op.result.type);
  const sums = new Float64Array(columns);
  const addMultiple = type.kind === "float" ? addFloatMultiple : addIntegerMultiple;
  return () => {
    for (let row = 0; row < result.length / columns; row++) {
      const batch = Math.floor(row / rows) * depth;
      sums.set(accumulator.subarray(row * columns, (row + 1) * columns));
      for (let k = 0; k < depth; k++) addMultiple(sums, a[row * depth + k], b, (batch + k) * columns);
      for (let column = 0; column < columns; column++) result[row * columns + column] = toLane(sums[column], type);
    }
  };
}

function addFloatMultiple(sums: Float64Array, factor: number, terms: Float64Array, start: number): void {
  for (let i = 0; i < sums.length; i++) sums[i] += factor * terms[start + i];
}

function addIntegerMultiple(sums: Float64Array, factor: number, terms: Float64Array, start: number): void {
  for (let i = 0; i < sums.length; i++) sums[i] += Math.imul(factor, terms[start + i]);
}
