// Runs a launch in the interpreter with every access checked, then on each target, and compares.

import type { TargetKind } from "../../abi/target.js";
import { isFunction } from "../../driver/index.js";
import { TARGET_KINDS, TARGETS } from "../../driver/targets.js";
import { CompileError, f64, type Module, scf, tt, view } from "../../ir/index.js";
import { type JitDevice, openDevice } from "../../jit/index.js";
import type { DeviceOptions, Tensor } from "../../runtime/api.js";
import { DeviceError } from "../../runtime/errors.js";
import type { HostArray } from "../../runtime/files/source.js";
import { type HostLaunch, requireArguments, requireComplete, upload } from "../launch.js";
import { counted } from "../words.js";
import { type Baseline, checkedCall, checkedLaunch, type Subject } from "./baseline.js";
import { compareArrays, rtolOf, type Tolerance } from "./compare.js";
import type { CheckReport, Finding, TargetVerdict } from "./report.js";

export interface CheckSettings extends Tolerance, Pick<DeviceOptions, "threads" | "portable"> {
  /** Targets that must run the kernel. Without this, each runs it if it is there and can. */
  readonly targets?: readonly TargetKind[];
  /** Without `targets`, those that need not even be looked for, each with the reason. */
  readonly absent?: Partial<Record<TargetKind, string>>;
  /** Takes the lines of `tl.device_print`. */
  readonly print?: (line: string) => void;
  /** Is given the interpreter's results. */
  onResults?(arrays: ReadonlyMap<string, HostArray>): void;
}

interface Trial {
  readonly verdict: Omit<TargetVerdict, "target">;
  readonly findings: readonly Finding[];
}

const MISMATCH_HELP =
  "allow for rounding with --rtol or --atol. A zero divisor, too long a shift or a cast out of range may give any " +
  "integer. If the kernel has none of these, it is a bug in tilec";
const NOT_RUN: Trial = { verdict: { outcome: "skipped", detail: "the errors come first" }, findings: [] };

export function check(launch: HostLaunch, options: CheckSettings = {}): Promise<CheckReport> {
  const { grid = [] } = isFunction(launch.kernel) ? requireArguments(launch) : requireComplete(launch);
  return checkSubject({ kernel: launch.kernel, grid, upload: (device) => upload(launch, device) }, options);
}

export async function checkSubject(subject: Subject, options: CheckSettings): Promise<CheckReport> {
  const { kernel } = subject;
  const baseline = await (isFunction(kernel) ? checkedCall : checkedLaunch)(subject, options.print);
  options.onResults?.(baseline.arrays);

  const findings = [...baseline.findings];
  const isSound = !hasError(findings);
  const targets: TargetVerdict[] = [];
  for (const target of options.targets ?? TARGET_KINDS) {
    const trial = isSound ? await tryTarget(target, baseline, options) : NOT_RUN;
    targets.push({ target, ...trial.verdict });
    findings.push(...trial.findings);
  }
  const { grid, accesses } = baseline;
  return { kernel: kernel.name, grid, accesses, findings, targets, passed: !hasError(findings) };
}

function hasError(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === "error");
}

async function tryTarget(target: TargetKind, baseline: Baseline, options: CheckSettings): Promise<Trial> {
  const absence = options.targets ? undefined : options.absent?.[target];
  if (absence) return { verdict: { outcome: "skipped", detail: absence }, findings: [] };
  let device: JitDevice | undefined;
  try {
    device = await openDevice(target, { threads: options.threads, portable: options.portable });
    return await compareOn(device, baseline, options);
  } catch (error) {
    if (!(error instanceof CompileError || error instanceof DeviceError)) throw error;
    const diagnostic = error instanceof CompileError ? error.diagnostic : { message: error.message };
    const isExcused = !options.targets && (!device || error instanceof CompileError);
    if (isExcused) return { verdict: { outcome: "skipped", detail: diagnostic.message }, findings: [] };
    const finding: Finding = { ...diagnostic, kind: "target-failed", severity: "error" };
    return { verdict: { outcome: "failed", detail: diagnostic.message }, findings: [finding] };
  } finally {
    await device?.close();
  }
}

async function compareOn(device: JitDevice, baseline: Baseline, tolerance: Tolerance): Promise<Trial> {
  const { modules, arrays, location } = baseline;
  const args = await baseline.repeatOn(device);
  await device.synchronize();
  const rtol = Math.max(0, ...modules.map(rtolOf));
  const excuse = excuseFor(device.target as TargetKind, modules);
  const findings: Finding[] = [];
  let largestError = 0;
  for (const [name, expected] of arrays) {
    const bytes = await (args[name] as Tensor).readBytes();
    const comparison = compareArrays({ ...expected, bytes }, expected, rtol, tolerance);
    largestError = Math.max(largestError, comparison.largestError);
    const { first, mismatches } = comparison;
    if (!first) continue;
    findings.push({
      kind: "mismatch",
      severity: excuse ? "warning" : "error",
      message: `${device.target} differs from the interpreter in ${counted(mismatches, "element")} of ${name}: offset ${first.offset} is ${first.got}, not ${first.expected}`,
      location,
      ...(excuse ? { help: excuse } : { help: MISMATCH_HELP, helpKind: "loosen-tolerance" }),
    });
  }
  const closeness = largestError === 0 ? "exactly" : `to within ${largestError.toPrecision(2)}`;
  if (findings.length > 0) return { verdict: { outcome: "differs", detail: device.description }, findings };
  return { verdict: { outcome: "agrees", detail: `${closeness}, with ${device.description}` }, findings };
}

/** Why the device need not agree, if there is a reason. */
function excuseFor(target: TargetKind, modules: readonly Module[]): string | undefined {
  if (modules.some(dependsOnOrder))
    return "the kernel uses what its atomics return, which depends on the order of the programs";
  if (!TARGETS[target].hasFloat64 && modules.some(loopsOnDoubles))
    return "a loop carries Python floats, which have 32 bits on WebGPU";
  return undefined;
}

function loopsOnDoubles({ body }: Module): boolean {
  return body.opsOf(scf.While).some(({ results }) => results.some(({ type }) => type === f64));
}

/** Sums, maxima and the like come out the same in any order. What an atomic returns, or swaps in, does not. */
function dependsOnOrder({ body }: Module): boolean {
  return body.walk().some((op) => {
    if (op.is(tt.AtomicCAS) || op.is(view.AtomicCAS)) return true;
    return (op.is(tt.AtomicRMW) || op.is(view.AtomicRMW)) && (op.attrs.kind === "exch" || op.result.users.size > 0);
  });
}
