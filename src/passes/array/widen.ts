/**
 * Turns the scalar body of an `array.forall` into a kernel in which each lane is one trip. A value has an axis only for
 * the indices that it depends on. Where lanes may disagree, a branch becomes a mask, and a loop runs while any is on.
 *   before:  scf.if %negative { tt.store %p, %zero }
 *   after:   tt.store %pointers, %zeros, and(%negative, %in_range)
 */
import {
  arith,
  type array,
  type Block,
  type Builder,
  elementOf,
  i1,
  isConstant,
  isLoop,
  type Op,
  type OpOf,
  readsMemory,
  scf,
  tt,
  type Value,
} from "../../ir/index.js";
import { forallBlocks, type Machine } from "./blocks.js";
import { identityOf } from "./combiners.js";
import { Dependence } from "./dependence.js";
import type { Draft, Lowered } from "./draft.js";
import { Variable } from "./indices.js";
import { capturesOf } from "./memory.js";
import { type Blocks, scalar, type Tile, Tiling } from "./tiling.js";

/** For each atomic, a reduction that the same element leaves unchanged. */
const SAME_IDENTITY = {
  add: "add",
  fadd: "add",
  or: "add",
  xor: "add",
  and: "umin",
  max: "max",
  min: "min",
  umax: "umax",
  umin: "umin",
} as const;

type Forall = OpOf<typeof array.Forall>;

/** With no machine, each trip is a program of its own, and the grid has the loop's shape. */
export function lowerForall(loop: Forall, draft: Draft, machine: Machine | undefined): Lowered {
  const [body] = loop.regions;
  const variables = loop.attrs.shape.map((size) => new Variable(size));
  const dependence = new Dependence(loop, variables);
  const tiling = new Tiling(draft.builder, machine ? blocksOf(loop, variables, dependence, machine) : new Map());
  const tiles = new Map(capturesOf(loop).map((value) => [value, scalar(draft.import(value))]));
  const grid = machine ? tiling.distribute(variables) : tiling.oneEach(variables);
  const indices = variables.map((variable) => tiling.lanesOf(variable));
  new Widener(tiling, dependence, variables, tiles).block(body, indices, undefined);
  return draft.finish(grid);
}

function blocksOf(loop: Forall, variables: readonly Variable[], dependence: Dependence, machine: Machine): Blocks {
  const [body] = loop.regions;
  const offsets = body.opsOf(tt.AddPtr).map(({ named }) => named.offset);
  const pace = (variable: Variable): number =>
    offsets.some((offset) => stepsByOne(offset, body.args[variables.indexOf(variable)])) ? 1 : 2;
  const loops = body.walk().filter(isLoop);
  const divergent = loops.filter((op) => dependence.ofControl(op).length > 0);
  const kind = divergent.length === 0 ? "uniform" : divergent.some(readsMemory) ? "divergent" : "iterating";
  return forallBlocks(variables, pace, loops.length > 0 ? kind : undefined, machine);
}

function stepsByOne(offset: Value, index: Value): boolean {
  const terms = offset.definedBy(arith.AddI)?.operands ?? offset.definedBy(arith.SubI)?.operands ?? [];
  return offset === index || terms.some((term) => stepsByOne(term, index));
}

/** The lanes for which code runs, beside those that the loop's shape leaves on. Undefined for all. */
type Mask = Tile | undefined;

class Widener {
  private readonly builder: Builder;

  constructor(
    private readonly tiling: Tiling,
    private readonly dependence: Dependence,
    private readonly variables: readonly Variable[],
    private readonly tiles: Map<Value, Tile>,
  ) {
    this.builder = tiling.builder;
  }

  /** Gives the operands of the terminator. */
  block(block: Block, args: readonly Tile[], mask: Mask): Tile[] {
    this.bind(block.args, args);
    for (const op of block.ops.slice(0, -1)) {
      this.builder.location = op.location;
      this.bind(op.results, this.widen(op, this.tilesOf(op.operands), mask));
    }
    return this.tilesOf(block.terminator.operands);
  }

  private widen(op: Op, operands: readonly Tile[], mask: Mask): readonly Tile[] {
    const { tiling } = this;
    const diverges = (): boolean => tiling.axesAmong(this.dependence.ofControl(op)).length > 0;
    if (op.is(scf.If))
      return diverges() ? this.maskedBranch(op, operands[0], mask) : this.branch(op, operands[0], mask);
    if (op.is(scf.For)) return diverges() ? this.maskedFor(op, operands, mask) : this.forLoop(op, operands, mask);
    if (op.is(scf.While)) return diverges() ? this.maskedWhile(op, operands, mask) : this.whileLoop(op, operands, mask);
    if (op.is(tt.AtomicRMW)) return [this.accumulate(op, operands, mask)];
    if (op.is(tt.Assert)) tiling.assert(operands[0], this.onFor(operands, mask), op.attrs.message);
    else if (op.is(tt.Load)) return [this.access(op, operands.slice(0, 1), tiling.all([mask, operands[1]]))];
    else if (op.is(tt.Store)) this.access(op, operands, mask);
    else return [tiling.apply(op, operands)];
    return [];
  }

