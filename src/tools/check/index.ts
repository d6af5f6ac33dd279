// Runs a launch in the interpreter with every access checked, then on each target, and compares.

import { interpret, shortId } from "../../backends/interp/index.js";
import type { ConfiguredKernel } from "../../driver/index.js";
import { CompileError, type Module, tt, view } from "../../ir/index.js";
import { type JitDevice, type LaunchPlan, openDevice, planLaunch } from "../../jit/index.js";
import type { Arguments, DeviceOptions, Grid, Tensor } from "../../runtime/api.js";
import { DeviceError } from "../../runtime/errors.js";
import type { HostArray } from "../../runtime/files/source.js";
import { type CompleteLaunch, upload } from "../launch.js";
import { counted } from "../words.js";
import { AccessChecker } from "./access-checker.js";
import { compareArrays, rtolOf, type Tolerance } from "./compare.js";
import { guessedTypes } from "./guesses.js";
import type { CheckReport, Finding, TargetVerdict } from "./report.js";

type Target = TargetVerdict["target"];

export interface CheckOptions extends Tolerance, Pick<DeviceOptions, "threads" | "portable"> {
  /** Targets that must run the kernel. Without this, each runs it if it is there and can. */
  readonly targets?: readonly Target[];
  /** Without `targets`, those that need not even be looked for, each with the reason. */
  readonly absent?: Partial<Record<Target, string>>;
  /** Takes the lines of `tl.device_print`. */
  readonly print?: (line: string) => void;
  /** Is given the interpreter's results. */
  onResults?(arrays: ReadonlyMap<string, HostArray>): void;
}

/** A launch that can be made on any device, each time on fresh arrays. */
export interface Subject {
  readonly kernel: ConfiguredKernel;
  readonly grid: Grid;
  upload(device: JitDevice): Arguments;
}

/** What the interpreter made of the launch. */
interface Reference {
  readonly launch: Subject;
  readonly plan: LaunchPlan;
  readonly arrays: ReadonlyMap<string, HostArray>;
}

interface Trial {
  readonly verdict: Omit<TargetVerdict, "target">;
  readonly findings: readonly Finding[];
}

const ALL_TARGETS: readonly Target[] = ["wasm", "webgpu"];
const MISMATCH_HELP =
  "allow for rounding with --rtol or --atol. A zero divisor, too long a shift or a cast out of range may give any " +
  "integer. If the kernel has none of these, it is a bug in tilec";
const NOT_RUN: Trial = { verdict: { outcome: "skipped", detail: "the errors come first" }, findings: [] };

export function check(launch: CompleteLaunch, options: CheckOptions = {}): Promise<CheckReport> {
  return checkSubject({ ...launch, upload: (device) => upload(launch, device) }, options);
}

export async function checkSubject(given: Subject, options: CheckOptions): Promise<CheckReport> {
  // Every run takes the same config, and the reference owes nothing to the optimiser.
  const launch = { ...given, kernel: given.kernel.with({ tune: false }) };
  const args = launch.upload(await openDevice("interp"));
  const plan = planLaunch(launch.kernel.with({ optimize: false }), launch.grid, args);
  const checker = new AccessChecker(plan);
  const names = plan.parameters.map(({ name }) => name);
  interpret(plan.module, { grid: plan.grid, args: plan.values, names, print: options.print, observer: checker });
  const results = plan.values.flatMap((bytes, index) => {
    if (!(bytes instanceof Uint8Array)) return [];
    const { dtype, shape } = args[names[index]] as Tensor;
    return [[names[index], { dtype, shape, bytes }] as const];
  });
  const reference = { launch, plan, arrays: new Map(results) };
  options.onResults?.(reference.arrays);

  const findings = [...checker.findings(), ...guessedTypes(launch.kernel, plan.variant, args)];
  const isSound = !hasError(findings);
  const targets: TargetVerdict[] = [];
  for (const target of options.targets ?? ALL_TARGETS) {
    const trial = isSound ? await tryTarget(target, reference, options) : NOT_RUN;
    targets.push({ target, ...trial.verdict });
    findings.push(...trial.findings);
  }
  const grid = shortId(plan.grid, plan.grid);
  return { kernel: plan.name, grid, accesses: checker.accesses, findings, targets, passed: !hasError(findings) };
}

function hasError(findings: readonly Finding[]): boolean {
  return findings.some(({ severity }) => severity === "error");
}

async function tryTarget(target: Target, reference: Reference, options: CheckOptions): Promise<Trial> {
  const absence = options.targets ? undefined : options.absent?.[target];
  if (absence) return { verdict: { outcome: "skipped", detail: absence }, findings: [] };
  let device: JitDevice | undefined;
  try {
    device = await openDevice(target, { threads: options.threads, portable: options.portable });
    return await compareOn(device, reference, options);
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

async function compareOn(device: JitDevice, { launch, plan, arrays }: Reference, tolerance: Tolerance): Promise<Trial> {
  const args = launch.upload(device);
  await device.launch(launch.kernel, launch.grid, args);
  await device.synchronize();
  const rtol = rtolOf(plan.module);
  const hasOrder = dependsOnOrder(plan.module);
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
      severity: hasOrder ? "warning" : "error",
      message: `${device.target} differs from the interpreter in ${counted(mismatches, "element")} of ${name}: offset ${first.offset} is ${first.got}, not ${first.expected}`,
      location: plan.module.kernel.location,
      ...(hasOrder
        ? { help: "the kernel uses what its atomics return, which depends on the order of the programs" }
        : { help: MISMATCH_HELP, helpKind: "loosen-tolerance" }),
    });
  }
  const closeness = largestError === 0 ? "exactly" : `to within ${largestError.toPrecision(2)}`;
  if (findings.length > 0) return { verdict: { outcome: "differs", detail: device.description }, findings };
  return { verdict: { outcome: "agrees", detail: `${closeness}, with ${device.description}` }, findings };
}

/** Sums, maxima and the like come out the same in any order. What an atomic returns, or swaps in, does not. */
function dependsOnOrder({ body }: Module): boolean {
  return body.walk().some((op) => {
    if (op.is(tt.AtomicCAS) || op.is(view.AtomicCAS)) return true;
    return (op.is(tt.AtomicRMW) || op.is(view.AtomicRMW)) && (op.attrs.kind === "exch" || op.result.users.size > 0);
  });
}
