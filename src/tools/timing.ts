import type { JitDevice } from "../jit/index.js";
import type { Work } from "./explain/report.js";

/** The rates are absent where the interpreter cannot count the work: for a late dump, or for very long programs. */
export interface Speed {
  readonly ms: number;
  readonly gbPerSecond?: number;
  readonly gflopsPerSecond?: number;
}

/** `ms` is the median time of one run. */
export interface Timing extends Speed {
  readonly fastestMs: number;
  readonly slowestMs: number;
  /** How many runs were timed. */
  readonly launches: number;
  readonly work?: Work;
}

export type Action = () => Promise<void>;

interface Timed {
  readonly run: Action;
  /** Comes before each run, and is not timed. */
  readonly restore: Action | undefined;
  readonly work: Work | undefined;
}

/** Warming up lets the engine optimise the Wasm, and a GPU raise its clock. */
const TIMING = { warmUpMs: 150, sampleMs: 20, samples: 25, fewestSamples: 3, atMostMs: 2000 } as const;

export async function measure(device: JitDevice, { run, restore, work }: Timed): Promise<Timing> {
  const sample = async (batch: number): Promise<number> => {
    await restore?.();
    await device.synchronize();
    const start = performance.now();
    for (let done = 0; done < batch; done++) await run();
    await device.synchronize();
    return (performance.now() - start) / batch;
  };
  let batch = 1;
  for (const end = performance.now() + TIMING.warmUpMs; performance.now() < end; ) {
    const ms = await sample(batch);
    if (!restore) batch = Math.max(1, Math.min(4 * batch, Math.round(TIMING.sampleMs / ms)));
  }
  const times: number[] = [];
  const end = performance.now() + TIMING.atMostMs;
  while (times.length < TIMING.fewestSamples || (times.length < TIMING.samples && performance.now() < end)) {
    times.push(await sample(batch));
  }
  times.sort((a, b) => a - b);
  return {
    ...speedOf(times[times.length >> 1], work),
    fastestMs: times[0],
    slowestMs: times[times.length - 1],
    launches: times.length * batch,
    work,
  };
}

export function speedOf(ms: number, work: Work | undefined): Speed {
  if (!work) return { ms };
  const perSecond = (amount: number): number => amount / (ms * 1e6);
  return { ms, gbPerSecond: perSecond(work.bytesRead + work.bytesWritten), gflopsPerSecond: perSecond(work.flops) };
}
