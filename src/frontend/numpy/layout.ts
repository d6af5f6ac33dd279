/** Where the elements of a view lie in its storage, as NumPy keeps it: a shape, strides and an offset. */
import { array, elementCount, type Shape, sameShape, stridesOf, type Value } from "../../ir/index.js";
import { fail } from "../python/values.js";

/** An index along an axis of `bound` elements that is known only at run time. */
export interface Lookup {
  readonly index: Value;
  readonly bound: number;
  readonly stride: number;
}

export interface Layout {
  readonly shape: Shape;
  readonly strides: readonly number[];
  readonly offset: number;
  /** Each index is a scalar, or has the view's shape. */
  readonly lookups: readonly Lookup[];
}

export const rowMajor = (shape: Shape): Layout => ({ shape, strides: stridesOf(shape), offset: 0, lookups: [] });

/** Whether it has all the elements of a storage of this shape, in their order. */
export function isWhole({ shape, strides, offset, lookups }: Layout, stored: Shape): boolean {
  return lookups.length === 0 && array.isWhole({ offset, strides }, shape, stored);
}

/** As Python prints the tuple. */
export const formatShape = (shape: Shape): string => `(${shape.join(", ")}${shape.length === 1 ? "," : ""})`;

/** Fails with the shapes one above the other, their last axes aligned. */
export function failShapes(problem: string, shapes: readonly Shape[]): never {
  const rank = Math.max(...shapes.map(({ length }) => length));
  const widths = Array.from({ length: rank }, (_, back) =>
    Math.max(...shapes.map((shape) => String(shape.at(-1 - back) ?? "").length)),
  );
  const rows = shapes.map((shape) =>
    widths.map((width, back) => String(shape.at(-1 - back) ?? "").padStart(width)).reverse(),
  );
  const table = rows.map((row) => `\n    ${row.join("  ")}`).join("");
  return fail(`${problem}: ${shapes.map(formatShape).join(" and ")}`, `side by side, from the last axis:${table}`);
}

export function broadcastShapes(shapes: readonly Shape[]): Shape {
  return shapes.reduce((joint, shape) => {
    const [long, short] = joint.length > shape.length ? [joint, shape] : [shape, joint];
    return long.map((size, axis) => {
      const other = short[axis - long.length + short.length] ?? 1;
      if (size !== other && size !== 1 && other !== 1) failShapes("the shapes do not broadcast", shapes);
      return size === 1 ? other : size;
    });
  }, []);
}

export function broadcast(layout: Layout, shape: Shape): Layout {
  const added = shape.length - layout.shape.length;
  if (added < 0 || layout.shape.some((size, axis) => size !== 1 && size !== shape[axis + added])) {
    failShapes("the first shape does not broadcast to the second", [layout.shape, shape]);
  }
  const strides = shape.map((_, axis) =>
    axis < added || layout.shape[axis - added] === 1 ? 0 : layout.strides[axis - added],
  );
  return { ...layout, shape, strides };
}

export function permute(layout: Layout, order: readonly number[]): Layout {
  const reorder = (items: readonly number[]): number[] => order.map((axis) => items[axis]);
  return { ...layout, shape: reorder(layout.shape), strides: reorder(layout.strides) };
}

/** The same elements in another shape, unless strides cannot say that and NumPy too would copy. */
export function reshape(layout: Layout, shape: Shape): Layout | undefined {
  if (sameShape(layout.shape, shape)) return layout;
  if (elementCount(shape) === 0) return { ...layout, shape, strides: stridesOf(shape) };
  const runs = runsOf(layout);
  const strides: number[] = [];
  for (const size of shape.toReversed()) {
    const run = runs.at(-1) ?? { size: 1, stride: 1 };
    if (run.size % size !== 0) return undefined;
    strides.unshift(run.stride);
    run.size /= size;
    run.stride *= size;
    if (run.size === 1) runs.pop();
  }
  return { ...layout, shape, strides };
}

/** The axes, with neighbours that follow on in memory taken as one. */
function runsOf({ shape, strides }: Layout): { size: number; stride: number }[] {
  const runs: { size: number; stride: number }[] = [];
  for (const [axis, size] of shape.entries()) {
    if (size === 1) continue;
    const joins = runs.at(-1)?.stride === size * strides[axis];
    runs.push({ size: size * (joins ? (runs.pop()?.size ?? 1) : 1), stride: strides[axis] });
  }
  return runs;
}

/** The axis that a possibly negative number names. */
export function axisOf(axis: number, rank: number): number {
  if (axis < -rank || axis >= rank) fail(`axis ${axis} is out of bounds for an array with ${rank} axes`);
  return axis < 0 ? axis + rank : axis;
}
