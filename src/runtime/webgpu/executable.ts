import { type Parameter, WGSL_BLOCK, type WgslKernel } from "../../abi/compiled.js";
import type { Arguments } from "../api.js";
import type { DeviceTensor } from "../device/tensor.js";
import type { Eventually, Executable } from "../engine.js";
import { launchError, messageOf } from "../errors.js";
import { type GridSize, programCount } from "../launch/grid.js";
import { type SlotWriter, slotWriterFor, writeGrid } from "../launch/slots.js";
import { roundUp } from "../numbers.js";
import type { Gpu, GpuAllocation } from "./buffers.js";
import type { CommandSink } from "./commands.js";
import { COMPUTE_STAGE } from "./flags.js";
import type { Pack, Packer } from "./packing.js";

/** Bind groups kept for each kernel and buffer of argument blocks. */
const MAX_GROUPS = 256;

interface Pipeline {
  readonly layout: GPUBindGroupLayout;
  readonly pipeline: GPUComputePipeline;
}

/** Where a launch's arrays are: a buffer for each binding, and an offset in it for each parameter. */
interface Placement {
  readonly allocations: GpuAllocation[];
  readonly offsets: number[];
  readonly packs: Pack[];
  /** The application may use one of the buffers as soon as the launch has returned. */
  borrowed: boolean;
}

export async function createPipeline({ device, faults }: Gpu, kernel: WgslKernel): Promise<Pipeline> {
  const buffers: GPUBufferBindingLayout[] = [
    { type: "uniform", hasDynamicOffset: true },
    ...kernel.bindings.map(({ access }) => ({ type: access === "read" ? "read-only-storage" : "storage" }) as const),
  ];
  const { result, error } = faults.capture(() => {
    const entries = buffers.map((buffer, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer }));
    const layout = device.createBindGroupLayout({ entries });
    const pending = device.createComputePipelineAsync({
      label: kernel.name,
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ label: kernel.name, code: kernel.code }), entryPoint: "main" },
    });
    return pending.then((pipeline) => ({ layout, pipeline }), messageOf);
  });
  const [outcome, refusal] = await Promise.all([result, error]);
  faults.checkNotLost(`kernel '${kernel.name}'`);
  if (refusal === undefined && typeof outcome !== "string") return outcome;
  throw launchError(kernel.name, `the device rejected the shader: ${refusal ?? outcome}`);
}

export class GpuExecutable implements Executable {
  readonly parameters: readonly Parameter[];
  private readonly groups = new WeakMap<GPUBuffer, Map<string, GPUBindGroup>>();
  private readonly subject: string;
  private readonly blockBytes: number;
  private readonly maxPerAxis: number;
  private readonly writeSlots: SlotWriter;

  constructor(
    private readonly gpu: Gpu,
    private readonly packer: Packer,
    private readonly kernel: WgslKernel,
    private readonly compiled: Pipeline,
  ) {
    this.parameters = kernel.parameters;
    this.subject = `kernel '${kernel.name}'`;
    const { limits } = gpu.device;
    const blockBytes = WGSL_BLOCK.slots + kernel.parameters.length * WGSL_BLOCK.slotBytes;
    this.blockBytes = roundUp(blockBytes, limits.minUniformBufferOffsetAlignment);
    this.maxPerAxis = limits.maxComputeWorkgroupsPerDimension;
    this.writeSlots = slotWriterFor(kernel, WGSL_BLOCK.slotBytes);
  }

  run(grid: GridSize, args: Arguments): Eventually<void> {
    const { faults, stream } = this.gpu;
    faults.checkNotLost(this.subject);
    if (this.record(grid, args, this.packer, stream)?.borrowed) stream.flush();
    return stream.pace();
  }

  /** What `record` reserves of its sink's blocks. */
  uniformBytes(grid: GridSize): number {
    return partsOf(grid, this.maxPerAxis).length * this.blockBytes;
  }

