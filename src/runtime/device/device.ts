import type { CompiledKernel } from "../../abi/compiled.js";
import type { Plan } from "../../abi/functions.js";
import { BYTES_PER_ELEMENT, type DType } from "../../abi/types.js";
import { describeValue } from "../../abi/values.js";
import type {
  Arguments,
  Bytes,
  CacheEntry,
  CacheStats,
  Callable,
  Device,
  DeviceOptions,
  Graph,
  Grid,
  Launchable,
  Meta,
  Numbers,
  Returned,
  Shape,
  TargetName,
} from "../api.js";
import { Caller, type Planner } from "../call/caller.js";
import type { Schedule, ScheduleOwner } from "../call/schedule.js";
import { Workspace } from "../call/workspace.js";
import { andThen, type Engine, type Eventually } from "../engine.js";
import { DeviceError, launchError } from "../errors.js";
import { type Call, runCall } from "../launch/call.js";
import { type Forms, flatten, NO_FORMS } from "../launch/flatten.js";
import { PrecompiledPlanner } from "../module/functions.js";
import { PrecompiledLauncher } from "../module/precompiled.js";
import { KernelCache } from "./cache.js";
import { asBytes, checkDType, encodeElements, lengthIn, nativeDType } from "./elements.js";
import { DeviceGraph } from "./graph.js";
import { TaskQueue } from "./queue.js";
import { checkShape, fitShape, lengthOf } from "./shapes.js";
import { DeviceTensor } from "./tensor.js";

/** Finds or makes one kernel's code for given arguments on one device. */
export interface Launcher {
  /** A call that is given at once may share `args`. One that is promised has a copy. */
  callFor(grid: Grid, args: Arguments): Eventually<Call>;
  /** The launcher for arguments that were flattened from these forms. */
  withForms(forms: Forms): Launcher;
}

