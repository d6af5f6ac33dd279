import type { Device, Tensor } from "../../index.js";
import { sizeClass } from "../../runtime/numbers.js";

const SMALLEST_BYTES = 256;
/** Idle buffers are freed beyond this, so that they leave room for a large launch. */
const IDLE_BYTES = 256 << 20;

/** Device memory that is reused from launch to launch, since new memory is zeroed, and may have to be paged in. */
export class BufferPool<D extends Device = Device> {
  /** The most recently used last. */
  private readonly idle: Tensor<"u8">[] = [];
  private idleBytes = 0;

  constructor(readonly device: D) {}

  take(byteLength: number): Tensor<"u8"> {
    const size = sizeClass(Math.max(1, byteLength), SMALLEST_BYTES);
    const index = this.idle.findLastIndex(({ length }) => length === size);
    if (index < 0) return this.device.zeros(size, "u8");
    this.idleBytes -= size;
    return this.idle.splice(index, 1)[0];
  }

  giveBack(buffer: Tensor<"u8">): void {
    this.idle.push(buffer);
    this.idleBytes += buffer.length;
    while (this.idleBytes > IDLE_BYTES) {
      const [oldest] = this.idle.splice(0, 1);
      this.idleBytes -= oldest.length;
      oldest.dispose();
    }
  }
}
