// One instance of a kernel as plain data, with code for every device and for any arguments of its types.
import type { ArgumentFacts, Parameter } from "../abi/compiled.js";
import type { PrecompiledInstance } from "../abi/precompiled.js";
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
import { CompileError } from "../ir/index.js";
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

/** What a launch of an instance must give, and may. */
export interface Interface extends Pick<PrecompiledInstance, "constexprs" | "defaults" | "composites"> {
  readonly parameters: readonly Pick<Parameter, "name" | "type">[];
}

type Wish = Omit<Build, "code">;

/** A kernel that WebGPU cannot take still makes a module for WebAssembly. */
export function precompile(
  kernel: ConfiguredKernel,
  plan: AheadOfTime,
  options: PrecompileOptions,
  uses: readonly Use[] = [],
): PrecompiledInstance {
  const { definition } = kernel;
  if (hasTarget(definition)) {
    const message = `a module needs several builds, and a dump of ${definition.attrs?.stage} is already one`;
    throw new CompileError(message, definition.location, "start from the views stage or an earlier one");
  }
  const builds: Build[] = [];
  let webgpuRefusal: string | undefined;
  for (const kind of options.targets) {
    const general = generalWishes(kernel, plan.variant, kind);
    const faster = fasterWishes(kernel, plan.variant, uses, targetFor(kind, options));
    try {
      const needed = general.flatMap((wish) => buildsOf(kernel, wish));
      builds.push(...faster.flatMap((wish) => unlessRefused(() => buildsOf(kernel, wish))), ...needed);
    } catch (error) {
      if (!(error instanceof CompileError) || builds.length === 0) throw error;
      webgpuRefusal = error.diagnostic.message;
      options.onNote?.(`${kernel.name} runs on wasm only: ${webgpuRefusal}`);
    }
  }
  // These are of general code. Specialised code may reach an array through its twin alone, or drop a store.
  const { parameters } = builds[builds.length - 1].code;
  const packed = packBuilds(builds);
  return {
    fingerprint: hashText(literal([parameters, packed])),
    ...interfaceOf(kernel, plan),
    parameters,
    zeroed: plan.zeroed?.length ? plan.zeroed : undefined,
    webgpuRefusal,
    ...packed,
  };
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

/** In the order in which a launch tries them: what was recorded, then any arrays that are aligned. */
function fasterWishes(kernel: ConfiguredKernel, general: Variant, uses: readonly Use[], requested: Target): Wish[] {
  const { kind } = requested;
  const aligned = withArrays(kernel, general, ({ divisibility = 1 }) => ({
    divisibility: Math.max(divisibility, VECTOR_BYTES),
  }));
  const usual = TARGETS[kind].usualFeatures.map((features) => targetFor(kind, { features }));
  const isPlain = literal(requested) === literal(TARGETS[kind].portable);
  const always = isPlain ? usual : [requested, ...usual];
  const wishes = [...uses, { variant: aligned, targets: [] }].flatMap(({ variant, targets }) =>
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
  // One `low` module serves both kinds of memory, unless its atomics depend on the kind.
  const common = variant.promises.exclusiveMemory ? undefined : unitOf(kernel, variant);
  return memoryKindsOf(target).map((each) => ({
    variant,
    target: each,
    code: compileUnit(common ?? unitOf(kernel, variant), each),
  }));
}

function memoryKindsOf(target: Target): Target[] {
  return "sharedMemory" in target ? [false, true].map((sharedMemory) => ({ ...target, sharedMemory })) : [target];
}

/** A faster build may exceed a limit that the general one keeps to. */
function unlessRefused(build: () => Build[]): Build[] {
  try {
    return build();
  } catch (error) {
    if (error instanceof CompileError) return [];
    throw error;
  }
}
