/** Tensor descriptors and block pointers. The front end makes neither, and they are expanded as soon as they are read. */
import {
  anyInt,
  anyPointer,
  anyTensor,
  demand,
  demandType,
  intAttr,
  intLike,
  listOf,
  maybe,
  oneOf,
  typeThat,
  variadic,
} from "../../constraints.js";
import type { Value } from "../../core.js";
import { defineOp } from "../../definition.js";
import { descriptorAccessSyntax, listsSyntax } from "../../text/descriptor-syntax.js";
import {
  describedTile,
  elementCount,
  elementOf,
  shapeOf,
  type TensorType,
  type Type,
  tensorType,
} from "../../types.js";
import { pointeeOf } from "./memory.js";

export const isBlockPointer = (type: Type): boolean => type.kind === "opaque" && type.name === "tt.ptr";

const anyDescriptor = typeThat("a descriptor", (type) => describedTile(type) !== undefined && !isBlockPointer(type));
const blockPointer = typeThat("a block pointer", isBlockPointer);
const tileOf = (type: Type): TensorType => describedTile(type) as TensorType;

/** The value of `padding` that fills with NaN instead of zero. */
export const PAD_WITH_NAN = 2;

function demandPerAxis(lists: number, items: readonly Value[], type: Type): void {
  const wanted = lists * tileOf(type).shape.length;
  demand(items.length === wanted, `its axes need ${wanted} integers, not ${items.length}`);
}

function demandArray(lists: number): (op: { operands: readonly Value[]; result: Value }) => void {
  return ({ operands: [base, ...items], result }) => {
    demandPerAxis(lists, items, result.type);
    demandType(pointeeOf(base.type), tileOf(result.type).element, "the element type");
  };
}

export const MakeDescriptor = defineOp({
  name: "tt.make_tensor_descriptor",
  summary: "Describes an array by its sizes and strides, to be moved in tiles of one shape.",
  traits: ["pure"],
  operands: { base: anyPointer, sizesThenStrides: variadic(anyInt) },
  attrs: { padding: maybe(intAttr) },
  result: anyDescriptor,
  syntax: listsSyntax(2, ["tt.ptr", "tt.tensordesc"]),
  verify: demandArray(2),
});

/** The tile may lack axes of size 1 that the descriptor has. */
function demandTileAt(descriptor: Value, offsets: readonly Value[], { type }: Value): void {
  const { shape, element } = tileOf(descriptor.type);
  const fits = elementCount(shapeOf(type)) === elementCount(shape);
  demandType(type, tensorType(fits ? shapeOf(type) : shape, element), "the tile");
  demandPerAxis(1, offsets, descriptor.type);
}

export const DescriptorLoad = defineOp({
  name: "tt.descriptor_load",
  summary: "Reads the tile at some offsets, padded where it lies outside the array.",
  traits: ["reads"],
  operands: { descriptor: anyDescriptor, offsets: variadic(anyInt) },
  result: anyTensor,
  syntax: descriptorAccessSyntax,
  verify: ({ operands: [descriptor, ...offsets], result }) => demandTileAt(descriptor, offsets, result),
});

const WRITE = {
  traits: ["writes"],
  operands: { descriptor: anyDescriptor, tile: anyTensor, offsets: variadic(anyInt) },
  syntax: descriptorAccessSyntax,
  verify: ({ operands: [descriptor, tile, ...offsets] }: { operands: readonly Value[] }): void =>
    demandTileAt(descriptor, offsets, tile),
} as const;

export const DescriptorStore = defineOp({
  ...WRITE,
  name: "tt.descriptor_store",
  summary: "Writes the part of a tile that lies inside the array.",
});

export const DescriptorReduce = defineOp({
  ...WRITE,
  name: "tt.descriptor_reduce",
  summary: "Combines the part of a tile that lies inside the array into it, atomically.",
  attrs: { kind: oneOf("add", "min", "max", "and", "or", "xor") },
  verify(op) {
    WRITE.verify(op);
    const { kind } = op.attrs;
    demand(
      elementOf(op.named.tile.type).kind !== "float" || ["add", "min", "max"].includes(kind),
      `floats have no ${kind}`,
    );
  },
});

function demandRows(descriptor: Value, rows: Value, tile: Value): void {
  const { shape, element } = tileOf(descriptor.type);
  demand(shape.length === 2 && shapeOf(rows.type).length === 1, "the descriptor needs two axes, and the rows one");
  demandType(tile.type, tensorType([...shapeOf(rows.type), shape[1]], element), "the tile");
}

export const DescriptorGather = defineOp({
  name: "tt.descriptor_gather",
  summary: "Reads any rows, from one column on.",
  traits: ["reads"],
  operands: { descriptor: anyDescriptor, rows: intLike, column: anyInt },
  result: anyTensor,
  syntax: "$0\\[$1, $2\\] attrs : signature",
  verify: ({ operands: [descriptor, rows], result }) => demandRows(descriptor, rows, result),
});

export const DescriptorScatter = defineOp({
  name: "tt.descriptor_scatter",
  summary: "Writes any rows, from one column on.",
  traits: ["writes"],
  operands: { descriptor: anyDescriptor, rows: intLike, column: anyInt, tile: anyTensor },
  syntax: "$0\\[$1, $2\\], $3 attrs : type($0), type($1), type($2), type($3)",
  verify: ({ operands: [descriptor, rows, , tile] }) => demandRows(descriptor, rows, tile),
});

export const MakeBlockPointer = defineOp({
  name: "tt.make_tensor_ptr",
  summary: "Points to the tile at some offsets, in an array with these sizes and strides.",
  traits: ["pure"],
  operands: { base: anyPointer, sizesStridesAndOffsets: variadic(anyInt) },
  attrs: { order: listOf(intAttr) },
  result: blockPointer,
  syntax: listsSyntax(3, ["tt.ptr"]),
  verify: demandArray(3),
});

export const Advance = defineOp({
  name: "tt.advance",
  summary: "Adds to the offsets of a block pointer.",
  traits: ["pure"],
  operands: { pointer: blockPointer, steps: variadic(anyInt) },
  syntax: listsSyntax(1, ["tt.ptr"]),
  infer: ([pointer]) => pointer,
  verify: ({ operands: [pointer, ...steps] }) => demandPerAxis(1, steps, pointer.type),
});

export const BlockLoad = defineOp({
  name: "tt.block_load",
  summary: "Triton's tt.load of a block pointer. The axes in `boundaryCheck` are padded where they leave the array.",
  traits: ["reads"],
  operands: { pointer: blockPointer },
  attrs: { boundaryCheck: listOf(intAttr), padding: maybe(intAttr) },
  infer: ([pointer]) => tileOf(pointer),
});

export const BlockStore = defineOp({
  name: "tt.block_store",
  summary: "Triton's tt.store through a block pointer.",
  traits: ["writes"],
  operands: { pointer: blockPointer, tile: anyTensor },
  attrs: { boundaryCheck: listOf(intAttr) },
  verify: ({ operands: [pointer, tile] }) => demandType(tile.type, tileOf(pointer.type), "the tile"),
});
