// What the launching thread and its workers agree on. They share one job at a time, and take its programs in chunks.

/** A compiled kernel's one export. */
export type RunPrograms = (block: number, scratch: number, first: number, end: number) => void;

/** The address of the argument block, in the page that the heap keeps free. */
export const ARGUMENT_BLOCK = 1024;

/** Indices in the shared control block. */
export const CONTROL = {
  /** Changes whenever there is news for the workers, who sleep on it. */
  signal: 0,
  /** The number of messages sent to each worker, which it must leave its loop to receive. */
  mail: 1,
  /** The id of the kernel of the open job, or 0. Nothing below changes while a worker is busy, but `next`. */
  kernel: 2,
  end: 3,
  threads: 4,
  /** The address of the first thread's scratch memory, and the distance to the next one's. */
  scratch: 5,
  scratchStride: 6,
  /** The launching thread has stopped watching, and wants a message when a worker is done. */
  waiting: 7,
  /** The first program that nobody has taken. It has a cache line to itself. */
  next: 16,
  /** From here on, a worker's state at the index of its thread. */
  states: 32,
} as const;

/** A worker that trapped stays `failed` until the launching thread has its message. */
export const STATE = { idle: 0, busy: 1, failed: 2 } as const;

export type Mail =
  | {
      readonly kind: "start";
      readonly thread: number;
      readonly control: Int32Array;
      readonly memory: WebAssembly.Memory;
    }
  | { readonly kind: "load"; readonly id: number; readonly module: WebAssembly.Module }
  | { readonly kind: "drop"; readonly id: number };

/** A worker's word that it has started, or has left the job. */
export interface Report {
  readonly failure?: string;
}

export function instantiate(module: WebAssembly.Module, memory: WebAssembly.Memory): RunPrograms {
  return new WebAssembly.Instance(module, { env: { memory } }).exports.run as RunPrograms;
}

/** Runs programs until none is left, and gives their number. Chunks shrink, so that all threads finish together. */
export function work(control: Int32Array, run: RunPrograms, thread: number): number {
  const end = control[CONTROL.end];
  const scratch = control[CONTROL.scratch] + thread * control[CONTROL.scratchStride];
  const shares = 4 * control[CONTROL.threads];
  let count = 0;
  try {
    for (let first = Atomics.load(control, CONTROL.next); first < end; first = Atomics.load(control, CONTROL.next)) {
      const next = first + Math.ceil((end - first) / shares);
      if (Atomics.compareExchange(control, CONTROL.next, first, next) !== first) continue;
      run(ARGUMENT_BLOCK, scratch, first, next);
      count += next - first;
    }
  } catch (trap) {
    Atomics.store(control, CONTROL.next, end);
    throw trap;
  }
  return count;
}

/** Polls for at most this long, and tells whether the condition came true. */
export function spinUntil(condition: () => boolean, milliseconds: number): boolean {
  const deadline = performance.now() + milliseconds;
  while (!condition()) if (performance.now() > deadline) return false;
  return true;
}
