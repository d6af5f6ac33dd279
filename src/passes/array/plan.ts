/** From a function whose operations are grouped to its kernels, and the plan that launches them. */
import type { Holder, LaunchOperand, Plan } from "../../abi/functions.js";
import type { TargetKind } from "../../abi/target.js";
import { type DType, dtypeOf } from "../../abi/types.js";
import {
  array,
  byteSize,
  formatLocation,
  type Location,
  type Module,
  type Op,
  type PointerType,
  parametersOf,
  printModule,
  tt,
  type Value,
} from "../../ir/index.js";
import { MACHINES } from "./blocks.js";
import { Draft, type Lowered } from "./draft.js";
import { lowerGroup } from "./lower-group.js";
import { capturesOf, elementsIn, readBy, writtenBy } from "./memory.js";
import { refuseDoubles } from "./narrow-doubles.js";
import { lowerForall } from "./widen.js";

export interface PlanOptions {
  readonly target: TargetKind;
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

export function planFunction(module: Module, options: PlanOptions): PlannedFunction {
  if (options.target === "webgpu") refuseDoubles(module);
  const steps = module.body.ops.filter(({ regions }) => regions.length > 0);
  const { name } = module.kernel.attrs;
  const lowered = steps.map((step, index) => lowerStep(step, steps.length > 1 ? `${name}_${index}` : name, options));
  const [results] = module.body.opsOf(array.Results);
  const { holders, temporaries } = assignHolders(module, lowered, results?.operands ?? []);
  const kernels: Module[] = [];
  const numbers = new Map<string, number>();
  const launches = lowered.map(({ module: own, grid, sources }) => {
    const key = codeOf(own);
    const kernel = numbers.get(key) ?? kernels.push(own) - 1;
    numbers.set(key, kernel);
    const operands = parametersOf(kernels[kernel]).map(({ name, type }, index): [string, LaunchOperand] => {
      const { value, offset } = sources[index];
      return [name, { ...(holders.get(value) as Holder), dtype: dtypeOf(type), ...(offset > 0 && { offset }) }];
    });
    return { kernel, grid, operands: Object.fromEntries(operands) };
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
  return { plan, kernels, summaries: steps.map((step, index) => summarize(module, step, lowered[index])) };
}

function lowerStep(step: Op, name: string, { target, tripsApart }: PlanOptions): Lowered {
  const draft = new Draft(name, step.location);
  if (step.is(array.Forall)) return lowerForall(step, draft, tripsApart ? undefined : MACHINES[target]);
  if (!step.is(array.Launch)) return lowerGroup(step, draft, MACHINES[target]);
  draft.builder.inline(step.regions[0], [], new Map(capturesOf(step).map((value) => [value, draft.import(value)])));
  return draft.finish(step.attrs.grid, step.attrs.numWarps);
}

/** The same for kernels that differ only in names. One that may fail keeps its place in the source. */
function codeOf(kernel: Module): string {
  const copy = kernel.clone();
  copy.kernel.attrs = { ...copy.kernel.attrs, name: "" };
  for (const { results, regions } of copy.functions.walk()) {
    for (const value of [...results, ...regions.flatMap(({ args }) => args)]) value.name = undefined;
  }
  const places = copy.body.opsOf(tt.Assert).map(({ location }) => location && formatLocation(location));
  return printModule(copy) + places.join();
}

const bytesOf = (memory: Value, elements: number): number => elements * byteSize((memory.type as PointerType).pointee);

/** A temporary takes the smallest free buffer that holds it, or else enlarges the largest. */
function assignHolders(
  module: Module,
  launches: readonly Lowered[],
  results: readonly Value[],
): { holders: Map<Value, Holder>; temporaries: number[] } {
  const holders = new Map<Value, Holder>([
    ...parametersOf(module).map(({ name }, index) => [module.body.args[index], { argument: name }] as const),
    ...results.map((memory, result) => [memory, { result }] as const),
  ]);
  const lastUses = new Map(launches.flatMap(({ sources }, time) => sources.map(({ value }) => [value, time])));
  const buffers: { bytes: number; busyUntil: number }[] = [];
  for (const [time, { sources }] of launches.entries()) {
    for (const { value } of sources.filter((source) => !holders.has(source.value))) {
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

function summarize(module: Module, step: Op, { module: kernel, traffic }: Lowered): LaunchSummary {
  const bytes = (memories: readonly Value[], counts?: ReadonlyMap<Value, number>): number =>
    memories.reduce(
      (sum, memory) => sum + bytesOf(memory, Math.min(elementsIn(module, memory), counts?.get(memory) ?? Infinity)),
      0,
    );
  const computed = step.is(array.Fused) ? step.regions[0].ops.filter(({ def }) => !UNREMARKABLE.test(def.name)) : [];
  return {
    name: kernel.kernel.attrs.name,
    kind: step.is(array.Fused) ? "fused" : step.is(array.Forall) ? "forall" : "kernel",
    location: step.location,
    operations: computed.map((op) => ({ name: nameOf(op), location: op.location })),
    bytesRead: bytes(readBy(step), traffic?.read),
    bytesWritten: bytes(writtenBy(step), traffic?.written),
  };
}
