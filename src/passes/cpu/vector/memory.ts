/** Loads and stores at byte addresses. WebAssembly has no masked ones, no gather and no scatter. */

import {
  arith,
  type Builder,
  byteSize,
  cpu,
  elementOf,
  i1,
  i8,
  i32,
  numberOf,
  pointerType,
  type ScalarType,
  type Type,
  tt,
  type Value,
  vector,
  vectorType,
  view,
  withElement,
} from "../../../ir/index.js";
import { range } from "../loops.js";
import { LANES } from "../machine.js";

export const EACH_LANE: readonly number[] = range(LANES);

export function addressOf(builder: Builder, array: Value): Value {
  const integer = array.definedBy(tt.IntToPtr)?.named.source;
  return integer ? builder.cast(arith.TruncI, integer, i32) : builder.value(cpu.Address, [array]);
}

/** The byte address of a view's lane, with no regard to its index tiles. */
export function addressIn(builder: Builder, place: Value, position: readonly Value[]): Value {
  const { array, offset, strides } = view.partsOf(place);
  const element = position.reduce((sum, index, axis) => builder.add(sum, builder.mul(index, strides[axis])), offset);
  return builder.add(addressOf(builder, array), builder.mul(element, byteSize(elementOf(place.type))));
}

/** The byte address of each lane: `address + offset + step * lane * bytes`, and then `scattered` if there is that. */
export interface Lanes {
  readonly address: Value;
  readonly offset: number;
  /** In elements. */
  readonly step: Value;
  readonly scattered?: Value;
  /** Scattered lanes are worth a test of whether they are adjacent after all. */
  readonly mayBeAdjacent?: boolean;
}

/** A bool is a byte in memory, and any byte but zero is true. */
function reading(builder: Builder, type: Type, read: (stored: Type, bytes: number) => Value): Value {
  const element = elementOf(type);
  return element === i1 ? builder.compare("ne", read(withElement(type, i8), 1), 0) : read(type, byteSize(element));
}

function storable(builder: Builder, value: Value): { stored: Value; bytes: number } {
  const element = elementOf(value.type);
  return { stored: element === i1 ? builder.cast(arith.ExtUI, value, i8) : value, bytes: byteSize(element) };
}

export function load(builder: Builder, type: Type, address: Value, offset = 0): Value {
  return reading(builder, type, (stored, bytes) =>
    builder.value(cpu.Load, [address], { bytes, offset: offset || undefined }, stored),
  );
}

export function store(builder: Builder, value: Value, address: Value, offset = 0): void {
  const { stored, bytes } = storable(builder, value);
  builder.op(cpu.Store, [stored, address], { bytes, offset: offset || undefined });
}

/** Runs `access` if the scalar mask is on, or if there is none. */
export function ifOn(
  builder: Builder,
  mask: Value | undefined,
  access: () => Value[],
  otherwise: () => Value[] = () => [],
): Value {
  return (mask ? builder.ifElse(mask, access, otherwise) : access())[0];
}

export function loadScalar(builder: Builder, element: ScalarType, address: Value, mask?: Value, other?: Value): Value {
  return ifOn(
    builder,
    mask,
    () => [load(builder, element, address)],
    () => [other ?? builder.constant(0, element)],
  );
}

export function storeScalar(builder: Builder, value: Value, address: Value, mask?: Value): void {
  ifOn(builder, mask, () => {
    store(builder, value, address);
    return [];
  });
}

export const isContiguous = ({ step, scattered }: Lanes): boolean => !scattered && numberOf(step) === 1;

/** The mask is a scalar if it is the same in every lane. */
export function loadLanes(builder: Builder, element: ScalarType, lanes: Lanes, mask?: Value, other?: Value): Value {
  const fallback = (): Value => other ?? builder.constant(0, vectorType(LANES, element));
  if (mask?.type.kind === "vector") return builder.select(mask, loadAtLeast(builder, element, lanes, mask), fallback());
  return ifOn(
    builder,
    mask,
    () => [loadAtLeast(builder, element, lanes)],
    () => [fallback()],
  );
}

/** The highest address from which `bytes` can be read. */
export function lastStart(builder: Builder, bytes: number): Value {
  return builder.sub(builder.value(cpu.MemoryBytes, []), bytes);
}

/** Lanes this many elements apart are read by whole vectors and a shuffle. */
const SHUFFLED_STEPS: readonly (number | undefined)[] = [1, -1, 2];

/**
 * Reads the lanes that are on, and anything into the others. Only an address beyond the memory traps, so neighbouring
 * elements are read together whether they are wanted or not.
 */
