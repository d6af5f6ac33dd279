// The kernels of a module that is built from a recording.
import {
  type InstanceChoice,
  type Occasion,
  PRECOMPILED_FORMAT,
  type Precompiled,
  type PrecompiledInstance,
} from "../abi/precompiled.js";
import { fromConstant, literalOf, mapValues } from "../driver/constants.js";
import { canonical } from "../driver/recording.js";
import type { Constexprs } from "../frontend/index.js";
import { fieldsOf, type TypedKernel, typedFunction } from "./kernel-types.js";
import { alignedUse, interfaceOf, type PrecompileOptions, precompile } from "./precompile.js";
import { precompileCall } from "./precompile-function.js";
import { parseLiterals, type Revived, type RevivedCall, type RevivedLaunch } from "./revive.js";

/** One of the two lists is empty. */
interface RecordedKernel {
  readonly name: string;
  readonly instances: readonly RevivedLaunch[][];
  readonly calls: readonly RevivedCall[];
}

export function recordedKernels(all: readonly Revived[], options: PrecompileOptions): Precompiled[] {
  return sortIntoKernels(all, options.onNote).map(({ name, instances, calls }) => {
    const header = { format: PRECOMPILED_FORMAT, name };
    if (calls.length > 0) return { ...header, calls: calls.map((call) => precompileCall(call, options)) };
    return { ...header, instances: instances.map((members) => instanceOf(members, instances.flat(), options)) };
  });
}

/** The types that those kernels will have. */
export function typedRecording(all: readonly Revived[]): TypedKernel[] {
  return sortIntoKernels(all).map(({ name, instances, calls }) => {
    if (calls.length > 0) return typedFunction(name, calls);
    const ways = instances.map((members) =>
      fieldsOf({ ...interfaceOf(members[0].kernel, members[0].ahead), ...choiceOf(members, instances.flat()) }),
    );
    return { name, ways };
  });
}

function sortIntoKernels(all: readonly Revived[], onNote?: PrecompileOptions["onNote"]): RecordedKernel[] {
  const kernels = groupBy(all, ({ recorded: { file, kernel, sources } }) => [file, kernel, sources]);
  const names = exportedNames(
    kernels.map(([first]) => first),
    onNote,
  );
  const sharers = ({ call }: RevivedCall): number => Object.values(call.types).filter((each) => each.sharesWith).length;
  return kernels.map((variants, index) => ({
    name: names[index],
    instances: groupBy(
      variants.filter((each) => "ahead" in each),
      ({ kernel, ahead }) => [
        ahead.variant.types,
        literalsOf(ahead.variant.constexprs),
        kernel.composites,
        ahead.variant.numWarps,
      ],
    ),
    // A plan for arrays that may overlap serves others too, but with copies.
    calls: variants.filter((each) => "call" in each).sort((a, b) => sharers(a) - sharers(b)),
  }));
}

/** `members` are the variants of one instance, and `all` those of its kernel. */
function instanceOf(
  members: readonly RevivedLaunch[],
  all: readonly RevivedLaunch[],
  options: PrecompileOptions,
): PrecompiledInstance {
  const [{ kernel, ahead }] = members;
  const uses = members
    .toSorted((a, b) => worthOf(b) - worthOf(a))
    .map(({ variant, recorded }) => ({ variant, targets: recorded.targets ?? [] }));
  return { ...precompile(kernel, ahead, options, [...uses, alignedUse(kernel, ahead)]), ...choiceOf(members, all) };
}

/** A launch takes the first variant that is right for it, so those that assume more come first. */
function worthOf({ variant: { facts, promises } }: RevivedLaunch): number {
  const worths = facts.map(({ divisibility, value, sharesWith, sameAs }) => {
    // Code for arrays that may overlap serves those that do not as well, but slowly.
    const overlap = sameAs !== undefined ? 1 : sharesWith !== undefined ? -facts.length : 0;
    return overlap + (divisibility === undefined && value === undefined ? 0 : 1);
  });
  return worths.reduce((sum, worth) => sum + worth, 1 / (promises.maxPrograms ?? Infinity));
}

function choiceOf(members: readonly RevivedLaunch[], all: readonly RevivedLaunch[]): InstanceChoice {
  const [{ kernel, variant }] = members;
  const own = literalsOf(variant.constexprs);
  const rivals = all.filter((other) => canonical(other.variant.types) === canonical(variant.types));
  const usual = literalsOf(kernel.definition.complete({}, { aheadOfTime: true }));
  const isGiven = (name: string): boolean =>
    members.every(
      ({ recorded }) =>
        Object.hasOwn(recorded.constexprs, name) &&
        !recorded.tuned?.includes(name) &&
        !recorded.derived?.includes(name),
    );
  // Left out, it would mean its default or its heuristic, or could mean another instance as well.
  const isAmbiguous = (name: string): boolean =>
    Object.hasOwn(usual, name)
      ? usual[name] !== own[name]
      : kernel.definition.heuristics.includes(name) ||
        rivals.some((other) => literalsOf(other.variant.constexprs)[name] !== own[name]);
  const computing = members.filter(({ computed }) => computed.length > 0);
  const names = [...new Set(computing.flatMap(({ computed }) => computed))];
  return {
    required: Object.keys(own).filter((name) => isGiven(name) && isAmbiguous(name)),
    computed:
      names.length > 0
        ? { names, occasions: computing.flatMap(({ occasions }) => occasions.map(occasionOf)) }
        : undefined,
    numWarps: variant.numWarps,
    tunedFor: members.flatMap(({ recorded }) => (recorded.tunedFor ?? []).map(parseLiterals).map(occasionOf)),
  };
}

/** Kernels of one name from several files each get that of their file in front, and then a number if need be. */
function exportedNames(kernels: readonly Revived[], onNote: PrecompileOptions["onNote"]): string[] {
  const plain = kernels.map(({ recorded }) => recorded.kernel.replace(/.*\./, ""));
  const taken = new Set(plain);
  return plain.map((name, index) => {
    if (plain.indexOf(name) === plain.lastIndexOf(name)) return name;
    const { file } = kernels[index].recorded;
    const stem = `${file.replace(/.*[\\/]|\.\w+$/g, "").replace(/\W/g, "_")}_${name}`;
    let unique = stem;
    for (let count = 2; taken.has(unique); count++) unique = `${stem}_${count}`;
    taken.add(unique);
    onNote?.(`several kernels are named ${name}; that of ${file} is exported as ${unique}`);
    return unique;
  });
}

function groupBy<T>(items: readonly T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = canonical(keyOf(item));
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()];
}

function literalsOf(constexprs: Constexprs): Record<string, string> {
  return mapValues(constexprs, literalOf);
}

function occasionOf(values: Constexprs): Occasion {
  return mapValues(values, fromConstant);
}
