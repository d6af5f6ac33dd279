import { BYTES_PER_ELEMENT, type DType } from "../../src/abi/types.js";
import type { Choices } from "../choices.js";
import type { Allocation, Sample, SampleArgument } from "../sample.js";
import { chooseStyle, type Style } from "./style.js";
import { countOf, type Expression, type Index, isFloat, isSigned, type Shape, type Tile, typeText } from "./types.js";

export interface GenerateOptions {
  /** Write a function of arrays, and not a kernel. */
  readonly functions?: boolean;
  /** Keep to what Triton itself defines: barriers around stores, `other` on masked loads, no small dots, no fp8 arrays. */
  readonly forTriton?: boolean;
}

/**
 * Why an array is free of races:
 * - `input` is never written;
 * - in `scratch` and `output`, each program has elements of its own, and an `output` is never read;
 * - `shared` sees only atomics of one kind, whose order does not matter.
 */
export type Role = "input" | "scratch" | "output" | "shared";

export interface KernelArray extends Pick<Allocation, "dtype" | "approximate" | "fractional"> {
  readonly name: string;
  readonly role: Role;
}

export interface Variable extends Tile {
  readonly name: string;
  /** What may be assigned to a float. */
  readonly assignable: number;
  /** What it may grow to by accumulation. */
  readonly bound: number;
}

/** A tile of pointers in a variable. */
export interface Pointer extends Tile {
  readonly name: string;
  readonly role: Role;
  /** Every array that it may be made to point into, with the highest offset that it starts from there. */
  readonly targets: Map<KernelArray, number>;
  /** How far it may move on in all. */
  travel: number;
}

/** What code in one block can see. */
export interface Scope {
  readonly variables: Variable[];
  readonly pointers: Pointer[];
  /** Program ids and loop counters. */
  readonly counters: readonly Index[];
  /** How often, at most, the block runs in one program. */
  readonly trips: number;
  readonly depth: number;
}

/** A kernel that is being written. Arrays and parameters come into being when first used, and are sized at the end. */
export class Kernel {
  scope: Scope;
  readonly style: Style;
  readonly helpers = new Set<string>();
  readonly pointers: Pointer[] = [];
  edit: Sample["edit"];
  private readonly lines: string[] = [];
  private readonly arrays = new Map<string, { array: KernelArray; extent: number }>();
  private readonly args: Record<string, SampleArgument> = {};

  constructor(
    readonly choices: Choices,
    readonly options: GenerateOptions,
  ) {
    this.style = chooseStyle(choices);
    const counters = this.style.grid.map((size, axis) => ({ text: `tl.program_id(${axis})`, low: 0, high: size - 1 }));
    this.scope = {
      variables: [],
      pointers: [],
      counters: counters.filter(({ high }, axis) => high > 0 || axis === 0).reverse(),
      trips: 1,
      depth: 0,
    };
  }

  emit(line: string): void {
    this.lines.push(`${"    ".repeat(this.scope.depth + 1)}${line}`);
  }

  /** Writes `heading` and an indented block. What the block declares is gone after it. */
  block(heading: string, loop: { counter: Index; trips: number } | undefined, write: () => void): void {
    const outer = this.scope;
    this.emit(heading);
    const start = this.lines.length;
    this.scope = {
      variables: [...outer.variables],
      pointers: [...outer.pointers],
      counters: loop ? [...outer.counters, loop.counter] : outer.counters,
      trips: outer.trips * Math.max(1, loop?.trips ?? 1),
      depth: outer.depth + 1,
    };
    this.choices.part("block", write);
    if (this.lines.length === start) this.emit("pass");
    this.scope = outer;
  }

  someType(accepts: (dtype: DType) => boolean = () => true): DType {
    return this.choices.pick(this.style.dtypes.filter(accepts));
  }

  /** A size for one more axis beside `others`. */
  someSize(others: Shape, atLeast = 1): number {
    const fitting = this.style.sizes.filter(
      (size) => size >= atLeast && size * countOf(others) <= this.style.maxElements,
    );
    return this.choices.pick(fitting.length > 0 ? fitting : [atLeast]);
  }

  someShape(
    rank: number = this.choices.weighted([
      [1, 5],
      [0, 1],
      [2, 5],
      [3, 1],
    ]),
  ): Shape {
    const shape: number[] = [];
    while (shape.length < rank) shape.push(this.someSize(shape));
    return shape;
  }

  /** A known integer: a literal, or a parameter on which the compiler may or may not specialise. */
  integer(value: number): string {
    const kind = this.choices.weighted([
      ["literal", 2],
      ["n", 2],
      ["any", this.style.oddness],
    ]);
    if (kind === "literal") return value < 0 ? `(${value})` : String(value);
    const name = `${kind}_${String(value).replace("-", "minus")}`;
    this.args[name] = value;
    return name;
  }

