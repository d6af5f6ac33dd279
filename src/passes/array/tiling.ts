/** Builds the `ttir` of a kernel whose loops have been given blocks. */
import {
  arith,
  type Builder,
  elementOf,
  isConstant,
  type Lane,
  type Op,
  type Operand,
  type ScalarType,
  type Shape,
  shapeOf,
  tileType,
  tt,
  type Value,
} from "../../ir/index.js";
import type { Variable } from "./indices.js";

/** A value with an axis for each variable that it depends on and that has a block of more than one. */
export interface Tile {
  readonly value: Value;
  readonly axes: readonly Variable[];
}

/** Each variable's block. Tiles have their axes in this order. */
export type Blocks = ReadonlyMap<Variable, number>;

export const scalar = (value: Value): Tile => ({ value, axes: [] });

/** One loop without a block goes innermost and is written out, if it has no more trips than this. */
export const UNROLLED_TRIPS = 8;

export type Combine = (a: Value, b: Value) => Value;

export class Tiling {
  /** The lanes of each variable whose loop is open. */
  private readonly lanes = new Map<Variable, Tile>();

  constructor(
    readonly builder: Builder,
    private readonly blocks: Blocks,
  ) {}

  blockOf(variable: Variable): number {
    return this.blocks.get(variable) ?? 1;
  }

  tripsOf(variable: Variable): number {
    return Math.ceil(variable.extent / this.blockOf(variable));
  }

  /** Those of the variables that tiles have axes for, in order. */
  axesAmong(variables: readonly Variable[]): Variable[] {
    return [...this.blocks.keys()].filter((variable) => variables.includes(variable) && this.blockOf(variable) > 1);
  }

  shapeOf(axes: readonly Variable[]): Shape {
    return axes.map((axis) => this.blockOf(axis));
  }

  /** Shares out variables among the programs, and gives the grid. The last goes fastest. */
  distribute(variables: readonly Variable[]): number[] {
    const { builder } = this;
    const grid = [1];
    let id: Value | undefined;
    for (const variable of variables.filter((each) => this.tripsOf(each) === 1)) this.start(variable, builder.int(0));
    const shared = variables.filter((each) => this.tripsOf(each) > 1).reverse();
    for (const [order, variable] of shared.entries()) {
      const [axis, trips] = [Math.min(order, tt.GRID_AXES.length - 1), this.tripsOf(variable)];
      const isLast = order < tt.GRID_AXES.length - 1 || order === shared.length - 1;
      const rest: Value = id ?? builder.value(tt.ProgramId, [], { axis: tt.GRID_AXES[axis] });
      id = isLast ? undefined : builder.binary(arith.DivSI, rest, trips);
      grid[axis] = (grid[axis] ?? 1) * trips;
      this.start(
        variable,
        builder.mul(isLast ? rest : builder.binary(arith.RemSI, rest, trips), this.blockOf(variable)),
      );
    }
    return grid;
  }

  /** Gives each variable an axis of the grid, and each program one point of it. */
  oneEach(variables: readonly Variable[]): number[] {
    for (const [axis, variable] of variables.entries()) {
      this.start(variable, this.builder.value(tt.ProgramId, [], { axis: tt.GRID_AXES[axis] }));
    }
    return variables.map(({ extent }) => extent);
  }

  /** Runs `trip` for each block of the variables, in loops where there are several. */
  loop(
    variables: readonly Variable[],
    initial: readonly Value[],
    trip: (carried: readonly Value[]) => readonly Value[],
  ): readonly Value[] {
    const { builder } = this;
    const unrolled = variables.findLast(
      (variable) => this.blockOf(variable) === 1 && variable.extent <= UNROLLED_TRIPS,
    );
    const first = variables.find((variable) => variable !== unrolled) ?? unrolled;
    if (!first) return trip(initial);
    const from = (start: Value, carried: readonly Value[]): readonly Value[] => {
      this.start(first, start);
      return this.loop(
        variables.filter((variable) => variable !== first),
        carried,
        trip,
      );
    };
    if (this.tripsOf(first) === 1) return from(builder.int(0), initial);
    if (first !== unrolled) return builder.forLoop([0, first.extent, this.blockOf(first)], initial, from);
    return [...new Array(first.extent).keys()].reduce((carried, start) => from(builder.int(start), carried), initial);
  }

