// From the arguments of a launch to the variant of the kernel that serves them.

import type { ArgumentFacts } from "../abi/compiled.js";
import { dtypeOf, isArrayType, isFloatScalar, type ParameterType } from "../abi/types.js";
import { describeValue, isScalar, LAUNCH_OPTIONS, type Scalar } from "../abi/values.js";
import { type ConfiguredKernel, checkNumWarps } from "../driver/configured.js";
import { formatConstexprs, fromConstant, isArrayArgument, mapValues } from "../driver/constants.js";
import { boundOnPrograms, launchPromises, runTimeNames, type Variant } from "../driver/variant.js";
import type { Config, Constant, Constexprs, Instantiation, PythonArguments } from "../frontend/index.js";
import { suggestName } from "../ir/diagnostics.js";
import type { Arguments, Grid } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/device/tensor.js";
import { launchError } from "../runtime/errors.js";
import { notATensor, typeMismatch } from "../runtime/launch/arguments.js";
import { type GridSize, programCount, resolveGrid } from "../runtime/launch/grid.js";
import { arrayFacts, scalarKind } from "../runtime/launch/kinds.js";
import { withAdded } from "../runtime/launch/route.js";
import type { Memo } from "./memo.js";
import { toPythonArguments } from "./python-arguments.js";

export interface BoundLaunch {
  readonly variant: Variant;
  /** What settings, the config, heuristics and defaults add to the arguments, if anything. */
  readonly added: Arguments | undefined;
  readonly size: GridSize;
}

/** A launch whose arguments have been checked. */
export interface LaunchRequest {
  readonly kernel: ConfiguredKernel;
  readonly grid: Grid;
  readonly args: Arguments;
  readonly given: PythonArguments;
  readonly memo: Memo;
}

/** Checks the names and kinds of the arguments, and adds the constexprs of the kernel's settings. */
export function givenArguments(kernel: ConfiguredKernel, args: Arguments): PythonArguments {
  const given = { ...toPythonArguments(args) };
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
    if (isScalar(value) && isFloatScalar(kernel.settings.types?.[name])) given[name] = Number(value);
  }
  return { ...given, ...kernel.constexprs };
}

export function bindLaunch({ kernel, grid, args, given, memo }: LaunchRequest, config?: Config): BoundLaunch {
  if (config?.refusal) throw config.refusal;
  const { definition, settings } = kernel;
  const chosen = { ...config?.constexprs, ...given };
  const computed: Constexprs = { ...config?.constexprs, ...definition.complete(chosen, { options: config?.options }) };
  const values: PythonArguments = { ...computed, ...given };
  checkComplete(kernel, values);
  const added = mapValues({ ...computed, ...kernel.constexprs }, fromConstant);
  const all: Arguments = withAdded(args, added);
  const constexprs = constexprsOf(kernel, values);
  const names = runTimeNames(definition, { constexprs });
  const types = typesOf(kernel, { names, args: all, computed, constexprs }, memo);
  const size = resolveGrid(kernel.name, grid, all);
  const numWarps = values.num_warps ?? settings.numWarps ?? config?.numWarps;
  const variant: Variant = {
    types,
    constexprs,
    facts: factsOf(kernel, types, all),
    promises: launchPromises(definition, boundOnPrograms(programCount(size))),
    numWarps: numWarps === undefined ? undefined : checkNumWarps(numWarps),
    optimize: settings.optimize ?? true,
    verify: settings.verify,
  };
  return { variant, added: Object.keys(added).length > 0 ? added : undefined, size };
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
    const isOption = LAUNCH_OPTIONS.includes(name) && kernel.parameters.every((parameter) => parameter.name !== name);
    if (isArrayArgument(value) || isOption || !kernel.accepts(name)) continue;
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
  memo: Memo,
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
    : memo.recall(`types ${JSON.stringify(known)} ${formatConstexprs(constexprs)}`, () =>
        kernel.definition.inferSignature({ types: known, constexprs }, "whole numbers"),
      );
  const typeOf = (name: string): ParameterType => {
    if (Object.hasOwn(known, name)) return known[name];
    if (isArrayType(inferred[name])) {
      throw launchError(kernel.name, `argument '${name}' is ${args[name]}, not a tensor, but it is used as a pointer`);
    }
    return inferred[name] === "fp32" ? "fp32" : scalarKind(args[name] as Scalar).type;
  };
  return Object.fromEntries(names.map((name) => [name, typeOf(name)]));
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
