import type { Jobs, Outcome } from "../protocol.js";
import { artefacts } from "./artefacts.js";
import { compile, outline } from "./compile.js";
import { check, explain, measure } from "./launch.js";
import { problemOfError } from "./problems.js";

type Job = (...args: never[]) => unknown;
type Eventual<J extends Job> = (...args: Parameters<J>) => ReturnType<J> | Promise<ReturnType<J>>;

const JOBS: { [Name in keyof Jobs]: Eventual<Jobs[Name]> } = { outline, compile, artefacts, explain, check, measure };

async function attempt(job: Job, args: never[]): Promise<Outcome<unknown>> {
  try {
    return { value: await job(...args) };
  } catch (error) {
    return { problem: problemOfError(error) };
  }
}

self.onmessage = async ({ data: { name, args } }: MessageEvent<{ name: keyof Jobs; args: never[] }>) =>
  self.postMessage(await attempt(JOBS[name], args));
