import { spellConstant } from "../../abi/values.js";
import type { Arguments } from "../api.js";
import { DeviceTensor } from "../device/tensor.js";
import { arrayFactsCode, scalarKind } from "./kinds.js";

const CAPACITY = 32;

/** Three entries for each argument: its name, and two values that stand for all that matters about it. */
type Pattern = readonly unknown[];

/**
 * What a kernel's latest launches came to, by the pattern of their arguments. It is the short way to the kernel
 * cache: a launch that it knows builds no key, evaluates no Python and searches no variants.
 */
export class RecentLaunches<T> {
  /** Each hit moves an entry forward. */
  private entries: { readonly pattern: Pattern; readonly value: T }[] = [];
  private readonly current: unknown[] = [];

  constructor(
    /** The parameters whose very value does not matter. */
    private readonly loose: ReadonlySet<string>,
    private readonly seesShapes: boolean,
  ) {}

  find(args: Arguments): T | undefined {
    const length = this.readPattern(args);
    const { entries, current } = this;
    for (let index = 0; index < entries.length; index++) {
      const { pattern, value } = entries[index];
      if (pattern.length !== length || !startsWith(current, pattern)) continue;
      if (index > 0) [entries[index - 1], entries[index]] = [entries[index], entries[index - 1]];
      return value;
    }
    return undefined;
  }

  /** Replaces what was known for arguments of this pattern. */
  add(args: Arguments, value: T): void {
    const length = this.readPattern(args);
    const pattern = this.current.slice(0, length);
    const others = this.entries.filter(
      (entry) => entry.pattern.length !== pattern.length || !startsWith(pattern, entry.pattern),
    );
    this.entries = [{ pattern, value }, ...others.slice(0, CAPACITY - 1)];
  }

  /** Fills `current`, and gives the length of the pattern. */
  private readPattern(args: Arguments): number {
    const { current } = this;
    const tensors: DeviceTensor[] = [];
    let length = 0;
    for (const name in args) {
      const value = args[name];
      current[length] = name;
      if (value instanceof DeviceTensor) {
        current[length + 1] = this.seesShapes ? `${value.dtype} ${value.shape}` : value.dtype;
        current[length + 2] = arrayFactsCode(value, tensors);
        tensors.push(value);
      } else {
        current[length + 1] = this.essenceOf(name, value);
        current[length + 2] = typeof value === "object";
      }
      length += 3;
    }
    return length;
  }

  private essenceOf(name: string, value: unknown): unknown {
    if (typeof value === "number" || typeof value === "bigint") return this.loose.has(name) ? scalarKind(value) : value;
    return typeof value === "object" ? spellConstant(value) : value;
  }
}

function startsWith(whole: Pattern, start: Pattern): boolean {
  for (let index = 0; index < start.length; index++) if (whole[index] !== start[index]) return false;
  return true;
}
