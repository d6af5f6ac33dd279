// The same launches as in models.mjs, on one thread, beside a plain copy that moves as many bytes as their arrays hold.
import { openDevice } from "tilec";
import { launchesOf, MODELS, openLaunch, record } from "../models/recordings.mjs";
import { summarize } from "../models/summary.mjs";
import { medianMs } from "../workloads.mjs";

export const title = "Speed beside a copy on the launches of real models";
export const names = MODELS;
export const prepare = record;

const COPIED_BYTES = 64 << 20;
const timeOf = (run) => medianMs(run, { warmUpMs: 0, rounds: 3 });

export async function measure(model, { portable }) {
  const device = await openDevice("wasm", { portable, threads: 1 });
  const [from, to] = [0, 1].map(() => new Uint8Array(COPIED_BYTES).fill(1));
  const rows = [];
  for (const launch of launchesOf(model)) {
    const { run, dispose } = await openLaunch(device, launch);
    const ms = await timeOf(run);
    dispose();
    const bytes = launch.sizes.reduce((sum, size) => sum + size);
    const copyMs = ((await timeOf(() => to.set(from))) * bytes) / (2 * COPIED_BYTES);
    // A launch that beats the copy does not touch all of its arrays.
    rows.push({ name: launch.name, ms, baselineMs: Math.min(ms, copyMs) });
  }
  await device.close();
  return summarize(rows, "a copy");
}
