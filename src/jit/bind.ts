// From the arguments of a launch to the variant of the kernel that serves them.
import type { ArgumentFacts } from "../abi/compiled.js";
import { dtypeOf, isArrayType, type ParameterType } from "../abi/types.js";
import { describeValue, isScalar, type Scalar } from "../abi/values.js";
import { type ConfiguredKernel, checkNumWarps } from "../driver/configured.js";
import { formatConstexprs, fromConstant, isArrayArgument, mapValues } from "../driver/constants.js";
import { runTimeNames, type Variant } from "../driver/variant.js";
import type { Config, Constant, Constexprs, Instantiation, PythonArguments } from "../frontend/index.js";
import { suggestName } from "../ir/diagnostics.js";
import type { Arguments } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import { launchError } from "../runtime/errors.js";
import { LAUNCH_OPTIONS, notATensor, typeMismatch } from "../runtime/launch/arguments.js";
import { toPythonArguments } from "./python-arguments.js";
import { arrayFacts, scalarKind } from "./specialize.js";

export interface BoundLaunch {
  readonly variant: Variant;
  /** What settings, the config, heuristics and defaults add to the arguments, if anything. */
  readonly added: Arguments | undefined;
}

const INFERENCES_KEPT = 256;
/** Inference walks the whole kernel, so its results are kept, by the text of what it was given. */
const inferences = new WeakMap<ConfiguredKernel, Map<string, Instantiation["types"]>>();

/** Checks the names and kinds of the arguments, and adds the constexprs of the kernel's settings. */
export function givenArguments(kernel: ConfiguredKernel, args: Arguments): PythonArguments {
  const given = toPythonArguments(args);
  const names = kernel.parameters.map(({ name }) => name);
  for (const [name, value] of Object.entries(args)) {
    if (value === undefined || LAUNCH_OPTIONS.includes(name)) continue;
    if (!kernel.accepts(name)) {
      const help = suggestName(name, [...names, ...LAUNCH_OPTIONS]) ?? `its parameters are ${names.join(", ")}`;
      throw launchError(kernel.name, `it has no parameter '${name}'; ${help}`);
    }
    if (Object.hasOwn(kernel.constexprs, name))
      throw launchError(kernel.name, `'${name}' is given as an argument and as a constexpr`);
    const constexpr = kernel.parameters[names.indexOf(name)]?.constexpr ?? true;
    if (constexpr && (!Object.hasOwn(given, name) || isArrayArgument(given[name]))) {
      const found = value instanceof DeviceTensor ? "a tensor" : describeValue(value);
      throw launchError(kernel.name, `'${name}' is a constexpr, which cannot be ${found}`);
    }
    if (!Object.hasOwn(given, name)) throw launchError(kernel.name, notATensor(name, value));
  }
  return { ...given, ...kernel.constexprs };
}

export function bindLaunch(
  kernel: ConfiguredKernel,
  args: Arguments,
  given: PythonArguments,
  config?: Config,
): BoundLaunch {
  const { definition, settings } = kernel;
  const chosen = { ...config?.constexprs, ...given };
  const computed: Constexprs = { ...config?.constexprs, ...definition.complete(chosen) };
  const values: PythonArguments = { ...computed, ...given };
  checkComplete(kernel, values);
  const added = mapValues({ ...computed, ...kernel.constexprs }, fromConstant);
  const all: Arguments = withAdded(args, added);
  const constexprs = constexprsOf(kernel, values);
  const names = runTimeNames(definition, { constexprs });
  const types = typesOf(kernel, { names, args: all, computed, constexprs });
  const numWarps = values.num_warps ?? settings.numWarps ?? config?.numWarps;
  const variant: Variant = {
    types,
    constexprs,
    facts: factsOf(kernel, types, all),
    knowledge: kernel.parameters.every(({ specialize }) => specialize) ? "launch" : "overlap",
    numWarps: numWarps === undefined ? undefined : checkNumWarps(numWarps),
    optimize: settings.optimize ?? true,
    verify: settings.verify,
  };
  return { variant, added: Object.keys(added).length > 0 ? added : undefined };
}

export function withAdded(args: Arguments, added: BoundLaunch["added"]): Arguments {
  // Spreading two objects takes V8 ten times as long, which would be most of a cached launch.
  return added ? Object.assign({}, args, added) : args;
}

