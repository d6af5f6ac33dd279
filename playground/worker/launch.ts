import { isFunction } from "../../src/driver/index.js";
import { type JitDevice, openDevice } from "../../src/jit/index.js";
import type { HostArray } from "../../src/runtime/files/source.js";
import { bench } from "../../src/tools/bench.js";
import { benchFunction } from "../../src/tools/bench-function.js";
import { check as checkLaunch } from "../../src/tools/check/index.js";
import { explainFunction, type FunctionExplanation } from "../../src/tools/explain/function.js";
import { explain as explainLaunch } from "../../src/tools/explain/index.js";
import type { Explanation } from "../../src/tools/explain/report.js";
import { describeArray, elementsOf, previewArray } from "../../src/tools/host-array.js";
import {
  type CompleteLaunch,
  download,
  type HostLaunch,
  planReference,
  requireComplete,
} from "../../src/tools/launch.js";
import type { Timing } from "../../src/tools/timing.js";
import { roughly } from "../../src/tools/words.js";
import type { ArrayResult, Checked, Measured, Sketch, TargetName } from "../protocol.js";
import { problemOf } from "./problems.js";
import { launchOf } from "./sketch.js";

const MAX_LANES = 4096;
const MAX_PRINTED_LINES = 50;
const SAMPLES = 256;

export function explain(
  sketch: Sketch,
  { trace }: { readonly trace: boolean },
): Promise<Explanation | FunctionExplanation> {
  const launch = launchOf(sketch);
  return isFunction(launch.kernel) ? explainFunction(launch) : explainLaunch(launch, { trace, maxLanes: MAX_LANES });
}

export async function check(sketch: Sketch): Promise<Checked> {
  const printed: string[] = [];
  let morePrinted = 0;
  const print = (line: string): void => {
    if (printed.length < MAX_PRINTED_LINES) printed.push(line);
    else morePrinted++;
  };
  const report = await checkLaunch(launchOf(sketch), { print });
  return { ...report, findings: report.findings.map(problemOf), printed, morePrinted };
}

export async function measure(sketch: Sketch, target: TargetName): Promise<Measured> {
  const launch = launchOf(sketch);
  const device = await openDevice(target);
  try {
    return await (isFunction(launch.kernel)
      ? measureCall(launch, device)
      : measureLaunch(requireComplete(launch), device));
  } finally {
    await device.close();
  }
}

async function measureLaunch(launch: CompleteLaunch, device: JitDevice): Promise<Measured> {
  const written = (await planReference(launch)).parameters.filter((parameter) => parameter.written);
  const arrays: ArrayResult[] = [];
  const report = await bench(launch, device, {
    async afterFirstRun(args): Promise<void> {
      for (const { name } of written) arrays.push(resultOf(name, await download(launch, args, name)));
    },
  });
  const chosen = report.configs.find(({ outcome }) => outcome === "chosen");
  return measuredOf(report, arrays, [...(chosen ? [`tuned to ${chosen.config}`] : []), report.device]);
}

async function measureCall(launch: HostLaunch, device: JitDevice): Promise<Measured> {
  const results: ArrayResult[] = [];
  const report = await benchFunction(launch, device, async ({ arrays, changed }) => {
    for (const [name, array] of arrays) if (changed.includes(name)) results.push(resultOf(name, array));
  });
  return measuredOf(report, results, [report.device]);
}

function resultOf(name: string, array: HostArray): ArrayResult {
  const elements = elementsOf(array);
  const length = Math.min(SAMPLES, elements.length);
  const samples = Array.from({ length }, (_, i) => Number(elements[Math.floor((i * elements.length) / length)]));
  return { title: `${name}  ${describeArray(array)}`, preview: previewArray(array).join("\n"), samples };
}

function measuredOf({ ms, gbPerSecond, gflopsPerSecond }: Timing, arrays: ArrayResult[], more: string[]): Measured {
  const rates = [
    gbPerSecond && `${roughly(gbPerSecond)} GB/s`,
    gflopsPerSecond && `${roughly(gflopsPerSecond)} GFLOP/s`,
  ];
  return { milliseconds: ms, remarks: [...rates.filter((rate) => typeof rate === "string"), ...more], arrays };
}
