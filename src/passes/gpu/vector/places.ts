// Where one thread's part of an access lies, and which of it the mask leaves on.

import { splitMask } from "../../../analysis/index.js";
import {
  arith,
  type Builder,
  byteSize,
  elementOf,
  gpu,
  i1,
  i8,
  type Op,
  type ScalarType,
  shapeOf,
  type TypedBinding,
  type Value,
  view,
} from "../../../ir/index.js";
import {
  type BitMap,
  combinations,
  coordinate,
  type Layout,
  layoutOf,
  positionIn,
  scalarLayout,
  unbroadcasting,
  without,
} from "../bit-layout.js";
import { layoutOfAccess, type RunNotes } from "../runs.js";
import { bindingNumber } from "./assign-bindings.js";
import { laneOf, type Thread, threadOffset } from "./shares.js";

/** What the lowering of an access needs to know beyond its thread. */
export interface AccessContext extends Thread {
  readonly bindings: readonly TypedBinding[];
  /** A scalar gives a vector of one lane. */
  shareOf(value: Value): Value;
}

/** Builds the code for each number only the first time. */
function once(build: (number: number) => Value): (number: number) => Value {
  const built = new Map<number, Value>();
  return (number) => {
    if (!built.has(number)) built.set(number, build(number));
    return built.get(number) as Value;
  };
}

/** A thread's elements are numbered so that each run is consecutive. */
export class Places {
  readonly binding: TypedBinding & { readonly number: number };
  readonly bytes: number;
  /** The layout of the access's tiles, and the same with the bits of a run first and none that repeat an element. */
  readonly layout: Layout;
  readonly order: Layout;
  readonly runLength: number;
  /** Consecutive elements make up whole words, if their address turns out to be aligned. */
  readonly holdsWords: boolean;
  /** The mask is the same throughout each run. */
  readonly hasUniformRuns: boolean;
  /** Whether the whole tile is on, if a test of scalars can tell. */
  readonly isWhole: Value | undefined;
  private readonly builder: Builder;
  /** The index in the tile, less the thread's part, of each element. */
  private readonly elements: readonly number[];
  /** What is added to that index for each other lane that has the same address. */
  private readonly repeats: readonly number[];
  private readonly addresses: readonly Value[];
  private readonly coordinates: readonly BitMap[];
  /** The coordinates of the thread's first element. */
  private readonly corner: readonly Value[];
  private readonly mask: ReturnType<typeof splitMask> | undefined;

  constructor(
    private readonly context: AccessContext,
    private readonly access: Op,
  ) {
    const { builder, bindings, workgroup } = context;
    const accessed = view.viewOf(access);
    const { array, offset, strides } = view.partsOf(accessed);
    const shape = shapeOf(accessed.type);
    const number = bindingNumber(bindings, access);
    this.builder = builder;
    this.binding = { ...bindings[number], number };
    this.bytes = byteSize(elementOf(accessed.type));
    this.layout = shape.length > 0 ? layoutOfAccess(access) : scalarLayout(workgroup.threadBits);

    const notes = access.attrs as RunNotes;
    const { "gpu.run": run = [], "gpu.unaligned": neighbours = run, "gpu.repeats": repeats = [] } = notes;
    this.holdsWords = 2 ** neighbours.length * this.bytes >= 4;
    const registers = [...neighbours, ...without(this.layout.registers, [...neighbours, ...repeats])];
    this.order = { ...this.layout, registers };
    this.elements = combinations(registers);
    this.repeats = combinations(repeats);
    this.runLength = 2 ** run.length;
    this.hasUniformRuns = notes["gpu.ragged"] !== true;

    this.coordinates = shape.map((_, axis) => coordinate(shape, axis));
    this.corner = this.coordinates.map((along) => threadOffset(context, this.layout.threads.map(along)));
    const start = builder.value(gpu.Argument, [], { parameter: array.index, word: 0 });
    const base = builder.binary(arith.ShRUI, start, Math.log2(this.bytes));
    const own = this.corner.reduce((sum, place, axis) => builder.add(sum, builder.mul(place, strides[axis])), base);
    this.addresses = this.addressesFrom(builder.add(own, offset));

    const mask = view.maskOf(access);
    this.mask = mask && splitMask(mask);
    this.isWhole = this.mask?.hasRest
      ? undefined
      : (this.mask?.windows ?? [])
          .map(({ axis, low, high }) => builder.compare("eq", builder.sub(high, low), shape[axis]))
          .reduce((all, full) => builder.and(all, full), builder.bool(true));
  }