  /** A parameter of any type of number, which holds a small whole one. */
  scalar(dtype: DType): Expression {
    // Triton's launcher takes no negative i8.
    const value = isSigned(dtype) && !(this.options.forTriton && dtype === "i8") ? -3 : 3;
    return { text: this.parameter(dtype, value), bound: isFloat(dtype) ? 3 : Infinity };
  }

  parameter(dtype: DType, value: number): string {
    const name = `${dtype}_${String(value).replace("-", "minus")}`;
    this.args[name] = { dtype, value };
    return name;
  }

  array(array: KernelArray): KernelArray {
    const entry = this.arrays.get(array.name) ?? { array, extent: 1 };
    this.arrays.set(array.name, entry);
    return entry.array;
  }

  /** Notes that a program may touch this offset. */
  reach(array: KernelArray, offset: number): void {
    const entry = this.arrays.get(array.name);
    if (entry) entry.extent = Math.max(entry.extent, offset + 1);
  }

  /** The factor between the offsets in one program's own elements and those in the array. */
  spacing(role: Role): number {
    return this.style.interleaved && isOwned(role) ? countOf(this.style.grid) : 1;
  }

  /** A pointer to the first element that this program may use, at times through an integer or an overlapping parameter. */
  origin(array: KernelArray): string {
    const isAlias = array.role !== "output" && this.choices.chance(0.2);
    const early = isAlias && !this.options.forTriton ? this.choices.pick([0, 0, 1, 4]) : 0;
    const name = isAlias ? `${array.name}_alias${early}` : array.name;
    this.args[array.name] = { allocation: array.name, from: 0 };
    this.args[name] = { allocation: array.name, from: 0 - early };
    const start = this.choices.chance(0.1 * this.style.oddness)
      ? `(${name}.to(tl.int64) + ${early * BYTES_PER_ELEMENT[array.dtype]}).to(${name}.dtype)`
      : `${name}${early === 0 ? "" : ` + ${early}`}`;
    if (!isOwned(array.role) || countOf(this.style.grid) === 1) return start;
    return `${start} + pid${this.style.interleaved ? "" : ` * ${array.name}_each`}`;
  }

  finish(): Sample {
    for (const { targets, travel } of this.pointers) {
      for (const [array, offset] of targets) this.reach(array, offset + travel);
    }
    const allocations: Record<string, Allocation> = {};
    const programs = countOf(this.style.grid);
    for (const { array, extent } of this.arrays.values()) {
      const { name, role, dtype, approximate, fractional } = array;
      const each = this.style.aligned && isOwned(role) ? Math.ceil(extent / 16) * 16 : extent;
      if (isOwned(role) && programs > 1 && !this.style.interleaved) this.args[`${name}_each`] = each;
      allocations[name] = {
        dtype,
        length: each * (isOwned(role) ? programs : 1),
        guard: this.style.aligned ? 16 : 5,
        approximate,
        fractional,
      };
    }
    return {
      source: this.source(),
      edit: this.edit,
      grid: this.style.grid,
      numWarps: this.style.numWarps,
      aheadOfTime: this.style.aheadOfTime,
      allocations,
      args: this.args,
    };
  }

  private source(): string {
    const names = Object.keys(this.args);
    const parameters = Object.entries(this.args).map(([name, arg]) =>
      typeof arg === "object" && "dtype" in arg ? `${name}: ${typeText(arg.dtype)}` : name,
    );
    const unspecialized = names.filter((name) => name.startsWith("any_"));
    const decorator = unspecialized.length > 0 ? `(do_not_specialize=${JSON.stringify(unspecialized)})` : "";
    const pid =
      "    pid = tl.program_id(0) + tl.num_programs(0) * (tl.program_id(1) + tl.num_programs(1) * tl.program_id(2))";
    const body = [...(countOf(this.style.grid) > 1 ? [pid] : []), ...this.lines];
    const kernel = [
      `@triton.jit${decorator}`,
      `def kernel(${parameters.join(", ")}):`,
      ...(body.length > 0 ? body : ["    pass"]),
    ];
    return `${["import triton\nimport triton.language as tl", ...this.helpers, kernel.join("\n")].join("\n\n\n")}\n`;
  }
}

const isOwned = (role: Role): boolean => role === "scratch" || role === "output";

/** One way to write something. Its weight is its chance, and 0 where it does not apply. */
export interface Form<Subject, Result, Writer = Kernel> {
  weight(subject: Subject, writer: Writer): number;
  write(subject: Subject, writer: Writer): Result;
}

export function writeSomeForm<S, R, W extends { readonly choices: Choices }>(
  forms: Readonly<Record<string, Form<S, R, W>>>,
  subject: S,
  writer: W,
): R {
  const weights = Object.entries(forms).map(([name, form]) => [name, form.weight(subject, writer)] as const);
  return forms[writer.choices.weighted(weights)].write(subject, writer);
}
