/** Which axis of a tile is best walked by vectors, judging by the memory that the tile comes from. */

import { IndexAnalysis } from "../../../analysis/index.js";
import {
  type Block,
  elementCount,
  type Module,
  numberOf,
  type Op,
  type Shape,
  sameShape,
  scf,
  shapeOf,
  sourceAxes,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";

/** The axis along which a view's elements are adjacent, if there are enough of them for a vector. */
export function contiguousAxis(place: Value): number | undefined {
  const { strides, indices } = view.partsOf(place);
  const axis = shapeOf(place.type).findLastIndex(
    (size, axis) =>
      size >= LANES &&
      Math.abs(numberOf(strides[axis]) ?? 0) === 1 &&
      indices.every(({ type }) => shapeOf(type)[axis] === 1),
  );
  return axis < 0 ? undefined : axis;
}

/** The axis along which a view's elements are adjacent for a while, as they are with the index `i % 240`. */
export function mostlyContiguousAxis(place: Value, guesses: IndexAnalysis): number | undefined {
  if (view.partsOf(place).indices.length === 0) return undefined;
  const runs = shapeOf(place.type).map((_, axis) => guesses.run(place, axis));
  const axis = runs.findLastIndex(({ length, step }) => length >= LANES && step === 1);
  return axis < 0 ? undefined : axis;
}

export const guessesAbout = (module: Module): IndexAnalysis => new IndexAnalysis(module, { ignoreEdges: true });

/** The last axis that fills a vector. */
export function defaultVectorAxis(shape: Shape): number | undefined {
  const axis = shape.findLastIndex((size) => size >= LANES);
  return axis < 0 ? undefined : axis;
}

interface Preference {
  readonly axis: number;
  /** How many elements would have to be transposed to go along another axis. */
  readonly weight: number;
}

/** The axis along which each tile's main source is contiguous, for the tiles that have one. */
export function preferredAxes(module: Module): Map<Value, number> {
  const guesses = guessesAbout(module);
  const preferences = new Map<Value, Preference>();
  const visit = (block: Block): void => {
    for (const op of block.ops) {
      op.regions.forEach(visit);
      for (const result of op.results) {
        const preference = result.type.kind === "tensor" ? preferenceOf(op, result, preferences, guesses) : undefined;
        if (preference && preference.axis >= 0) preferences.set(result, preference);
      }
      if (op.is(scf.For)) agree(op.results, preferences);
    }
  };
  visit(module.body);
  return new Map([...preferences].map(([value, { axis }]) => [value, axis]));
}

/** Tiles that one loop carries mostly meet in it, so one with no source of its own goes along with the others. */
function agree(carried: readonly Value[], preferences: Map<Value, Preference>): void {
  for (const tile of carried) {
    const like = carried.find((other) => preferences.has(other) && sameShape(shapeOf(other.type), shapeOf(tile.type)));
    if (like && !preferences.has(tile)) preferences.set(tile, preferences.get(like) as Preference);
  }
}

function preferenceOf(
  op: Op,
  result: Value,
  known: ReadonlyMap<Value, Preference>,
  guesses: IndexAnalysis,
): Preference | undefined {
  const shape = shapeOf(result.type);
  const weight = elementCount(shape);
  if (op.is(view.Load)) {
    const axis = contiguousAxis(op.named.view);
    if (axis !== undefined || shape.length === 1) return { axis: axis ?? -1, weight };
    return { axis: mostlyContiguousAxis(op.named.view, guesses) ?? -1, weight: weight / 2 };
  }
  if (op.is(tt.Dot)) return { axis: shape.length - 1, weight: Number.POSITIVE_INFINITY };
  if (op.is(scf.For) || op.is(scf.If)) return known.get(op.regions[0].terminator.operands[result.index]);
  const heaviest = op.operands.flatMap((operand) => known.get(operand) ?? []).sort((a, b) => b.weight - a.weight)[0];
  if (!heaviest || op.has("elementwise") || op.is(tt.Scan) || op.is(tt.Join)) return heaviest;
  const axes = op.has("rearranges") ? sourceAxes(op) : undefined;
  return axes && { axis: axes.indexOf(heaviest.axis), weight: heaviest.weight };
}
