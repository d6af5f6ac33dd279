import type { Jobs, Outcome } from "../protocol.js";

/** Runs jobs in a worker, one at a time. Stopping ends the worker, since nothing else can end an endless kernel. */
export class WorkerClient {
  private worker: Worker | undefined;
  private settle: ((outcome: Outcome<never> | undefined) => void) | undefined;

  /** Undefined if the job was stopped, or replaced by a later one. */
  call<Name extends keyof Jobs>(
    name: Name,
    ...args: Parameters<Jobs[Name]>
  ): Promise<Outcome<ReturnType<Jobs[Name]>> | undefined> {
    this.cancel();
    this.worker ??= this.start();
    this.worker.postMessage({ name, args });
    return new Promise((resolve) => {
      this.settle = resolve;
    });
  }

  /** Stops the job in progress. An idle worker stays, with its code warm. */
  cancel(): void {
    if (this.settle) this.stop();
  }

  stop(): void {
    this.end(undefined);
  }

  private start(): Worker {
    const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => this.finish(data);
    worker.onerror = ({ message }) => {
      this.end({
        problem: { severity: "error", message: `the compiler's worker failed: ${message ?? "it did not load"}` },
      });
    };
    return worker;
  }

  private end(outcome: Outcome<never> | undefined): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.finish(outcome);
  }

  private finish(outcome: Outcome<never> | undefined): void {
    this.settle?.(outcome);
    this.settle = undefined;
  }
}
