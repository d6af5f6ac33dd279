// What torch.compile launches for well-known models, on the GPU, beside the time that Triton took when it was recorded.
import { openDevice } from "tilec";
import { describeGpu } from "../gpu-workloads.mjs";
import { launchesOf, MODELS, openLaunch, record } from "../models/recordings.mjs";
import { summarize } from "../models/summary.mjs";
import { medianMs } from "../workloads.mjs";

export const title = "Speed beside Triton on the launches of real models";
export const names = MODELS;
export const machine = describeGpu;
export const prepare = record;

/** A graph takes about this long, which hides the wait for its submission. */
const GRAPH_MS = 20;
/** An idle GPU runs at half its clock for a while. */
const WARM_UP_MS = 1500;

export async function measure(model, { portable }) {
  const device = await openDevice("webgpu", { portable });
  // All is compiled first, so that the GPU stays busy while it is timed.
  const launches = [];
  for (const launch of launchesOf(model)) {
    const { run } = await openLaunch(device, launch);
    const count = Math.ceil(GRAPH_MS / launch.tritonMs);
    const graph = await device.capture(async () => {
      for (let turn = 0; turn < count; turn++) await run();
    });
    launches.push({ ...launch, graph, count });
  }
  const rows = [];
  for (const { name, tritonMs, graph, count } of launches) {
    const runGraph = async () => {
      await graph.run();
      await device.synchronize();
    };
    const ms = await medianMs(runGraph, { warmUpMs: rows.length === 0 ? WARM_UP_MS : 0, rounds: 3, maxCount: 1 });
    rows.push({ name, ms: ms / count, baselineMs: tritonMs });
  }
  await device.close();
  return summarize(rows, `Triton ${launches[0].triton}`);
}
