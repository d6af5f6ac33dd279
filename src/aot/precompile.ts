// One instance of a kernel as plain data, with code for every device and for any arguments of its types.

import type { ArgumentFacts } from "../abi/compiled.js";
import type { Interface, PrecompiledInstance } from "../abi/precompiled.js";
import type { Target, TargetKind } from "../abi/target.js";
import { isArrayType } from "../abi/types.js";
import type { AheadOfTime } from "../driver/ahead-of-time.js";
import type { TargetOptions } from "../driver/compile-options.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { fromConstant, mapValues } from "../driver/constants.js";
import { compileUnit, hasTarget, unitOf } from "../driver/lowering.js";
import { TARGETS, targetFor } from "../driver/targets.js";
import { runTimeNames, type Variant } from "../driver/variant.js";
import { hashText } from "../ir/hash.js";
import { CompileError, unlessRefused } from "../ir/index.js";
import { VECTOR_BYTES } from "../runtime/engine.js";
import { type Build, packBuilds } from "./archive.js";
import { literal } from "./literal.js";

export interface PrecompileOptions extends TargetOptions {
  readonly targets: readonly TargetKind[];
  onNote?(note: string): void;
}

/** What a program really launched, and on what. */
export interface Use {
  readonly variant: Variant;
  readonly targets: readonly Target[];
}

type Wish = Omit<Build, "code">;

/** A launch tries the `uses` in their order, and then general code. */
export function precompile(
  kernel: ConfiguredKernel,
  ahead: AheadOfTime,
  options: PrecompileOptions,
  uses: readonly Use[] = [alignedUse(kernel, ahead)],
): PrecompiledInstance {
  const { definition } = kernel;
  if (hasTarget(definition)) {
    const message = `a module needs several builds, and a dump of ${definition.attrs?.stage} is already one`;
    throw new CompileError(message, definition.location, "start from the views stage or an earlier one");
  }
  const { made: builds, webgpuRefusal } = forEachTarget(kernel, options, (kind) => {
    const needed = generalWishes(kernel, ahead.variant, kind).flatMap((wish) => buildsOf(kernel, wish));
    const faster = fasterWishes(uses, targetFor(kind, options));
    // A faster build may exceed a limit that the general one keeps to.
    return [...faster.flatMap((wish) => unlessRefused(() => buildsOf(kernel, wish)) ?? []), ...needed];
  });
  // These are of general code. Specialised code may reach an array through its twin alone, or drop a store.
  const { parameters } = builds[builds.length - 1].code;
  const packed = packBuilds(builds);
  return {
    fingerprint: hashText(literal([parameters, packed])),
    ...interfaceOf(kernel, ahead),
    parameters,
    zeroed: ahead.zeroed?.length ? ahead.zeroed : undefined,
    webgpuRefusal,
    ...packed,
  };
}

/** What WebGPU cannot take still makes a module for WebAssembly. */
export function forEachTarget<Made>(
  { name }: ConfiguredKernel,
  { targets, onNote }: PrecompileOptions,
  make: (kind: TargetKind) => Made[],
): { made: Made[]; webgpuRefusal?: string } {
  const made: Made[] = [];
  try {
    for (const kind of targets) made.push(...make(kind));
    return { made };
  } catch (error) {
    if (!(error instanceof CompileError) || made.length === 0) throw error;
    onNote?.(`${name} runs on wasm only: ${error.diagnostic.message}`);
    return { made, webgpuRefusal: error.diagnostic.message };
  }
}

export function interfaceOf(
  { definition, composites }: ConfiguredKernel,
  { variant, defaults }: AheadOfTime,
): Interface {
  return {
    parameters: runTimeNames(definition, variant).map((name) => ({ name, type: variant.types[name] })),
    constexprs: mapValues(variant.constexprs, fromConstant),
    defaults: mapValues(defaults, fromConstant),
    composites,
  };
}

/** Between them, these serve any arguments on any device. */
function generalWishes(kernel: ConfiguredKernel, general: Variant, kind: TargetKind): Wish[] {
  const { portable: target, allowsAnyOverlap } = TARGETS[kind];
  if (allowsAnyOverlap) return [{ variant: general, target }];
  // With all arrays in one binding, a launch copies them there and back, and so keeps any overlap.
  const together = withArrays(kernel, general, (_, index, first) => ({
    sharesWith: index > first ? first : undefined,
  }));
  return [{ ...general, promises: {} }, together].map((variant) => ({ variant, target }));
}

/** Any arguments whose arrays are aligned, as fresh tensors are. */
export function alignedUse(kernel: ConfiguredKernel, { variant }: AheadOfTime): Use {
  const align = ({ divisibility = 1 }): ArgumentFacts => ({ divisibility: Math.max(divisibility, VECTOR_BYTES) });
  return { variant: withArrays(kernel, variant, align), targets: [] };
}

function fasterWishes(uses: readonly Use[], requested: Target): Wish[] {
  const { kind } = requested;
  const usual = TARGETS[kind].usualFeatures.map((features) => targetFor(kind, { features }));
  const isPlain = literal(requested) === literal(TARGETS[kind].portable);
  const always = isPlain ? usual : [requested, ...usual];
  const wishes = uses.flatMap(({ variant, targets }) =>
    [...targets.filter((target) => target.kind === kind), ...always].map((target) => ({ variant, target })),
  );
  return [...new Map(wishes.map((wish) => [literal([wish.variant, memoryKindsOf(wish.target)]), wish])).values()];
}

function withArrays(
  { definition }: ConfiguredKernel,
  general: Variant,
  change: (facts: ArgumentFacts, index: number, firstArray: number) => ArgumentFacts,
): Variant {
  const isArray = runTimeNames(definition, general).map((name) => isArrayType(general.types[name]));
  const facts = general.facts.map((each, index) =>
    isArray[index] ? { ...each, ...change(each, index, isArray.indexOf(true)) } : each,
  );
  return { ...general, promises: {}, facts };
}

function buildsOf(kernel: ConfiguredKernel, { variant, target }: Wish): Build[] {
  const unit = unitOf(kernel, variant);
  // What was lowered for threads serves one thread too, but there an atomic could be a plain access.
  const differs = unit.module.functions.walk().some((op) => op.has("reads") && op.has("writes"));
  return memoryKindsOf(target).map((each, index) => ({
    variant,
    target: each,
    code: compileUnit(differs && index > 0 ? unitOf(kernel, variant) : unit, each),
  }));
}

function memoryKindsOf(target: Target): Target[] {
  return "sharedMemory" in target ? [true, false].map((sharedMemory) => ({ ...target, sharedMemory })) : [target];
}