  private access({ def, attrs }: Op, operands: readonly Tile[], mask: Mask): Tile {
    return this.tiling.masked(operands, this.onFor(operands, mask), (values) => this.builder.op(def, values, attrs));
  }

  private tilesOf(values: readonly Value[]): Tile[] {
    return values.map((value) => this.tiles.get(value) as Tile);
  }

  private bind(values: readonly Value[], tiles: readonly Tile[]): void {
    for (const [index, value] of values.entries()) {
      tiles[index].value.name ??= value.name;
      this.tiles.set(value, tiles[index]);
    }
  }

  /** The mask, and the ends of the axes that it and the tiles have. */
  private onFor(tiles: readonly Mask[], mask: Mask): Mask {
    const axes = this.tiling.axesAmong([...tiles, mask].flatMap((tile) => tile?.axes ?? []));
    return this.tiling.all([...axes.map((axis) => this.tiling.maskOf(axis)), mask]);
  }

  /** Lanes that add to one cell add up their terms first. */
  private accumulate({ attrs }: OpOf<typeof tt.AtomicRMW>, [pointers, term]: readonly Tile[], mask: Mask): Tile {
    const { builder, tiling, variables } = this;
    const all = tiling.axesAmong(variables);
    const sharing = all.filter((axis) => !pointers.axes.includes(axis));
    const update = (value: Tile, on: Mask): Tile =>
      tiling.masked([pointers, value], on, (values) => builder.op(tt.AtomicRMW, values, attrs));
    const terms = { value: tiling.spread(term, all), axes: all };
    const on = this.onFor([terms], mask);
    if (sharing.length === 0 || attrs.kind === "exch") return update(terms, on);
    const [def, element] = [tt.ATOMIC_COMBINERS[attrs.kind], elementOf(term.value.type)];
    const nothing = tiling.constant(identityOf(SAME_IDENTITY[attrs.kind], element), element);
    const total = tiling.reduce(tiling.select(on, terms, nothing), sharing, (a, b) => builder.value(def, [a, b]));
    return update(total, mask ? this.any(on as Tile, sharing) : this.onFor([pointers], undefined));
  }

  private any(flags: Tile, along: readonly Variable[] = flags.axes): Tile {
    return this.tiling.reduce(flags, along, (a, b) => this.builder.or(a, b));
  }

  private not(flags: Tile): Tile {
    return { ...flags, value: this.builder.not(flags.value) };
  }

  /** Tiles as the values that control flow hands on as `outputs`. */
  private pack(tiles: readonly Tile[], outputs: readonly Value[]): Value[] {
    return tiles.map((tile, index) => this.tiling.spread(tile, this.axesOf(outputs[index])));
  }

  private unpack(values: readonly Value[], outputs: readonly Value[]): Tile[] {
    return values.map((value, index) => ({ value, axes: this.axesOf(outputs[index]) }));
  }

  private axesOf(value: Value): Variable[] {
    return this.tiling.axesAmong(this.dependence.of(value));
  }

  private branch({ regions, results }: Op, { value: condition }: Tile, mask: Mask): Tile[] {
    const [ifTrue, ifFalse] = regions.map((arm) => () => this.pack(this.block(arm, [], mask), results));
    return this.unpack(this.builder.ifElse(condition, ifTrue, ifFalse), results);
  }

  private maskedBranch({ regions, results }: Op, condition: Tile, mask: Mask): Tile[] {
    const { builder, tiling } = this;
    const [ifTrue, ifFalse] = regions.map((arm, side) => {
      const taken = tiling.all([mask, side === 0 ? condition : this.not(condition)]);
      if (!arm.walk().some(isLoop)) return this.block(arm, [], taken);
      // A loop on which all lanes agree might never end, if it ran although none takes the branch.
      const unused = (): Value[] =>
        results.map((result) => tiling.constant(0, elementOf(result.type), this.axesOf(result)).value);
      const isTaken = this.any(this.onFor([], taken) as Tile).value;
      return this.unpack(
        builder.ifElse(isTaken, () => this.pack(this.block(arm, [], taken), results), unused),
        results,
      );
    });
    return results.map((_, index) => tiling.select(condition, ifTrue[index], ifFalse[index]));
  }

