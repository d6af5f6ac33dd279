// A kernel that was given as IR comes with promises, and code that relies on a broken one would be silently wrong.
import { offers } from "../abi/target.js";
import type { Kernel } from "../driver/kernel.js";
import { parameterNamed } from "../driver/signature.js";
import { CompileError } from "../ir/index.js";
import { launchError } from "../runtime/errors.js";
import { brokenAssumption, tooManyPrograms } from "../runtime/launch/arguments.js";
import type { Call } from "../runtime/launch/call.js";
import type { JitEngine } from "./code.js";

export function checkFeatures({ attrs, location }: Kernel, engine: JitEngine): void {
  const needs = attrs?.target;
  if (needs?.kind !== engine.kind) return;
  const hasPlainAtomics = needs.kind === "wasm" && !needs.sharedMemory && attrs?.exclusiveMemory;
  if (hasPlainAtomics && engine.kind === "wasm" && engine.target.sharedMemory) {
    throw new CompileError("this dump was made for one thread, and the device has several", location);
  }
  if (offers(engine.target, needs)) return;
  throw new CompileError("this dump was made for features or limits that the device lacks", location);
}

export function checkPromises(kernel: Kernel, { executable: { parameters }, grid, args }: Call): void {
  const { attrs } = kernel;
  if (!attrs) return;
  const overlapIsFixed = attrs.stage !== undefined && !attrs.anyOverlap;
  const facts = parameters.map(({ name }) => ({
    ...parameterNamed(kernel, name).promised,
    ...(!overlapIsFixed && { sharesWith: 0 }),
  }));
  const broken = brokenAssumption(parameters, facts, args) ?? tooManyPrograms(grid, attrs.maxPrograms);
  if (broken) throw launchError(kernel.name, broken);
}
