// A launch as people type it, on the command line or in the playground.
import { type DType, dtypeOf, isArrayType, type ParameterType } from "../abi/types.js";
import { type Constant, evaluateGrid, formatConstant, gridNames, parseConstant } from "../frontend/index.js";
import { CompileError, suggestName } from "../ir/index.js";
import { candidateConfigs, describeConfig } from "../jit/configs.js";
import { type JitDevice, type JitKernel, toPythonArguments } from "../jit/index.js";
import { parameterNamed } from "../jit/signature.js";
import type { Argument, Arguments, Grid, Tensor } from "../runtime/api.js";
import { sameBits } from "../runtime/arguments.js";
import { type ArgumentText, parseArgument } from "./argument.js";
import { generateArray } from "./generate.js";
import type { HostArray } from "./host-array.js";

export interface LaunchText {
  /** As `--arg` takes them. A constexpr may be among them, as `-D` takes it. */
  readonly args: Readonly<Record<string, string>>;
  readonly grid?: string;
  readArray?(path: string): HostArray;
}

/** `dtype` is what the kernel takes the bytes for. */
export interface ArrayArgument extends HostArray {
  readonly givenAs: DType;
}

/** A launch that is on no device yet. Arguments may be missing; `requireComplete` refuses that. */
export interface HostLaunch {
  readonly kernel: JitKernel;
  readonly grid: Grid | undefined;
  /** Parameters that share an array have the same object. */
  readonly arrays: ReadonlyMap<string, ArrayArgument>;
  readonly scalars: Arguments;
  /** What was chosen for the user, who should be told. */
  readonly notes: readonly string[];
}

export interface CompleteLaunch extends HostLaunch {
  readonly grid: Grid;
}

type Given = ReadonlyMap<string, ArgumentText>;

export function parseLaunch(base: JitKernel, text: LaunchText): HostLaunch {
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
    arrays: readArrays(kernel, given, text),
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

export function requireComplete(launch: HostLaunch): CompleteLaunch {
  const { kernel, grid } = launch;
  const missing = missingFlags(launch);
  if (missing.size > 0) {
    const names = [...missing.keys()];
    const message = `${kernel.name} is missing ${names.length === 1 ? "the argument" : "the arguments"} ${names.join(", ")}`;
    const { location } = parameterNamed(kernel.definition, names[0]);
    throw new CompileError(message, location, `add ${[...missing.values()].join(" ")}`);
  }
  if (!grid) throw new CompileError("the launch has no grid", undefined, "give one such as cdiv(n, BLOCK)");
  return { ...launch, grid };
}

/** The launch's arguments, with a fresh copy of each array on the device. */
export function upload({ arrays, scalars }: HostLaunch, device: JitDevice): Arguments {
  const tensors = new Map<HostArray, Tensor>();
  for (const array of new Set(arrays.values())) {
    const tensor = device.fromBytes(array.bytes, array.dtype);
    tensor.shape = array.shape;
    tensors.set(array, tensor);
  }
  return { ...scalars, ...Object.fromEntries([...arrays].map(([name, array]) => [name, tensors.get(array)])) };
}

/** What one of the uploaded arrays holds now. */
export async function download({ arrays }: HostLaunch, args: Arguments, name: string): Promise<ArrayArgument> {
  return { ...(arrays.get(name) as ArrayArgument), bytes: await (args[name] as Tensor).readBytes() };
}

function requireSameConstant(kernel: JitKernel, name: string, text: string): void {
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

function notesOnFixedGrid(kernel: JitKernel, scalars: Arguments): string[] {
  const configs = candidateConfigs(kernel, { ...toPythonArguments(scalars), ...kernel.constexprs });
  if (configs.length < 2) return [];
  return [`the grid is plain numbers, so the first autotune config is taken: ${describeConfig(configs[0])}`];
}

function readArrays(kernel: JitKernel, given: Given, { readArray }: LaunchText): Map<string, ArrayArgument> {
  const owners = new Map<string, ArrayArgument>();
  let seed = 0;
  // In the order of the parameters, so that the order of the flags does not change the random numbers.
  for (const { name } of kernel.parameters) {
    const argument = given.get(name);
    if (argument?.kind !== "generated" && argument?.kind !== "file") continue;
    const array = argument.kind === "file" ? readArray?.(argument.path) : generateArray(argument.at, seed);
    if (!array)
      throw new CompileError("files cannot be read here", argument.at, "generate the array, as in randn:1024");
    if (argument.at.source.text.startsWith("randn:")) seed++;
    owners.set(name, { ...array, givenAs: array.dtype, dtype: typeFor(array.dtype, kernel, name, argument) });
  }
  const arrays = new Map(owners);
  for (const [name, argument] of given) {
    if (argument.kind !== "alias") continue;
    const array = followAlias(name, given, owners);
    typeFor(array.dtype, kernel, name, argument);
    arrays.set(name, array);
  }
  return arrays;
}

function followAlias(name: string, given: Given, owners: ReadonlyMap<string, ArrayArgument>): ArrayArgument {
  const start = given.get(name) as ArgumentText & { kind: "alias" };
  let target = start.of;
  for (let hops = 0, next = given.get(target); next?.kind === "alias" && hops < given.size; next = given.get(target)) {
    [target, hops] = [next.of, hops + 1];
  }
  const array = owners.get(target);
  if (array) return array;
  const help = given.has(target) ? undefined : suggestName(target, owners.keys());
  throw new CompileError(`no array is given for '${target}', so '${name}' cannot share it`, start.at, help);
}

/** NumPy has no bf16 or fp8, so their bits come as unsigned integers. */
const CARRIERS: Partial<Record<DType, DType>> = { bf16: "u16", fp8e4nv: "u8", fp8e5: "u8" };

/** The type under which a parameter takes an array of `dtype`. */
function typeFor(dtype: DType, kernel: JitKernel, name: string, { at, kind }: ArgumentText): DType {
  const wanted = dtypeOf(kernel.declaredType(name) ?? dtype);
  if (sameBits(wanted, dtype)) return dtype;
  if (CARRIERS[wanted] === dtype) return wanted;
  const help =
    kind === "generated"
      ? `write ${at.source.text.split(":", 2).join(":")}:${wanted}`
      : `convert it with ${conversionTo(wanted)}, or make the parameter *${dtype}`;
  throw new CompileError(`'${name}' is *${wanted}, and this array holds ${dtype} (${numpyName(dtype)})`, at, help);
}

function conversionTo(dtype: DType): string {
  const carrier = CARRIERS[dtype];
  return carrier ? `a cast and then view(np.${numpyName(carrier)})` : `astype(np.${numpyName(dtype)})`;
}

function numpyName(dtype: DType): string {
  return dtype === "i1"
    ? "bool"
    : dtype
        .replace(/^i/, "int")
        .replace(/^u/, "uint")
        .replace(/^(b)?fp?/, "$1float");
}
