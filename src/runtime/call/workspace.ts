import type { ArrayType } from "../../abi/functions.js";
import { BYTES_PER_ELEMENT } from "../../abi/types.js";
import type { GraphOwner } from "../device/graph.js";
import { lengthOf } from "../device/shapes.js";
import { DeviceTensor } from "../device/tensor.js";
import { VECTOR_BYTES } from "../engine.js";
import { sizeClass } from "../numbers.js";

/** How many disposed results are kept for later calls, and how many bytes of them. */
const [MOST_SPARES, MOST_SPARE_BYTES] = [64, 2 ** 28];

/** The memory of a device's calls. Temporaries hold nothing between calls, and calls take turns, so all share them. */
export class Workspace {
  /** The smallest first. */
  private readonly buffers: DeviceTensor[] = [];

  /** The latest last. */
  private readonly spares: DeviceTensor[] = [];

  constructor(private readonly owner: GraphOwner) {}

  /** Its contents are undefined. A loop that disposes each result gets the same memory again, and so the same graph. */
  result({ dtype, shape }: ArrayType): DeviceTensor {
    const bytes = lengthOf(shape) * BYTES_PER_ELEMENT[dtype];
    const index = this.spares.findIndex(({ byteLength }) => byteLength === bytes);
    const allocation = index < 0 ? this.owner.engine.allocate(bytes) : this.spares.splice(index, 1)[0].allocation;
    const result = new DeviceTensor(this.owner, allocation, dtype, shape);
    result.reclaim = () => this.keep(new DeviceTensor(this.owner, allocation, "u8", [bytes]));
    return result;
  }

  /** A different buffer for each size. */
  lend(sizes: readonly number[]): DeviceTensor[] {
    const taken: DeviceTensor[] = [];
    for (const [index, bytes] of [...sizes.entries()].sort(([, a], [, b]) => b - a)) {
      taken[index] =
        this.buffers.find((buffer) => buffer.length >= bytes && !taken.includes(buffer)) ?? this.add(bytes);
    }
    return taken;
  }

  private keep(spare: DeviceTensor): void {
    const { spares } = this;
    spares.push(spare);
    const isOverfull = (): boolean =>
      spares.length > MOST_SPARES || spares.reduce((sum, { length }) => sum + length, 0) > MOST_SPARE_BYTES;
    while (isOverfull()) spares.shift()?.dispose();
  }

  private add(bytes: number): DeviceTensor {
    const size = sizeClass(bytes, VECTOR_BYTES);
    const buffer = new DeviceTensor(this.owner, this.owner.engine.allocate(size), "u8", [size]);
    this.buffers.push(buffer);
    this.buffers.sort((a, b) => a.length - b.length);
    return buffer;
  }
}
