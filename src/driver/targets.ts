// All that the compiler needs to know of each target.

import type { CompiledKernel } from "../abi/compiled.js";
import { PORTABLE_WASM, PORTABLE_WEBGPU, type Target, type TargetKind } from "../abi/target.js";
import { describeValue } from "../abi/values.js";
import { emitWasm, emitWat } from "../backends/wasm/index.js";
import { emitWgsl, listWgsl } from "../backends/wgsl/index.js";
import { CompileError, type Listing, type Module, suggestName } from "../ir/index.js";
import { cpuMachine, gpuMachine, type Machine } from "../passes/array/index.js";
import { cpuStages } from "../passes/cpu/index.js";
import { gpuStages } from "../passes/gpu/index.js";
import type { TargetStages } from "../passes/stages.js";
import type { Feature, TargetOptions } from "./compile-options.js";
import type { EmitStage } from "./emit-stages.js";

interface TargetRecord<T extends Target> {
  /** What code may rely on unless it is told of more. */
  readonly portable: T;
  /** What each optional feature adds to that. */
  readonly features: { readonly [Name in Feature]?: Partial<T> };
  /** The sets of them that devices commonly have, the richest first. An emitted module has code for each. */
  readonly usualFeatures: readonly (readonly Feature[])[];
  /** What is withdrawn from bare code, which has no runtime to test the device first. */
  readonly untested: Partial<T>;
  /** The limits that generated code depends on, by the names that users know. */
  readonly limits: Readonly<Record<string, keyof T>>;
  /** Otherwise `num_warps` means nothing, and must not cost a compilation. */
  readonly hasWarps: boolean;
  readonly hasFloat64: boolean;
  /** One build can be right however its arrays overlap. */
  readonly allowsAnyOverlap: boolean;
  /** The sizes of blocks that suit it, for the kernels of a function of arrays. */
  machine(threads?: number): Machine;
  readonly stages: TargetStages;
  /** The code of a `low` module, for the runtime. */
  emit(module: Module, device: Target): CompiledKernel;
  /** The same for people and for other hosts. */
  readonly outputs: { readonly [Name in EmitStage]?: (module: Module) => Listing | Uint8Array };
}

export const TARGETS: { readonly [Kind in TargetKind]: TargetRecord<Extract<Target, { kind: Kind }>> } = {
  wasm: {
    portable: PORTABLE_WASM,
    features: { "relaxed-simd": { relaxedSimd: true }, threads: { sharedMemory: true } },
    usualFeatures: [["relaxed-simd"], []],
    untested: {},
    limits: {},
    hasWarps: false,
    hasFloat64: true,
    allowsAnyOverlap: true,
    machine: cpuMachine,
    stages: cpuStages,
    emit: emitWasm,
    outputs: { wat: emitWat, wasm: (module) => emitWasm(module).binary },
  },
  webgpu: {
    portable: PORTABLE_WEBGPU,
    // Subgroups may have any size that WebGPU allows.
    features: {
      "shader-f16": { shaderF16: true, exactUnpack: true },
      subgroups: { subgroups: { minSize: 4, maxSize: 128 } },
    },
    usualFeatures: [["subgroups", "shader-f16"], ["subgroups"], []],
    untested: { shaderF16: false, exactUnpack: undefined },
    limits: {
      maxStorageBuffersPerShaderStage: "maxBindings",
      maxComputeWorkgroupStorageSize: "maxWorkgroupBytes",
      maxComputeInvocationsPerWorkgroup: "maxThreads",
    },
    hasWarps: true,
    hasFloat64: false,
    allowsAnyOverlap: false,
    machine: gpuMachine,
    stages: gpuStages,
    emit: emitWgsl,
    outputs: { wgsl: listWgsl },
  },
};

export const TARGET_KINDS = Object.keys(TARGETS) as readonly TargetKind[];

/** The target of a compilation ahead of time, when there is no device to ask. */
export function targetFor(kind: TargetKind, { features = [], limits = {} }: TargetOptions): Target {
  if (!Array.isArray(features)) throw new CompileError(`the features must be a list, not ${describeValue(features)}`);
  const record = TARGETS[kind];
  const all = (part: "features" | "limits"): string[] =>
    TARGET_KINDS.flatMap((each) => Object.keys(TARGETS[each][part]));
  const added = features.map((name) => record.features[oneOf("feature", name, all("features")) as Feature]);
  const changed = Object.entries(limits).map(([name, value]) => {
    const field = record.limits[oneOf("limit", name, all("limits"))];
    if (!Number.isSafeInteger(value) || value < 1) throw new CompileError(`the limit ${name} cannot be ${value}`);
    return field && { [field]: value };
  });
  return Object.assign({ ...record.portable }, ...added, ...changed);
}

export function untestedTargetFor(kind: TargetKind, options: TargetOptions): Target {
  return Object.assign(targetFor(kind, options), TARGETS[kind].untested);
}

/** Checks a name that a caller without types may have misspelt. */
export function oneOf<Name extends string>(what: string, name: string, known: readonly Name[]): Name {
  if (known.includes(name as Name)) return name as Name;
  const help = suggestName(String(name), known) ?? `choose from ${known.join(", ")}`;
  throw new CompileError(`there is no ${what} '${name}'`, undefined, help);
}
