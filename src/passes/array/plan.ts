/** From a function whose operations are grouped to its kernels, and the plan that launches them. */
import type { Holder, LaunchOperand, Plan } from "../../abi/functions.js";
import { type DType, dtypeOf } from "../../abi/types.js";
import {
  array,
  byteSize,
  type Location,
  type Module,
  type Op,
  type PointerType,
  parametersOf,
  tt,
  type Value,
} from "../../ir/index.js";
import type { Machine } from "./blocks.js";
import { Draft, type Lowered } from "./draft.js";
import { type Likeness, likenessOf } from "./likeness.js";
import { lowerGroup } from "./lower-group.js";
import { capturesOf, elementsIn, readBy, writtenBy } from "./memory.js";
import { lowerForall } from "./widen.js";

export interface PlanOptions {
  readonly machine: Machine;
  /** Each trip of a `forall` is a program, so that what holds between programs can be checked of the trips. */
  readonly tripsApart?: boolean;
}

/** What one launch does, for people. */
export interface LaunchSummary {
  /** Its own name, which the kernel has if this is its first launch. */
  readonly name: string;
  readonly kind: "fused" | "forall" | "kernel";
  readonly location: Location | undefined;
  /** What a fused kernel computes, beside loads, stores, views and constants. */
  readonly operations: readonly { readonly name: string; readonly location: Location | undefined }[];
  /** A `forall` or a Triton kernel counts as touching all of each array that it may. */
  readonly bytesRead: number;
  readonly bytesWritten: number;
}

export interface PlannedFunction {
  readonly plan: Plan;
  /** Each is `ttir` on which no pass has run. */
  readonly kernels: readonly Module[];
  /** One for each launch. */
  readonly summaries: readonly LaunchSummary[];
}

/** Its sources are among the `inputs` of the first step that it serves. */
interface SharedKernel extends Lowered, Pick<Likeness, "inputs"> {
  readonly number: number;
}

interface Launch extends Pick<Likeness, "baseOf"> {
  readonly step: Op;
  readonly name: string;
  readonly kernel: SharedKernel;
  /** What this step passes for each parameter. */
  readonly sources: readonly Value[];
}

export function planFunction(module: Module, options: PlanOptions): PlannedFunction {
  const steps = module.body.ops.filter(({ regions }) => regions.length > 0);
  const kernels = new Map<string, SharedKernel>();
  const lowered = steps.map((step, index): Launch => {
    const name = module.kernel.attrs.name + (steps.length > 1 ? `_${index}` : "");
    const { key, inputs, baseOf } = likenessOf(step);
    const kernel = kernels.get(key) ?? {
      ...lowerStep(step, new Draft(name, step.location, baseOf), options),
      inputs,
      number: kernels.size,
    };
    kernels.set(key, kernel);
    return {
      step,
      name,
      kernel,
      baseOf,
      sources: kernel.sources.map((source) => inputs[kernel.inputs.indexOf(source)]),
    };
  });
  const [results] = module.body.opsOf(array.Results);
  const { holders, temporaries } = assignHolders(module, lowered, results?.operands ?? []);
  const launches = lowered.map(({ kernel, sources, baseOf }) => {
    const operands = parametersOf(kernel.module).map(({ name, type }, index): [string, LaunchOperand] => {
      const offset = baseOf(sources[index]);
      return [
        name,
        { ...(holders.get(sources[index]) as Holder), dtype: dtypeOf(type), ...(offset > 0 && { offset }) },
      ];
    });
    return { kernel: kernel.number, grid: kernel.grid, operands: Object.fromEntries(operands) };
  });
  const changed = new Set(steps.flatMap(writtenBy));
  const plan: Plan = {
    launches,
    temporaries,
    results: (results?.operands ?? []).map((memory, index) => ({
      dtype: results.attrs.dtypes[index] as DType,
      shape: memory.definedBy(array.Alloc)?.attrs.shape ?? [],
    })),
    tuple: results?.attrs.tuple ?? false,
    written: parametersOf(module).flatMap(({ name }, index) => (changed.has(module.body.args[index]) ? name : [])),
  };
  return {
    plan,
    kernels: Array.from(kernels.values(), (kernel) => kernel.module),
    summaries: lowered.map((launch) => summarize(module, launch)),
  };
}

