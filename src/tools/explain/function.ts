// The launches of a function of arrays and the bytes that they move, fused and not.

import { formatArgumentType } from "../../abi/functions.js";
import type { TargetKind } from "../../abi/target.js";
import { mapValues } from "../../driver/constants.js";
import {
  type CompiledFunction,
  compileFunction,
  declaredVariant,
  type FunctionVariant,
} from "../../driver/functions.js";
import { formatConstant } from "../../frontend/index.js";
import { openDevice } from "../../jit/index.js";
import { JitPlanner } from "../../jit/planner.js";
import type { LaunchSummary } from "../../passes/array/index.js";
import { argumentTypesOf } from "../../runtime/call/caller.js";
import { NO_FORMS } from "../../runtime/launch/flatten.js";
import { type HostLaunch, missingFlags, upload } from "../launch.js";
import type { SourceLine } from "./report.js";
import { sourceLineOf } from "./source-line.js";

export interface LaunchExplanation extends Pick<LaunchSummary, "name" | "kind" | "bytesRead" | "bytesWritten"> {
  readonly grid: readonly number[];
  /** The names of the ops that it computes, in order. */
  readonly operations: readonly string[];
  readonly at: SourceLine | undefined;
}

export interface PlanExplanation {
  readonly launches: readonly LaunchExplanation[];
  /** How many of the launches have code of their own. */
  readonly kernels: number;
  readonly bytesRead: number;
  readonly bytesWritten: number;
  readonly temporaryBytes: number;
}

export interface FunctionExplanation {
  readonly version: 1;
  readonly function: string;
  readonly target: TargetKind;
  readonly signature: Readonly<Record<string, string>>;
  readonly constants: Readonly<Record<string, string>>;
  readonly results: readonly string[];
  readonly fused: PlanExplanation;
  readonly unfused: PlanExplanation;
}

export async function explainFunction(launch: HostLaunch, target: TargetKind = "wasm"): Promise<FunctionExplanation> {
  const { kernel: fn } = launch;
  const variant = await variantOf(launch, target);
  const [fused, unfused] = [true, false].map((optimize) => compileFunction(fn.with({ optimize }), variant, { target }));
  return {
    version: 1,
    function: fn.name,
    target,
    signature: mapValues(variant.types, formatArgumentType),
    constants: mapValues({ ...fn.constexprs, ...variant.constants }, formatConstant),
    results: fused.plan.results.map(formatArgumentType),
    fused: explainPlan(fused),
    unfused: explainPlan(unfused),
  };
}

/** The signature stands in for the arguments that are not given. */
export async function variantOf(launch: HostLaunch, target: TargetKind): Promise<FunctionVariant> {
  const args = upload(launch, await openDevice("interp"));
  if (missingFlags(launch).size === 0) return new JitPlanner(launch.kernel, { target }).planFor(args).variant;
  return declaredVariant(launch.kernel, argumentTypesOf(Object.keys(args), args, NO_FORMS, "fp32"));
}

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);

function explainPlan({ plan, kernels, summaries }: CompiledFunction): PlanExplanation {
  return {
    launches: summaries.map(({ location, operations, ...rest }, index) => ({
      ...rest,
      grid: plan.launches[index].grid,
      operations: operations.map(({ name }) => name),
      at: sourceLineOf(location),
    })),
    kernels: kernels.length,
    bytesRead: sum(summaries.map(({ bytesRead }) => bytesRead)),
    bytesWritten: sum(summaries.map(({ bytesWritten }) => bytesWritten)),
    temporaryBytes: sum(plan.temporaries),
  };
}
