import type { Eventually } from "../engine.js";
import type { GridSize } from "../launch/grid.js";
import { roundUp } from "../numbers.js";
import type { Faults } from "./faults.js";
import { USAGE } from "./flags.js";

/** Room for the argument blocks of one submission. */
const UNIFORM_BYTES = 65536;
/** After a wait the GPU is idle, so the first batch is small. Batches then double, up to this many commands. */
const MAX_BATCH = 64;
/** The host waits for the GPU when it is this many submissions or error reports ahead, which keeps memory flat. */
const MAX_LEAD = 64;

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

type Command = Copy | Dispatch | { readonly kind: "clear"; readonly buffer: GPUBuffer };

/** Collects commands, and submits them in batches: when a batch is full, when a result is needed, or when idle. */
export class CommandStream {
  /** Every submission reuses this buffer, since the queue orders its writes with the work. */
  readonly uniforms: GPUBuffer;
  readonly blocks = new DataView(new ArrayBuffer(UNIFORM_BYTES));
  private readonly blockAlignment: number;
  private blockBytesUsed = 0;
  private commands: Command[] = [];
  private retired: GPUBuffer[] = [];
  private batchSize = 1;
  private submissions = 0;
  /** Settles when the GPU has done all but the latest submissions. */
  private checkpoint: Promise<unknown> | undefined;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly device: GPUDevice,
    private readonly faults: Faults,
  ) {
    this.uniforms = device.createBuffer({ size: UNIFORM_BYTES, usage: USAGE.uniform | USAGE.copyTarget });
    this.blockAlignment = device.limits.minUniformBufferOffsetAlignment;
  }

  /** The offset in `blocks` for the arguments of the next command. */
  reserveBlock(size: number): number {
    if (this.blockBytesUsed + size > UNIFORM_BYTES) this.flush();
    const offset = this.blockBytesUsed;
    this.blockBytesUsed += roundUp(size, this.blockAlignment);
    return offset;
  }

  add(command: Command): void {
    if (this.commands.push(command) >= MAX_BATCH) this.flush();
  }

  /** Destroys a buffer once no command that is still here can need it. */
  retire(buffer: GPUBuffer): void {
    if (this.commands.length === 0) buffer.destroy();
    else this.retired.push(buffer);
  }

  /** Call it after each launch. Gives a promise if the host should let the GPU catch up. */
  pace(): Eventually<void> {
    if (this.commands.length >= this.batchSize) {
      this.flush();
      this.batchSize = Math.min(2 * this.batchSize, MAX_BATCH);
    } else if (this.commands.length > 0) {
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        this.flush();
      });
    }
    if (this.submissions >= MAX_LEAD || this.faults.backlog >= MAX_LEAD) return this.catchUp();
  }

  flush(): void {
    const { commands, retired, blockBytesUsed } = this;
    [this.commands, this.retired, this.blockBytesUsed] = [[], [], 0];
    if (commands.length === 0) return;
    this.submissions++;
    this.faults.watch(subjectOf(commands), () => {
      if (blockBytesUsed > 0) this.device.queue.writeBuffer(this.uniforms, 0, this.blocks.buffer, 0, blockBytesUsed);
      this.device.queue.submit([this.encode(commands)]);
    });
    for (const buffer of retired) buffer.destroy();
  }

  /** Submits everything, waits for `done` and then throws any fault. */
  async drain(done: () => Promise<unknown>): Promise<void> {
    this.flush();
    this.batchSize = 1;
    this.submissions = 0;
    // A fault or a loss makes `done` fail too, and says more about the cause.
    await done().finally(() => this.faults.settle());
  }

  close(): void {
    clearTimeout(this.timer);
    this.flush();
    this.uniforms.destroy();
  }

  private async catchUp(): Promise<void> {
    const previous = this.checkpoint;
    this.checkpoint = this.device.queue.onSubmittedWorkDone().catch(() => undefined);
    this.submissions = 0;
    await previous;
    await this.faults.settle();
  }

  private encode(commands: readonly Command[]): GPUCommandBuffer {
    const encoder = this.device.createCommandEncoder();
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
}

function subjectOf(commands: readonly Command[]): string {
  const kernels = new Set<string>();
  for (const command of commands) if (command.kind === "dispatch") kernels.add(command.kernel);
  return kernels.size === 0 ? "accessing a tensor" : `kernel '${[...kernels].join("' or '")}'`;
}
