// What torch.compile launches for well-known models, on the GPU, beside the time that Triton took when it was recorded.
import { openDevice } from "tilec";
import { describeGpu } from "../gpu-workloads.mjs";
import { launchesOf, MODELS, openLaunch, record } from "../models/recordings.mjs";
import { summarize } from "../models/summary.mjs";

export const title = "Speed beside Triton on the launches of real models";
export const names = MODELS;
export const machine = describeGpu;
export const prepare = record;

/** A graph takes about this long, which hides the wait for its submission. */
const GRAPH_MS = 20;
/** An idle GPU runs at half its clock for a while. */
const WARM_UP_MS = 1500;
/** The launches take turns, so that a pause of the host or the driver spoils only one round of each. */
const ROUNDS = 4;

export async function measure(model, { portable }) {
  const device = await openDevice("webgpu", { portable });
  // All is compiled first, so that the GPU stays busy while it is timed.
  const rows = [];
  for (const launch of launchesOf(model)) {
    const { run } = await openLaunch(device, launch);
    const count = Math.ceil(GRAPH_MS / launch.tritonMs);
    const graph = await device.capture(async () => {
      for (let turn = 0; turn < count; turn++) await run();
    });
    rows.push({ ...launch, graph, count, ms: Infinity, baselineMs: launch.tritonMs });
  }
  const msOf = async ({ graph, count }) => {
    const start = performance.now();
    await graph.run();
    await device.synchronize();
    return (performance.now() - start) / count;
  };
  for (const end = performance.now() + WARM_UP_MS; performance.now() < end; ) await msOf(rows[0]);
  for (let round = 0; round < ROUNDS; round++) for (const row of rows) row.ms = Math.min(row.ms, await msOf(row));
  await device.close();
  return summarize(rows, `Triton ${rows[0].triton}`);
}
