import { formatConstant, type Kernel } from "../frontend/index.js";
import type { Arguments } from "../runtime/api.js";
import { DeviceTensor } from "../runtime/tensor.js";
import { toConstant } from "./constants.js";
import { arrayFactsCode, scalarKind } from "./specialize.js";

const CAPACITY = 32;

/** Three entries for each argument: its name, and two values that stand for all that matters about it. */
type Pattern = readonly unknown[];

/**
 * What a kernel's latest launches came to, by the pattern of their arguments. It is the short way to the kernel
 * cache: a launch that it knows builds no key and evaluates no Python.
 */
export class RecentLaunches<T> {
  /** The parameters whose very value matters. */
  private readonly exact: ReadonlySet<string>;
  private readonly seesLengths: boolean;
  private readonly entries: { readonly pattern: Pattern; readonly value: T }[] = [];

  constructor(kernel: Kernel) {
    this.seesLengths = kernel.heuristics.length > 0;
    const read = kernel.parameters.filter(({ constexpr }) => constexpr || this.seesLengths).map(({ name }) => name);
    this.exact = new Set([...read, ...kernel.globals, ...(kernel.autotune?.key ?? []), "num_warps"]);
  }

  patternOf(args: Arguments): Pattern {
    const pattern: unknown[] = [];
    const tensors: DeviceTensor[] = [];
    for (const name in args) {
      const value = args[name];
      if (value instanceof DeviceTensor) {
        pattern.push(
          name,
          this.seesLengths ? `${value.length} ${value.dtype}` : value.dtype,
          arrayFactsCode(value, tensors),
        );
        tensors.push(value);
      } else if (typeof value === "object" && value !== null) {
        const constant = toConstant(value);
        pattern.push(name, constant === undefined ? value : formatConstant(constant), "object");
      } else {
        const isInteger = typeof value === "number" || typeof value === "bigint";
        pattern.push(name, isInteger && !this.exact.has(name) ? scalarKind(value) : value, "primitive");
      }
    }
    return pattern;
  }

  find(pattern: Pattern): T | undefined {
    const { entries } = this;
    for (let index = 0; index < entries.length; index++) {
      if (!samePattern(entries[index].pattern, pattern)) continue;
      if (index > 0) entries.unshift(...entries.splice(index, 1));
      return entries[0].value;
    }
    return undefined;
  }

  /** An older entry with the same pattern is hidden by the new one. */
  add(pattern: Pattern, value: T): void {
    if (this.entries.unshift({ pattern, value }) > CAPACITY) this.entries.pop();
  }
}

function samePattern(a: Pattern, b: Pattern): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (!Object.is(a[index], b[index])) return false;
  return true;
}
