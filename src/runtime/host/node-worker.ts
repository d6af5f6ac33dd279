import type { HostWorker, WorkerListener } from "./host.js";

/** As much of Node's `worker_threads` as is used. The caller loads it, since an emitted module may import nothing. */
export interface WorkerThreads {
  readonly Worker: new (
    script: string,
    options: { eval: true; execArgv: string[] },
  ) => {
    on(event: "message" | "error" | "exit", listener: (detail: unknown) => void): void;
    postMessage(message: unknown): void;
    ref(): void;
    unref(): void;
    terminate(): Promise<unknown>;
  };
}

export function startNodeWorker(threads: WorkerThreads, script: string, listener: WorkerListener): HostWorker {
  const prologue = 'const self = require("node:worker_threads").parentPort;';
  const worker = new threads.Worker(prologue + script, { eval: true, execArgv: [] });
  worker.on("message", listener.onMessage);
  worker.on("error", (error) => listener.onDeath(String(error)));
  worker.on("exit", (status) => listener.onDeath(`it exited with status ${status}`));
  worker.unref();
  return {
    post: (message) => worker.postMessage(message),
    hold: () => worker.ref(),
    release: () => worker.unref(),
    terminate: () => worker.terminate(),
  };
}
