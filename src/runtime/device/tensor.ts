import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import type { ArrayOf, Bytes, GpuRange, Numbers, Shape, Tensor } from "../api.js";
import { type Allocation, andThen, VECTOR_BYTES } from "../engine.js";
import { DeviceError } from "../errors.js";
import { isCount } from "../numbers.js";
import { asBytes, decodeElements, encodeElements, lengthIn } from "./elements.js";
import type { TaskQueue } from "./queue.js";
import { fitShape, lengthOf } from "./shapes.js";

/** What a tensor needs of its device. */
export interface TensorOwner {
  readonly queue: TaskQueue;
  readonly closed: boolean;
}

export class DeviceTensor<D extends DType = DType> implements Tensor<D> {
  readonly length: number;
  /** Takes over the memory when the tensor is disposed, in place of the engine. */
  reclaim: (() => void) | undefined;
  private released = false;

  constructor(
    readonly owner: TensorOwner,
    readonly allocation: Allocation,
    readonly dtype: D,
    readonly shape: Shape,
    /** In bytes, from the start of the allocation. */
    readonly offset = 0,
    /** The tensor that owns the allocation, if this is a view. */
    private readonly base?: DeviceTensor,
  ) {
    this.length = lengthOf(shape);
  }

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

  async readInPlace<T>(use: (bytes: Uint8Array) => T): Promise<T> {
    this.checkLive();
    const { allocation, offset, byteLength } = this;
    return this.owner.queue.run(() =>
      andThen(allocation.lend?.(offset, byteLength) ?? allocation.read(offset, byteLength), use),
    );
  }

  async writeInPlace(fill: (bytes: Uint8Array) => void): Promise<void> {
    this.checkLive();
    const { allocation, offset, byteLength } = this;
    return this.owner.queue.run(() => {
      const bytes = allocation.lend?.(offset, byteLength) ?? new Uint8Array(byteLength);
      fill(bytes);
      if (!allocation.lend) return allocation.write(offset, bytes);
    });
  }

  subarray(start: number, end: number = this.length): DeviceTensor<D> {
    if (!isCount(start) || !isCount(end) || start > end || end > this.length) {
      throw new DeviceError(`subarray(${start}, ${end}) is out of bounds for a tensor of ${this.length} elements`);
    }
    return this.derive(this.dtype, [end - start], this.offset + start * BYTES_PER_ELEMENT[this.dtype]);
  }

  reshape(shape: Shape): DeviceTensor<D> {
    return this.derive(this.dtype, fitShape(shape, this.length), this.offset);
  }

  view<E extends DType>(dtype: E): DeviceTensor<E> {
    const length = lengthIn(this.byteLength, dtype);
    const width = BYTES_PER_ELEMENT[dtype];
    if (this.offset % width !== 0) {
      throw new DeviceError(`cannot view as ${dtype} what starts at byte ${this.offset}, no multiple of ${width}`);
    }
    const shape = width === BYTES_PER_ELEMENT[this.dtype] ? this.shape : [length];
    return this.derive(dtype, shape, this.offset);
  }

  async gpuRange(): Promise<GpuRange> {
    this.checkLive();
    // Memory that the application has seen must not turn up in another tensor.
    (this.base ?? this).reclaim = undefined;
    const buffer = await this.owner.queue.run(() => this.allocation.share?.());
    if (!buffer) throw new DeviceError("gpuRange() needs a tensor of a webgpu device");
    return { buffer, offset: this.offset, size: this.byteLength };
  }

  dispose(): void {
    if (this.released) return;
    this.released = true;
    if (this.base || this.owner.closed) return;
    if (this.reclaim) this.reclaim();
    else this.owner.queue.run(() => this.allocation.free());
  }

  private derive<E extends DType>(dtype: E, shape: Shape, offset: number): DeviceTensor<E> {
    this.checkLive();
    return new DeviceTensor(this.owner, this.allocation, dtype, shape, offset, this.base ?? this);
  }

  private checkLive(): void {
    if (this.owner.closed) throw new DeviceError("the tensor's device is closed");
    if (this.disposed) throw new DeviceError("the tensor was disposed");
  }
}
