import type { Tile } from "./report.js";

export interface TargetReport<T> {
  readonly explanation?: T;
  readonly warnings: readonly string[];
  readonly notes?: readonly string[];
}

/** The first of the copies that unrolling and versioning have made of each tile. */
export function distinct<T extends Tile>(tiles: readonly T[]): T[] {
  const byPlace = new Map<string, T>();
  for (const tile of tiles) {
    const key = JSON.stringify([tile.label, tile.shape, tile.at]);
    if (!byPlace.has(key)) byPlace.set(key, tile);
  }
  return [...byPlace.values()];
}