  private forLoop(
    { regions: [body], results }: Op,
    [start, end, step, ...initial]: readonly Tile[],
    mask: Mask,
  ): Tile[] {
    const values = this.builder.forLoop(
      [start.value, end.value, step.value],
      this.pack(initial, results),
      (counter, carried) =>
        this.pack(this.block(body, [scalar(counter), ...this.unpack(carried, results)], mask), results),
    );
    return this.unpack(values, results);
  }

  private whileLoop({ regions: [test, body], results }: Op, initial: readonly Tile[], mask: Mask): Tile[] {
    const before = (carried: Value[]): Value[] => {
      const [condition, ...passed] = this.block(test, this.unpack(carried, test.args), mask);
      return [condition.value, ...this.pack(passed, results)];
    };
    const after = (passed: Value[]): Value[] =>
      this.pack(this.block(body, this.unpack(passed, results), mask), test.args);
    return this.unpack(this.builder.whileLoop(this.pack(initial, test.args), before, after), results);
  }

  private maskedFor(
    { regions: [body], results }: Op,
    [start, end, step, ...initial]: readonly Tile[],
    mask: Mask,
  ): Tile[] {
    const { builder, tiling } = this;
    const starts = tiling.map([start, end], (first, last) => builder.compare("slt", first, last));
    return this.whileAnyIsOn(
      body.args,
      [start, ...initial],
      this.onFor([], tiling.all([mask, starts])) as Tile,
      (state, on) => {
        const [counter] = state;
        const goesOn = tiling.map([counter, end, step], (...bounds) =>
          builder.hasNextTrip(bounds[0], bounds[1], bounds[2]),
        );
        const next = tiling.map([counter, step], (a, b) => builder.add(a, b));
        return [goesOn, next, ...this.whereOn(on, [goesOn, ...this.block(body, state, on)], state.slice(1), results)];
      },
    ).slice(1, 1 + results.length);
  }

  /** The test is made once before the loop, and again at the end of each trip. */
  private maskedWhile({ regions: [test, body], results }: Op, initial: readonly Tile[], mask: Mask): Tile[] {
    const { tiling } = this;
    const [starts, ...first] = this.block(test, initial, mask);
    return this.whileAnyIsOn(body.args, first, this.onFor([], tiling.all([mask, starts])) as Tile, (state, on) => {
      const [goesOn, ...next] = this.block(test, this.block(body, state, on), on);
      return [goesOn, ...this.whereOn(on, [goesOn, ...next], state, results)];
    });
  }

  /** A lane that is off keeps what is read after the loop. The rest matters only in the lanes that go on. */
  private whereOn(
    on: Tile,
    [goesOn, ...next]: readonly Tile[],
    state: readonly Tile[],
    results: readonly Value[],
  ): Tile[] {
    return next.map((tile, index) =>
      results[index].users.size > 0
        ? this.tiling.select(on, tile, state[index])
        : { ...tile, value: assuming(goesOn.value, tile.value) },
    );
  }

  /** `trip` gives the lanes that go on, and then the next state. `like` says what each part of the state depends on. */
  private whileAnyIsOn(
    like: readonly Value[],
    initial: readonly Tile[],
    starts: Tile,
    trip: (state: Tile[], on: Tile) => Tile[],
  ): Tile[] {
    const { builder, tiling } = this;
    const loop = like[0]?.block?.parent;
    const axes = tiling.axesAmong([...starts.axes, ...(loop ? this.dependence.ofControl(loop) : this.variables)]);
    const first = tiling.spread(this.onFor([tiling.constant(0, i1, axes)], starts) as Tile, axes);
    const test = (carried: Value[]): Value[] => [this.any({ value: carried[0], axes }).value, ...carried];
    const body = ([value, ...state]: Value[]): Value[] => {
      const on = { value, axes };
      const [goesOn, ...next] = trip(this.unpack(state, like), on);
      return [tiling.spread(tiling.all([on, goesOn]) as Tile, axes), ...this.pack(next, like)];
    };
    return this.unpack(builder.whileLoop([first, ...this.pack(initial, like)], test, body).slice(1), like);
  }
}

/** The value without the choices that a true condition settles, such as that of a `break`. */
function assuming(condition: Value, value: Value): Value {
  const choice = value.definedBy(arith.Select)?.named;
  if (!choice) return value;
  const holds = new Set([condition]);
  for (const fact of holds) for (const part of fact.definedBy(arith.AndI)?.operands ?? []) holds.add(part);
  const isDenial = ({ op }: Value): boolean =>
    op?.is(arith.XOrI) === true && op.named.lhs === choice.condition && isConstant(op.named.rhs, -1);
  if (holds.has(choice.condition)) return assuming(condition, choice.ifTrue);
  return [...holds].some(isDenial) ? assuming(condition, choice.ifFalse) : value;
}
