/** Builds the tile of any value of a fused group, at any of the indices at which its nest reads it. */
import {
  arith,
  array,
  type Builder,
  constantOf,
  elementOf,
  i32,
  type Op,
  type OpOf,
  shapeOf,
  tt,
  type Value,
} from "../../ir/index.js";
import type { Machine } from "./blocks.js";
import { combine, identityOf } from "./combiners.js";
import type { Draft } from "./draft.js";
import type { Atom, Index, Variable } from "./indices.js";
import { depthOf, type Evaluation, isTiledProduct, type Nest, type StoreOp } from "./nest.js";
import { scalar, type Tile, type Tiling } from "./tiling.js";

/** A store, with the index of the element that it takes and the place that it puts it. */
export interface Output {
  readonly op: StoreOp;
  readonly index: Index;
  readonly place: Index;
}

export class Emitter {
  private readonly builder: Builder;
  /** What has been computed, outside loops and in each loop that is open. */
  private readonly scopes = [new Map<string, Tile>()];
  private readonly evaluations = new Map<string, Evaluation>();

  constructor(
    private readonly draft: Draft,
    private readonly tiling: Tiling,
    private readonly nest: Nest,
    evaluations: ReadonlyMap<Op, readonly Evaluation[]>,
    private readonly machine: Machine,
  ) {
    this.builder = draft.builder;
    for (const [{ result }, taken] of evaluations)
      for (const evaluation of taken) this.evaluations.set(`${result.serial} ${evaluation.index.key}`, evaluation);
  }

  store({ op, index, place }: Output): void {
    const { builder, tiling, nest } = this;
    const rest = index.variables.filter((variable) => !nest.grid.includes(variable));
    this.loop(rest, [], () => {
      const value = this.element(op.named.value, index);
      builder.location = op.location;
      const operands = [this.pointers(op.named.memory, place), value];
      tiling.masked(operands, this.maskOf(index), (values) => builder.op(tt.Store, values));
      return [];
    });
  }

  element(value: Value, index: Index): Tile {
    const key = `${value.serial} ${index.key}`;
    return this.once(key, () => {
      const { builder } = this;
      const [evaluation, { location }] = [this.evaluations.get(key), builder];
      const constant = constantOf(value);
      if (constant !== undefined) return this.tiling.constant(constant, elementOf(value.type));
      if (!evaluation || !value.op) return scalar(this.draft.import(value));
      builder.location = value.op.location;
      const tile = this.compute(value.op, evaluation);
      tile.value.name ??= value.name;
      builder.location = location;
      return tile;
    });
  }

  private compute(op: Op, evaluation: Evaluation): Tile {
    const { builder, tiling } = this;
    const { index, reads } = evaluation;
    const operand = (at: number): Tile => this.element(op.operands[at], reads[at] as Index);
    if (op.is(array.Load)) {
      return tiling.masked([this.pointers(op.source, index)], this.maskOf(index), (values) =>
        builder.op(tt.Load, values),
      );
    }
    if (op.is(array.View)) return operand(0);
    if (op.is(array.Iota)) return this.position(index);
    if (op.is(array.Bound)) return this.bound(operand(0), op.attrs.size, index);
    if (op.is(array.Concat)) return this.concatenate(op, evaluation);
    if (op.is(array.Scan)) return this.scan(op.attrs.kind, operand(0), evaluation.along?.variable as Variable);
    if (op.is(array.Reduce)) return this.reduce(op, evaluation, op.attrs.kind, () => operand(0));
    if (isTiledProduct(op)) return this.multiply(op, evaluation, operand);
    if (depthOf(op) === undefined)
      return tiling.apply(
        op,
        op.operands.map((_, at) => operand(at)),
      );
    const widened = (value: Value): Value => builder.cast(arith.ExtF, value, elementOf(op.result.type));
    return this.reduce(op, evaluation, "add", () =>
      tiling.map([operand(0), operand(1)], (a, b) => builder.mul(widened(a), widened(b))),
    );
  }

  private bound(indices: Tile, size: number, index: Index): Tile {
    const { builder, tiling } = this;
    tiling.assert(tiling.compare("ult", indices, size), this.maskOf(index), array.outOfBounds(size));
    return tiling.map([indices], (value) =>
      builder.binary(arith.MinUI, builder.cast(arith.TruncI, value, i32), size - 1),
    );
  }

  private concatenate({ operands, attrs: { axis } }: OpOf<typeof array.Concat>, { reads, along }: Evaluation): Tile {
    const { tiling } = this;
    let [joined, start]: [Tile | undefined, number] = [undefined, 0];
    for (const [at, piece] of operands.entries()) {
      const tile = reads[at] && this.element(piece, reads[at]);
      if (tile)
        joined = joined
          ? tiling.select(tiling.compare("slt", this.position(along as Index), start), joined, tile)
          : tile;
      start += shapeOf(piece.type)[axis];
    }
    return joined as Tile;
  }

  /** The lanes that are off come last, so they change none of the others. */
  private scan(kind: array.Combiner, source: Tile, along: Variable): Tile {
    const { builder, tiling } = this;
    const [axes, element] = [tiling.axesAmong([...source.axes, along]), elementOf(source.value.type)];
    const lanes = tiling.spread(source, axes);
    const combiner = builder.region([element, element], ([a, b]) => [combine(builder, kind, a, b)], tt.ScanReturn);
    const attrs = { axis: axes.indexOf(along), reverse: false };
    return { value: builder.op(tt.Scan, [lanes], attrs, undefined, [combiner]).result, axes };
  }