  get count(): number {
    return this.elements.length;
  }

  /** The first element of each run. */
  get runs(): number[] {
    return [...this.elements.keys()].filter((element) => element % this.runLength === 0);
  }

  /** The place in the binding, counted in elements, of the run that starts with this element. */
  address(element: number): Value {
    return this.addresses[element / this.runLength];
  }

  /** Builds the test of the mask for each element. One that is repeated is on if any of its lanes is. */
  testMask(): Value[] {
    const { builder, elements, runLength } = this;
    const isOn = once(this.laneTest());
    return elements.map((index, element) =>
      this.hasUniformRuns
        ? isOn(elements[element - (element % runLength)])
        : this.repeats.map((repeat) => isOn(index + repeat)).reduce((any, on) => builder.or(any, on)),
    );
  }

  private laneTest(): (index: number) => Value {
    const { builder, mask } = this;
    if (mask?.hasRest) return (index) => this.laneAt(view.maskOf(this.access) as Value, index);
    const windows = (mask?.windows ?? []).map(({ axis, low, high }) => {
      const [first, length] = [builder.sub(this.corner[axis], low), builder.sub(high, low)];
      const isInside = once((step) => builder.compare("ult", builder.add(first, step), length));
      return (index: number): Value => isInside(this.coordinates[axis](index));
    });
    return (index) => windows.reduce((all, isInside) => builder.and(isInside(index), all), builder.bool(true));
  }

  private addressesFrom(first: Value): Value[] {
    const { builder } = this;
    const accessed = view.viewOf(this.access);
    const { strides, indices } = view.partsOf(accessed);
    const steps = strides.map((stride) => once((place) => builder.mul(stride, place)));
    const maps = indices.map(({ type }) => unbroadcasting(shapeOf(accessed.type), shapeOf(type)));
    return this.runs.map((element) => {
      const index = this.elements[element];
      const gathered = indices.map((tile, turn) => this.laneAt(tile, maps[turn](index)));
      const terms = [...gathered, ...steps.map((step, axis) => step(this.coordinates[axis](index)))];
      return terms.reduce((sum, term) => builder.add(sum, term), first);
    });
  }

  private laneAt(tile: Value, index: number): Value {
    if (tile.type.kind !== "tensor") return tile;
    return laneOf(this.builder, this.context.shareOf(tile), positionIn(layoutOf(tile).registers, index));
  }

  /** The element of the binding in which an address lies, plus `further` words. */
  unitAt(address: Value, further = 0): Value {
    const { words } = this.binding;
    const unit = this.scaled(address, 4 * words);
    return further < words ? unit : this.builder.add(unit, Math.floor(further / words));
  }

  /** Which word of its unit that is, unless units are words. */
  wordAt(address: Value, further = 0): Value[] {
    const { words } = this.binding;
    return words === 1 ? [] : [this.builder.and(this.builder.add(this.scaled(address, 4), further), words - 1)];
  }

  /** Where an element of less than a word starts in its word, in bits. */
  shiftAt(address: Value): Value {
    return this.builder.mul(this.builder.and(address, 4 / this.bytes - 1), 8 * this.bytes);
  }

  private scaled(address: Value, unitBytes: number): Value {
    const shift = Math.log2(unitBytes / this.bytes);
    return shift === 0 ? address : this.builder.binary(shift < 0 ? arith.ShLI : arith.ShRUI, address, Math.abs(shift));
  }
}

/** With fewer runs than this, testing each costs no more than testing the tile. */
const RUNS_WORTH_A_TEST = 4;

/** A bool takes a byte. */
export const inMemory = (element: ScalarType): ScalarType => (element === i1 ? i8 : element);

/** A tile that is wholly on takes a path with no masks. `build` gets the test of the mask for each element. */
export function eitherPath(
  builder: Builder,
  places: Places,
  build: (isOn: readonly Value[]) => Value[],
): readonly Value[] {
  const { isWhole, runs, hasUniformRuns } = places;
  const masked = (): Value[] => build(places.testMask());
  if (!isWhole || (hasUniformRuns && runs.length < RUNS_WORTH_A_TEST)) return masked();
  return builder.ifElse(isWhole, () => build(Array(places.count).fill(builder.bool(true))), masked);
}
