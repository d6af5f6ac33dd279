// Times a call of a function of arrays.

import type { LaunchOperand, PlannedLaunch } from "../abi/functions.js";
import { isFloatScalar } from "../abi/types.js";
import { mapValues } from "../driver/constants.js";
import type { CompiledFunction } from "../driver/functions.js";
import { lowerKernel } from "../driver/index.js";
import { type JitDevice, openDevice, planLaunch } from "../jit/index.js";
import { JitPlanner, optionsFor } from "../jit/planner.js";
import type { Argument, Tensor } from "../runtime/api.js";
import { partOf } from "../runtime/call/schedule.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import { callOnce, type Outputs } from "./call.js";
import type { Work } from "./explain/report.js";
import { sampleLaunch } from "./explain/sampling.js";
import { addCounts, noCounts, workOf } from "./explain/work.js";
import { type HostLaunch, requireArguments, upload } from "./launch.js";
import { type Action, measure, type Timing } from "./timing.js";

export interface FunctionBenchReport extends Timing {
  readonly version: 1;
  readonly kernel: string;
  readonly device: string;
  readonly launchesPerCall: number;
}

/** The time includes that of making and freeing the results. `afterFirstCall` hears what one call gave. */
export async function benchFunction(
  launch: HostLaunch,
  device: JitDevice,
  afterFirstCall?: (outputs: Outputs) => Promise<void>,
): Promise<FunctionBenchReport> {
  const args = upload(requireArguments(launch), device);
  const outputs = await callOnce(launch, device, args);
  await afterFirstCall?.(outputs);
  const compiled = new JitPlanner(launch.kernel, optionsFor(device.engine)).planFor(args);
  const run: Action = async () => {
    for (const result of [(await device.call(launch.kernel, args)) ?? []].flat()) result.dispose();
  };
  // Integers that it changes may be counters or indices, which would lead a second call astray.
  const counters = [...launch.arrays].filter(
    ([name, { dtype }]) => compiled.plan.written.includes(name) && !isFloatScalar(dtype),
  );
  const restore: Action = async () => {
    for (const [name, { bytes }] of counters) await (args[name] as Tensor).writeBytes(bytes);
  };
  const work = await countWork(launch, compiled);
  return {
    version: 1,
    kernel: launch.kernel.name,
    device: device.description,
    launchesPerCall: compiled.plan.launches.length,
    ...(await measure(device, { run, restore: counters.length > 0 ? restore : undefined, work })),
  };
}

/** The bytes are those of the plan. Flops are counted in the interpreter, where temporaries read as zeros. */
async function countWork(
  launch: HostLaunch,
  { plan, kernels, summaries }: CompiledFunction,
): Promise<Work | undefined> {
  const interpreter = await openDevice("interp");
  const args = upload(launch, interpreter);
  const argumentFor = (operand: LaunchOperand): Argument | undefined => {
    if (!("argument" in operand)) return interpreter.zeros(0, operand.dtype);
    const value = args[operand.argument];
    return value instanceof DeviceTensor ? partOf(value, operand) : value;
  };
  const flopsOf = ({ kernel, grid, operands }: PlannedLaunch): number | undefined => {
    const planned = planLaunch(kernels[kernel], grid, mapValues(operands, argumentFor));
    return sampleLaunch(lowerKernel(kernels[kernel], "views", { variant: planned.variant }), planned)?.work.flops;
  };
  const [total, counted] = [noCounts(), new Map<string, number>()];
  for (const [index, each] of plan.launches.entries()) {
    const key = `${each.kernel} ${each.grid}`;
    const flops = counted.get(key) ?? flopsOf(each);
    if (flops === undefined) return undefined;
    counted.set(key, flops);
    addCounts(total, { ...summaries[index], flops });
  }
  return workOf(total, "sample");
}
