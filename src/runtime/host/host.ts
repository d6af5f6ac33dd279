/** A thread, as the pool sees it. It keeps the process alive only between `hold` and `release`. */
export interface HostWorker {
  post(message: unknown): void;
  hold(): void;
  release(): void;
  /** Where it gives a promise, the thread has ended by then. */
  terminate(): unknown;
}

export interface WorkerListener {
  onMessage(message: unknown): void;
  onDeath(cause: string): void;
}

/** What differs between Node and a browser. */
export interface Host {
  readonly cores: number;
  /** Memory can be shared with workers. */
  readonly sharesMemory: boolean;
  /** A worker does not start until its parent has returned to the event loop. */
  readonly startsWorkersLate: boolean;
  /** Runs a script in which `self` is the port to the parent. */
  startWorker(script: string, listener: WorkerListener): HostWorker;
  /** Switches relaxed SIMD on, in an engine that has it behind a flag. */
  enableRelaxedSimd?(): void;
  /** Compiles with the optimising compiler at once, where an engine would start with its quick one. */
  compileOptimized?(binary: Uint8Array<ArrayBuffer>): WebAssembly.Module;
  /** The machine shows no sign of a GPU, so that `auto` need not ask WebGPU. */
  lacksGpu?(): boolean;
  /** Throws a DeviceError that says what is missing, if there is no WebGPU. */
  loadWebGpu(): Promise<GPU>;
  /** What to try when WebGPU is there and has no adapter. */
  readonly adapterAdvice: string;
}
