// Makes the most of the arguments that were given.

import { dtypeOf, isArrayType, type ParameterType } from "../../abi/types.js";
import { aheadOfTime } from "../../driver/ahead-of-time.js";
import { type ConfiguredKernel, lowerKernel } from "../../driver/index.js";
import type { Variant } from "../../driver/variant.js";
import type { Constant } from "../../frontend/index.js";
import { CompileError, typeOfDType } from "../../ir/index.js";
import { type LaunchPlan, toPythonArguments } from "../../jit/index.js";
import { type HostLaunch, missingFlags, planReference, requireComplete } from "../launch.js";

/** The compilation to explain, and the launch to trace if enough is known for one. */
export interface Compilation {
  readonly kernel: ConfiguredKernel;
  readonly variant: Variant;
  readonly plan?: LaunchPlan;
  readonly notes: readonly string[];
}

/** Most constexprs are the sizes of tiles, and most kernels take this one. */
const ASSUMED_SIZE = 64n;

export async function compilationOf(launch: HostLaunch): Promise<Compilation> {
  const missing = missingFlags(launch);
  const open = launch.kernel.parameters.filter(({ name, constexpr }) => constexpr && missing.has(name));
  if (open.length === 0) return withConstexprs(launch);
  const kernel = launch.kernel.with({ constexprs: Object.fromEntries(open.map(({ name }) => [name, ASSUMED_SIZE])) });
  try {
    const compilation = await withConstexprs({ ...launch, kernel });
    lowerKernel(compilation.kernel, "ttir", { variant: compilation.variant });
    const note = `${open.map(({ name }) => `${name}=${ASSUMED_SIZE}`).join(", ")} is assumed; choose with -D`;
    return { ...compilation, notes: [note, ...compilation.notes] };
  } catch (error) {
    if (!(error instanceof CompileError)) throw error;
    // The guess was no good, and this asks for the values.
    return withConstexprs(launch);
  }
}

async function withConstexprs(launch: HostLaunch): Promise<Compilation> {
  const missing = missingFlags(launch);
  const types = inferTypes(launch, [...missing.keys()]);
  const isNeeded = (name: string): boolean =>
    !types[name] || !(isArrayType(types[name]) || typeOfDType(dtypeOf(types[name])).kind === "float");
  const needed = [...missing].filter(([name]) => isNeeded(name)).map(([, flag]) => flag);
  if (needed.length > 0) return withoutLaunch(launch, launch.grid ? needed : ["--grid SIZES", ...needed]);

  // Offsets seldom depend on what the arrays or the floats hold, so stand-ins will do for those.
  const [arrays, scalars] = [new Map(launch.arrays), { ...launch.scalars }];
  for (const name of missing.keys()) {
    const dtype = dtypeOf(types[name]);
    if (isArrayType(types[name])) arrays.set(name, { dtype, givenAs: dtype, shape: [0], bytes: new Uint8Array() });
    else scalars[name] = 0.5;
  }
  const plan = await planReference(requireComplete({ ...launch, arrays, scalars, grid: launch.grid ?? [1] }));
  const notes = [
    missing.size > 0 &&
      `no value is given for ${[...missing.keys()].join(", ")}; stand-ins are used, and arrays read as zeros`,
    !launch.grid && "only one program is shown; add --grid to see them all",
  ];
  return { kernel: launch.kernel, variant: plan.variant, plan, notes: notes.filter((note) => note !== false) };
}

function givenTypes({ arrays }: HostLaunch): Record<string, ParameterType> {
  return Object.fromEntries([...arrays].map(([name, { dtype }]) => [name, `*${dtype}`]));
}

function inferTypes(launch: HostLaunch, names: readonly string[]): Record<string, ParameterType> {
  const { kernel } = launch;
  if (names.length === 0) return {};
  const declared = names.map((name) => [name, kernel.declaredType(name)]).filter(([, type]) => type);
  const types = { ...givenTypes(launch), ...Object.fromEntries(declared) };
  return kernel.definition.inferSignature({ types, constexprs: kernel.constexprs });
}

/** The scalars that are known are compiled in, which tells the passes at least what a launch would. */
function withoutLaunch(launch: HostLaunch, flags: readonly string[]): Compilation {
  const { settings } = launch.kernel;
  const known = Object.entries(toPythonArguments(launch.scalars)).filter(([name]) => !settings.types?.[name]);
  const kernel = launch.kernel.with({
    types: { ...settings.types, ...givenTypes(launch) },
    constexprs: Object.fromEntries(known) as Record<string, Constant>,
  });
  const { variant, notes } = aheadOfTime(kernel);
  return { kernel, variant, notes: [...notes, `to see offsets, masks and footprints, add ${flags.join(" ")}`] };
}
