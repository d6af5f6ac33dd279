import { openDevice } from "../../src/jit/index.js";
import type { HostArray } from "../../src/runtime/files/source.js";
import { type BenchReport, bench } from "../../src/tools/bench.js";
import { check as checkLaunch } from "../../src/tools/check/index.js";
import { explain as explainLaunch } from "../../src/tools/explain/index.js";
import type { Explanation } from "../../src/tools/explain/report.js";
import { describeArray, elementsOf, previewArray } from "../../src/tools/host-array.js";
import { download, requireComplete } from "../../src/tools/launch.js";
import { planReference } from "../../src/tools/reference.js";
import { roughly } from "../../src/tools/words.js";
import type { ArrayResult, Checked, Measured, Sketch, TargetName } from "../protocol.js";
import { problemOf } from "./problems.js";
import { launchOf } from "./sketch.js";

const MAX_LANES = 4096;
const MAX_PRINTED_LINES = 50;
const SAMPLES = 256;

export function explain(sketch: Sketch, { trace }: { readonly trace: boolean }): Promise<Explanation> {
  return explainLaunch(launchOf(sketch), { trace, maxLanes: MAX_LANES });
}

export async function check(sketch: Sketch): Promise<Checked> {
  const printed: string[] = [];
  let morePrinted = 0;
  const print = (line: string): void => {
    if (printed.length < MAX_PRINTED_LINES) printed.push(line);
    else morePrinted++;
  };
  const report = await checkLaunch(requireComplete(launchOf(sketch)), { print });
  return { ...report, findings: report.findings.map(problemOf), printed, morePrinted };
}

export async function measure(sketch: Sketch, target: TargetName): Promise<Measured> {
  const launch = requireComplete(launchOf(sketch));
  const written = (await planReference(launch)).parameters.filter((parameter) => parameter.written);
  const arrays: ArrayResult[] = [];
  const device = await openDevice(target);
  try {
    const report = await bench(launch, device, {
      async afterFirstRun(args): Promise<void> {
        for (const { name } of written) arrays.push(resultOf(name, await download(launch, args, name)));
      },
    });
    return { milliseconds: report.ms, remarks: remarksOn(report), arrays };
  } finally {
    await device.close();
  }
}

function resultOf(name: string, array: HostArray): ArrayResult {
  const elements = elementsOf(array);
  const length = Math.min(SAMPLES, elements.length);
  const samples = Array.from({ length }, (_, i) => Number(elements[Math.floor((i * elements.length) / length)]));
  return { title: `${name}  ${describeArray(array)}`, preview: previewArray(array).join("\n"), samples };
}

function remarksOn({ device, gbPerSecond, gflopsPerSecond, configs }: BenchReport): string[] {
  const chosen = configs.find(({ outcome }) => outcome === "chosen");
  return [
    gbPerSecond && `${roughly(gbPerSecond)} GB/s`,
    gflopsPerSecond && `${roughly(gflopsPerSecond)} GFLOP/s`,
    chosen && `tuned to ${chosen.config}`,
    device,
  ].filter((remark) => typeof remark === "string");
}
