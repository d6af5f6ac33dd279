import type { Builder, Op, Value } from "../../../ir/index.js";
import { allocate, type Region, write } from "./buffers.js";

/** Builds an op's replacement before it, and returns the new results; or nothing, if the op may stay. */
export type Rule = (op: Op, builder: Builder, destinations: Destinations) => readonly Value[] | undefined;

/**
 * Chooses the buffer for each tile. A tile that is bound for a buffer is built there if its op can do that, which is
 * what updates an accumulator in place. Any choice is right, since a buffer is read as soon as it has been written.
 */
export class Destinations {
  readonly #wanted = new Map<Value, Region>();

  constructor(private readonly axes: ReadonlyMap<Value, number>) {}

  preferredAxis(tile: Value): number | undefined {
    return this.axes.get(tile);
  }

  /** Where a consumer wants the tile. */
  wanted(tile: Value): Region | undefined {
    return this.#wanted.get(tile);
  }

  /** A new buffer, in the order in which the tile is cheapest to write. */
  fresh(builder: Builder, tile: Value): Region {
    return allocate(builder, tile.type, { innerAxis: this.preferredAxis(tile) }, tile.name);
  }

  /** Copies a tile into a new buffer. */
  spill(builder: Builder, tile: Value): Region {
    const region = this.fresh(builder, tile);
    write(builder, region, tile);
    return region;
  }

  /** Writes a tile to a buffer, and invites its producer to build it there so that the write falls away. */
  deliver(builder: Builder, region: Region, tile: Value): void {
    if (tile.block === builder.block) this.#wanted.set(tile, region);
    write(builder, region, tile);
  }
}
