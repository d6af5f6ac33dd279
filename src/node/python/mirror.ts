import { BYTES_PER_ELEMENT } from "../../abi/types.js";
import { type Arguments, DeviceError, type Tensor } from "../../index.js";
import type { DeviceTensor } from "../../runtime/device/tensor.js";
import type { Allocation } from "../../runtime/engine.js";
import type { BufferPool } from "./buffers.js";
import type { Channel } from "./channel.js";
import type { Addresses, Call, Place, Region, Stretch, WireArray } from "./protocol.js";

/** Unchanged memory is passed over in steps of this. */
const STRIDE_BYTES = 4096;

/** The copy of Python's memory that one launch works on. */
export class Mirror {
  readonly regions: readonly Region[];
  private readonly buffers: Tensor<"u8">[] = [];
  private readonly arrays = new Map<Tensor, WireArray>();
  /** The regions that the kernel writes, each with what it held before, if that is to be compared. */
  private readonly written = new Map<number, Uint8Array | undefined>();
  private pool: BufferPool | undefined;
  private received = 0;
  /** What a function gave. */
  results: readonly Tensor[] = [];

  constructor(private readonly call: Call) {
    this.regions = call.regions;
  }

  /** The arguments, with tensors that do not hold their data yet. */
  arguments(pool: BufferPool): Arguments {
    this.pool = pool;
    for (const [padding, length] of this.regions) this.buffers.push(pool.take(padding + length));
    const args: Record<string, unknown> = {};
    for (const name in this.call.args) args[name] = this.revive(this.call.args[name], name);
    return args as Arguments;
  }

  async receive(channel: Channel): Promise<void> {
    for (; this.received < this.regions.length; this.received++) {
      await this.whole(this.received).writeInPlace((bytes) => channel.receiveBytes(bytes));
    }
  }

  /** Python sends its memory whether or not the launch gets as far as to need it. */
  skipRest(channel: Channel): void {
    for (const [, length] of this.regions.slice(this.received)) channel.skipBytes(length);
  }

  regionOf(tensor: unknown): number {
    return (this.arrays.get(tensor as Tensor) as WireArray).array[0];
  }

  async expectWrites(written: Readonly<Record<string, Tensor>>): Promise<void> {
    for (const name in written) {
      const { array, readOnly, isPart, overlapsCopy } = this.arrays.get(written[name]) as WireArray;
      const [region] = array;
      if (readOnly) throw new DeviceError(`argument '${name}' is a read-only array, and the kernel writes to it`);
      if (overlapsCopy) {
        throw new DeviceError(`argument '${name}' is written, and overlaps a strided argument; pass a copy of one`);
      }
      if (!this.written.get(region)) this.written.set(region, isPart && (await this.whole(region).readBytes()));
    }
  }

  /** Some array that is written is a view of less than its storage. */
  get writesPart(): boolean {
    return [...this.written.values()].some((before) => before !== undefined);
  }

  /** While `work` runs, the tables of addresses point to the copies. It may write to any of those. */
  async withAddresses({ entries, targets }: Addresses, work: () => Promise<void>): Promise<void> {
    for (const region of targets) this.written.set(region, await this.whole(region).readBytes());
    const originals = entries.map(([entry]) => this.memoryAt(entry).getBigUint64(0, true));
    for (const [entry, target] of entries) this.memoryAt(entry).setBigUint64(0, this.addressOf(target), true);
    await work();
    for (const [index, [entry, target]] of entries.entries()) {
      const table = this.memoryAt(entry);
      if (table.getBigUint64(0, true) === this.addressOf(target)) table.setBigUint64(0, originals[index], true);
    }
  }

  /** What has to go back. Meanwhile, another thread or process may have changed the rest of a storage. */
  async changes(): Promise<Stretch[]> {
    const stretches: Stretch[] = [];
    for (const [region, before] of this.written) {
      const [start, end] = before
        ? await this.whole(region).readInPlace((after) => changedPart(before, after))
        : [0, this.regions[region][1]];
      stretches.push([region, start, end]);
    }
    return stretches;
  }

  async send(stretches: readonly Stretch[], channel: Channel): Promise<void> {
    for (const stretch of stretches) await this.bytesOf(stretch).readInPlace((bytes) => channel.sendBytes(bytes));
    for (const result of this.results) await result.readInPlace((bytes) => channel.sendBytes(bytes));
  }

  release(): void {
    for (const buffer of this.buffers) this.pool?.giveBack(buffer);
    for (const result of this.results) result.dispose();
  }

  /** Only on WebAssembly. */
  private memoryAt([region, offset]: Place): DataView {
    const { allocation, offset: start } = this.whole(region) as DeviceTensor;
    const { buffer, byteOffset } = (allocation as Required<Allocation>).lend(start + offset, 0);
    return new DataView(buffer, byteOffset);
  }

  private addressOf(place: Place): bigint {
    return BigInt(this.memoryAt(place).byteOffset);
  }

  private whole(region: number): Tensor<"u8"> {
    return this.bytesOf([region, 0, this.regions[region][1]]);
  }

  private bytesOf([region, start, end]: Stretch): Tensor<"u8"> {
    const [padding] = this.regions[region];
    return this.buffers[region].subarray(padding + start, padding + end);
  }

  private revive(value: unknown, name: string): unknown {
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.revive(item, name));
    if ("array" in value) return this.tensorFor(value as WireArray, name);
    if ("pointsTo" in value) return { ...value, value: this.addressOf(value.pointsTo as Place) };
    if ("float" in value) return Number(value.float);
    if ("value" in value && "dtype" in value) {
      if (typeof value.value !== "string") return value;
      return { dtype: value.dtype, value: /^[iu]/.test(`${value.dtype}`) ? BigInt(value.value) : Number(value.value) };
    }
    if ("base" in value) return { ...value, base: this.revive(value.base, name) };
    return "items" in value ? { ...value, items: this.revive(value.items, name) } : value;
  }

  private tensorFor(wire: WireArray, name: string): Tensor {
    const [region, start, end, dtype] = wire.array;
    const width = BYTES_PER_ELEMENT[dtype];
    if (width === undefined) throw new DeviceError(`argument '${name}' is an array of ${dtype}, which tilec lacks`);
    const flat = this.bytesOf([region, start, end - ((end - start) % width)]).view(dtype);
    const tensor = wire.shape ? flat.reshape(wire.shape) : flat;
    this.arrays.set(tensor, wire);
    return tensor;
  }
}

/** From the first byte that differs to the last. */
function changedPart(before: Uint8Array, after: Uint8Array): [start: number, end: number] {
  let [start, end] = [0, after.length];
  const isSame = (from: number, to: number): boolean =>
    Buffer.compare(before.subarray(from, to), after.subarray(from, to)) === 0;
  while (end - start > STRIDE_BYTES && isSame(start, start + STRIDE_BYTES)) start += STRIDE_BYTES;
  while (end - start > STRIDE_BYTES && isSame(end - STRIDE_BYTES, end)) end -= STRIDE_BYTES;
  while (start < end && before[start] === after[start]) start++;
  while (start < end && before[end - 1] === after[end - 1]) end--;
  return [start, end];
}
