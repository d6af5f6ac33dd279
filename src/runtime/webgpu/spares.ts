import type { CommandStream } from "./stream.js";

/** So spares hold at most 128 MiB. */
const MAX_SPARES = 32;
const MAX_SPARE_BYTES = 2 ** 22;

/**
 * The buffers of disposed tensors. A loop that allocates the same sizes again and again gets the same buffers, and so
 * the same bind groups, where it would otherwise leave the garbage collector a trail of both.
 */
export class Spares {
  private readonly buffers: GPUBuffer[] = [];

  constructor(private readonly stream: CommandStream) {}

  /** A zeroed buffer of just this size. */
  take(size: number): GPUBuffer | undefined {
    const index = this.buffers.findLastIndex((buffer) => buffer.size === size);
    if (index < 0) return undefined;
    const [buffer] = this.buffers.splice(index, 1);
    this.stream.add({ kind: "clear", buffer });
    return buffer;
  }

  give(buffer: GPUBuffer): void {
    if (buffer.size > MAX_SPARE_BYTES) this.stream.retire(buffer);
    else this.buffers.push(buffer);
    this.trim(MAX_SPARES);
  }

  /** Destroys all but the latest. */
  trim(count: number): void {
    for (const buffer of this.buffers.splice(0, this.buffers.length - count)) this.stream.retire(buffer);
  }
}
