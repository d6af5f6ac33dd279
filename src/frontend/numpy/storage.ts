import {
  arith,
  array,
  elementCount,
  named,
  pointerType,
  type Shape,
  sameShape,
  shapeOf,
  tileType,
  tt,
  type Value,
} from "../../ir/index.js";
import { fail } from "../python/values.js";
import { int32, type NumpyType } from "./dtypes.js";
import { isWhole, type Layout, rowMajor } from "./layout.js";
import type { Trace } from "./trace.js";

/** Places are 32-bit integers. */
const MAX_ELEMENTS = 2 ** 31 - 1;

export function checkSize(shape: Shape): void {
  if (elementCount(shape) > MAX_ELEMENTS)
    fail(`an array of ${shape.join(" x ")} is past the limit of ${MAX_ELEMENTS} elements`);
}

function indexMapOf({ offset, strides, lookups }: Layout): array.IndexMap {
  const pairs = lookups.map(({ bound, stride }) => [bound, stride + 0]);
  return { offset, strides: strides.map((stride) => stride + 0), lookups: pairs.length > 0 ? pairs : undefined };
}

/**
 * The elements that an array and its views share. They are a pure value for as long as possible, since only values
 * fuse, and move to memory once part of them is written or a loop or a kernel needs an address.
 */
export class Storage {
  /** It is the copy of an array that the program holds, which would not see a write. */
  isReadOnly = false;

  constructor(
    private readonly trace: Trace,
    readonly dtype: NumpyType,
    readonly shape: Shape,
    /** A value, a pointer, or nothing for `np.empty`. */
    private contents: Value | undefined,
  ) {
    checkSize(shape);
  }

  get isInMemory(): boolean {
    return this.contents?.type.kind === "pointer";
  }

  /** Its elements, while they are a value. */
  get value(): Value | undefined {
    return this.isInMemory ? undefined : this.contents;
  }

  /** The caller sees what is written to it. */
  get isArgument(): boolean {
    return this.isInMemory && this.contents?.op === undefined;
  }

  /** The pointer to its elements. From now on they live there. */
  memory(): Value {
    const { trace, contents, shape } = this;
    if (this.isInMemory) return contents as Value;
    return trace.outside(() => {
      const memory = trace.builder.value(array.Alloc, [], { shape }, pointerType(this.dtype.stored));
      this.contents = named(contents?.name, memory);
      if (contents) this.store(rowMajor(shapeOf(contents.type)), contents);
      return memory;
    });
  }

  read(layout: Layout): Value {
    const { builder, loop, ranges } = this.trace;
    if (loop) {
      if (layout.shape.length > 0) refuseArrayInLoop();
      const { value } = this;
      if (value?.type === this.dtype.ir && this.trace.isAtHand(value)) return value;
      return this.decode(builder.value(tt.Load, [this.address(layout)]));
    }
    const whole = this.whole();
    if (isWhole(layout, this.shape) && sameShape(layout.shape, shapeOf(whole.type))) return whole;
    const operands = [whole, ...layout.lookups.map(({ index }) => index)];
    const view = builder.value(array.View, operands, indexMapOf(layout), tileType(layout.shape, this.dtype.ir));
    const range = this.dtype.kind === "i" && ranges.of(whole);
    if (range) ranges.narrow(view, range);
    return view;
  }

  /** `value` has the layout's shape. */
  write(layout: Layout, value: Value): void {
    const { builder, loop } = this.trace;
    this.expectWritable();
    if (loop) builder.op(tt.Store, [this.address(layout), this.encode(value)]);
    else if (isWhole(layout, this.shape) && !this.isArgument) this.contents = value;
    else this.store(layout, value);
  }

  expectWritable(): void {
    if (this.isReadOnly) fail("a global array cannot be changed, or given to a kernel", "pass it as an argument");
  }

  /** Of one element, or of the first of a view. Each index must be at hand where the builder stands. */
  address({ offset, lookups }: Layout): Value {
    const { builder } = this.trace;
    const terms = lookups.map(({ index, stride }) => builder.mul(this.atHand(index), stride));
    const place = terms.reduce((sum, term) => builder.add(sum, term), builder.int(offset));
    return builder.value(tt.AddPtr, [this.memory(), place]);
  }

  private atHand(index: Value): Value {
    return new Storage(this.trace, int32, [], index).read(rowMajor([]));
  }

  private whole(): Value {
    const { builder, loaded } = this.trace;
    if (!this.contents) return builder.constant(0, tileType(this.shape, this.dtype.ir));
    if (this.value) return this.value;
    const load = (memory: Value): Value =>
      named(memory.name, builder.value(array.Load, [memory], {}, tileType(this.shape, this.dtype.stored)));
    const value = loaded.get(this) ?? this.decode(load(this.contents));
    loaded.set(this, value);
    return value;
  }

  private store(layout: Layout, value: Value): void {
    if (elementCount(layout.shape) === 0) return;
    const { builder, loaded } = this.trace;
    const operands = [this.memory(), this.encode(value), ...layout.lookups.map(({ index }) => index)];
    builder.op(array.Store, operands, indexMapOf(layout));
    loaded.clear();
  }

  encode(value: Value): Value {
    return this.trace.builder.cast(arith.ExtUI, value, this.dtype.stored);
  }

  private decode(value: Value): Value {
    return this.dtype.kind === "b" ? this.trace.builder.compare("ne", value, 0) : value;
  }
}

export function refuseArrayInLoop(): never {
  const help = "index every axis and loop with range, or do this before or after the forall";
  return fail("an operation on a whole array is not supported inside forall, whose body is scalar", help);
}
