// The variant of a kernel to compile when there are no arguments to look at.
import type { ArgumentFacts } from "../abi/compiled.js";
import { isArrayType, type ParameterType } from "../abi/types.js";
import { isScalar } from "../abi/values.js";
import type { Config, Constant, Constexprs, Instantiation, PythonArguments } from "../frontend/index.js";
import { CompileError } from "../ir/diagnostics.js";
import { candidateConfigs, describeConfig } from "./configs.js";
import { type ConfiguredKernel, checkNumWarps } from "./configured.js";
import { aliasRoot, parameterNamed } from "./signature.js";
import { runTimeNames, type Variant } from "./variant.js";

export interface AheadOfTime {
  readonly variant: Variant;
  /** Of the scalars that a launch may leave out. */
  readonly defaults: Constexprs;
  /** The arrays that the `pre_hook` of its autotune config clears. */
  readonly zeroed?: readonly string[];
  /** What was chosen for the user, who should be told. */
  readonly notes: readonly string[];
}

export function aheadOfTime(kernel: ConfiguredKernel): AheadOfTime {
  const { definition, settings } = kernel;
  const declared = declaredTypes(kernel);
  const { configs, computed } = computeConstants(kernel);
  const config = configs.at(0);
  const { constexprs, defaults } = sortConstants(kernel, { ...scalarDefaults(kernel), ...computed }, declared);
  const known = { ...floatsAmong(defaults), ...declared };
  const types = shareTypes(kernel, definition.inferSignature({ types: known, constexprs }));
  const numWarps = settings.numWarps ?? computed.num_warps ?? config?.numWarps;
  const variant: Variant = {
    types,
    constexprs,
    facts: promisedFacts(kernel, { types, constexprs }),
    promises: { anyOverlap: true },
    numWarps: numWarps === undefined ? undefined : checkNumWarps(numWarps),
    optimize: settings.optimize ?? true,
    verify: settings.verify,
  };
  const names = runTimeNames(definition, variant);
  const notes = [
    config && configs.length > 1 ? `taking the first autotune config: ${describeConfig(config)}` : "",
    names.some((name) => !Object.hasOwn(declared, name))
      ? `inferred the signature ${names.map((name) => `${name}=${types[name]}`).join(",")}`
      : "",
  ];
  return { variant, defaults, zeroed: config?.zeroed, notes: notes.filter(Boolean) };
}

/** The constexprs that have no value without a launch. */
export function missingConstexprs(kernel: ConfiguredKernel): string[] {
  const known = { ...computeConstants(kernel).computed, ...kernel.constexprs };
  return kernel.parameters
    .filter(({ name, constexpr }) => constexpr && !Object.hasOwn(known, name))
    .map(({ name }) => name);
}

/** What the first config, the heuristics and the defaults say. */
function computeConstants(kernel: ConfiguredKernel): { configs: readonly Config[]; computed: Constexprs } {
  const given: PythonArguments = { ...arraysAmong(declaredTypes(kernel)), ...kernel.constexprs };
  const configs = candidateConfigs(kernel, given);
  const { constexprs, options } = configs.at(0) ?? {};
  const completed = kernel.definition.complete({ ...constexprs, ...given }, { aheadOfTime: true, options });
  return { configs, computed: { ...constexprs, ...completed } };
}

/** Heuristics must not see these, since a launch may pass other values. */
function scalarDefaults({ definition }: ConfiguredKernel): Constexprs {
  const plain = definition.parameters.filter(
    ({ name, constexpr, defaultText }) => !constexpr && defaultText && !definition.heuristics.includes(name),
  );
  const values = plain.length > 0 ? definition.complete({}) : {};
  return Object.fromEntries(
    Object.entries(values).filter(([name]) => plain.some((parameter) => parameter.name === name)),
  );
}

function declaredTypes(kernel: ConfiguredKernel): Instantiation["types"] {
  const entries = runTimeNames(kernel.definition, kernel).map((name) => [name, kernel.declaredType(name)] as const);
  return Object.fromEntries(entries.filter((entry): entry is [string, ParameterType] => entry[1] !== undefined));
}

function arraysAmong(types: Instantiation["types"]): PythonArguments {
  return Object.fromEntries(
    Object.entries(types).flatMap(([name, type]) => (isArrayType(type) ? [[name, { array: type }]] : [])),
  );
}

function floatsAmong(defaults: Constexprs): Instantiation["types"] {
  return Object.fromEntries(
    Object.keys(defaults).flatMap((name) => (typeof defaults[name] === "number" ? [[name, "fp32"]] : [])),
  );
}

/** A scalar default stays a parameter. Any other, such as None, is compiled in unless the parameter has a type. */
function sortConstants(
  kernel: ConfiguredKernel,
  computed: Constexprs,
  declared: Instantiation["types"],
): { constexprs: Constexprs; defaults: Constexprs } {
  const constexprs: Record<string, Constant> = { ...kernel.constexprs };
  const defaults: Record<string, Constant> = {};
  for (const { name, constexpr } of kernel.parameters) {
    if (!Object.hasOwn(computed, name) || Object.hasOwn(constexprs, name)) continue;
    const value = computed[name];
    if (!constexpr && isScalar(value)) defaults[name] = value;
    else if (!Object.hasOwn(declared, name)) constexprs[name] = value;
  }
  return { constexprs, defaults };
}

/** `out=@x` with no type for either gives both the one that was inferred for `x`. */
function shareTypes(kernel: ConfiguredKernel, types: Instantiation["types"]): Instantiation["types"] {
  const entries = Object.entries(types).map(([name, type]) => {
    const root = aliasRoot(name, kernel.signature);
    if (root === name) return [name, type];
    if (Object.hasOwn(types, root) && isArrayType(types[root])) return [name, kernel.declaredType(name) ?? types[root]];
    throw new CompileError(`'${name}' cannot share '${root}', which is not an array`, kernel.definition.location);
  });
  return Object.fromEntries(entries);
}

function promisedFacts({ definition, signature }: ConfiguredKernel, instantiation: Instantiation): ArgumentFacts[] {
  const names = runTimeNames(definition, instantiation);
  const inIr = (name: string): ArgumentFacts => parameterNamed(definition, name).promised ?? {};
  const groups = names.map((name) => {
    const root = aliasRoot(name, signature);
    const { sharesWith } = inIr(root);
    return sharesWith === undefined ? root : definition.parameters[sharesWith]?.name;
  });
  return names.map((name, index) => {
    const entry = signature.get(aliasRoot(name, signature));
    const twin = inIr(name).sameAs;
    const first = groups.indexOf(groups[index]);
    return {
      divisibility: (entry?.kind === "type" ? entry.divisibility : undefined) ?? inIr(name).divisibility,
      value: inIr(name).value,
      sameAs: twin === undefined ? undefined : names.indexOf(definition.parameters[twin].name),
      sharesWith: first < index ? first : undefined,
    };
  });
}
