/** A variable may hold many IR values, or none. Loops and branches pass on those within it, and rebuild the rest. */
import { attribute } from "../python/attributes.js";
import { deeper } from "../python/budget.js";
import { NamedTuple } from "../python/classes.js";
import type { Frame } from "../python/frame.js";
import { isNumber, isRuntime, list, PyObject, type PyValue, repr, Sequence } from "../python/values.js";
import { StructuralType } from "./data-types.js";
import { builderOf, constantTile, Tile } from "./tile.js";

/** A value made of tiles and constants, other than a tuple. */
export abstract class Aggregate extends PyObject {
  abstract readonly parts: Sequence;
  abstract with(parts: Sequence): Aggregate;

  override get isRuntime(): boolean {
    return true;
  }
}

export function mapTiles(value: PyValue, replace: (tile: Tile) => Tile): PyValue {
  if (value instanceof Tile) return replace(value);
  if (value instanceof Aggregate) return value.with(mapTiles(value.parts, replace) as Sequence);
  return value instanceof Sequence
    ? deeper(() => value.with(value.items.map((item) => mapTiles(item, replace))))
    : value;
}

export function tilesIn(value: PyValue): Tile[] {
  const tiles: Tile[] = [];
  mapTiles(value, (tile) => {
    tiles.push(tile);
    return tile;
  });
  return tiles;
}

/** Two values can stand for each other if they have the same type. A constant is part of the type that holds it. */
export function typeText(value: PyValue): string {
  return repr(value)
    .replace(/^\[(.*?),?\]$/, "($1)")
    .replace(/,\)$/, ")");
}

export type Cause = "assignment" | "return";

/** Triton turns numbers into run-time scalars when they are assigned or returned. Those returned stay known. */
export function toRuntime(value: PyValue, frame: Frame, cause: Cause): PyValue {
  if (value instanceof Sequence) {
    const convert = (item: PyValue, i: number): PyValue =>
      value instanceof NamedTuple && value.isConstexpr(i) ? item : toRuntime(item, frame, cause);
    return deeper(() => value.with(value.items.map(convert)));
  }
  if (!isNumber(value)) return value;
  const tile = constantTile(builderOf(frame), value);
  return cause === "return" ? new Tile(tile.builder, tile.value, tile.dtype, value) : tile;
}

/** What constants and tuples have in a kernel beyond what they have in Python. */
export function tritonAttribute(value: PyValue, name: string, frame: Frame): PyValue | undefined {
  if (name === "type" && value instanceof Sequence)
    return new StructuralType(
      "tuple_type",
      list(deeper(() => value.items.map((item) => attribute(item, name, frame)))),
    );
  if (name === "type" && !isRuntime(value)) return new StructuralType("constexpr_type", value);
  if (name === "values" && value instanceof Sequence) return list(value.items);
  // A number may stand in for a run-time scalar, as in `N.to(tl.int64)`.
  return isNumber(value) ? constantTile(builderOf(frame), value).attribute(name, frame) : undefined;
}
