// What a kernel does to memory, and what it asks of each target.
import type { TargetKind } from "../../abi/target.js";
import { shortId } from "../../backends/interp/index.js";
import { mapValues } from "../../driver/constants.js";
import { lowerKernel } from "../../driver/index.js";
import { formatConstant } from "../../frontend/index.js";
import { CompileError, type Module } from "../../ir/index.js";
import type { LaunchPlan } from "../../jit/index.js";
import { programCount } from "../../runtime/launch/grid.js";
import type { HostLaunch } from "../launch.js";
import { explainAccesses } from "./accesses.js";
import { compilationOf } from "./compilation.js";
import { explainCpu } from "./cpu.js";
import { explainGpu } from "./gpu.js";
import type { Explanation, Trace } from "./report.js";
import { type Sample, sampleLaunch } from "./sampling.js";
import type { TargetReport } from "./target.js";
import { CACHE_LINE_BYTES, Tracer } from "./tracer.js";
import { countStatically, workOf } from "./work.js";

export interface ExplainOptions {
  /** With `false` the kernel is not run, whatever is known of its arguments. */
  readonly trace?: boolean;
  /** How many lanes of each access to list. */
  readonly maxLanes?: number;
  /** The only target to explain. */
  readonly target?: TargetKind;
}

const USUAL_MAX_LANES = 64;

export async function explain(launch: HostLaunch, options: ExplainOptions = {}): Promise<Explanation> {
  const { kernel, variant, plan, notes } = await compilationOf(launch);
  const views = lowerKernel(kernel, "views", { variant });
  const tracer = plan && options.trace !== false ? new Tracer(plan, options.maxLanes ?? USUAL_MAX_LANES) : undefined;
  const sample = plan && tracer && sampleLaunch(views, plan, tracer);

  const onTarget = <T>(target: TargetKind, describe: (layout: Module) => TargetReport<T>): TargetReport<T> => {
    if (options.target && options.target !== target) return { warnings: [] };
    try {
      return describe(lowerKernel(kernel, "layout", { variant, target }));
    } catch (error) {
      if (!(error instanceof CompileError) || options.target) throw error;
      return { warnings: [`there is no code for ${target}: ${error.diagnostic.message}`] };
    }
  };
  const [gpu, cpu] = [onTarget("webgpu", (layout) => explainGpu(layout, views)), onTarget("wasm", explainCpu)];

  const faults = (tracer?.faults ?? []).filter(({ element }) => element && launch.arrays.has(element.array));
  return {
    version: 1,
    kernel: kernel.name,
    signature: variant.types,
    constexprs: mapValues(variant.constexprs, formatConstant),
    accesses: explainAccesses(views, tracer),
    trace: sample && traceOf(plan, sample, tracer),
    work: sample?.work ?? workOf(countStatically(views.body), "program"),
    gpu: gpu.explanation,
    cpu: cpu.explanation,
    warnings: [...faults.map(({ message }) => `${message}; see tilec check`), ...gpu.warnings, ...cpu.warnings],
    notes: [...(gpu.notes ?? []), ...notes, ...(tracer && !sample ? ["the first program did not come to an end"] : [])],
  };
}

function traceOf({ grid }: LaunchPlan, { programsRun }: Sample, tracer: Tracer): Trace {
  return {
    grid: shortId(grid, grid),
    programs: programCount(grid),
    tracedPrograms: programsRun,
    cacheLineBytes: CACHE_LINE_BYTES,
    footprints: tracer.footprints(),
  };
}
