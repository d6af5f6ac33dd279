/** Block pointers and tensor descriptors. Neither reaches the IR: each access becomes a tile of pointers and a mask. */
import { type Shape, sameShape, tt } from "../../ir/index.js";
import { applyBinary, select } from "../lower/arithmetic.js";
import { cast } from "../lower/casts.js";
import { BlockType, int32 } from "../lower/data-types.js";
import { expandDims, formatShape, toAxis, toInts, toShape } from "../lower/shapes.js";
import { Aggregate, typeText } from "../lower/structure.js";
import { Tile, toTile } from "../lower/tile.js";
import { method, Native, type NativeTable, natives } from "../python/calls.js";
import { describe, entry, fail, Instance, type PyValue, Sequence, toItems, tuple } from "../python/values.js";
import { atomic } from "./atomics.js";
import * as memory from "./memory.js";
import { choice } from "./tiles.js";

/** One integer scalar or Python int for each axis. */
function perAxis(value: PyValue, rank: number, role: string): PyValue[] {
  const items = value instanceof Sequence ? value.items : [value];
  if (items.length !== rank) fail(`the block has ${rank} axes, but ${role} has ${items.length} items`);
  const odd = items.find((item) =>
    item instanceof Tile ? !item.dtype.isInteger || item.shape.length > 0 : typeof item !== "bigint",
  );
  return odd === undefined ? items : fail(`${role} must hold integer scalars, but one is ${describe(odd)}`);
}

/** A block's view of an array. `parts` holds the base pointer, then the array's shape and strides, then any offsets. */
abstract class BlockAccess extends Aggregate {
  constructor(
    readonly parts: Sequence,
    readonly block: Shape,
  ) {
    super();
  }

  get base(): Tile {
    return this.parts.items[0] as Tile;
  }

  get blockType(): BlockType {
    return new BlockType(memory.pointeeOf(this.base), this.block);
  }

  override repr(): string {
    return `${this.description} to ${formatShape(this.block)} ${typeText(this.parts)}`;
  }

  toIndex(value: PyValue): Tile {
    return cast(toTile(this.base.builder, value), int32);
  }

  /** The indices along each axis of the block that starts at `offsets`. */
  indicesAt(offsets: PyValue): Tile[] {
    const { builder } = this.base;
    return perAxis(offsets, this.block.length, "offsets").map((offset, axis) => {
      const lanes = this.base.with(builder.value(tt.MakeRange, [], { start: 0, end: this.block[axis] }), int32);
      return applyBinary(builder, "+", this.toIndex(offset), lanes);
    });
  }

  /** The pointers at these indices, and the mask that keeps the `checked` axes within the array. */
  locate(indices: readonly Tile[], checked: readonly number[] = [...indices.keys()]): [Tile, Tile | undefined] {
    const { builder } = this.base;
    const [shape, strides] = this.parts.items.slice(1, 3).map(toItems);
    let pointers = this.base;
    let mask: Tile | undefined;
    for (const [axis, index] of indices.entries()) {
      const along = (tile: Tile): Tile =>
        indices.reduce((wider, _, other) => (other === axis ? wider : expandDims(wider, other)), tile);
      pointers = applyBinary(
        builder,
        "+",
        pointers,
        applyBinary(builder, "*", along(index), toTile(builder, strides[axis])),
      );
      if (!checked.includes(axis)) continue;
      const inside = applyBinary(
        builder,
        "&",
        applyBinary(builder, ">=", index, 0n),
        applyBinary(builder, "<", index, this.limit(shape[axis])),
      );
      mask = mask ? applyBinary(builder, "&", mask, along(inside)) : along(inside);
    }
    return [pointers, mask];
  }

  /** Indices are i32, so a wider size is clamped once, and the tile is compared in 32 bits. */
  private limit(size: PyValue): Tile {
    const tile = toTile(this.base.builder, size);
    if (tile.dtype.bits < 64) return this.toIndex(tile);
    const [, highest] = int32.range;
    return this.toIndex(select(applyBinary(tile.builder, "<", tile, highest), tile, highest));
  }

  protected read([pointers, mask]: [Tile, Tile | undefined], padding: PyValue): Tile {
    const padsWithNan = choice(padding, "padding_option", ["zero", "nan"]) === "nan";
    if (padsWithNan && this.blockType.element.kind !== "float") fail("an array of integers cannot be padded with NaN");
    return memory.load(pointers, mask, mask && toTile(pointers.builder, padsWithNan ? Number.NaN : 0n));
  }

  protected written(value: PyValue, shape = this.block): Tile {
    const tile = toTile(this.base.builder, value);
    if (tile.shape.length === 0 || sameShape(tile.shape, shape)) return tile;
    return fail(`a block of shape ${formatShape(shape)} cannot take ${tile.description}`);
  }
}

export class BlockPointer extends BlockAccess {
  readonly description = "a block pointer";

  with(parts: Sequence): BlockPointer {
    return new BlockPointer(parts, this.block);
  }

  override attribute(name: string): PyValue | undefined {
    if (name === "dtype" || name === "type")
      return new Instance("the type of a block pointer", { element_ty: this.blockType });
    if (name === "advance") return new Native(name, "offsets", (_, offsets) => this.advance(offsets));
    return name === "store"
      ? new Native(name, "value, boundary_check?", (_, value, checked) => this.store(value, checked))
      : undefined;
  }

  advance(steps: PyValue): BlockPointer {
    const offsets = toItems(this.parts.items[3]);
    const moved = perAxis(steps, offsets.length, "offsets").map((step, axis) =>
      applyBinary(this.base.builder, "+", offsets[axis], this.toIndex(step)),
    );
    return this.with(tuple(this.parts.items.with(3, tuple(moved))));
  }

