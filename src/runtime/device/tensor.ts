import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import type { ArrayOf, Bytes, Numbers, Tensor } from "../api.js";
import { type Allocation, VECTOR_BYTES } from "../engine.js";
import { DeviceError } from "../errors.js";
import { isCount } from "../numbers.js";
import { asBytes, decodeElements, encodeElements } from "./elements.js";
import type { TaskQueue } from "./queue.js";

/** What a tensor needs of its device. */
export interface TensorOwner {
  readonly queue: TaskQueue;
  readonly closed: boolean;
}

export class DeviceTensor<D extends DType = DType> implements Tensor<D> {
  /** A tensor is flat, but one that came from a file knows its shape, and heuristics may ask for it. */
  shape: readonly number[] | undefined;
  private released = false;

  constructor(
    readonly owner: TensorOwner,
    readonly allocation: Allocation,
    readonly dtype: D,
    readonly length: number,
    /** In bytes, from the start of the allocation. */
    readonly offset = 0,
    /** The tensor that owns the allocation, if this is a subarray. */
    private readonly base?: DeviceTensor,
  ) {}

  get byteLength(): number {
    return this.length * BYTES_PER_ELEMENT[this.dtype];
  }

  get aligned(): boolean {
    return this.offset % VECTOR_BYTES === 0 && this.allocation.aligned;
  }

  get disposed(): boolean {
    return this.released || this.base?.released === true;
  }

  async read(): Promise<ArrayOf[D]> {
    return decodeElements(await this.readBytes(), this.dtype);
  }

  async readBytes(): Promise<Uint8Array> {
    this.checkLive();
    return this.owner.queue.run(() => this.allocation.read(this.offset, this.byteLength));
  }

  async write(data: Numbers): Promise<void> {
    return this.writeBytes(encodeElements(data, this.dtype));
  }

  async writeBytes(data: Bytes): Promise<void> {
    this.checkLive();
    const bytes = asBytes(data);
    if (bytes.length !== this.byteLength) {
      const count = bytes.length / BYTES_PER_ELEMENT[this.dtype];
      throw new DeviceError(`cannot write ${count} elements to a tensor of ${this.length}; use subarray() for a part`);
    }
    const { queue } = this.owner;
    const snapshot = queue.idle ? bytes : bytes.slice();
    return queue.run(() => this.allocation.write(this.offset, snapshot));
  }

  subarray(start: number, end: number = this.length): DeviceTensor<D> {
    this.checkLive();
    if (!isCount(start) || !isCount(end) || start > end || end > this.length) {
      throw new DeviceError(`subarray(${start}, ${end}) is out of bounds for a tensor of ${this.length} elements`);
    }
    const offset = this.offset + start * BYTES_PER_ELEMENT[this.dtype];
    return new DeviceTensor(this.owner, this.allocation, this.dtype, end - start, offset, this.base ?? this);
  }

  dispose(): void {
    if (this.released) return;
    this.released = true;
    if (!this.base && !this.owner.closed) this.owner.queue.run(() => this.allocation.free());
  }

  private checkLive(): void {
    if (this.owner.closed) throw new DeviceError("the tensor's device is closed");
    if (this.disposed) throw new DeviceError("the tensor was disposed");
  }
}
