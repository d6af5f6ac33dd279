import type { ChalkInstance } from "chalk";
import { formatLocation } from "../../ir/location.js";
import { lacksAdapter } from "../../node/gpu-signs.js";
import type { HostArray } from "../../runtime/files/source.js";
import { asResult } from "../../tools/call.js";
import type { Tolerance } from "../../tools/check/compare.js";
import { check as checkLaunch } from "../../tools/check/index.js";
import type { CheckReport, TargetVerdict } from "../../tools/check/report.js";
import { counted } from "../../tools/words.js";
import { saveOutputs } from "../calling.js";
import { EXIT } from "../exit.js";
import type { LaunchFlags } from "../flags.js";
import { readLaunch } from "../launching.js";
import { type Terminal, table } from "../terminal.js";

const TARGETS_TO_COMPARE = { auto: undefined, interp: [], wasm: ["wasm"], webgpu: ["webgpu"] } as const;
const NO_ADAPTER = "this machine has no GPU, and no software driver for Vulkan such as Mesa's lavapipe";
const COLOURS = { agrees: "green", differs: "red", failed: "red", skipped: "yellow" } as const;

export async function check(file: string, flags: LaunchFlags & Tolerance, terminal: Terminal): Promise<number> {
  const launch = await readLaunch(file, flags, terminal);
  let results: ReadonlyMap<string, HostArray> = new Map();
  const report = await checkLaunch(launch, {
    ...flags,
    targets: TARGETS_TO_COMPARE[flags.target ?? "auto"],
    absent: lacksAdapter(terminal.streams.env) ? { webgpu: NO_ADAPTER } : {},
    print: (line) => (flags.json ? terminal.streams.stderr.write(`${line}\n`) : terminal.print(line)),
    onResults(arrays) {
      results = arrays;
    },
  });
  for (const finding of report.findings) terminal.report(finding);
  if (flags.json) terminal.printJson(toJson(report));
  else terminal.print(...summarize(report, terminal.style));
  if (!report.passed) return EXIT.failure;
  const arrays = Array.from(
    results,
    ([name, array]) => [name, { ...asResult(array), ...launch.arrays.get(name), ...array }] as const,
  );
  await saveOutputs(launch, new Map([...launch.arrays, ...arrays]), flags, terminal);
  return EXIT.success;
}

function toJson(report: CheckReport): object {
  const findings = report.findings.map(({ location, ...rest }) => ({
    ...rest,
    at: location && formatLocation(location),
  }));
  return { version: 1, ...report, findings };
}

function summarize({ kernel, grid, accesses, findings, targets, passed }: CheckReport, style: ChalkInstance): string[] {
  const programs = grid.reduce((count, size) => count * size, 1);
  const row = ({ target, outcome, detail }: TargetVerdict): string[] => [
    target,
    style[COLOURS[outcome]](outcome),
    style.dim(detail),
  ];
  const tally = (["error", "warning"] as const).flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [counted(count, severity)] : [];
  });
  const verdict = passed ? style.bold.green("passed") : style.bold.red("failed");
  return [
    `${style.bold(kernel)} ${verdict}${tally.length > 0 ? ` with ${tally.join(" and ")}` : ""}`,
    ...table(
      [
        ["interp", "checked", style.dim(`${counted(accesses, "element")} accessed by ${counted(programs, "program")}`)],
        ...targets.map(row),
      ],
      "lll",
    ),
  ];
}
