// Runs the passes and the back end in a worker, so that the page stays responsive.
import { host } from "#host";
import type { CompiledKernel } from "../../abi/compiled.js";
import type { Target } from "../../abi/target.js";
import type { Unit } from "../../driver/lowering.js";
import { CompileError, listModule } from "../../ir/index.js";
import { messageOf } from "../../runtime/errors.js";
import type { HostWorker } from "../../runtime/host/host.js";
import type { Answer, Job } from "./compile-worker.js";

/** A worker that has compiled before is faster at it, but holds memory. */
const IDLE_MS = 30_000;

export class CompileThread {
  private worker: HostWorker | undefined;
  /** Jobs are answered in order. */
  private readonly waiting: ((answer: Answer) => void)[] = [];
  private retirement: ReturnType<typeof setTimeout> | undefined;
  private isBroken = false;

  constructor(private readonly script: () => string) {}

  /** Undefined if there is no worker to be had. */
  async compile({ module, ...unit }: Unit, target: Target): Promise<CompiledKernel | undefined> {
    if (this.isBroken) return undefined;
    const { text, locations } = listModule(module);
    const { code, refusal } = await this.ask({ ...unit, text, target });
    if (!refusal) return code;
    const { message, line, help } = refusal;
    throw new CompileError(message, line === undefined ? undefined : locations[line - 1], help);
  }

  private ask(job: Job): Promise<Answer> {
    clearTimeout(this.retirement);
    return new Promise((resolve) => {
      this.waiting.push(resolve);
      try {
        this.worker ??= host.startWorker(this.script(), {
          onMessage: (answer) => this.deliver(answer as Answer),
          onDeath: (cause) => this.giveUp(cause),
        });
        this.worker.post(job);
      } catch (error) {
        this.giveUp(messageOf(error));
      }
    });
  }

  private deliver(answer: Answer): void {
    this.waiting.shift()?.(answer);
    if (this.waiting.length === 0) this.retirement = setTimeout(() => this.retire(), IDLE_MS);
  }

  private giveUp(cause: string): void {
    console.warn(`tilec compiles on the page's own thread, because its worker failed: ${cause}`);
    this.isBroken = true;
    this.retire();
    for (const resolve of this.waiting.splice(0)) resolve({});
  }

  private retire(): void {
    this.worker?.terminate();
    this.worker = undefined;
  }
}
