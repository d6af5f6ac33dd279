import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import { describeValue } from "../../abi/values.js";
import type {
  Arguments,
  Bytes,
  CacheEntry,
  CacheStats,
  Device,
  DeviceOptions,
  Grid,
  Launchable,
  Numbers,
  Shape,
  TargetName,
} from "../api.js";
import type { Engine, Eventually } from "../engine.js";
import { DeviceError, launchError } from "../errors.js";
import { PrecompiledLauncher } from "../module/precompiled.js";
import { KernelCache } from "./cache.js";
import { asBytes, checkDType, elementCount, encodeElements, nativeDType } from "./elements.js";
import { TaskQueue } from "./queue.js";
import { checkShape, fitShape, lengthOf } from "./shapes.js";
import { DeviceTensor, type TensorOwner } from "./tensor.js";

/** Finds or makes one kernel's code for given arguments on one device, and runs it. */
export interface Launcher {
  /** The caller may change `grid` and `args` as soon as this returns, promise or not. */
  launch(grid: Grid, args: Arguments): Eventually<void>;
}

/** A device without a compiler: it launches the kernels of emitted modules. */
export class RuntimeDevice<E extends Engine = Engine> implements Device, TensorOwner {
  readonly queue = new TaskQueue();
  readonly cache: KernelCache;
  private readonly launchers = new WeakMap<Launchable<unknown>, Launcher>();
  private closing: Promise<void> | undefined;

  constructor(
    readonly engine: E,
    options: DeviceOptions,
  ) {
    this.cache = new KernelCache(options.cacheSize);
  }

  get target(): TargetName {
    return this.engine.kind;
  }

  get description(): string {
    return this.engine.description;
  }

  get gpuDevice(): GPUDevice | undefined {
    return this.engine.gpuDevice;
  }

  get closed(): boolean {
    return this.closing !== undefined;
  }

  tensor<D extends DType>(data: Numbers, dtype = (nativeDType(data) ?? "fp32") as D, shape?: Shape): DeviceTensor<D> {
    checkDType(dtype);
    return this.fromBytes(encodeElements(data, dtype), dtype, shape);
  }

  zeros<D extends DType = "fp32">(given: number | Shape, dtype: D = "fp32" as D): DeviceTensor<D> {
    this.checkOpen();
    checkDType(dtype);
    const shape = checkShape(given);
    return new DeviceTensor(this, this.engine.allocate(lengthOf(shape) * BYTES_PER_ELEMENT[dtype]), dtype, shape);
  }

  fromBytes<D extends DType>(data: Bytes, dtype: D, shape: Shape = [-1]): DeviceTensor<D> {
    const bytes = asBytes(data);
    const tensor = this.zeros(fitShape(shape, elementCount(bytes.length, dtype)), dtype);
    tensor.allocation.write(0, bytes);
    return tensor;
  }

  wrap<D extends DType>(buffer: GPUBuffer, dtype: D, given?: number | Shape): DeviceTensor<D> {
    this.checkOpen();
    if (!this.engine.adopt) throw new DeviceError(`wrap() needs a webgpu device, and this one is ${this.target}`);
    checkDType(dtype);
    const allocation = this.engine.adopt(buffer);
    const tensor = new DeviceTensor(this, allocation, dtype, checkShape(given ?? elementCount(buffer.size, dtype)));
    if (tensor.byteLength <= buffer.size) return tensor;
    tensor.dispose();
    throw new DeviceError(`a buffer of ${buffer.size} bytes is too small for ${tensor.length} ${dtype} elements`);
  }

  launch(kernel: Launchable<unknown>, grid: Grid, args: Arguments): Promise<void> {
    return this.enqueue(kernel, grid, args, launch);
  }

  async synchronize(): Promise<void> {
    this.checkOpen();
    return this.queue.run(() => this.engine.synchronize());
  }

  cacheStats(): CacheStats {
    return this.cache.stats();
  }

  cacheEntries(): CacheEntry[] {
    return this.cache.list();
  }

  close(): Promise<void> {
    this.closing ??= this.queue.run(() => {
      this.cache.clear();
      return this.engine.close();
    });
    return this.closing;
  }

  protected createLauncher(kernel: Launchable<unknown>): Launcher {
    return new PrecompiledLauncher(kernel, this.engine, this.cache);
  }

  /** Checks a launch now, and gives `task` its turn with the grid and arguments as they are now. */
  protected enqueue<T>(
    kernel: Launchable<unknown>,
    grid: Grid,
    args: Arguments,
    task: (launcher: Launcher, grid: Grid, args: Arguments) => Eventually<T>,
  ): Promise<T> {
    try {
      const launcher = this.launchers.get(kernel) ?? this.addLauncher(kernel);
      this.checkArguments(kernel.name, args);
      const call = this.queue.idle ? { grid, args } : snapshot(grid, args);
      return this.queue.run(() => task(launcher, call.grid, call.args));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  private addLauncher(kernel: Launchable<unknown>): Launcher {
    const launcher = this.createLauncher(kernel);
    this.launchers.set(kernel, launcher);
    return launcher;
  }

  private checkArguments(kernel: string, args: Arguments): void {
    if (this.closed) throw launchError(kernel, "the device is closed");
    if (typeof args !== "object" || !args || Array.isArray(args) || args instanceof DeviceTensor) {
      throw launchError(kernel, `give the arguments by name, in an object, not ${describeValue(args)}`);
    }
    for (const name in args) {
      const value = args[name];
      if (!(value instanceof DeviceTensor)) continue;
      if (value.owner !== this) throw launchError(kernel, `argument '${name}' is a tensor of another device`);
      if (value.disposed) throw launchError(kernel, `argument '${name}' is a tensor that was disposed`);
    }
  }

  private checkOpen(): void {
    if (this.closed) throw new DeviceError("the device is closed");
  }
}

export function snapshot(grid: Grid, args: Arguments): { readonly grid: Grid; readonly args: Arguments } {
  return { grid: Array.isArray(grid) ? grid.slice() : grid, args: { ...args } };
}

function launch(launcher: Launcher, grid: Grid, args: Arguments): Eventually<void> {
  return launcher.launch(grid, args);
}