  load(checked: PyValue, padding: PyValue): Tile {
    return this.read(this.access(checked), padding);
  }

  store(value: PyValue, checked: PyValue): null {
    const [pointers, mask] = this.access(checked);
    return memory.store(pointers, this.written(value), mask);
  }

  private access(checked: PyValue): [Tile, Tile | undefined] {
    const axes = toInts(checked ?? tuple([]), "an axis in boundary_check").map((axis) =>
      toAxis(BigInt(axis), this.block.length),
    );
    return this.locate(this.indicesAt(this.parts.items[3]), axes);
  }
}

/** The last of its parts is the padding option. */
export class TensorDescriptor extends BlockAccess {
  readonly description = "a tensor descriptor";

  with(parts: Sequence): TensorDescriptor {
    return new TensorDescriptor(parts, this.block);
  }

  override attribute(name: string): PyValue | undefined {
    const [, shape, strides] = this.parts.items;
    const { blockType } = this;
    const properties = {
      shape,
      strides,
      dtype: blockType.element,
      block_type: blockType,
      block_shape: tuple(this.block.map(BigInt)),
    };
    const operation = entry(DESCRIPTOR_METHODS, name);
    return operation ? method(operation, this) : entry(properties, name);
  }

  override attributeNames(): Iterable<string> {
    return Object.keys(DESCRIPTOR_METHODS);
  }

  /** Any rows, and a run of columns. */
  rowIndices(rows: PyValue, column: PyValue): Tile[] {
    const tile = this.toIndex(rows);
    if (this.block.length !== 2 || tile.shape.length !== 1)
      fail("gather and scatter need a 2-D descriptor and a 1-D tile of rows");
    return [tile, this.indicesAt(tuple([0n, column]))[1]];
  }

  load(indices: readonly Tile[]): Tile {
    return this.read(this.locate(indices), this.parts.items[3]);
  }

  write(indices: readonly Tile[], value: PyValue, how: (pointers: Tile, value: Tile, mask?: Tile) => unknown): null {
    const [pointers, mask] = this.locate(indices);
    how(pointers, this.written(value, pointers.shape), mask);
    return null;
  }
}

function toDescriptor(value: PyValue): TensorDescriptor {
  if (value instanceof TensorDescriptor) return value;
  const help = "pass the array itself, and make the descriptor in the kernel with tl.make_tensor_descriptor";
  return fail(`expected a tensor descriptor, but this is ${describe(value)}`, help);
}

function loadBlock(_: unknown, self: PyValue, offsets: PyValue): Tile {
  return toDescriptor(self).load(toDescriptor(self).indicesAt(offsets));
}

function writeBlock(how: Parameters<TensorDescriptor["write"]>[2]): NativeTable[string] {
  return (_, self, offsets, value) => toDescriptor(self).write(toDescriptor(self).indicesAt(offsets), value, how);
}

const storeBlock = writeBlock((...access) => memory.store(...access));

const DESCRIPTOR_METHODS = natives("descriptor.", {
  "load(self, offsets)": loadBlock,
  "store(self, offsets, value)": storeBlock,
  "gather(self, x_offsets, y_offset)": (_, self, rows, column) =>
    toDescriptor(self).load(toDescriptor(self).rowIndices(rows, column)),
  "scatter(self, value, x_offsets, y_offset)": (_, self, value, rows, column) =>
    toDescriptor(self).write(toDescriptor(self).rowIndices(rows, column), value, memory.store),
  ...Object.fromEntries(
    (["add", "max", "min", "and", "or", "xor"] as const).map((name) => [
      `atomic_${name}(self, offsets, value)`,
      writeBlock((...access) => atomic(name, ...access)),
    ]),
  ),
});

/** Constants become scalars, so that a loop or a branch may put another block pointer in the same variable. */
function arrayParts(base: PyValue, shape: PyValue, strides: PyValue, block: Shape): PyValue[] {
  const pointer = memory.toPointer(base);
  if (pointer.shape.length > 0) fail(`the base must be a single pointer, but is ${pointer.description}`);
  const scalars = (value: PyValue, role: string): PyValue =>
    tuple(perAxis(value, block.length, role).map((item) => toTile(pointer.builder, item)));
  return [pointer, scalars(shape, "shape"), scalars(strides, "strides")];
}

export const BLOCK_FUNCTIONS: NativeTable = {
  "make_block_ptr(base, shape, strides, offsets, block_shape, order?)": (
    _,
    base,
    shape,
    strides,
    offsets,
    blockShape,
  ) => {
    const block = toShape(blockShape);
    const parts = arrayParts(base, shape, strides, block);
    const { builder } = memory.toPointer(base);
    const start = perAxis(offsets, block.length, "offsets").map((offset) => cast(toTile(builder, offset), int32));
    return new BlockPointer(tuple([...parts, tuple(start)]), block);
  },
  "advance(base, offsets)": (_, base, offsets) =>
    base instanceof BlockPointer
      ? base.advance(offsets)
      : fail(`expected a block pointer, but this is ${describe(base)}`),
  "make_tensor_descriptor(base, shape, strides, block_shape, padding_option?)": (
    _,
    base,
    shape,
    strides,
    blockShape,
    padding,
  ) => {
    const block = toShape(blockShape);
    return new TensorDescriptor(tuple([...arrayParts(base, shape, strides, block), padding]), block);
  },
  "load_tensor_descriptor(desc, offsets)": loadBlock,
  "store_tensor_descriptor(desc, offsets, value)": storeBlock,
};
