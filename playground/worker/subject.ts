// What there is to compile, as far as the fields tell.

import { formatArgumentType } from "../../src/abi/functions.js";
import { type ConfiguredKernel, isFunction } from "../../src/driver/index.js";
import type { Variant } from "../../src/driver/variant.js";
import { CompileError } from "../../src/ir/index.js";
import { DeviceError } from "../../src/runtime/errors.js";
import { variantOf } from "../../src/tools/explain/function.js";
import { planReference, requireArguments, requireComplete } from "../../src/tools/launch.js";
import type { Problem, Sketch } from "../protocol.js";
import { problemOfError } from "./problems.js";
import { kernelOf, launchOf, programOf } from "./sketch.js";

export interface Subject {
  /** For any arguments of the types in the fields. */
  readonly kernel: ConfiguredKernel;
  /** For the very arguments in the fields, or else why they make no launch. */
  readonly variant?: Variant;
  readonly problem?: Problem;
}

const ANY_GRID = "1";

export async function subjectOf(sketch: Sketch): Promise<Subject> {
  if (isFunction(kernelOf(programOf(sketch), sketch))) return { kernel: await functionOf(sketch) };
  try {
    const { variant } = await planReference(requireComplete(launchOf(sketch)));
    const { constexprs, numWarps } = variant;
    const kernel = kernelOf(programOf(sketch), sketch).with({ constexprs, numWarps, signature: signatureOf(variant) });
    return { kernel, variant };
  } catch (error) {
    if (!(error instanceof CompileError || error instanceof DeviceError)) throw error;
    const problem = problemOfError(error);
    // The code does not depend on the grid, so a fault there need not cost the arguments' types.
    if (sketch.grid !== ANY_GRID) return { ...(await subjectOf({ ...sketch, grid: ANY_GRID })), problem };
    return { kernel: launchOf(sketch, "constexprs").kernel, problem };
  }
}

/** A function has no code without its shapes, so a fault in a field is thrown. */
async function functionOf(sketch: Sketch): Promise<ConfiguredKernel> {
  const launch = requireArguments(launchOf(sketch));
  const { types, constants } = await variantOf(launch, "wasm");
  const entries = Object.entries(types).map(
    ([name, type]) => `${name}=${type.sharesWith ? `@${type.sharesWith}` : formatArgumentType(type)}`,
  );
  return launch.kernel.with({ constexprs: constants, signature: entries.join(",") });
}

function signatureOf({ types, facts }: Variant): string {
  const names = Object.keys(types);
  const entries = facts.map(({ sameAs }, index) => (sameAs === undefined ? types[names[index]] : `@${names[sameAs]}`));
  return entries.map((entry, index) => `${names[index]}=${entry}`).join(",");
}
