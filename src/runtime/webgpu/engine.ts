import type { WgslKernel } from "../../abi/compiled.js";
import type { WebGpuTarget } from "../../abi/target.js";
import type { DeviceOptions } from "../api.js";
import type { Allocation, Engine, Executable, Replay } from "../engine.js";
import type { Call } from "../launch/call.js";
import { describeAdapter, targetOf } from "./adapter.js";
import { type Gpu, GpuAllocation } from "./buffers.js";
import { createPipeline, GpuExecutable } from "./executable.js";
import { Faults } from "./faults.js";
import { replayOf } from "./graph.js";
import { Packer } from "./packing.js";
import { Spares } from "./spares.js";
import { CommandStream } from "./stream.js";

export class WebGpuEngine implements Engine<WgslKernel> {
  readonly kind = "webgpu";
  readonly description: string;
  private readonly gpu: Gpu;
  private readonly packer: Packer;

  private constructor(
    device: GPUDevice,
    readonly target: WebGpuTarget,
    private readonly ownsDevice: boolean,
  ) {
    const faults = new Faults(device);
    const stream = new CommandStream(device, faults);
    this.gpu = { device, faults, stream, spares: new Spares(stream), shared: new WeakMap() };
    this.packer = new Packer(this.gpu);
    this.description = describeAdapter(device.adapterInfo);
  }

  static async open(device: GPUDevice, options: DeviceOptions): Promise<WebGpuEngine> {
    return new WebGpuEngine(device, await targetOf(device, options), device !== options.device);
  }

  get gpuDevice(): GPUDevice {
    return this.gpu.device;
  }

  allocate(byteLength: number): Allocation {
    return GpuAllocation.create(this.gpu, byteLength);
  }

  adopt(buffer: GPUBuffer): Allocation {
    return GpuAllocation.adopt(this.gpu, buffer);
  }

  async load(kernel: WgslKernel): Promise<Executable> {
    return new GpuExecutable(this.gpu, this.packer, kernel, await createPipeline(this.gpu, kernel));
  }

  replayOf(calls: readonly Call[]): Replay {
    return replayOf(this.gpu, calls);
  }

  synchronize(): Promise<void> {
    return this.gpu.stream.drain(() => this.gpu.device.queue.onSubmittedWorkDone());
  }

  async close(): Promise<void> {
    const { device, stream, spares } = this.gpu;
    stream.close();
    this.packer.close();
    spares.trim(0);
    await device.queue.onSubmittedWorkDone().catch(() => undefined);
    if (this.ownsDevice) device.destroy();
  }
}
