import type { ArgumentFacts } from "../abi/compiled.js";
import { MAX_PROGRAMS } from "../abi/limits.js";
import { formatConstant, type Instantiation } from "../frontend/index.js";
import type { Promises } from "../ir/index.js";
import type { Kernel } from "./kernel.js";

/** All that one compilation of a kernel depends on, but the target. */
export interface Variant extends Instantiation {
  /** For each name in `types`, in the order of the parameters. */
  readonly facts: readonly ArgumentFacts[];
  readonly promises: Promises;
  readonly numWarps?: number;
  readonly optimize: boolean;
  readonly verify?: boolean;
}

/** Ordinary grids share their code. Each larger one is compiled for the next power of four. */
const ORDINARY_PROGRAMS = 4 ** 8;

export function boundOnPrograms(programs: number): number | undefined {
  let bound = ORDINARY_PROGRAMS;
  while (bound < programs) bound *= 4;
  return bound <= MAX_PROGRAMS ? bound : undefined;
}

/** What tilec's own runtime promises, when it has seen the arguments. */
export function launchPromises({ parameters }: Kernel, maxPrograms: number | undefined): Promises {
  const onesFolded = parameters.every(({ specialize }) => specialize) || undefined;
  return { onesFolded, wholeGrid: true, exclusiveMemory: true, maxPrograms };
}

/** The parameters that stay in the calling convention. */
export function runTimeNames(kernel: Kernel, instantiation: Pick<Instantiation, "constexprs">): string[] {
  const remaining = kernel.parameters.filter(
    ({ name, constexpr }) => !constexpr && !Object.hasOwn(instantiation.constexprs, name),
  );
  return remaining.map(({ name }) => name);
}

/** `x=*fp32:16, out=*fp32:16 is x, n=i32:16, BLOCK=1024`. */
export function describeVariant(kernel: Kernel, variant: Variant): string {
  const names = runTimeNames(kernel, variant);
  const parts = names.map((name, index) => {
    const { divisibility, value, sharesWith, sameAs } = variant.facts[index];
    const words = [`${name}=${variant.types[name]}${divisibility === undefined ? "" : `:${divisibility}`}`];
    if (value !== undefined) words.push(`is ${value}`);
    if (sharesWith !== undefined && sharesWith !== sameAs) words.push(`beside ${names[sharesWith]}`);
    if (sameAs !== undefined) words.push(`is ${names[sameAs]}`);
    return words.join(" ");
  });
  for (const name of new Set([
    ...kernel.parameters.map((parameter) => parameter.name),
    ...Object.keys(variant.constexprs).sort(),
  ])) {
    if (Object.hasOwn(variant.constexprs, name)) parts.push(`${name}=${formatConstant(variant.constexprs[name])}`);
  }
  if (variant.numWarps !== undefined) parts.push(`num_warps=${variant.numWarps}`);
  const { maxPrograms = 0 } = variant.promises;
  if (maxPrograms > ORDINARY_PROGRAMS) parts.push(`up to ${maxPrograms} programs`);
  if (!variant.optimize) parts.push("not optimised");
  return parts.join(", ");
}