  private reduce({ result }: Op, { index, along }: Evaluation, kind: array.Combiner, term: () => Tile): Tile {
    const { builder, tiling } = this;
    const [{ variables }, element] = [along as Index, elementOf(result.type)];
    const identity = (axes?: readonly Variable[]): Tile => tiling.constant(identityOf(kind, element), element, axes);
    const both = (a: Value, b: Value): Value => combine(builder, kind, a, b);
    const [all, kept] = [tiling.axesAmong([...index.variables, ...variables]), tiling.axesAmong(index.variables)];
    const terms = (): Tile => ({
      value: tiling.spread(tiling.select(this.maskOf(along as Index), term(), identity()), all),
      axes: all,
    });
    const total = (tile: Tile): Tile => tiling.reduce(tile, variables, both);
    if (variables.every((variable) => tiling.tripsOf(variable) === 1)) {
      return { value: this.loop(variables, [], () => [total(terms()).value])[0], axes: kept };
    }
    const { reducesLast } = this.machine;
    const axes = reducesLast ? all : kept;
    const [value] = this.loop(variables, [identity(axes).value], ([sum]) => [
      both(sum, (reducesLast ? terms() : total(terms())).value),
    ]);
    return total({ value, axes });
  }

  private multiply({ result }: Op, { along }: Evaluation, operand: (at: number) => Tile): Tile {
    const { builder, tiling } = this;
    const { variables } = along as Index;
    const axes = this.nest.product as readonly Variable[];
    const [value] = this.loop(variables, [tiling.constant(0, elementOf(result.type), axes).value], ([sum]) => {
      const sides = axes.map((side, at) => {
        const tile = operand(at);
        // A load already gives zeros where it is masked.
        const mask = isLoaded(tile, variables) ? undefined : this.maskOf(along as Index);
        const padded = tiling.select(mask, tile, tiling.constant(0, elementOf(tile.value.type)));
        return tiling.spread(padded, tiling.axesAmong([side, ...variables]));
      });
      return [builder.value(tt.Dot, [...sides, sum])];
    });
    return { value, axes };
  }

  /** Where there is no loop after all, what `trip` computes stays at hand. */
  private loop(
    variables: readonly Variable[],
    initial: readonly Value[],
    trip: (carried: readonly Value[]) => Value[],
  ): readonly Value[] {
    const { tiling, scopes } = this;
    const isLoop = variables.some((variable) => tiling.tripsOf(variable) > 1);
    return tiling.loop(variables, initial, (carried) => {
      if (isLoop) scopes.push(new Map());
      const next = trip(carried);
      if (isLoop) scopes.pop();
      return next;
    });
  }

  private once(key: string, build: () => Tile): Tile {
    const tile = this.scopes.findLast((scope) => scope.has(key))?.get(key) ?? build();
    this.scopes[this.scopes.length - 1].set(key, tile);
    return tile;
  }

  private pointers(memory: Value, index: Index): Tile {
    const start = scalar(this.draft.pointerTo(memory, index.offset));
    const advance = (pointers: Tile, offsets: Tile): Tile =>
      this.tiling.map([pointers, offsets], (...operands) => this.builder.value(tt.AddPtr, operands));
    return this.termsOf(index).reduce(advance, start);
  }

  private position(index: Index): Tile {
    const add = (sum: Tile, term: Tile): Tile => this.tiling.map([sum, term], (a, b) => this.builder.add(a, b));
    return this.termsOf(index).reduce(add, scalar(this.builder.int(index.offset)));
  }

  /** The scalars come first. */
  private termsOf({ terms }: Index): Tile[] {
    const tiles = terms.map(({ atom, step }) =>
      this.tiling.map([this.lanesOf(atom)], (lanes) => this.builder.mul(lanes, step)),
    );
    return tiles.sort((a, b) => a.axes.length - b.axes.length);
  }

  private lanesOf(atom: Atom): Tile {
    if (atom.kind === "variable") return this.tiling.lanesOf(atom);
    if (atom.kind === "lookup") return this.element(atom.indices, atom.of);
    const whole = this.position(atom.of);
    if (atom.kind === "window") return whole;
    const def = atom.kind === "quotient" ? arith.DivSI : arith.RemSI;
    return this.tiling.map([whole], (lanes) => this.builder.binary(def, lanes, atom.divisor));
  }

  /** The lanes in which every atom of the index lies in its range. */
  private maskOf(index: Index): Tile | undefined {
    return this.tiling.all([
      ...index.variables.map((variable) => this.tiling.maskOf(variable)),
      ...this.windowsOf(index),
    ]);
  }

  private windowsOf({ terms }: Index): Tile[] {
    return terms.flatMap(({ atom }) => {
      if (atom.kind === "variable") return [];
      const [[lowest, highest], masks] = [atom.of.range, this.windowsOf(atom.of)];
      if (atom.kind === "window" && lowest < 0) masks.push(this.tiling.compare("sge", this.position(atom.of), 0));
      if (atom.kind === "window" && highest >= atom.extent)
        masks.push(this.tiling.compare("slt", this.position(atom.of), atom.extent));
      return masks;
    });
  }
}

function isLoaded({ value, axes }: Tile, variables: readonly Variable[]): boolean {
  return value.definedBy(tt.Load) !== undefined && axes.includes(variables[variables.length - 1]);
}
