/** Fills one `cpu.nest`. Every tile in it gets the nest's rank, so transposes and new axes show only in views. */

import {
  Builder,
  cpu,
  elementOf,
  type Op,
  type OpOf,
  type Shape,
  shapeOf,
  type Type,
  tensorType,
  tt,
  type Value,
  view,
  viewType,
} from "../../../ir/index.js";
import { isLanewise } from "../combiners.js";
import { isAtomic, isFold } from "./accesses.js";
import { contiguousAxis, defaultVectorAxis } from "./axes.js";
import { allocate, type Region, read, write } from "./buffers.js";
import { aligned, type Placed, PlacedMap, placedOperands } from "./cone.js";

/** For each result of a sink, the nest that computes it, and its buffer once another nest has asked for it. */
export type Outputs = Map<Value, { readonly nest: NestBuilder; region?: Region }>;

export const shapeOfSink = (sink: Op): Shape => shapeOf(sink.operands[0].type);

export class NestBuilder {
  /** Known once the nest is finished. */
  vectorAxis: number | undefined;
  readonly #nest: OpOf<typeof cpu.Nest>;
  readonly #shape: Shape;
  readonly #builder: Builder;
  readonly #copies = new PlacedMap<Value>();

  constructor(
    firstSink: Op,
    private readonly outputs: Outputs,
  ) {
    const outer = Builder.before(firstSink);
    const body = outer.region([], () => []);
    this.#shape = shapeOfSink(firstSink);
    this.#nest = outer.op(cpu.Nest, [], { shape: this.#shape, order: [...this.#shape.keys()] }, [], [body]);
    this.#builder = Builder.before(body.terminator);
  }

  add(sink: Op, cone: readonly Placed[]): void {
    this.#nest.moveBefore(sink);
    for (const placed of cone) if (!this.#copies.get(placed)) this.#copies.set(placed, this.#copy(placed));
    const operands = sink.operands.map((operand) => this.#copyOf(aligned(operand)));
    const mapping = new Map(sink.operands.map((operand, index) => [operand, operands[index]]));
    const results = sink.is(cpu.Hold) ? operands : this.#builder.clone(sink, mapping).results;
    sink.results.forEach((result, index) => {
      this.#copies.set(aligned(result), results[index]);
      this.outputs.set(result, { nest: this });
    });
  }

  /** Settles the loop order, and writes it into the type of each tile. */
  finish(bestAxis: number | undefined): void {
    const shape = this.#shape;
    const folds = this.#nest.regions[0].ops.filter(isFold);
    const hasVectorCode = folds.every(({ regions: [combiner] }) => isLanewise(combiner));
    this.vectorAxis = hasVectorCode ? (bestAxis ?? defaultVectorAxis(shape)) : undefined;
    const transposedAxis = this.#transposedAxis();
    const inner = [transposedAxis, this.vectorAxis].filter((axis) => axis !== undefined);
    const order = [...[...shape.keys()].filter((axis) => !inner.includes(axis)), ...inner];
    const vectorized = this.vectorAxis !== undefined || undefined;
    this.#nest.attrs = { shape, order, vectorized, transposing: transposedAxis !== undefined || undefined };
    for (const { results } of this.#nest.regions[0].ops) {
      for (const result of results) {
        const { type } = result;
        if (type.kind !== "tensor" || type.shape.length !== shape.length || isLeaf(result.op)) continue;
        result.type = tensorType(type.shape, type.element, { order, vectorAxis: this.vectorAxis });
      }
    }
  }

  /** The axis along which a load is contiguous, if that is not the vector axis. */
  #transposedAxis(): number | undefined {
    const { ops } = this.#nest.regions[0];
    if (ops.some((op) => isFold(op) || isAtomic(op))) return undefined;
    return ops
      .filter((op) => op.is(view.Load) && shapeOf(op.result.type)[this.vectorAxis ?? -1] > 1)
      .map((load) => contiguousAxis(view.viewOf(load)))
      .find((axis) => axis !== undefined && axis !== this.vectorAxis);
  }

  /** Makes this finished nest write one of its results to a buffer. */
  #keep(result: Value): Region {
    const region = allocate(this.#builder, result.type, { innerAxis: this.vectorAxis }, result.name);
    this.#builder.location = result.op?.location;
    write(this.#builder, region, this.#copyOf(aligned(result)));
    return region;
  }

  #copyOf(placed: Placed): Value {
    return this.#copies.get(placed) ?? placed.value;
  }

  #copy({ value, axes }: Placed): Value {
    const op = value.op as Op;
    const builder = this.#builder;
    const arranged = <T>(items: readonly T[], filler: T): T[] =>
      this.#shape.map((_, axis) => items[axes.indexOf(axis)] ?? filler);
    const shape = arranged(shapeOf(value.type), 1);
    const type = (value.type.kind === "view" ? viewType : tensorType)(shape, elementOf(value.type));
    builder.location = op.location;

    const output = this.outputs.get(value);
    if (output) {
      output.region ??= output.nest.#keep(value);
      return withNameOf(value, read(builder, { ...output.region, shape, strides: arranged(output.region.strides, 0) }));
    }
    const operands = placedOperands(op, axes).map((operand) => this.#copyOf(operand));
    if (isLeaf(op)) return builder.value(tt.Reshape, [builder.clone(op).result], {}, type);
    if (op.is(tt.Broadcast)) return builder.value(tt.Broadcast, operands, {}, type);
    if (op.has("rearranges") && !op.is(tt.Splat)) return operands[0];
    if (!op.is(view.Make)) return withNameOf(value, this.#rebuild(op, operands, type));
    const [array, offset, ...terms] = operands;
    const strides = arranged(terms, undefined).map((stride) => stride ?? builder.int(0));
    return this.#rebuild(op, [array, offset, ...strides, ...terms.slice(axes.length)], type);
  }

  #rebuild(op: Op, operands: readonly Value[], type: Type): Value {
    return this.#builder.op(op.def, operands, op.attrs, [type]).result;
  }
}

/** Ranges and windows have one axis. In a nest of higher rank, a reshape says which one it is. */
export function isLeaf(op: Op | undefined): boolean {
  return op?.def === tt.MakeRange || op?.def === view.Window;
}

function withNameOf(original: Value, copy: Value): Value {
  copy.name = original.name;
  return copy;
}
