import type { GridSize } from "../launch/grid.js";

export interface Copy {
  readonly kind: "copy";
  readonly from: GPUBuffer;
  readonly fromOffset: number;
  readonly to: GPUBuffer;
  readonly toOffset: number;
  readonly size: number;
}

interface Dispatch {
  readonly kind: "dispatch";
  readonly kernel: string;
  readonly pipeline: GPUComputePipeline;
  readonly group: GPUBindGroup;
  readonly blockOffset: number;
  readonly workgroups: GridSize;
}

export type Command = Copy | Dispatch | { readonly kind: "clear"; readonly buffer: GPUBuffer };

/** Takes commands, and the argument blocks of their dispatches, which are `blocks` here and `uniforms` on the GPU. */
export interface CommandSink {
  readonly uniforms: GPUBuffer;
  readonly blocks: DataView;
  /** The offset in `blocks` for the arguments of the next command. `size` keeps the alignment that offsets need. */
  reserveBlock(size: number): number;
  add(command: Command): void;
}

export function encode(device: GPUDevice, commands: readonly Command[]): GPUCommandBuffer {
  const encoder = device.createCommandEncoder();
  let pass: GPUComputePassEncoder | undefined;
  let pipeline: GPUComputePipeline | undefined;
  for (const command of commands) {
    if (command.kind !== "dispatch") {
      pass?.end();
      pass = pipeline = undefined;
      if (command.kind === "clear") encoder.clearBuffer(command.buffer);
      else encoder.copyBufferToBuffer(command.from, command.fromOffset, command.to, command.toOffset, command.size);
      continue;
    }
    pass ??= encoder.beginComputePass();
    if (pipeline !== command.pipeline) pass.setPipeline(command.pipeline);
    pipeline = command.pipeline;
    pass.setBindGroup(0, command.group, [command.blockOffset]);
    pass.dispatchWorkgroups(...command.workgroups);
  }
  pass?.end();
  return encoder.finish();
}

export function subjectOf(commands: readonly Command[]): string {
  const kernels = new Set<string>();
  for (const command of commands) if (command.kind === "dispatch") kernels.add(command.kernel);
  return kernels.size === 0 ? "accessing a tensor" : `kernel '${[...kernels].join("' or '")}'`;
}