/** A device without a compiler: it launches the kernels of emitted modules. */
export class RuntimeDevice<E extends Engine = Engine> implements Device, ScheduleOwner {
  readonly queue = new TaskQueue();
  readonly cache: KernelCache;
  captured: Call[] | undefined;
  private readonly launchers = new WeakMap<Launchable<unknown, unknown>, Launcher>();
  readonly workspace: Workspace = new Workspace(this);
  private readonly callers = new WeakMap<Callable<unknown, unknown>, Caller>();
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
    const tensor = this.zeros(fitShape(shape, lengthIn(bytes.length, dtype)), dtype);
    tensor.allocation.write(0, bytes);
    return tensor;
  }

  wrap<D extends DType>(buffer: GPUBuffer, dtype: D, given?: number | Shape): DeviceTensor<D> {
    this.checkOpen();
    if (!this.engine.adopt) throw new DeviceError(`wrap() needs a webgpu device, and this one is ${this.target}`);
    checkDType(dtype);
    const allocation = this.engine.adopt(buffer);
    const tensor = new DeviceTensor(this, allocation, dtype, checkShape(given ?? lengthIn(buffer.size, dtype)));
    if (tensor.byteLength <= buffer.size) return tensor;
    tensor.dispose();
    throw new DeviceError(`a buffer of ${buffer.size} bytes is too small for ${tensor.length} ${dtype} elements`);
  }

  launch<M = Meta>(kernel: Launchable<unknown, M>, grid: Grid<M>, args: Arguments): Promise<void> {
    const { captured } = this;
    if (!captured) return this.enqueue(kernel, grid as Grid, args, launch);
    return this.enqueue(kernel, grid as Grid, args, async (launcher, grid, args) => {
      const call = await launcher.callFor(grid, { ...args });
      await runCall(call);
      captured.push(call);
    });
  }

  async call<Result = Returned>(fn: Callable<unknown, Result>, given: Arguments): Promise<Result> {
    const { schedule, args } = this.scheduleFor(fn, given);
    return schedule.call(args) as Promise<Result>;
  }

  /** What a call with these arguments would do. */
  planOf(fn: Callable<unknown, unknown>, args: Arguments): Plan {
    return this.scheduleFor(fn, args).schedule.plan;
  }

  /** Finds the code for a launch whose arguments are plain and have been checked. */
  resolve(kernel: Launchable<unknown>, grid: Grid, args: Arguments): Eventually<Call> {
    return (this.launchers.get(kernel) ?? this.addLauncher(kernel)).callFor(grid, args);
  }

  async capture(work: () => unknown): Promise<Graph> {
    this.checkOpen();
    if (typeof work !== "function") throw new DeviceError(`capture() takes a function, not ${describeValue(work)}`);
    // A launch does not say which function made it, so two captures would each get the launches of both.
    if (this.captured) throw new DeviceError("another capture is open on this device; await it first");
    const calls: Call[] = [];
    this.captured = calls;
    try {
      await work();
    } finally {
      this.captured = undefined;
    }
    return this.queue.run(() => new DeviceGraph(this, calls));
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

  protected createLauncher(kernel: Launchable<unknown, unknown>): Launcher {
    return new PrecompiledLauncher(kernel, { engine: this.engine as Engine<CompiledKernel>, cache: this.cache });
  }

  protected createPlanner(fn: Callable<unknown, unknown>): Planner {
    return new PrecompiledPlanner(fn, this.target);
  }

  /** Checks a launch now, and gives `task` its turn with the grid and arguments as they are now. */
  protected enqueue<T>(
    kernel: Launchable<unknown, unknown>,
    grid: Grid,
    args: Arguments,
    task: (launcher: Launcher, grid: Grid, args: Arguments) => Eventually<T>,
  ): Promise<T> {
    try {
      const launcher = this.launchers.get(kernel) ?? this.addLauncher(kernel);
      if (!this.checkArguments(kernel.name, args)) {
        const flat = flatten(kernel.name, Array.isArray(grid) ? grid.slice() : grid, args);
        this.checkArguments(kernel.name, flat.args);
        return this.queue.run(() => task(launcher.withForms(flat.forms), flat.grid, flat.args));
      }
      const call = this.queue.idle ? { grid, args } : snapshot(grid, args);
      return this.queue.run(() => task(launcher, call.grid, call.args));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Launches what was resolved earlier. */
  protected async runKept(call: Call): Promise<void> {
    this.checkArguments(call.kernel, call.args);
    const { captured } = this;
    return this.queue.run(() => andThen(runCall(call), () => void captured?.push(call)));
  }

  private scheduleFor(fn: Callable<unknown, unknown>, given: Arguments): { schedule: Schedule; args: Arguments } {
    const caller = this.callers.get(fn) ?? new Caller(this.createPlanner(fn), this);
    this.callers.set(fn, caller);
    const flat = this.checkArguments(fn.name, given) ? undefined : flatten(fn.name, [], given);
    if (flat) this.checkArguments(fn.name, flat.args);
    const args = flat?.args ?? given;
    return { schedule: caller.scheduleFor(args, flat?.forms ?? NO_FORMS), args };
  }

  private addLauncher(kernel: Launchable<unknown, unknown>): Launcher {
    const launcher = this.createLauncher(kernel);
    this.launchers.set(kernel, launcher);
    return launcher;
  }

  /** True if they are all tensors or no objects at all, so that there is nothing to flatten. */
  private checkArguments(kernel: string, args: Arguments): boolean {
    if (this.closed) throw launchError(kernel, "the device is closed");
    if (typeof args !== "object" || !args || Array.isArray(args) || args instanceof DeviceTensor) {
      throw launchError(kernel, `give the arguments by name, in an object, not ${describeValue(args)}`);
    }
    let arePlain = true;
    for (const name in args) {
      const value = args[name];
      if (!(value instanceof DeviceTensor)) {
        arePlain &&= typeof value !== "object" || value === null;
        continue;
      }
      if (value.owner !== this) throw launchError(kernel, `argument '${name}' is a tensor of another device`);
      if (value.disposed) throw launchError(kernel, `argument '${name}' is a tensor that was disposed`);
    }
    return arePlain;
  }

  private checkOpen(): void {
    if (this.closed) throw new DeviceError("the device is closed");
  }
}

export function snapshot(grid: Grid, args: Arguments): { readonly grid: Grid; readonly args: Arguments } {
  return { grid: Array.isArray(grid) ? grid.slice() : grid, args: { ...args } };
}

function launch(launcher: Launcher, grid: Grid, args: Arguments): Eventually<void> {
  return andThen(launcher.callFor(grid, args), runCall);
}
