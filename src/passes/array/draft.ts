/** A kernel under construction, which gains a parameter for each array and scalar of the function that it uses. */
import { Builder, type Location, Module, type Op, tt, UniqueNames, type Value } from "../../ir/index.js";

/** What a parameter stands for. An array is passed from `offset` elements on. */
export interface Source {
  readonly value: Value;
  readonly offset: number;
}

/** One step of a function as a kernel. */
export interface Lowered {
  readonly module: Module;
  readonly grid: readonly number[];
  /** One for each parameter. */
  readonly sources: readonly Source[];
  /** The elements that it reads and writes in each memory, where that is known to be less than all. */
  readonly traffic?: Readonly<Record<"read" | "written", ReadonlyMap<Value, number>>>;
}

/** Offsets are multiples of this, so that an array is as well aligned as the one it is part of. */
const OFFSET_ELEMENTS = 16;

export class Draft {
  readonly builder: Builder;
  private readonly module: Module;
  private readonly copies = new Map<Value, Value>();
  private readonly parameters: Value[] = [];
  /** The places in each memory that accesses start from, and the lowest that each one reaches. */
  private readonly starts = new Map<Value, { op: Op; offset: number; lowest: number }[]>();
  private readonly names = new UniqueNames();

  constructor(name: string, location: Location | undefined) {
    this.module = Module.withKernel(name, [], location);
    this.builder = new Builder(this.module.body, undefined, location);
  }

  /** The kernel's own copy of a memory, or of a scalar that is computed from the function's arguments. */
  import(value: Value): Value {
    const known = this.copies.get(value);
    if (known) return known;
    const { op } = value;
    if (op?.has("pure")) {
      for (const operand of op.operands) this.import(operand);
      return this.builder.clone(op, this.copies).result;
    }
    const parameter = this.module.body.addArgument(
      value.type,
      this.names.fresh(value.name?.replace(/\W/g, "_") ?? "tmp"),
    );
    this.copies.set(value, parameter);
    this.parameters.push(value);
    return parameter;
  }

  /**
   * A pointer into a memory, from which no access goes below `lowest`. The kernel gets the memory from its lowest
   * access on, so those that work on different layers of one array come out the same.
   */
  pointerTo(memory: Value, offset: number, lowest: number): Value {
    const op = this.builder.op(tt.AddPtr, [this.import(memory), this.builder.int(offset)]);
    this.starts.set(memory, [...(this.starts.get(memory) ?? []), { op, offset, lowest }]);
    return op.result;
  }

  finish(grid: readonly number[], numWarps?: number): Lowered {
    const { module, builder, parameters } = this;
    builder.op(tt.Return, []);
    module.kernel.attrs = { ...module.kernel.attrs, parameters: parameters.map(() => ({})) };
    module.attrs = numWarps === undefined ? {} : { numWarps };
    return { module, grid, sources: parameters.map((value) => ({ value, offset: this.rebase(value) })) };
  }

  private rebase(memory: Value): number {
    const starts = this.starts.get(memory) ?? [];
    const lowest = starts.length > 0 ? Math.max(0, Math.min(...starts.map((start) => start.lowest))) : 0;
    const base = lowest - (lowest % OFFSET_ELEMENTS);
    for (const { op, offset } of base > 0 ? starts : []) {
      const { op: old } = op.operands[1];
      op.setOperand("offset", Builder.before(op).int(offset - base));
      old?.erase();
    }
    return base;
  }
}
