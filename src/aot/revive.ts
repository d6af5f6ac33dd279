// From a recorded variant to what is compiled for it, out of the source as that is now.

import type { ArgumentFacts } from "../abi/compiled.js";
import type { ArgumentType } from "../abi/functions.js";
import { dtypeOf, isArrayType } from "../abi/types.js";
import { type AheadOfTime, aheadOfTime } from "../driver/ahead-of-time.js";
import { formatConstexprs, mapValues } from "../driver/constants.js";
import { type FunctionVariant, isFunction } from "../driver/functions.js";
import { type ConfiguredKernel, type LoadedProgram, load } from "../driver/index.js";
import type { Literals, RecordedVariant } from "../driver/recording.js";
import { parameterNamed } from "../driver/signature.js";
import { launchPromises, runTimeNames, type Variant } from "../driver/variant.js";
import { type Constexprs, type PythonArguments, parseConstant } from "../frontend/index.js";
import { CompileError } from "../ir/index.js";
import type { FunctionUse } from "./precompile-function.js";

/** Reads a file that a recording names, with more folders for its imports. */
export type ProgramReader = (file: string, include: readonly string[]) => LoadedProgram;

export type Revived = RevivedLaunch | RevivedCall;

export interface RevivedCall extends FunctionUse {
  readonly recorded: RecordedVariant;
}

export interface RevivedLaunch {
  readonly recorded: RecordedVariant;
  /** With the types and all constexprs. */
  readonly kernel: ConfiguredKernel;
  /** For any arguments of those types. */
  readonly ahead: AheadOfTime;
  /** As the JIT compiles it. */
  readonly variant: Variant;
  /** The constexprs that heuristics computed from the arguments, and those arguments. */
  readonly computed: readonly string[];
  readonly occasions: readonly Constexprs[];
}

/** Heuristics and defaults are evaluated anew, so after an edit one recorded variant may become several. */
export function revive(recorded: RecordedVariant, read: ProgramReader, onNote?: (note: string) => void): Revived[] {
  const { file, include = [], sources, types, composites = {}, derived = [] } = recorded;
  const program = sources ? embeddedProgram(file, sources) : read(file, include);
  const found = program.kernel(recorded.kernel);
  if (isFunction(found) !== (recorded.shapes !== undefined)) {
    const was = recorded.shapes ? "a function of arrays" : "a Triton kernel";
    throw new CompileError(
      `${found.name} was ${was} when it was recorded`,
      found.definition.location,
      "record it again",
    );
  }
  const typed = recorded.shapes ? found.with({ composites }) : found.passedAs({ types, composites });
  const entries = Object.entries(parseLiterals(recorded.constexprs)).filter(([name]) => !derived.includes(name));
  const gone = entries.filter(([name]) => !typed.accepts(name)).map(([name]) => name);
  for (const name of gone) onNote?.(`${recorded.kernel} no longer has '${name}', whose recorded value is left out`);
  const given = Object.fromEntries(entries.filter(([name]) => !gone.includes(name)));
  if (recorded.shapes)
    return [{ recorded, kernel: typed, call: callOf(recorded, typed, given), targets: recorded.targets }];
  const deduce = (occasion: Constexprs): Constexprs => {
    const values = typed.definition.complete({ ...argumentsOf(recorded, occasion), ...given }, { aheadOfTime: true });
    return Object.fromEntries(
      Object.entries(values).filter(([name]) => typed.accepts(name) && !Object.hasOwn(types, name)),
    );
  };
  const fixed = deduce({});
  const groups = new Map<string, { deduced: Constexprs; occasions: Constexprs[] }>();
  for (const occasion of (recorded.derivedFrom ?? [{}]).map(parseLiterals)) {
    const deduced = deduce(occasion);
    const key = formatConstexprs(deduced);
    groups.set(key, { deduced, occasions: [...(groups.get(key)?.occasions ?? []), occasion] });
  }
  return Array.from(groups.values(), ({ deduced, occasions }) => {
    const kernel = typed.with({ constexprs: { ...deduced, ...given }, numWarps: recorded.numWarps });
    const ahead = aheadOfTime(kernel);
    const promises = launchPromises(kernel.definition, recorded.maxPrograms);
    const variant = { ...ahead.variant, facts: factsOf(recorded, kernel, ahead.variant), promises };
    const computed = Object.keys(deduced).filter((name) => !Object.hasOwn(fixed, name));
    return { recorded, kernel, ahead, variant, computed, occasions };
  });
}

export function parseLiterals(literals: Literals): Constexprs {
  return mapValues(literals, (text, name) => parseConstant(text, `the recorded ${name}`));
}

/** Arrays that share memory are tied to the first of them in the present order of the parameters. */
function callOf(
  { types, shapes = {}, typed = [], specialization }: RecordedVariant,
  fn: ConfiguredKernel,
  constants: Constexprs,
): FunctionVariant {
  for (const name of Object.keys(types)) parameterNamed(fn.definition, name);
  const names = fn.parameters.map(({ name }) => name).filter((name) => Object.hasOwn(types, name));
  const rootOf = (name: string): string => specialization[name]?.sharesWith ?? name;
  const typeOf = (name: string): ArgumentType => {
    const [dtype, first] = [dtypeOf(types[name]), names.find((other) => rootOf(other) === rootOf(name))];
    if (!isArrayType(types[name])) return { dtype, weak: !typed.includes(name) };
    return { dtype, shape: shapes[name] ?? [], sharesWith: first === name ? undefined : first };
  };
  return { types: Object.fromEntries(names.map((name) => [name, typeOf(name)])), constants };
}

function embeddedProgram(fileName: string, sources: Readonly<Record<string, string>>): LoadedProgram {
  return load(sources[fileName] ?? "", {
    fileName,
    resolveImport: (path) => (Object.hasOwn(sources, path) ? { fileName: path, source: sources[path] } : undefined),
  });
}

export function argumentsOf({ types }: RecordedVariant, occasion: Constexprs): PythonArguments {
  const arrays = Object.entries(types).flatMap(([name, array]) => {
    const shape = occasion[name];
    return isArrayType(array) ? [[name, { array, shape: Array.isArray(shape) ? shape.map(Number) : undefined }]] : [];
  });
  return { ...occasion, ...Object.fromEntries(arrays) };
}

/** The parameters may have changed their order, so arrays that share memory are tied to the first of them anew. */
function factsOf(
  { specialization, types }: RecordedVariant,
  { definition }: ConfiguredKernel,
  general: Variant,
): ArgumentFacts[] {
  const names = runTimeNames(definition, general);
  const firstLike = (index: number, tie: "sharesWith" | "sameAs"): number | undefined => {
    const rootOf = (name: string): string => specialization[name]?.[tie] ?? name;
    const first = names.findIndex((name) => isArrayType(general.types[name]) && rootOf(name) === rootOf(names[index]));
    return first >= 0 && first < index ? first : undefined;
  };
  return names.map((name, index) => {
    const mayAssume = types[name] === general.types[name] && parameterNamed(definition, name).specialize;
    const { divisibility, value } = (mayAssume && specialization[name]) || {};
    if (!isArrayType(general.types[name])) return { divisibility, value };
    return { divisibility, sharesWith: firstLike(index, "sharesWith"), sameAs: firstLike(index, "sameAs") };
  });
}