  lanesOf(variable: Variable): Tile {
    return this.lanes.get(variable) as Tile;
  }

  /** The lanes that lie within the variable's extent, unless all do. */
  maskOf(variable: Variable): Tile | undefined {
    if (variable.extent % this.blockOf(variable) === 0) return undefined;
    return this.compare("slt", this.lanesOf(variable), variable.extent);
  }

  constant(lane: Lane, element: ScalarType, axes: readonly Variable[] = []): Tile {
    return { value: this.builder.constant(lane, tileType(this.shapeOf(axes), element)), axes };
  }

  /** The tile, repeated along those of the axes that it lacks. */
  spread({ value, axes: own }: Tile, axes: readonly Variable[]): Value {
    const { builder } = this;
    if (own.length === axes.length) return value;
    const expand = (tile: Value, variable: Variable, axis: number): Value =>
      own.includes(variable) ? tile : builder.value(tt.ExpandDims, [tile], { axis });
    return builder.broadcast(own.length === 0 ? value : axes.reduce(expand, value), this.shapeOf(axes));
  }

  /** Builds a value from tiles that have been spread over all their axes. */
  map(tiles: readonly Tile[], build: (...values: Value[]) => Value): Tile {
    const axes = this.axesAmong(tiles.flatMap((tile) => tile.axes));
    return { value: build(...tiles.map((tile) => this.spread(tile, axes))), axes };
  }

  /** An elementwise op, on tiles in place of its operands. */
  apply({ def, attrs, result }: Op, operands: readonly Tile[]): Tile {
    const { value, axes } = this.map(operands, (...values) =>
      this.builder.value(
        def,
        values,
        attrs,
        tileType(values[0] ? shapeOf(values[0].type) : [], elementOf(result.type)),
      ),
    );
    value.name ??= result.name;
    return { value, axes };
  }

  compare(predicate: arith.IntPredicate, tile: Tile, other: Operand): Tile {
    return { value: this.builder.compare(predicate, tile.value, other), axes: tile.axes };
  }

  select(condition: Tile | undefined, ifTrue: Tile, ifFalse: Tile): Tile {
    if (!condition) return ifTrue;
    const { builder } = this;
    return this.map([condition, ifTrue, ifFalse], (test, a, b) =>
      a.type === test.type && isConstant(b, 0) ? builder.and(test, a) : builder.select(test, a, b),
    );
  }

  /** An absent mask is on everywhere. */
  all(masks: readonly (Tile | undefined)[]): Tile | undefined {
    const given = masks.filter((mask) => mask !== undefined);
    return given.length > 0
      ? this.map(given, (...values) => values.reduce((a, b) => this.builder.and(a, b)))
      : undefined;
  }

  /** Combines the lanes along those of the variables that the tile has an axis for. */
  reduce(tile: Tile, variables: readonly Variable[], combine: Combine): Tile {
    const { builder } = this;
    const element = elementOf(tile.value.type);
    return this.axesAmong(variables).reduceRight(({ value, axes }, variable) => {
      const axis = axes.indexOf(variable);
      if (axis < 0) return { value, axes };
      const combiner = builder.region([element, element], ([a, b]) => [combine(a, b)], tt.ReduceReturn);
      return {
        value: builder.op(tt.Reduce, [value], { axis }, undefined, [combiner]).result,
        axes: axes.toSpliced(axis, 1),
      };
    }, tile);
  }

  /** Builds an access whose last operand is the mask, if there is one. */
  masked(operands: readonly Tile[], mask: Tile | undefined, build: (operands: Value[]) => Op): Tile {
    return this.map(mask ? [...operands, mask] : operands, (...values) => build(values).result);
  }

  /** Fails in the lanes of the mask where the condition does not hold. */
  assert(condition: Tile, mask: Tile | undefined, message: string): void {
    const { builder } = this;
    const holds = mask ? this.map([condition, mask], (test, on) => builder.or(test, builder.not(on))) : condition;
    builder.op(tt.Assert, [holds.value], { message });
  }

  private start(variable: Variable, first: Value): void {
    const { builder } = this;
    const end = this.blockOf(variable);
    const range = end > 1 && { value: builder.value(tt.MakeRange, [], { start: 0, end }), axes: [variable] };
    this.lanes.set(variable, range ? this.map([scalar(first), range], (a, b) => builder.add(a, b)) : scalar(first));
  }
}
