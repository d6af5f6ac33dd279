import type { Eventually } from "../engine.js";
import { messageOf } from "../errors.js";
import type { Host } from "../host/host.js";
import { cdiv } from "../numbers.js";
import { addBallast } from "./ballast.js";
import type { Heap } from "./heap.js";
import { ARGUMENT_BLOCK } from "./job.js";
import { type Job, type Scratch, ThreadPool, type Timing, type WasmProgram } from "./pool.js";

/** Work that takes less than this is done before another thread could be of help. */
const WORTH_SHARING_MS = 0.1;
/** The workers start once there has been this much work worth sharing, so that a short script never pays for them. */
const WORTH_STARTING_MS = 5;
/** A launch that may be short first runs one such part of its grid, to see if it is. */
const PROBE_PARTS = 8;
/** Reading the clock would slow a tiny launch down, so one with the same arguments is taken on trust this often. */
const TRUSTED_REPEATS = 16;

/** About what a worker takes before it runs anything. */
const WORKER_BYTES = 2 ** 23;

/** Workers keep their pool alive, so that of a device which was dropped without `close` has to be told. */
const orphans = new FinalizationRegistry((pool: ThreadPool) => pool.close());

/** Decides for each launch whether the workers are to help. */
export class Scheduler {
  private pool: ThreadPool | undefined;
  /** The work so far that was worth sharing. */
  private longMs = 0;

  constructor(
    private readonly host: Host,
    private readonly heap: Heap,
    private readonly threads: number,
  ) {}

  /** `checksum` is that of the argument block. Gives the cause if a program failed. */
  execute(
    program: WasmProgram,
    end: number,
    scratch: Scratch,
    timing: Timing,
    checksum: number,
  ): Eventually<string | undefined> {
    let first = 0;
    this.heap.expose();
    try {
      const knownShort = timing.shortChecksum === checksum && timing.repeats++ < TRUSTED_REPEATS;
      if (this.threads > 1 && end > 1 && !knownShort) {
        if (!this.pool || timing.msPerProgram * end < WORTH_SHARING_MS) first = probe(program, scratch, end, timing);
        const expectedMs = timing.msPerProgram * (end - first);
        const isShort = expectedMs < WORTH_SHARING_MS;
        timing.shortChecksum = isShort ? checksum : undefined;
        timing.repeats = 0;
        if (!isShort) this.longMs += expectedMs;
        if (!isShort && this.longMs >= WORTH_STARTING_MS) return this.share({ program, timing, first, end, scratch });
      }
      if (first < end) program.run(ARGUMENT_BLOCK, scratch.address, first, end);
      return undefined;
    } catch (trap) {
      return messageOf(trap);
    }
  }

  close(): Eventually<void> {
    return this.pool?.close();
  }

  private share(job: Job): Eventually<string | undefined> {
    if (this.pool) return this.pool.share(job);
    const pool = new ThreadPool(this.host, this.heap.memory, this.threads);
    this.pool = pool;
    orphans.register(this, pool);
    addBallast(this.heap.memory, WORKER_BYTES * (this.threads - 1));
    return this.host.startsWorkersLate ? pool.waitForStart().then(() => pool.share(job)) : pool.share(job);
  }
}

/** Runs and times the first few programs, and gives their number. A kernel that is new may show much sooner that it is long. */
function probe(program: WasmProgram, scratch: Scratch, end: number, timing: Timing): number {
  const most = cdiv(end, PROBE_PARTS);
  const start = performance.now();
  let [count, elapsed] = [0, 0];
  while (count < most && elapsed < WORTH_STARTING_MS) {
    const next = timing.msPerProgram > 0 ? most : Math.min(2 * count + 1, most);
    program.run(ARGUMENT_BLOCK, scratch.address, count, next);
    [count, elapsed] = [next, performance.now() - start];
  }
  timing.msPerProgram = elapsed / count;
  return count;
}
