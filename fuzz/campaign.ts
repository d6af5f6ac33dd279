import { type ChildProcess, fork } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Configuration, Failure, Outcome } from "./compare.js";
import { generate } from "./generate/index.js";
import type { GenerateOptions } from "./generate/kernel.js";
import { formatSample } from "./sample.js";
import type { Request } from "./worker.js";

interface Campaign {
  readonly from: number;
  readonly count: number;
  readonly jobs: number;
  readonly configurations: readonly Configuration[];
  /** Where shrunk failures go. */
  readonly folder: string;
  /** How many failures of one kind to shrink and save. The others are only listed. */
  readonly keep: number;
}

const SECONDS_ALLOWED = { check: 300, shrink: 1800 } as const;

/** A worker process, which is replaced if it dies or hangs. */
class Worker {
  private child: ChildProcess | undefined;

  /** The worker's answer, or why there was none. */
  ask<Answer>(request: Request): Promise<Answer | Error> {
    const child = this.child ?? fork(new URL("./worker.js", import.meta.url));
    this.child = child;
    return new Promise((resolve) => {
      const settle = (answer: Answer | Error): void => {
        clearTimeout(timer);
        child.removeAllListeners("message").removeAllListeners("exit");
        if (answer instanceof Error) this.stop();
        resolve(answer);
      };
      const timer = setTimeout(() => settle(new Error("it did not finish")), SECONDS_ALLOWED[request.task] * 1000);
      child.on("message", (answer) => settle(answer as Answer));
      child.on("exit", (status, signal) => settle(new Error(`the process died with ${signal ?? status}`)));
      child.send(request);
    });
  }

  stop(): void {
    this.child?.kill("SIGKILL");
    this.child = undefined;
  }
}

/** Checks a range of seeds, and says whether all passed. */
export async function runCampaign(campaign: Campaign, options: GenerateOptions): Promise<boolean> {
  const { from, count, jobs, configurations, folder, keep } = campaign;
  const kernelsRun = new Map(configurations.map((name) => [name, 0]));
  const failuresByKind = new Map<string, number>();
  let [next, done, failed] = [from, 0, 0];
  const summary = (): string =>
    `${done} ${options.functions ? "functions" : "kernels"}, ${failed} failed (${[...kernelsRun].map(([name, runs]) => `${runs} on ${name}`).join(", ")})`;

  const save = (seed: number, text: string): void => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `seed-${seed}.tk`), text);
    console.log(`seed ${seed}: saved as ${join(folder, `seed-${seed}.tk`)}`);
  };
  const report = async (seed: number, failure: Failure, worker: Worker): Promise<void> => {
    const kind = `${failure.where}: ${failure.kind}`;
    const earlier = failuresByKind.get(kind) ?? 0;
    failuresByKind.set(kind, earlier + 1);
    console.log(
      `seed ${seed}: on ${failure.where}: ${failure.message
        .split("\n")
        .slice(0, earlier ? 1 : 6)
        .join("\n")}`,
    );
    if (earlier >= keep) return;
    const text = await worker.ask<string>({ task: "shrink", seed, options, failure });
    save(seed, text instanceof Error ? formatSample(generate(seed, options).sample) : text);
  };
  const work = async (worker: Worker): Promise<void> => {
    for (let seed = next++; seed < from + count; seed = next++) {
      const outcome = await worker.ask<Outcome>({ task: "check", seed, options, configurations });
      if (outcome instanceof Error) {
        console.log(`seed ${seed}: ${outcome.message}`);
        save(seed, formatSample(generate(seed, options).sample));
      } else {
        for (const name of outcome.ran) kernelsRun.set(name, (kernelsRun.get(name) ?? 0) + 1);
        if (outcome.failures.length > 0) await report(seed, outcome.failures[0], worker);
      }
      if (outcome instanceof Error || outcome.failures.length > 0) failed++;
      if (++done % 500 === 0 && done < count) console.log(summary());
    }
    worker.stop();
  };

  const workers = Array.from({ length: jobs }, () => new Worker());
  process.once("SIGINT", () => {
    console.log(`interrupted before seed ${next}: ${summary()}`);
    for (const worker of workers) worker.stop();
    process.exit(1);
  });
  await Promise.all(workers.map(work));
  console.log(`seeds ${from} to ${from + count - 1}: ${summary()}`);
  return failed === 0;
}
