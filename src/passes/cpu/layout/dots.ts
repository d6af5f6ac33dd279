/** `tt.dot` packs its operands into buffers, in the type of the arithmetic, and accumulates in a third. */

import {
  arith,
  Builder,
  cpu,
  elementOf,
  f32,
  f64,
  i16,
  i32,
  i64,
  numberOf,
  type Op,
  type ScalarType,
  shapeOf,
  tt,
  type Value,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { allocate, type Region, read, viewOf, write } from "./buffers.js";
import type { Destinations } from "./destinations.js";
import type { Extents } from "./extents.js";

export function bufferizeDot(op: Op, builder: Builder, destinations: Destinations, extents: Extents = {}): Value[] {
  const [a, b, accumulator] = op.operands;
  const result = elementOf(op.result.type);
  const element = arithmeticType([a, b, accumulator].map(({ type }) => elementOf(type)));
  const last = shapeOf(a.type).length - 1;
  const [depth, columns] = shapeOf(b.type).slice(-2);
  const rows = shapeOf(a.type)[last - 1];
  const pairs =
    element === i32 && depth > 1 && columns >= LANES && [a, b].every(({ type }) => elementOf(type).bits <= 16);

  // The kernel reads `a` element by element, so it takes it in any order.
  const packings = [
    { tile: a, depthAxis: last, innerAxis: destinations.preferredAxis(a) },
    { tile: b, depthAxis: last - 1, innerAxis: last },
  ];
  const packed = packings.map((packing) => {
    // An operand from outside a loop is packed outside it.
    const packer = packing.tile.block === op.block ? builder : Builder.following(packing.tile);
    if (pairs) return packPairs(packer, packing, destinations);
    return store(packer, convert(packer, packing.tile, element), packing.innerAxis, packing.tile.name);
  });

  const accumulates = numberOf(accumulator) !== 0;
  const initial = convert(builder, accumulator, element);
  const wanted = destinations.wanted(op.result);
  const fits = wanted?.element === element && wanted.strides[last] === 1;
  const sums = fits ? wanted : allocate(builder, initial.type, { innerAxis: last }, op.result.name);
  if (accumulates) destinations.deliver(builder, sums, initial);
  const views = [...packed, sums].map((region) => viewOf(builder, region));
  const summed = builder.binary(arith.MaxSI, extents.depth ?? depth, 1);
  const steps = pairs ? builder.binary(arith.ShRUI, builder.add(summed, 1), 1) : summed;
  const sizes = [extents.rows ?? builder.int(rows), extents.columns ?? builder.int(columns), steps];
  builder.op(cpu.Matmul, [...views, ...sizes], { accumulates, pairs: pairs || undefined });
  return [convert(builder, read(builder, sums), result)];
}

function arithmeticType(elements: readonly ScalarType[]): ScalarType {
  const isWide = elements.some(({ bits }) => bits === 64);
  if (elements[0].kind === "float") return isWide ? f64 : f32;
  return isWide ? i64 : i32;
}

function convert(builder: Builder, tile: Value, element: ScalarType): Value {
  const source = elementOf(tile.type);
  const widens = element.bits > source.bits;
  if (element.kind === "int") return builder.cast(widens ? arith.ExtSI : arith.TruncI, tile, element);
  if (Math.min(source.bits, element.bits) === 8) return builder.cast(tt.FpToFp, tile, element);
  return builder.cast(widens ? arith.ExtF : arith.TruncF, tile, element);
}

function store(builder: Builder, tile: Value, innerAxis: number | undefined, name?: string): Region {
  const region = allocate(builder, tile.type, { innerAxis }, name);
  write(builder, region, tile);
  return region;
}

interface Packing {
  readonly tile: Value;
  readonly depthAxis: number;
  readonly innerAxis: number | undefined;
}

/** A buffer of i32, each of which holds two i16 that are neighbours along the axis that is summed. */
function packPairs(builder: Builder, { tile, depthAxis, innerAxis }: Packing, destinations: Destinations): Region {
  const halves = store(builder, convert(builder, tile, i16), destinations.preferredAxis(tile), tile.name);
  const shape = halves.shape.with(depthAxis, halves.shape[depthAxis] / 2);
  const step = halves.strides[depthAxis];
  if (step === 1) {
    const strides = halves.strides.map((stride, axis) => (axis === depthAxis ? 1 : stride >> 1));
    const words: Region = { ...halves, element: i32, shape, strides };
    return innerAxis === undefined || innerAxis === depthAxis ? words : store(builder, read(builder, words), innerAxis);
  }
  const strides = halves.strides.with(depthAxis, 2 * step);
  const [even, odd] = [0, step].map((offset) =>
    builder.cast(arith.ExtUI, read(builder, { ...halves, shape, offset, strides }), i32),
  );
  return store(builder, builder.or(even, builder.binary(arith.ShLI, odd, 16)), innerAxis);
}