  /** Gives the commands of a launch to `sink`. */
  record(grid: GridSize, args: Arguments, packer: Packer, sink: CommandSink): Placement | undefined {
    if (programCount(grid) === 0) return undefined;
    const placement = this.place(args, packer);
    const { allocations, offsets, packs } = placement;
    const group = this.groupFor(sink.uniforms, allocations);
    for (const pack of packs) for (const copy of pack.copiesIn) sink.add(copy);
    for (const { origin, workgroups } of partsOf(grid, this.maxPerAxis)) {
      const blockOffset = sink.reserveBlock(this.blockBytes);
      writeGrid(sink.blocks, blockOffset + WGSL_BLOCK.grid, grid);
      writeGrid(sink.blocks, blockOffset + WGSL_BLOCK.origin, origin);
      this.writeSlots(sink.blocks, blockOffset + WGSL_BLOCK.slots, args, (_, parameter) => offsets[parameter] ?? 0);
      const { pipeline } = this.compiled;
      sink.add({ kind: "dispatch", kernel: this.kernel.name, pipeline, group, blockOffset, workgroups });
    }
    for (const pack of packs) for (const copy of pack.copiesOut) sink.add(copy);
    return placement;
  }

  place(args: Arguments, packer: Packer): Placement {
    const placement: Placement = { allocations: [], offsets: [], packs: [], borrowed: false };
    this.kernel.bindings.forEach(({ parameters }, binding) => {
      const arrays = parameters.map((index) => {
        const { name, written } = this.kernel.parameters[index];
        return { tensor: args[name] as DeviceTensor, written };
      });
      const first = arrays[0].tensor.allocation as GpuAllocation;
      const together = arrays.every(({ tensor }) => tensor.allocation === first);
      const pack = together ? undefined : this.pack(packer, binding, arrays);
      placement.allocations.push(pack?.allocation ?? first);
      if (pack) placement.packs.push(pack);
      arrays.forEach(({ tensor }, position) => {
        placement.offsets[parameters[position]] = pack ? pack.offsets[position] : tensor.offset;
        placement.borrowed ||= (tensor.allocation as GpuAllocation).isShared;
      });
    });
    return placement;
  }

  private pack(packer: Packer, ...request: Parameters<Packer["pack"]>): Pack {
    try {
      return packer.pack(...request);
    } catch (error) {
      throw launchError(this.kernel.name, `some of its arrays must be copied into one buffer: ${messageOf(error)}`);
    }
  }

  private groupFor(uniforms: GPUBuffer, allocations: readonly GpuAllocation[]): GPUBindGroup {
    const groups = this.groups.get(uniforms) ?? new Map<string, GPUBindGroup>();
    const key = allocations.map(({ id }) => id).join();
    const known = groups.get(key);
    if (known) return known;
    const { device, faults } = this.gpu;
    const resources = [{ buffer: uniforms, size: this.blockBytes }, ...allocations.map(({ buffer }) => ({ buffer }))];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    const group = faults.watch(this.subject, () => device.createBindGroup({ layout: this.compiled.layout, entries }));
    if (groups.size >= MAX_GROUPS) groups.clear();
    this.groups.set(uniforms, groups.set(key, group));
    return group;
  }
}

/** Cuts a grid into boxes that one dispatch can take. */
function partsOf(grid: GridSize, limit: number): { origin: GridSize; workgroups: GridSize }[] {
  const parts: { origin: GridSize; workgroups: GridSize }[] = [];
  for (let z = 0; z < grid[2]; z += limit) {
    for (let y = 0; y < grid[1]; y += limit) {
      for (let x = 0; x < grid[0]; x += limit) {
        const workgroups: GridSize = [
          Math.min(limit, grid[0] - x),
          Math.min(limit, grid[1] - y),
          Math.min(limit, grid[2] - z),
        ];
        parts.push({ origin: [x, y, z], workgroups });
      }
    }
  }
  return parts;
}
