/** Triton keeps these ops in its IR for GPUs that have a copy engine. They are expanded as soon as they are read. */
import {
  anyInt,
  anyPointer,
  anyTensor,
  demand,
  demandType,
  intAttr,
  maybe,
  oneOf,
  typeThat,
  variadic,
} from "../../constraints.js";
import type { Value } from "../../core.js";
import { defineOp } from "../../definition.js";
import { descriptorAccessSyntax, makeDescriptorSyntax } from "../../text/descriptor-syntax.js";
import { describedTile, type PointerType, shapeOf, type TensorType } from "../../types.js";

const anyDescriptor = typeThat("a descriptor", (type) => describedTile(type) !== undefined);

/** The value of `padding` that fills with NaN instead of zero. */
export const PAD_WITH_NAN = 2;

export const MakeDescriptor = defineOp({
  name: "tt.make_tensor_descriptor",
  summary: "Describes an array by its sizes and strides, to be moved in tiles of one shape.",
  traits: ["pure"],
  operands: { base: anyPointer, sizesThenStrides: variadic(anyInt) },
  attrs: { padding: maybe(intAttr) },
  result: anyDescriptor,
  syntax: makeDescriptorSyntax,
  verify({ operands: [base, ...extents], result }) {
    const { shape, element } = describedTile(result.type) as TensorType;
    demand(extents.length === 2 * shape.length, "each axis needs a size and a stride");
    demandType((base.type as PointerType).pointee, element, "the element type");
  },
});

function demandTileAt(descriptor: Value, offsets: readonly Value[], tile: Value): void {
  demandType(tile.type, describedTile(descriptor.type) as TensorType, "the tile");
  demand(offsets.length === shapeOf(tile.type).length, "each axis needs an offset");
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
});
