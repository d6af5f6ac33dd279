import type { Parameter } from "../abi/compiled.js";
import type { Target } from "../abi/target.js";
import type { Arguments, TargetName } from "./api.js";
import type { Call } from "./launch/call.js";
import type { GridSize } from "./launch/grid.js";

/** The result of work that is often done at once. A launch that needs no waiting then costs no promise. */
export type Eventually<T> = T | Promise<T>;

export function andThen<T, U>(value: Eventually<T>, next: (value: T) => Eventually<U>): Eventually<U> {
  return value instanceof Promise ? value.then(next) : next(value);
}

/** Does again what some launches did, with no look at their arguments. */
export type Replay = () => Eventually<void>;

export function inTurn(replays: readonly Replay[]): Eventually<void> {
  for (let index = 0; index < replays.length; index++) {
    const pending = replays[index]();
    if (pending) return finishInTurn(pending, replays.slice(index + 1));
  }
}

async function finishInTurn(pending: Promise<void>, rest: readonly Replay[]): Promise<void> {
  await pending;
  for (const replay of rest) await replay();
}

/** The alignment in bytes that compiled code may be specialised on. */
export const VECTOR_BYTES = 16;

/** One block of a device's memory, which a tensor shares with its views. */
export interface Allocation {
  /** Whole vectors can be accessed from its start to its end. */
  readonly aligned: boolean;
  /** Gives a copy. */
  read(offset: number, length: number): Eventually<Uint8Array>;
  /** Has consumed `bytes` when it returns. */
  write(offset: number, bytes: Uint8Array): Eventually<void>;
  /** The bytes themselves, where JavaScript can reach them. The next allocation may move them. */
  lend?(offset: number, length: number): Uint8Array;
  /** Hands the buffer to the application. Only WebGPU has one. */
  share?(): GPUBuffer;
  free(): void;
}

/** A kernel that is ready to run on one engine. */
export interface Executable {
  readonly parameters: readonly Parameter[];
  /** `args` has a live tensor of the engine, of the right type, for each array. Scalars are still to be checked. */
  run(grid: GridSize, args: Arguments): Eventually<void>;
  /** Resolves arguments that `run` has accepted, for a graph. Without it, a graph calls `run` each time. */
  keep?(grid: GridSize, args: Arguments): Replay;
}

/** What differs between targets. The device calls it in order, and only once the last promise it gave has settled. */
export interface Engine<Code = never> {
  readonly kind: TargetName;
  readonly description: string;
  /** What its code may rely on. The interpreter has no code. */
  readonly target?: Target;
  readonly gpuDevice?: GPUDevice;
  readonly threads?: number;
  /** Zeroed memory. This alone may be called at any time, and so may a first, whole `write` to the result. */
  allocate(byteLength: number): Allocation;
  /** Only WebGPU has buffers to adopt. */
  adopt?(buffer: GPUBuffer): Allocation;
  load(code: Code): Eventually<Executable>;
  /** For an engine that can do better than to run a graph's calls one by one. */
  replayOf?(calls: readonly Call[]): Replay;
  synchronize(): Eventually<void>;
  close(): Eventually<void>;
}
