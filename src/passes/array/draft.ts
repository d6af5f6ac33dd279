/** A kernel under construction, which gains a parameter for each array and scalar of the function that it uses. */
import { Builder, type Location, Module, tt, UniqueNames, type Value } from "../../ir/index.js";

/** One step of a function as a kernel. */
export interface Lowered {
  readonly module: Module;
  readonly grid: readonly number[];
  /** What each parameter stands for. */
  readonly sources: readonly Value[];
  /** The elements that it reads and writes in each memory, where that is known to be less than all. */
  readonly traffic?: Readonly<Record<"read" | "written", ReadonlyMap<Value, number>>>;
}

export class Draft {
  readonly builder: Builder;
  private readonly module: Module;
  private readonly copies = new Map<Value, Value>();
  private readonly sources: Value[] = [];
  private readonly names = new UniqueNames();

  constructor(
    name: string,
    location: Location | undefined,
    /** The element from which on the kernel gets each memory. */
    private readonly baseOf: (memory: Value) => number,
  ) {
    this.module = Module.withKernel(name, [], location);
    this.builder = new Builder(this.module.body, undefined, location);
  }

  /** The kernel's own copy of a memory, or of a scalar that is computed from the function's arguments. */
  import(value: Value): Value {
    const known = this.copies.get(value);
    if (known) return known;
    const { op, type, name = "tmp" } = value;
    if (op?.has("pure")) {
      for (const operand of op.operands) this.import(operand);
      return this.builder.clone(op, this.copies).result;
    }
    const parameter = this.module.body.addArgument(type, this.names.fresh(name.replace(/\W/g, "_")));
    this.copies.set(value, parameter);
    this.sources.push(value);
    return parameter;
  }

  pointerTo(memory: Value, element: number): Value {
    return this.builder.value(tt.AddPtr, [this.import(memory), this.builder.int(element - this.baseOf(memory))]);
  }

  finish(grid: readonly number[], numWarps?: number): Lowered {
    const { module, builder, sources } = this;
    builder.op(tt.Return, []);
    module.kernel.attrs = { ...module.kernel.attrs, parameters: sources.map(() => ({})) };
    module.attrs = numWarps === undefined ? {} : { numWarps };
    return { module, grid, sources };
  }
}
