// Picks the fastest config by measurement, and leaves every array as it found it.

import { describeConfig } from "../driver/configs.js";
import type { Autotune, Config } from "../frontend/index.js";
import { CompileError } from "../ir/diagnostics.js";
import type { Arguments } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import type { Engine, Eventually, Executable } from "../runtime/engine.js";
import { DeviceError } from "../runtime/errors.js";

/** Configs take turns, so that a GPU that is waking up, or Wasm that is not yet optimised, is fair to all. */
const ROUNDS = 4;
const SAMPLE_MS = 8;
const MAX_RUNS_PER_SAMPLE = 256;
/** After two rounds, a config that is this many times slower than the best has lost. */
const HOPELESS = 2;

export type Trial = { readonly config: Config; readonly label: string } & (
  | { readonly outcome: "timed"; readonly ms: number; readonly chosen: boolean }
  | { readonly outcome: "skipped"; readonly reason: string }
);

export interface TuningProgress {
  readonly step: "compiling" | "timing";
  readonly label: string;
  readonly done: number;
  readonly total: number;
}

export interface Contender {
  readonly executable: Executable;
  run(): Eventually<void>;
}

interface TuningRequest {
  readonly engine: Engine;
  readonly autotune: Autotune;
  readonly configs: readonly Config[];
  readonly args: Arguments;
  build(config: Config): Eventually<Contender>;
  onProgress?(progress: TuningProgress): void;
}

interface Entrant extends Contender {
  readonly config: Config;
  ms: number;
}

export async function tune(request: TuningRequest): Promise<{ best: Config; trials: Trial[] }> {
  const { entrants, refusals } = await buildAll(request);
  if (entrants.length === 0) throw refusals.get(request.configs[0]);
  const arrays = await ArrayKeeper.create(request, entrants);
  try {
    await race(request, entrants, arrays);
  } finally {
    await arrays.restore();
  }
  const best = entrants.reduce((a, b) => (b.ms < a.ms ? b : a));
  const trials = request.configs.map((config): Trial => {
    const label = describeConfig(config);
    const entrant = entrants.find((candidate) => candidate.config === config);
    if (entrant) return { config, label, outcome: "timed", ms: entrant.ms, chosen: entrant === best };
    const refusal = refusals.get(config);
    const { message = "perf_model ranks it too low" } =
      refusal instanceof CompileError ? refusal.diagnostic : (refusal ?? {});
    return { config, label, outcome: "skipped", reason: message };
  });
  return { best: best.config, trials };
}

async function buildAll(request: TuningRequest): Promise<{ entrants: Entrant[]; refusals: Map<Config, Error> }> {
  const entrants: Entrant[] = [];
  const refusals = new Map<Config, Error>();
  for (const [done, config] of request.configs.entries()) {
    if (config.unpromising && entrants.length > 0) continue;
    request.onProgress?.({ step: "compiling", label: describeConfig(config), done, total: request.configs.length });
    try {
      entrants.push({ ...(await request.build(config)), config, ms: Infinity });
    } catch (error) {
      if (!(error instanceof CompileError || error instanceof DeviceError)) throw error;
      refusals.set(config, error);
    }
  }
  return { entrants, refusals };
}

async function race(request: TuningRequest, entrants: readonly Entrant[], arrays: ArrayKeeper): Promise<void> {
  const total = ROUNDS * entrants.length;
  for (let done = 0; done < total; done++) {
    const entrant = entrants[done % entrants.length];
    const bestMs = Math.min(...entrants.map(({ ms }) => ms));
    if (done >= 2 * entrants.length && entrant.ms > HOPELESS * bestMs) continue;
    request.onProgress?.({ step: "timing", label: describeConfig(entrant.config), done, total });
    entrant.ms = Math.min(entrant.ms, await sample(request.engine, entrant, arrays));
  }
}

/** The mean time of some runs. */
async function sample(engine: Engine, entrant: Entrant, arrays: ArrayKeeper): Promise<number> {
  const runs = Math.min(Math.max(1, Math.round(SAMPLE_MS / entrant.ms)), MAX_RUNS_PER_SAMPLE);
  const batch = arrays.resetsEachRun ? 1 : runs;
  const deadline = performance.now() + 2 * SAMPLE_MS;
  let [count, elapsed] = [0, 0];
  do {
    await arrays.reset();
    await engine.synchronize();
    const start = performance.now();
    for (let run = 0; run < batch; run++) await entrant.run();
    await engine.synchronize();
    elapsed += performance.now() - start;
    count += batch;
  } while (count < runs && performance.now() < deadline);
  return elapsed / count;
}

interface Contents {
  readonly tensor: DeviceTensor;
  readonly bytes: Uint8Array;
}

/** Holds a copy of every array that a config may write, whether or not `restore_value` names it. */
class ArrayKeeper {
  private constructor(
    private readonly originals: readonly Contents[],
    private readonly startingPoints: readonly Contents[],
  ) {}

  static async create({ args, autotune, configs }: TuningRequest, entrants: readonly Entrant[]): Promise<ArrayKeeper> {
    const written = entrants.flatMap(({ executable }) =>
      executable.parameters.filter((parameter) => parameter.written),
    );
    const zeroed = configs.flatMap((config) => config.zeroed);
    const [originals, startingPoints]: Contents[][] = [[], []];
    for (const name of new Set([...written.map((parameter) => parameter.name), ...autotune.resetToZero, ...zeroed])) {
      const tensor = args[name];
      if (!(tensor instanceof DeviceTensor)) continue;
      const bytes = await tensor.allocation.read(tensor.offset, tensor.byteLength);
      originals.push({ tensor, bytes });
      // Integers may be counters or indices, which would lead a second run out of bounds.
      const mustRepeat = autotune.restoreValue.includes(name) || /^[iu](32|64)/.test(tensor.dtype);
      if (autotune.resetToZero.includes(name)) startingPoints.push({ tensor, bytes: new Uint8Array(bytes.length) });
      else if (mustRepeat) startingPoints.push({ tensor, bytes });
    }
    return new ArrayKeeper(originals, startingPoints);
  }

  get resetsEachRun(): boolean {
    return this.startingPoints.length > 0;
  }

  reset(): Promise<void> {
    return writeAll(this.startingPoints);
  }

  restore(): Promise<void> {
    return writeAll(this.originals);
  }
}

async function writeAll(contents: readonly Contents[]): Promise<void> {
  for (const { tensor, bytes } of contents) await tensor.allocation.write(tensor.offset, bytes);
}
