/** Tiles in scratch memory. They are reached through views, just as the kernel's arrays are. */

import {
  Builder,
  byteSize,
  cpu,
  elementOf,
  named,
  pointerType,
  type ScalarType,
  type Shape,
  shapeOf,
  type Type,
  type Value,
  view,
  viewType,
} from "../../../ir/index.js";
import { CACHE_LINE_BYTES } from "../machine.js";
import { defaultVectorAxis } from "./axes.js";

/** From this length on, rows get a cache line of padding: a column of them would otherwise fall into few cache sets. */
const PADDED_ROW_BYTES = 256;

/** A strided place in a buffer. Offset and strides count elements. */
export interface Region {
  readonly array: Value;
  readonly element: ScalarType;
  readonly shape: Shape;
  readonly offset: number;
  readonly strides: readonly number[];
}

/** `dense` is row-major with no padding, so that it can be read in another shape. */
type Arrangement = "dense" | { readonly innerAxis: number | undefined };

/** A new buffer for a tile or a scalar. It is declared at the kernel's start, and lives while it is used. */
export function allocate(builder: Builder, type: Type, arrangement: Arrangement, name?: string): Region {
  const [shape, element] = [shapeOf(type), elementOf(type)];
  const { strides, length } = arrange(shape, byteSize(element), arrangement);
  return { array: declare(builder, element, length, { name }), element, shape, offset: 0, strides };
}

/** A buffer that the next program of the batch finds as it was left. Its first axis counts tiles or scalars of the type. */
export function allocateLasting(
  builder: Builder,
  count: number,
  type: Type,
  arrangement: Arrangement,
  name?: string,
): Region {
  const [shape, element] = [shapeOf(type), elementOf(type)];
  const { strides, length } = arrange(shape, byteSize(element), arrangement);
  const array = declare(builder, element, count * length, { name, lasts: true });
  return { array, element, shape: [count, ...shape], offset: 0, strides: [length, ...strides] };
}

function declare(
  { block }: Builder,
  element: ScalarType,
  length: number,
  { name, lasts }: { name?: string; lasts?: true },
): Value {
  let entry = block;
  while (entry.parent?.parent && entry.parent.block) entry = entry.parent.block;
  const attrs = { bytes: length * byteSize(element), lasts };
  return named(
    name && `${name}_buffer`,
    Builder.atStart(entry).op(cpu.Buffer, [], attrs, [pointerType(element)]).result,
  );
}

function arrange(shape: Shape, bytes: number, arrangement: Arrangement): { strides: number[]; length: number } {
  const last = shape.length - 1;
  const inner = arrangement === "dense" ? last : (arrangement.innerAxis ?? defaultVectorAxis(shape) ?? last);
  const strides = shape.map(() => 1);
  let length = shape[inner] ?? 1;
  const hasRows = shape.some((size, axis) => axis !== inner && size > 1);
  if (arrangement !== "dense" && hasRows && length * bytes >= PADDED_ROW_BYTES) length += CACHE_LINE_BYTES / bytes;
  for (let axis = last; axis >= 0; axis--) {
    if (axis === inner) continue;
    strides[axis] = length;
    length *= shape[axis];
  }
  return { strides, length };
}

export function viewOf(builder: Builder, region: Region, indices: readonly Value[] = []): Value {
  const terms = [region.offset, ...region.strides].map((term) => builder.int(term));
  return builder.value(view.Make, [region.array, ...terms, ...indices], {}, viewType(region.shape, region.element));
}

/** The view of one position along the first axis, which is known only at run time. */
export function entryOf(builder: Builder, { array, element, shape, offset, strides }: Region, position: Value): Value {
  const first = builder.add(builder.mul(position, strides[0]), offset);
  const terms = strides.slice(1).map((stride) => builder.int(stride));
  return builder.value(view.Make, [array, first, ...terms], {}, viewType(shape.slice(1), element));
}

export function read(builder: Builder, region: Region): Value {
  return builder.value(view.Load, [viewOf(builder, region)]);
}

export function write(builder: Builder, region: Region, tile: Value): void {
  builder.op(view.Store, [viewOf(builder, region), tile]);
}

/** The region's elements at one position along an axis, which is dropped. */
export function sliceOf(region: Region, axis: number, position: number): Region {
  const { shape, offset, strides } = region;
  return {
    ...region,
    shape: shape.toSpliced(axis, 1),
    offset: offset + position * strides[axis],
    strides: strides.toSpliced(axis, 1),
  };
}

/** The region with a new axis, along which it repeats. */
export function repeated(region: Region, axis: number, size: number): Region {
  return { ...region, shape: region.shape.toSpliced(axis, 0, size), strides: region.strides.toSpliced(axis, 0, 0) };
}

export function reversed(region: Region, axis: number): Region {
  const { shape, offset, strides } = region;
  return { ...region, offset: offset + (shape[axis] - 1) * strides[axis], strides: strides.with(axis, -strides[axis]) };
}