function lowerStep(step: Op, draft: Draft, { machine, tripsApart }: PlanOptions): Lowered {
  if (step.is(array.Forall)) return lowerForall(step, draft, tripsApart ? undefined : machine);
  if (!step.is(array.Launch)) return lowerGroup(step, draft, machine);
  draft.builder.inline(step.regions[0], [], new Map(capturesOf(step).map((value) => [value, draft.import(value)])));
  return draft.finish(step.attrs.grid, step.attrs.numWarps);
}

const bytesOf = (memory: Value, elements: number): number => elements * byteSize((memory.type as PointerType).pointee);

/** A temporary takes the smallest free buffer that holds it, or else enlarges the largest. */
function assignHolders(
  module: Module,
  launches: readonly Launch[],
  results: readonly Value[],
): { holders: Map<Value, Holder>; temporaries: number[] } {
  const holders = new Map<Value, Holder>([
    ...parametersOf(module).map(({ name }, index) => [module.body.args[index], { argument: name }] as const),
    ...results.map((memory, result) => [memory, { result }] as const),
  ]);
  const lastUses = new Map(launches.flatMap(({ sources }, time) => sources.map((value) => [value, time])));
  const buffers: { bytes: number; busyUntil: number }[] = [];
  for (const [time, { sources }] of launches.entries()) {
    for (const value of sources.filter((source) => !holders.has(source))) {
      const bytes = bytesOf(value, elementsIn(module, value));
      const free = buffers.filter(({ busyUntil }) => busyUntil < time).sort((a, b) => a.bytes - b.bytes);
      const taken = free.find((buffer) => buffer.bytes >= bytes) ?? free.at(-1);
      const temporary = taken ? buffers.indexOf(taken) : buffers.length;
      buffers[temporary] = { bytes: Math.max(bytes, taken?.bytes ?? 0), busyUntil: lastUses.get(value) as number };
      holders.set(value, { temporary });
    }
  }
  return { holders, temporaries: buffers.map(({ bytes }) => bytes) };
}

const UNREMARKABLE = /^(array\.(load|store|view|iota|bound)|arith\.constant|scf\.yield)$/;

/** `exp`, `addf`, `tanh`, `reduce max`. */
function nameOf(op: Op): string {
  if (op.is(tt.ExternElementwise)) return op.attrs.symbol.replace(/^__nv_/, "");
  const name = op.def.name.replace(/^\w+\./, "");
  return op.is(array.Reduce) || op.is(array.Scan) ? `${name} ${op.attrs.kind}` : name;
}

function summarize(module: Module, { step, name, kernel, sources }: Launch): LaunchSummary {
  const { traffic } = kernel;
  const bytes = (memories: readonly Value[], counts?: ReadonlyMap<Value, number>): number =>
    memories.reduce(
      (sum, memory) =>
        sum +
        bytesOf(
          memory,
          Math.min(elementsIn(module, memory), counts?.get(kernel.sources[sources.indexOf(memory)]) ?? Infinity),
        ),
      0,
    );
  const computed = step.is(array.Fused) ? step.regions[0].ops.filter(({ def }) => !UNREMARKABLE.test(def.name)) : [];
  return {
    name,
    kind: step.is(array.Fused) ? "fused" : step.is(array.Forall) ? "forall" : "kernel",
    location: step.location,
    operations: computed.map((op) => ({ name: nameOf(op), location: op.location })),
    bytesRead: bytes(readBy(step), traffic?.read),
    bytesWritten: bytes(writtenBy(step), traffic?.written),
  };
}
