import { workerScript } from "#embedded";
import type { Eventually } from "../engine.js";
import { messageOf } from "../errors.js";
import type { Host, HostWorker } from "../host/host.js";
import { CONTROL, type Mail, type Report, type RunPrograms, STATE, spinUntil, work } from "./job.js";

/** How long the launching thread watches the last chunks before it yields, as a browser's main thread must. */
const SPIN_MS = 2;
/** How long the first launch waits for workers that start late, before it goes on without them. */
const START_MS = 500;

export interface WasmProgram {
  readonly module: WebAssembly.Module;
  readonly run: RunPrograms;
}

/** What the latest launch of a kernel, or the latest run of one launch in a graph, says about the next. */
export class Timing {
  msPerProgram = 0;
  /** Stands for the arguments of the latest launch, if that was too short to share, and counts their repeats. */
  shortChecksum: number | undefined;
  repeats = 0;
}

/** Each thread's scratch memory lies `stride` bytes after that of the one before. */
export interface Scratch {
  readonly address: number;
  readonly stride: number;
}

export interface Job {
  readonly program: WasmProgram;
  readonly timing: Timing;
  readonly first: number;
  readonly end: number;
  readonly scratch: Scratch;
}

/**
 * Workers that help the launching thread, which is thread 0. It depends on none of them: a worker that is not
 * ready takes no programs, and one that dies fails a launch only if it was at work on it.
 */
export class ThreadPool {
  private readonly control: Int32Array;
  private readonly workers = new Map<number, HostWorker>();
  private readonly ids = new WeakMap<WasmProgram, number>();
  private readonly forgotten = new FinalizationRegistry((id: number) => this.broadcast({ kind: "drop", id }));
  /** The threads that have been heard from. */
  private readonly started = new Set<number>();
  private lastId = 0;
  private failure: string | undefined;
  private onProgress: (() => void) | undefined;

  constructor(host: Host, memory: WebAssembly.Memory, threads: number) {
    this.control = new Int32Array(new SharedArrayBuffer(4 * (CONTROL.states + threads)));
    this.control[CONTROL.threads] = threads;
    this.control[CONTROL.mail] = 1;
    for (let thread = 1; thread < threads; thread++) {
      try {
        this.startWorker(host, thread).post({ kind: "start", thread, control: this.control, memory } satisfies Mail);
      } catch {
        // The page's policy or the system's limits forbid more threads. Those that there are share the work.
        break;
      }
    }
  }

  /** A loop of launches may never return to the event loop, so where workers need that, the first one does. */
  async waitForStart(): Promise<void> {
    let expired = false;
    const timer = setTimeout(() => {
      expired = true;
      this.onProgress?.();
    }, START_MS);
    await this.until(() => expired || [...this.workers.keys()].every((thread) => this.started.has(thread)));
    clearTimeout(timer);
  }

  /** Gives the cause if a program failed. */
  share(job: Job): Eventually<string | undefined> {
    this.open(job);
    const start = performance.now();
    try {
      const count = work(this.control, job.program.run, 0);
      if (count > 0) job.timing.msPerProgram = (performance.now() - start) / count;
    } catch (trap) {
      this.failure = messageOf(trap);
    }
    Atomics.store(this.control, CONTROL.kernel, 0);
    return spinUntil(() => this.allIdle(), SPIN_MS) ? this.failure : this.waitForWorkers();
  }

  async close(): Promise<void> {
    const ends = [...this.workers.values()].map((worker) => worker.terminate());
    this.workers.clear();
    await Promise.all(ends);
  }

  private startWorker(host: Host, thread: number): HostWorker {
    const worker = host.startWorker(workerScript(), {
      onMessage: (report) => {
        const { failure } = report as Report;
        this.started.add(thread);
        if (failure !== undefined) this.relieve(thread, failure);
        this.onProgress?.();
      },
      onDeath: (cause) => {
        this.workers.get(thread)?.terminate();
        this.workers.delete(thread);
        this.relieve(thread, `a worker thread died: ${cause}`);
        this.onProgress?.();
      },
    });
    this.workers.set(thread, worker);
    return worker;
  }

  /** Takes a thread off the job, which has failed if the thread was on it. */
  private relieve(thread: number, cause: string): void {
    if (Atomics.exchange(this.control, CONTROL.states + thread, STATE.idle) !== STATE.idle) this.failure ??= cause;
  }

  private open(job: Job): void {
    const id = this.idOf(job.program);
    this.failure = undefined;
    this.control[CONTROL.next] = job.first;
    this.control[CONTROL.end] = job.end;
    this.control[CONTROL.scratch] = job.scratch.address;
    this.control[CONTROL.scratchStride] = job.scratch.stride;
    Atomics.store(this.control, CONTROL.kernel, id);
    this.signal();
  }

  private idOf(program: WasmProgram): number {
    const known = this.ids.get(program);
    if (known) return known;
    const id = ++this.lastId;
    this.ids.set(program, id);
    this.forgotten.register(program, id);
    this.broadcast({ kind: "load", id, module: program.module });
    return id;
  }

  private broadcast(mail: Mail): void {
    Atomics.add(this.control, CONTROL.mail, 1);
    for (const worker of this.workers.values()) worker.post(mail);
    this.signal();
  }

  private signal(): void {
    Atomics.add(this.control, CONTROL.signal, 1);
    Atomics.notify(this.control, CONTROL.signal);
  }

  private allIdle(): boolean {
    for (let index = CONTROL.states; index < this.control.length; index++) {
      if (Atomics.load(this.control, index) !== STATE.idle) return false;
    }
    return true;
  }

  private async waitForWorkers(): Promise<string | undefined> {
    Atomics.store(this.control, CONTROL.waiting, 1);
    for (const worker of this.workers.values()) worker.hold();
    await this.until(() => this.allIdle());
    for (const worker of this.workers.values()) worker.release();
    Atomics.store(this.control, CONTROL.waiting, 0);
    return this.failure;
  }

  /** Tests the condition after each word from a worker. */
  private async until(condition: () => boolean): Promise<void> {
    while (!condition()) {
      await new Promise<void>((resolve) => {
        this.onProgress = resolve;
      });
    }
  }
}
