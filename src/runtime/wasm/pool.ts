import { workerScript } from "#embedded";
import type { Eventually } from "../engine.js";
import { messageOf } from "../errors.js";
import type { Host, HostWorker } from "../host.js";
import { CONTROL, type Mail, type Report, type RunPrograms, STATE, spinUntil, work } from "./job.js";

/** How long the launching thread watches the last chunks before it yields, as a browser's main thread must. */
const SPIN_MS = 2;

export interface WasmProgram {
  readonly module: WebAssembly.Module;
  readonly run: RunPrograms;
  /** From the latest launch. */
  msPerProgram: number;
  /** Stands for the arguments of the latest launch, if that was too short to share, and counts their repeats. */
  shortChecksum: number | undefined;
  repeats: number;
}

/** Each thread's scratch memory lies `stride` bytes after that of the one before. */
export interface Scratch {
  readonly address: number;
  readonly stride: number;
}

interface Job {
  readonly program: WasmProgram;
  readonly first: number;
  readonly end: number;
  readonly scratch: Scratch;
}

/**
 * Workers that help the launching thread, which is thread 0. It never waits for one to start: a worker that is not
 * ready takes no programs, and one that dies fails a launch only if it was at work on it.
 */
export class ThreadPool {
  private readonly control: Int32Array;
  private readonly workers = new Map<number, HostWorker>();
  private readonly ids = new WeakMap<WasmProgram, number>();
  private readonly forgotten = new FinalizationRegistry((id: number) => this.broadcast({ kind: "drop", id }));
  private lastId = 0;
  private failure: string | undefined;
  private onProgress: (() => void) | undefined;

  constructor(host: Host, memory: WebAssembly.Memory, threads: number) {
    this.control = new Int32Array(new SharedArrayBuffer(4 * (CONTROL.states + threads)));
    this.control[CONTROL.threads] = threads;
    this.control[CONTROL.mail] = 1;
    for (let thread = 1; thread < threads; thread++) {
      try {
        this.startWorker(host, { kind: "start", thread, control: this.control, memory });
      } catch {
        // The page's policy or the system's limits forbid more threads. Those that there are share the work.
        break;
      }
    }
  }

  /** Gives the cause if a program failed. */
  share(job: Job): Eventually<string | undefined> {
    this.open(job);
    const start = performance.now();
    try {
      const count = work(this.control, job.program.run, 0);
      if (count > 0) job.program.msPerProgram = (performance.now() - start) / count;
    } catch (trap) {
      this.failure = messageOf(trap);
    }
    Atomics.store(this.control, CONTROL.kernel, 0);
    return spinUntil(() => this.allIdle(), SPIN_MS) ? this.failure : this.waitForWorkers();
  }

  close(): void {
    for (const worker of this.workers.values()) worker.terminate();
    this.workers.clear();
  }

  private startWorker(host: Host, mail: Extract<Mail, { kind: "start" }>): void {
    const { thread } = mail;
    const worker = host.startWorker(workerScript(), {
      onMessage: (report) => {
        const { failure } = report as Report;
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
    worker.post(mail);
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
    while (!this.allIdle()) {
      await new Promise<void>((resolve) => {
        this.onProgress = resolve;
      });
    }
    for (const worker of this.workers.values()) worker.release();
    Atomics.store(this.control, CONTROL.waiting, 0);
    return this.failure;
  }
}