function loadAtLeast(builder: Builder, element: ScalarType, lanes: Lanes, mask?: Value): Value {
  const [type, bytes] = [vectorType(LANES, element), byteSize(element)];
  const gather = (): Value[] => {
    const on = lanesOn(mask);
    const addresses = addressesOf(builder, element, lanes, on ? undefined : mask).map((address, lane, all) =>
      !on || on.includes(lane) ? address : all[on[0]],
    );
    return [reading(builder, type, (stored) => builder.value(cpu.Gather, addresses, { bytes }, stored))];
  };
  const fits = (first: Value, elements: number): Value =>
    mask ? builder.compare("ule", first, lastStart(builder, elements * bytes)) : builder.bool(true);
  if (lanes.scattered) {
    if (!lanes.mayBeAdjacent) return gather()[0];
    // Indices often turn out to be consecutive, as `minimum(i, n - 1)` mostly is, and testing for that is cheap.
    // The test leaves out the address, so that loads through the same indices share it.
    const spread = builder.add(lanes.scattered, ramp(builder, builder.int(0), builder.mul(lanes.step, bytes)));
    const start = builder.add(lanes.address, lanes.offset);
    const first = builder.add(start, builder.value(vector.Extract, [spread], { lane: 0 }));
    const isWhole = builder.and(areAdjacent(builder, spread, bytes), fits(first, LANES));
    return builder.ifElse(isWhole, () => [load(builder, type, first)], gather)[0];
  }
  const step = numberOf(lanes.step) as number;
  if (step === 0) {
    const address = builder.add(lanes.address, lanes.offset);
    return builder.splat(
      load(builder, element, mask ? builder.binary(arith.MinUI, address, lastStart(builder, bytes)) : address),
      type,
    );
  }
  if (!SHUFFLED_STEPS.includes(step)) return gather()[0];
  const [address, offset] =
    step < 0 ? [builder.add(lanes.address, lanes.offset - (LANES - 1) * bytes), 0] : [lanes.address, lanes.offset];
  const whole = (): Value[] => {
    const low = load(builder, type, address, offset);
    if (step === 1) return [low];
    if (step === -1) return [builder.value(vector.Shuffle, [low, low], { lanes: [3, 2, 1, 0] })];
    // The second load overlaps the first, so that neither reaches past the last lane.
    const high = load(builder, type, address, offset + (LANES - 1) * bytes);
    return [builder.value(vector.Shuffle, [low, high], { lanes: [0, 2, 5, 7] })];
  };
  return builder.ifElse(fits(address, offset / bytes + (LANES - 1) * Math.abs(step) + 1), whole, gather)[0];
}

function areAdjacent(builder: Builder, addresses: Value, bytes: number): Value {
  const first = builder.value(vector.Shuffle, [addresses, addresses], { lanes: [0, 0, 0, 0] });
  const distances = builder.constant(
    EACH_LANE.map((lane) => lane * bytes),
    addresses.type,
  );
  return builder.value(vector.AllTrue, [builder.compare("eq", builder.sub(addresses, first), distances)]);
}

export function storeLanes(builder: Builder, value: Value, lanes: Lanes, mask?: Value): void {
  const scatter = (on?: Value): Value[] => {
    const { stored, bytes } = storable(builder, value);
    builder.op(cpu.Scatter, [stored, ...addressesOf(builder, elementOf(value.type), lanes, on)], { bytes });
    return [];
  };
  const whole = (): Value[] => {
    if (!isContiguous(lanes)) return scatter();
    store(builder, value, lanes.address, lanes.offset);
    return [];
  };
  const on = lanesOn(mask);
  if (on) {
    const [values, addresses] = [lanesOf(builder, value), addressesOf(builder, elementOf(value.type), lanes)];
    for (const lane of on) store(builder, values[lane], addresses[lane]);
  } else if (mask?.type.kind !== "vector") ifOn(builder, mask, whole);
  else if (isContiguous(lanes)) builder.ifElse(builder.value(vector.AllTrue, [mask]), whole, () => scatter(mask));
  else scatter(mask);
}

/** Which lanes are on, if the mask is a constant with lanes of both kinds, as at the end of a row of known length. */
function lanesOn(mask: Value | undefined): number[] | undefined {
  const lanes = mask?.definedBy(arith.Constant)?.attrs.value;
  return typeof lanes === "object" ? EACH_LANE.filter((lane) => lanes[lane]) : undefined;
}

/** A lane that `mask` turns off gets the address of the spare slot, since its own may be wild. */
export function addressesOf(builder: Builder, element: ScalarType, lanes: Lanes, mask?: Value): Value[] {
  if (!mask && !lanes.scattered) {
    const [first, stride] = [builder.add(lanes.address, lanes.offset), builder.mul(lanes.step, byteSize(element))];
    return EACH_LANE.map((lane) => builder.add(first, builder.mul(stride, lane)));
  }
  const addresses = addressVector(builder, element, lanes);
  if (!mask) return lanesOf(builder, addresses);
  const spare = builder.value(cpu.Address, [builder.value(cpu.Scratch, [], { offset: 0 }, pointerType(i8))]);
  return lanesOf(builder, builder.select(mask, addresses, builder.splat(spare, addresses.type)));
}

function addressVector(builder: Builder, element: ScalarType, { address, offset, step, scattered }: Lanes): Value {
  const regular = ramp(builder, builder.add(address, offset), builder.mul(step, byteSize(element)));
  return scattered ? builder.add(regular, scattered) : regular;
}

/** The vector `first + step * lane`. */
export function ramp(builder: Builder, first: Value, step: Value): Value {
  const type = vectorType(LANES, elementOf(first.type));
  return builder.add(
    builder.splat(first, type),
    builder.mul(builder.splat(step, type), builder.constant(EACH_LANE, type)),
  );
}

/** A scalar stands for a vector that is filled with it. */
export function lanesOf(builder: Builder, value: Value): Value[] {
  return EACH_LANE.map((lane) =>
    value.type.kind === "vector" ? builder.value(vector.Extract, [value], { lane }) : value,
  );
}
