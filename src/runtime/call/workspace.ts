import type { DeviceTensor } from "../device/tensor.js";
import { VECTOR_BYTES } from "../engine.js";
import { roundUp } from "../numbers.js";

/** The temporaries of a device. They hold nothing between calls, and calls take turns, so all functions share them. */
export class Workspace {
  /** The smallest first. */
  private readonly buffers: DeviceTensor[] = [];

  constructor(private readonly allocate: (bytes: number) => DeviceTensor) {}

  /** A different buffer for each size. */
  lend(sizes: readonly number[]): DeviceTensor[] {
    const taken: DeviceTensor[] = [];
    for (const [index, bytes] of [...sizes.entries()].sort(([, a], [, b]) => b - a)) {
      taken[index] =
        this.buffers.find((buffer) => buffer.length >= bytes && !taken.includes(buffer)) ?? this.add(bytes);
    }
    return taken;
  }

  /** Sizes come in eight steps to each doubling, so that shapes which grow call by call leave few buffers behind. */
  private add(bytes: number): DeviceTensor {
    const buffer = this.allocate(roundUp(bytes, Math.max(VECTOR_BYTES, 2 ** (Math.floor(Math.log2(bytes)) - 3))));
    this.buffers.push(buffer);
    this.buffers.sort((a, b) => a.length - b.length);
    return buffer;
  }
}
