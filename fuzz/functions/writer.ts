import type { DType } from "../../src/abi/types.js";
import type { Choices } from "../choices.js";
import { countOf, type Expression, type Shape, type Tile, typeText } from "../generate/types.js";
import type { Allocation, Sample, SampleArgument } from "../sample.js";

export interface Variable extends Tile, Expression {}

export interface Wanted extends Tile {
  readonly depth: number;
}

const SIZES = [3, 1, 2, 4, 5, 7, 8, 12, 16, 17, 33, 64, 70, 130, 1003, 5000];
const MOST_ELEMENTS = 12000;
const TYPES: readonly DType[] = ["fp32", "i32", "i1", "fp32", "i64", "fp16", "u8", "i8", "i16", "u16", "u32", "u64"];

export const numpyType = (dtype: DType): string => (dtype === "i1" ? "np.bool_" : typeText(dtype).replace("tl", "np"));
export const tupleText = (items: readonly (string | number)[]): string =>
  `(${items.join(", ")}${items.length === 1 ? "," : ""})`;

/** A `@tilec.jit` function as it is being written, with the arguments that it has asked for. */
export class Writer {
  variables: Variable[] = [];
  /** The indices of the `forall` whose body this is. */
  indices: readonly string[] | undefined;
  readonly types: readonly DType[];
  private readonly emptiness: number;
  private readonly lines: string[] = [];
  /** The source then says so, since no type in it may show that WebGPU cannot run it. */
  promotesToDoubles = false;
  private readonly helpers: string[] = [];
  private indent = "    ";
  private readonly allocations: Record<string, Allocation> = {};
  private readonly args: Record<string, SampleArgument> = {};

  constructor(readonly choices: Choices) {
    this.types = choices.chance(0.05) ? [...TYPES, "fp64"] : TYPES.slice(0, choices.pick([3, 6, TYPES.length]));
    this.emptiness = choices.chance(0.1) ? 0.2 : 0;
  }

  type(): DType {
    return this.choices.pick(this.types);
  }

  /** Of one more axis beside `others`. */
  size(others: Shape, least = 0): number {
    if (least === 0 && this.choices.chance(this.emptiness)) return 0;
    const room = MOST_ELEMENTS / countOf(others.map((size) => size || 1));
    return this.choices.pick(SIZES.filter((size) => size === 1 || size <= room));
  }

  shape(rank: number = this.choices.pick([1, 2, 2, 3, 0, 4])): Shape {
    const shape: number[] = [];
    while (shape.length < rank) shape.push(this.size(shape));
    return this.choices.chance(0.5) ? shape.reverse() : shape;
  }

  array({ dtype, shape }: Tile): string {
    const name = `x${this.choices.id}_${Object.keys(this.args).length}`;
    this.allocations[name] = { dtype, shape, length: countOf(shape), guard: this.choices.pick([16, 16, 4, 3]) };
    this.args[name] = { allocation: name, from: 0 };
    return name;
  }

  /** A Python int that is known only at the call. */
  number(value: number): string {
    const name = `n${this.choices.id}_${Object.keys(this.args).length}`;
    this.args[name] = value;
    return name;
  }

  helper(parameters: string, result: string): string {
    const name = `helper${this.helpers.length}`;
    this.helpers.push(`def ${name}(${parameters}):\n    return ${result}\n\n\n`);
    return name;
  }

  emit(line: string): void {
    this.lines.push(this.indent + line);
  }

  /** What the body defines is out of scope after it. */
  block(header: string, body: () => void): void {
    const { variables, indent } = this;
    this.emit(`${header}:`);
    const opened = this.lines.length;
    [this.variables, this.indent] = [[...variables], `${indent}    `];
    body();
    if (this.lines.length === opened) this.emit("pass");
    [this.variables, this.indent] = [variables, indent];
  }

  finish(results: readonly Allocation[]): Sample {
    const { allocations, args } = this;
    const header = `@tilec.jit\ndef kernel(${Object.keys(args).join(", ")}):`;
    const remark = this.promotesToDoubles ? "# Some operands are promoted to float64.\n" : "";
    const source = `${remark}import numpy as np\nimport tilec\n\n\n${this.helpers.join("")}${header}\n${this.lines.join("\n")}\n`;
    return { source, grid: [], allocations, args, results };
  }
}
