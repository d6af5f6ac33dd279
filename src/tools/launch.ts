// A launch as people type it, on the command line or in the playground.

import { dtypeOf, isArrayType, type ParameterType } from "../abi/types.js";
import { candidateConfigs, describeConfig } from "../driver/configs.js";
import type { ConfiguredKernel } from "../driver/index.js";
import { parameterNamed } from "../driver/signature.js";
import { type Constant, evaluateGrid, formatConstant, gridNames, parseConstant } from "../frontend/index.js";
import { CompileError } from "../ir/index.js";
import { type JitDevice, type LaunchPlan, openDevice, planLaunch, toPythonArguments } from "../jit/index.js";
import type { Argument, Arguments, Grid, Tensor } from "../runtime/api.js";
import type { HostArray } from "../runtime/files/source.js";
import { type ArgumentText, parseArgument } from "./argument.js";
import { type FileOpener, type GivenArray, readArrays } from "./array-arguments.js";

export interface LaunchText {
  /** As `--arg` takes them. A constexpr may be among them, as `-D` takes it. */
  readonly args: Readonly<Record<string, string>>;
  readonly grid?: string;
  readonly openFile?: FileOpener;
}

/** A launch that is on no device yet. Arguments may be missing; `requireComplete` refuses that. */
export interface HostLaunch {
  readonly kernel: ConfiguredKernel;
  readonly grid: Grid | undefined;
  /** Parameters that share an array have the same object. */
  readonly arrays: ReadonlyMap<string, GivenArray>;
  readonly scalars: Arguments;
  /** What was chosen for the user, who should be told. */
  readonly notes: readonly string[];
}

export interface CompleteLaunch extends HostLaunch {
  readonly grid: Grid;
}

export function parseLaunch(base: ConfiguredKernel, text: LaunchText): HostLaunch {
  const constexprs: Record<string, Constant> = {};
  const given = new Map<string, ArgumentText>();
  for (const [name, value] of Object.entries(text.args)) {
    const isConstexpr = parameterNamed(base.definition, name).constexpr;
    if (Object.hasOwn(base.constexprs, name)) requireSameConstant(base, name, value);
    else if (isConstexpr) constexprs[name] = parseConstant(value, `-D ${name}`);
    else given.set(name, parseArgument(name, value));
  }
  const scalars: Record<string, Argument> = {};
  const types: Record<string, ParameterType> = {};
  for (const [name, argument] of given) {
    const declared = base.declaredType(name);
    checkKind(name, argument, declared);
    if ("value" in argument) scalars[name] = argument.value;
    // In JavaScript 2.0 is 2, so only its type can say that it is a float.
    if (argument.kind === "float" && !declared) types[name] = "fp32";
  }
  const { grid } = text;
  const isFixed = grid !== undefined && gridNames(grid).length === 0;
  const kernel = base.with({ constexprs, types, tune: isFixed ? false : undefined });
  return {
    kernel,
    grid: grid === undefined ? undefined : (meta) => evaluateGrid(grid, toPythonArguments(meta)),
    arrays: readArrays(kernel, given, text.openFile),
    scalars,
    notes: isFixed ? notesOnFixedGrid(kernel, scalars) : [],
  };
}

/** The flags that would supply each parameter that has no value yet. */
export function missingFlags({ kernel, arrays, scalars }: HostLaunch): Map<string, string> {
  const { autotune, heuristics } = kernel.definition;
  const sources = [scalars, kernel.constexprs, ...(autotune?.configs ?? []).map(({ constexprs }) => constexprs)];
  const missing = kernel.parameters.filter(
    ({ name, defaultText }) =>
      !defaultText && !arrays.has(name) && !heuristics.includes(name) && !sources.some((s) => Object.hasOwn(s, name)),
  );
  return new Map(missing.map(({ name, constexpr }) => [name, `${constexpr ? "-D" : "--arg"} ${name}=VALUE`]));
}

export function requireArguments(launch: HostLaunch): HostLaunch {
  const { kernel } = launch;
  const missing = missingFlags(launch);
  if (missing.size > 0) {
    const names = [...missing.keys()];
    const message = `${kernel.name} is missing ${names.length === 1 ? "the argument" : "the arguments"} ${names.join(", ")}`;
    const { location } = parameterNamed(kernel.definition, names[0]);
    throw new CompileError(message, location, { kind: "give-values", text: `add ${[...missing.values()].join(" ")}` });
  }
  return launch;
}

export function requireComplete(launch: HostLaunch): CompleteLaunch {
  const { grid } = requireArguments(launch);
  if (!grid)
    throw new CompileError("the launch has no grid", undefined, {
      kind: "give-values",
      text: "give one such as cdiv(n, BLOCK)",
    });
  return { ...launch, grid };
}

/** The launch's arguments, with a fresh copy of each array on the device. */
export function upload({ arrays, scalars }: HostLaunch, device: JitDevice): Arguments {
  const tensors = new Map<HostArray, Tensor>();
  for (const array of new Set(arrays.values())) {
    tensors.set(array, device.fromBytes(array.bytes, array.dtype, array.shape));
  }
  return { ...scalars, ...Object.fromEntries([...arrays].map(([name, array]) => [name, tensors.get(array)])) };
}

/** Readies a launch for the interpreter, on copies of its arrays. */
export async function planReference(launch: CompleteLaunch): Promise<LaunchPlan> {
  return planLaunch(launch.kernel, launch.grid, upload(launch, await openDevice("interp")));
}

/** What one of the uploaded arrays holds now. */
export async function download({ arrays }: HostLaunch, args: Arguments, name: string): Promise<GivenArray> {
  return { ...(arrays.get(name) as GivenArray), bytes: await (args[name] as Tensor).readBytes() };
}

function requireSameConstant(kernel: ConfiguredKernel, name: string, text: string): void {
  const [fixed, given] = [kernel.constexprs[name], parseConstant(text, `--arg ${name}`)].map(formatConstant);
  if (fixed === given) return;
  const { location } = parameterNamed(kernel.definition, name);
  throw new CompileError(`'${name}' is fixed to ${fixed}, so its argument cannot be ${given}`, location);
}

function checkKind(name: string, argument: ArgumentText, declared: ParameterType | undefined): void {
  const isScalar = "value" in argument;
  if (!declared || isArrayType(declared) !== isScalar || (isScalar && argument.value === null)) return;
  const help = isScalar
    ? `give a .npy file, or an array to generate such as zeros:1024:${dtypeOf(declared)}`
    : undefined;
  throw new CompileError(
    `'${name}' is ${declared}, and this is ${isScalar ? "a scalar" : "an array"}`,
    argument.at,
    help,
  );
}

function notesOnFixedGrid(kernel: ConfiguredKernel, scalars: Arguments): string[] {
  const configs = candidateConfigs(kernel, { ...toPythonArguments(scalars), ...kernel.constexprs });
  if (configs.length < 2) return [];
  return [`the grid is plain numbers, so the first autotune config is taken: ${describeConfig(configs[0])}`];
}