function checkComplete(kernel: ConfiguredKernel, values: PythonArguments): void {
  const missing = kernel.parameters
    .filter(({ name, constexpr, defaultText }) => !Object.hasOwn(values, name) && !(constexpr && defaultText))
    .map(({ name }) => `'${name}'`);
  if (missing.length === 0) return;
  throw launchError(
    kernel.name,
    missing.length === 1 ? `argument ${missing[0]} is missing` : `arguments ${missing.join(", ")} are missing`,
  );
}

/** As in Triton, None, strings and tuples are constants wherever they are passed. */
function constexprsOf(kernel: ConfiguredKernel, values: PythonArguments): Constexprs {
  const runTime = new Set(runTimeNames(kernel.definition, kernel));
  const constexprs: Record<string, Constant> = {};
  for (const [name, value] of Object.entries(values)) {
    if (isArrayArgument(value) || !kernel.accepts(name)) continue;
    if (!runTime.has(name) || !isScalar(value)) constexprs[name] = value;
  }
  return constexprs;
}

interface RunTimeArguments {
  readonly names: readonly string[];
  readonly args: Arguments;
  /** The values that came from Python, which knows its floats from its ints. */
  readonly computed: Constexprs;
  readonly constexprs: Constexprs;
}

function typesOf(
  kernel: ConfiguredKernel,
  { names, args, computed, constexprs }: RunTimeArguments,
): Instantiation["types"] {
  const known: Record<string, ParameterType> = {};
  for (const name of names) {
    const value = args[name];
    const declared = kernel.declaredType(name);
    const mismatch = declared && typeMismatch(name, declared, value);
    if (mismatch) throw launchError(kernel.name, mismatch);
    if (declared) known[name] = declared;
    else if (value instanceof DeviceTensor) known[name] = `*${(value as DeviceTensor).dtype}`;
    else if (Object.hasOwn(computed, name) && typeof computed[name] === "number") known[name] = "fp32";
    else if (typeof value !== "number" || !Number.isInteger(value)) known[name] = scalarKind(value as Scalar).type;
  }
  // JavaScript's 1 may have been meant as 1.0, and only the kernel can tell.
  const inferred = names.every((name) => Object.hasOwn(known, name))
    ? known
    : infer(kernel, { types: known, constexprs });
  const typeOf = (name: string): ParameterType => {
    if (Object.hasOwn(known, name)) return known[name];
    if (isArrayType(inferred[name])) {
      throw launchError(kernel.name, `argument '${name}' is ${args[name]}, not a tensor, but it is used as a pointer`);
    }
    return inferred[name] === "fp32" ? "fp32" : scalarKind(args[name] as Scalar).type;
  };
  return Object.fromEntries(names.map((name) => [name, typeOf(name)]));
}

function infer(kernel: ConfiguredKernel, binding: Instantiation): Instantiation["types"] {
  const kept = inferences.get(kernel) ?? new Map<string, Instantiation["types"]>();
  inferences.set(kernel, kept);
  const key = `${JSON.stringify(binding.types)} ${formatConstexprs(binding.constexprs)}`;
  const types = kept.get(key) ?? kernel.definition.inferSignature(binding);
  if (kept.size >= INFERENCES_KEPT) kept.clear();
  kept.set(key, types);
  return types;
}

function factsOf(kernel: ConfiguredKernel, types: Instantiation["types"], args: Arguments): ArgumentFacts[] {
  const earlier: (DeviceTensor | undefined)[] = [];
  const runTime = kernel.parameters.filter(({ name }) => Object.hasOwn(types, name));
  return runTime.map(({ name, specialize }) => {
    const [type, value] = [types[name], args[name]];
    const tensor = value instanceof DeviceTensor ? value : undefined;
    const facts = tensor ? arrayFacts(tensor, earlier) : scalarKind(value as Scalar).facts;
    earlier.push(tensor);
    // Which arrays overlap is a matter of correctness, so `do_not_specialize` has no say in it.
    if (isArrayType(type)) return specialize ? facts : { ...facts, divisibility: undefined };
    return specialize && /^[iu](?!1$)/.test(dtypeOf(type)) ? facts : {};
  });
}
