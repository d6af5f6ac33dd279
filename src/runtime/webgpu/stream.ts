import type { Eventually } from "../engine.js";
import { type Command, type CommandSink, encode, subjectOf } from "./commands.js";
import type { Faults } from "./faults.js";
import { USAGE } from "./flags.js";

/** Room for the argument blocks of one submission. */
const UNIFORM_BYTES = 65536;
/** After a wait the GPU is idle, so the first batch is small. Batches then double, up to this many commands. */
const MAX_BATCH = 64;
/** The host waits for the GPU when it is this many submissions or error reports ahead, which keeps memory flat. */
const MAX_LEAD = 64;

/** Collects commands, and submits them in batches: when a batch is full, when a result is needed, or when idle. */
export class CommandStream implements CommandSink {
  /** Every submission reuses this buffer, since the queue orders its writes with the work. */
  readonly uniforms: GPUBuffer;
  readonly blocks = new DataView(new ArrayBuffer(UNIFORM_BYTES));
  private blockBytesUsed = 0;
  private commands: Command[] = [];
  private retired: GPUBuffer[] = [];
  private readonly chores = new Set<() => void>();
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
  }

  reserveBlock(size: number): number {
    if (this.blockBytesUsed + size > UNIFORM_BYTES) this.flush();
    const offset = this.blockBytesUsed;
    this.blockBytesUsed += size;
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
      this.device.queue.submit([encode(this.device, commands)]);
    });
    for (const buffer of retired) buffer.destroy();
  }

  /** Lets `work` submit command buffers of its own, after the commands so far. */
  submit(subject: string, work: () => void): void {
    this.flush();
    this.submissions++;
    this.faults.watch(subject, work);
  }

  /** Leaves a chore for the next time that the host would only wait for the GPU. */
  whileWaiting(chore: () => void): void {
    this.chores.add(chore);
  }

  /** Submits everything, waits for `done` and then throws any fault. */
  async drain(done: () => Promise<unknown>): Promise<void> {
    this.flush();
    this.batchSize = 1;
    this.submissions = 0;
    const waiting = done();
    for (const chore of this.chores) chore();
    this.chores.clear();
    // A fault or a loss makes `done` fail too, and says more about the cause.
    await waiting.finally(() => this.faults.settle());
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
    this.chores.clear();
    await previous;
    await this.faults.settle();
  }
}
