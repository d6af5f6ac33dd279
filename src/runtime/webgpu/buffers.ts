import { type Allocation, type Eventually, VECTOR_BYTES } from "../engine.js";
import { DeviceError, formatBytes } from "../errors.js";
import { roundDown, roundUp } from "../numbers.js";
import type { Faults } from "./faults.js";
import { MAP_READ, STORAGE_USAGE, USAGE, WORD_BYTES } from "./flags.js";
import type { Spares } from "./spares.js";
import type { CommandStream } from "./stream.js";

/** What the parts of a WebGPU engine share. */
export interface Gpu {
  readonly device: GPUDevice;
  readonly faults: Faults;
  readonly stream: CommandStream;
  readonly spares: Spares;
  /** The buffers that the application has too. One that is wrapped twice must be seen to overlap with itself. */
  readonly shared: WeakMap<GPUBuffer, GpuAllocation>;
}

const ids = new WeakMap<GPUBuffer, number>();
let lastId = 0;

export class GpuAllocation implements Allocation {
  /** Stands for the buffer. */
  readonly id: number;
  /** The bytes of the buffer that a kernel sees. */
  readonly size: number;
  readonly aligned: boolean;
  /** The application may use the buffer as soon as a launch has returned. */
  isShared = false;
  /** The tensors that were made on it and are not disposed, views aside. */
  private holders = 1;

  private constructor(
    private readonly gpu: Gpu,
    readonly buffer: GPUBuffer,
    /** The bytes that tensors cover. The rest is padding. */
    private readonly byteLength: number,
    private readonly owner: "tilec" | "application",
  ) {
    this.id = ids.get(buffer) ?? ++lastId;
    ids.set(buffer, this.id);
    this.size = roundDown(buffer.size, WORD_BYTES);
    this.aligned = this.size % VECTOR_BYTES === 0;
  }

  static create(gpu: Gpu, byteLength: number): GpuAllocation {
    const subject = `allocating ${formatBytes(byteLength)}`;
    gpu.faults.checkNotLost(subject);
    const size = roundUp(Math.max(byteLength, 1), VECTOR_BYTES);
    checkSize(gpu.device, size);
    // A buffer whose allocation failed looks like any other, so after a fault no spare is trusted.
    if (gpu.faults.everSeen) gpu.spares.trim(0);
    const buffer =
      gpu.spares.take(size) ?? gpu.faults.watch(subject, () => gpu.device.createBuffer({ size, usage: STORAGE_USAGE }));
    return new GpuAllocation(gpu, buffer, byteLength, "tilec");
  }

  static adopt(gpu: Gpu, buffer: GPUBuffer): GpuAllocation {
    const known = gpu.shared.get(buffer);
    if (known) {
      known.holders++;
      return known;
    }
    if (!(buffer?.usage & USAGE.storage)) throw new DeviceError("wrap() needs a GPUBuffer with STORAGE usage");
    if (buffer.size === 0 || buffer.size % WORD_BYTES !== 0) {
      throw new DeviceError(`wrap() needs a buffer whose size is a positive multiple of 4, not ${buffer.size}`);
    }
    checkSize(gpu.device, buffer.size);
    const allocation = new GpuAllocation(gpu, buffer, buffer.size, "application");
    allocation.share();
    return allocation;
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    const { device, faults, stream } = this.gpu;
    this.requireUsage(USAGE.copySource, "COPY_SRC");
    const start = roundDown(offset, WORD_BYTES);
    const size = roundUp(offset + length, WORD_BYTES) - start;
    const usage = USAGE.mapRead | USAGE.copyTarget;
    const { result: staging, error } = faults.capture(() => device.createBuffer({ size, usage }));
    try {
      const refusal = await error;
      if (refusal) throw new DeviceError(`reading a tensor: ${refusal}`);
      stream.add({ kind: "copy", from: this.buffer, fromOffset: start, to: staging, toOffset: 0, size });
      await stream.drain(() => staging.mapAsync(MAP_READ));
      return new Uint8Array(staging.getMappedRange(), offset - start, length).slice();
    } finally {
      staging.destroy();
    }
  }

  write(offset: number, bytes: Uint8Array): Eventually<void> {
    const end = offset + bytes.length;
    if (bytes.length === 0) return;
    if (offset % WORD_BYTES !== 0 || (end % WORD_BYTES !== 0 && end < this.byteLength)) {
      return this.writeAmongNeighbours(offset, bytes.slice());
    }
    const { device, faults, stream } = this.gpu;
    this.requireUsage(USAGE.copyTarget, "COPY_DST");
    faults.checkNotLost("writing a tensor");
    stream.flush();
    faults.watch("writing a tensor", () => device.queue.writeBuffer(this.buffer, offset, wholeWords(bytes)));
  }

  share(): GPUBuffer {
    this.isShared = true;
    this.gpu.shared.set(this.buffer, this);
    this.gpu.stream.flush();
    return this.buffer;
  }

  free(): void {
    if (--this.holders > 0 || this.owner === "application") return;
    // The application must get an error if it goes on using the buffer, and not another tensor's data.
    if (this.isShared) this.gpu.stream.retire(this.buffer);
    else this.gpu.spares.give(this.buffer);
  }

  /** Only an application's buffer can lack one. */
  requireUsage(usage: number, name: string): void {
    if (!(this.buffer.usage & usage)) throw new DeviceError(`the wrapped GPUBuffer needs ${name} usage for this`);
  }

  private async writeAmongNeighbours(offset: number, bytes: Uint8Array): Promise<void> {
    const start = roundDown(offset, WORD_BYTES);
    const words = await this.read(start, roundUp(offset + bytes.length, WORD_BYTES) - start);
    words.set(bytes, offset - start);
    await this.write(start, words);
  }
}

function checkSize({ limits }: GPUDevice, size: number): void {
  const limit = Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize);
  if (size <= limit) return;
  throw new DeviceError(
    `out of memory: ${formatBytes(size)} is over this device's limit of ${formatBytes(limit)} for a buffer`,
  );
}

/** Padded with zeros, and out of shared memory, which Dawn refuses. */
function wholeWords(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
  if (bytes.length % WORD_BYTES === 0 && bytes.buffer instanceof ArrayBuffer) return bytes as Uint8Array<ArrayBuffer>;
  const padded = new Uint8Array(roundUp(bytes.length, WORD_BYTES));
  padded.set(bytes);
  return padded;
}
