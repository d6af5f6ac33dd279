// Notes the variants that launches take, for `saveRecording`.
import type { Target } from "../abi/target.js";
import type { ParameterType } from "../abi/types.js";
import { isScalar } from "../abi/values.js";
import type { ConfiguredKernel } from "../driver/configured.js";
import { isArrayArgument, literalOf, mapValues } from "../driver/constants.js";
import type { FunctionVariant } from "../driver/functions.js";
import type { Kernel } from "../driver/kernel.js";
import type { Literals, RecordedVariant, VariantIdentity } from "../driver/recording.js";
import { runTimeNames } from "../driver/variant.js";
import type { Constant, Constexprs, PythonArguments } from "../frontend/index.js";
import type { LaunchRequest } from "./bind.js";
import type { JitRoute } from "./route.js";

/** For each variant. A module asks the launches beyond these for what their heuristics would compute. */
export const MAX_OCCASIONS = 1024;

interface Noted {
  readonly definition: Kernel;
  readonly identity: VariantIdentity;
  /** What heuristics and the autotuner saw, where the kernel has them. */
  readonly launches: PythonArguments[];
}

export class Recorder {
  private readonly noted = new Map<string, Noted>();

  note(request: LaunchRequest, route: JitRoute): void {
    const launches = this.add(request.kernel, launchIdentity(request, route));
    const isDecided = route.config !== undefined || request.kernel.definition.heuristics.length > 0;
    if (isDecided && launches.length < MAX_OCCASIONS) launches.push({ ...route.config?.constexprs, ...request.given });
  }

  noteCall(fn: ConfiguredKernel, variant: FunctionVariant): void {
    this.add(fn, callIdentity(fn, variant));
  }

  variants(target: Target | undefined): RecordedVariant[] {
    return Array.from(this.noted.values(), ({ definition, identity, launches }) => ({
      ...withOccasions(definition, identity, launches),
      targets: target && [target],
    }));
  }

  /** Gives the variant's list of launches. */
  private add({ definition }: ConfiguredKernel, identity: VariantIdentity | undefined): PythonArguments[] {
    if (!identity) return [];
    const key = JSON.stringify(identity);
    const launches = this.noted.get(key)?.launches ?? [];
    this.noted.set(key, { definition, identity, launches });
    return launches;
  }
}

/** Adds what the heuristics and the autotuner read of these launches. */
export function withOccasions(
  definition: Kernel,
  identity: VariantIdentity,
  launches: readonly PythonArguments[],
): RecordedVariant {
  const key = definition.autotune?.key ?? [];
  const keyOf = (launch: PythonArguments): Literals =>
    literalsOf(Object.entries(launch).filter(([name, value]) => key.includes(name) && isScalar(value)));
  const derivedFrom = launches.map((launch) => readByHeuristics(definition, identity, launch));
  return {
    ...identity,
    derivedFrom: derivedFrom.filter((values) => Object.keys(values).length > 0),
    tunedFor: definition.autotune && launches.map(keyOf),
  };
}

/** The kernels of a function of arrays have no source, and so are not recorded. */
function originOf({
  name,
  sources,
  composites,
}: ConfiguredKernel): Pick<VariantIdentity, "file" | "kernel" | "sources" | "composites"> | undefined {
  return (
    sources && {
      file: sources.root.name,
      kernel: name,
      sources: sources.isFile ? undefined : sources.texts(),
      composites,
    }
  );
}

export function callIdentity(fn: ConfiguredKernel, { types, constants }: FunctionVariant): VariantIdentity | undefined {
  const origin = originOf(fn);
  if (!origin) return undefined;
  const entries = Object.entries(types);
  const typed = entries.filter(([, { shape, weak }]) => !shape && !weak).map(([name]) => name);
  return {
    ...origin,
    // A Python float has 64 bits, whatever this device made of it.
    types: mapValues(
      types,
      ({ dtype, shape, weak }): ParameterType => (shape ? `*${dtype}` : weak && dtype === "fp32" ? "fp64" : dtype),
    ),
    shapes: Object.fromEntries(entries.flatMap(([name, { shape }]) => (shape ? [[name, shape]] : []))),
    typed: typed.length > 0 ? typed : undefined,
    constexprs: mapValues({ ...fn.constexprs, ...constants }, literalOf),
    specialization: mapValues(types, ({ sharesWith }) => ({ sharesWith })),
  };
}

export function launchIdentity(
  { kernel, given }: Pick<LaunchRequest, "kernel" | "given">,
  { variant, config }: Pick<JitRoute, "variant" | "config">,
): VariantIdentity | undefined {
  const origin = originOf(kernel);
  if (!origin) return undefined;
  const names = runTimeNames(kernel.definition, variant);
  const nameAt = (index: number | undefined): string | undefined => (index === undefined ? undefined : names[index]);
  const facts = variant.facts.map((each) => ({
    ...each,
    sharesWith: nameAt(each.sharesWith),
    sameAs: nameAt(each.sameAs),
  }));
  const added = Object.keys(variant.constexprs)
    .filter((name) => !Object.hasOwn(given, name))
    .sort();
  const [tuned, derived] = [true, false].map((isTuned) =>
    added.filter((name) => Object.hasOwn(config?.constexprs ?? {}, name) === isTuned),
  );
  return {
    ...origin,
    types: variant.types,
    constexprs: mapValues(variant.constexprs, literalOf),
    tuned: tuned.length > 0 ? tuned : undefined,
    derived: derived.length > 0 ? derived : undefined,
    specialization: Object.fromEntries(names.map((name, index) => [name, facts[index]])),
    numWarps: variant.numWarps,
    maxPrograms: variant.promises.maxPrograms,
  };
}

/** The scalars and shapes without which the derived constexprs cannot be computed. */
function readByHeuristics(
  definition: Kernel,
  { types, derived = [] }: VariantIdentity,
  launch: PythonArguments,
): Literals {
  const isEnough = (values: Constexprs): boolean => derived.every((name) => Object.hasOwn(values, name));
  let known = launch;
  const read = Object.entries(launch).filter(([name, value]) => {
    if (!Object.hasOwn(types, name)) return false;
    const { [name]: _, ...others } = known;
    const less = isArrayArgument(value) ? { ...others, [name]: { array: value.array } } : others;
    if (!isEnough(definition.complete(less, { aheadOfTime: true }))) return true;
    known = less;
    return false;
  });
  return literalsOf(read);
}

function literalsOf(entries: readonly [string, PythonArguments[string]][]): Literals {
  const constantOf = (value: PythonArguments[string]): Constant =>
    isArrayArgument(value) ? (value.shape ?? []).map(BigInt) : value;
  return Object.fromEntries(entries.map(([name, value]) => [name, literalOf(constantOf(value))]));
}
