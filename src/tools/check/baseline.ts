// What the interpreter makes of a launch or a call, with every access checked.
import { interpret, shortId } from "../../backends/interp/index.js";
import type { ConfiguredKernel } from "../../driver/index.js";
import type { Location, Module } from "../../ir/index.js";
import { type JitDevice, type LaunchPlan, openDevice, planLaunch } from "../../jit/index.js";
import { JitPlanner } from "../../jit/planner.js";
import type { Arguments, Grid, Returned, Tensor } from "../../runtime/api.js";
import { Schedule, type ScheduleOwner } from "../../runtime/call/schedule.js";
import { DeviceTensor } from "../../runtime/device/tensor.js";
import type { HostArray } from "../../runtime/files/source.js";
import { flatten } from "../../runtime/launch/flatten.js";
import { type GridSize, programCount, resolveGrid } from "../../runtime/launch/grid.js";
import { resultNames } from "../call.js";
import { AccessChecker } from "./access-checker.js";
import { FunctionChecker } from "./function-checker.js";
import { guessedTypes } from "./guesses.js";
import type { Finding } from "./report.js";

/** A launch or a call that can be made on any device, each time on fresh arrays. */
export interface Subject {
  readonly kernel: ConfiguredKernel;
  /** A function of arrays has no use for it. */
  readonly grid: Grid;
  upload(device: JitDevice): Arguments;
}

export interface Baseline {
  /** For a call, the programs and trips of all its launches. */
  readonly grid: readonly number[];
  readonly location: Location;
  readonly accesses: number;
  readonly findings: readonly Finding[];
  /** The kernels that ran. */
  readonly modules: readonly Module[];
  readonly arrays: ReadonlyMap<string, HostArray>;
  /** Does the same on a device, and gives the tensors by the names of the `arrays`. */
  repeatOn(device: JitDevice): Promise<Arguments>;
}

type Print = ((line: string) => void) | undefined;

function watch(plan: LaunchPlan, observer: AccessChecker, print: Print): void {
  const names = plan.parameters.map(({ name }) => name);
  interpret(plan.module, { grid: plan.grid, args: plan.values, names, print, observer });
}

async function arraysAmong(args: Arguments): Promise<Map<string, HostArray>> {
  const arrays = new Map<string, HostArray>();
  for (const [name, value] of Object.entries(args)) {
    if (!(value instanceof DeviceTensor)) continue;
    const { dtype, shape } = value as Tensor;
    arrays.set(name, { dtype, shape, bytes: await value.readBytes() });
  }
  return arrays;
}

/** Every run takes the same config, and the baseline owes nothing to the optimiser. */
export async function checkedLaunch({ kernel: given, grid, upload }: Subject, print: Print): Promise<Baseline> {
  const kernel = given.with({ tune: false });
  const args = upload(await openDevice("interp"));
  const plan = planLaunch(kernel.with({ optimize: false }), grid, args);
  const checker = new AccessChecker(plan);
  watch(plan, checker, print);
  return {
    grid: shortId(plan.grid, plan.grid),
    location: kernel.definition.location,
    accesses: checker.accesses,
    findings: [...checker.findings(), ...guessedTypes(kernel, plan.variant, args)],
    modules: [plan.module],
    arrays: await arraysAmong(Object.fromEntries(plan.parameters.map(({ name }) => [name, args[name]]))),
    async repeatOn(device) {
      const copies = upload(device);
      await device.launch(kernel, grid, copies);
      return copies;
    },
  };
}

/** Nothing is fused, and each trip of a `forall` is a program, so that trips which conflict are programs that race. */
export async function checkedCall({ kernel: fn, upload }: Subject, print: Print): Promise<Baseline> {
  const interpreter = await openDevice("interp");
  const { args, forms } = flatten(fn.name, [], upload(interpreter));
  const planner = new JitPlanner(fn.with({ optimize: false }), { target: "wasm", tripsApart: true });
  const compiled = planner.planFor(args, forms);
  const checkers: AccessChecker[] = [];
  const modules = new Set<Module>();
  let programs = 0;
  const resolve: ScheduleOwner["resolve"] = (kernel, grid, args) => {
    const run = (size: GridSize): void => {
      const plan = planLaunch(kernel as ConfiguredKernel, size, args);
      const checker = new FunctionChecker(plan, compiled.summaries[checkers.length].kind);
      watch(plan, checker, print);
      checkers.push(checker);
      modules.add(plan.module);
      programs += programCount(size);
    };
    return {
      kernel: kernel.name,
      grid: resolveGrid(kernel.name, grid, args),
      args,
      executable: { parameters: [], run },
    };
  };
  const { queue, engine, workspace } = interpreter;
  const schedule = new Schedule(compiled, { queue, engine, workspace, resolve, closed: false, captured: undefined });
  const withResults = (given: Arguments, returned: Returned): Arguments => {
    const results = [returned ?? []].flat();
    return { ...given, ...Object.fromEntries(resultNames(compiled.plan).map((name, index) => [name, results[index]])) };
  };
  const arrays = await arraysAmong(withResults(args, await schedule.call(args)));
  return {
    grid: [programs],
    location: fn.definition.location,
    accesses: checkers.reduce((sum, { accesses }) => sum + accesses, 0),
    findings: firstOfEach(checkers.flatMap((checker) => checker.findings())),
    modules: [...modules],
    arrays,
    async repeatOn(device) {
      const copies = upload(device);
      return withResults(copies, await device.call(fn, copies));
    },
  };
}

/** The launches of an unrolled loop fail alike. */
function firstOfEach(findings: readonly Finding[]): Finding[] {
  const isSame = (a: Finding, b: Finding): boolean =>
    a.kind === b.kind && a.location?.source === b.location?.source && a.location?.start === b.location?.start;
  return findings.filter((finding) => findings.find((other) => isSame(finding, other)) === finding);
}
