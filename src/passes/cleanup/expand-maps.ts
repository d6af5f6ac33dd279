/**
 * Widens the scalar code of each `tt.map_elementwise` to whole tiles. Both arms of a branch are computed, and each
 * lane selects its own. A loop goes on while any lane needs it, and the others keep their values.
 *   before:  %y = tt.map_elementwise %x { ^bb0(%a): scf.if %a > 0 { yield %a } else { yield exp(%a) } }
 *   after:   %y = arith.select %x > 0, %x, exp(%x)
 */
import {
  arith,
  type Block,
  Builder,
  CompileError,
  definePass,
  i1,
  isScalar,
  type Op,
  type OpOf,
  type Shape,
  scf,
  shapeOf,
  tileType,
  tt,
  type Value,
} from "../../ir/index.js";
import { anyLane } from "./any-lane.js";

export const expandMaps = definePass("expand-maps", "Widens functions of one lane to whole tiles.", ({ body }) => {
  for (const map of body.opsOf(tt.MapElementwise).reverse()) expand(map);
});

/** Which lanes make up a pack is not defined, so each lane is packed with copies of itself. */
function expand(map: OpOf<typeof tt.MapElementwise>): void {
  const { operands, regions, attrs } = map;
  const [builder, shape] = [Builder.before(map), shapeOf(operands[0].type)];
  const packs = operands.flatMap((operand) => new Array<Value>(attrs.pack).fill(operand));
  const results = new Widener(builder, shape).block(regions[0], packs, () => builder.constant(1, tileType(shape, i1)));
  map.replaceWith(results.filter((_, index) => index % attrs.pack === 0));
}

/** A mask, which is built only if a loop asks for it. */
type Lanes = () => Value;

class Widener {
  readonly #tiles = new Map<Value, Value>();

  constructor(
    private readonly builder: Builder,
    private readonly shape: Shape,
  ) {}

  /** Gives the tiles for what the block yields. Only the `active` lanes would really run it. */
  block(block: Block, args: readonly Value[], active: Lanes): Value[] {
    const { builder, shape } = this;
    this.bind(block.args, args);
    for (const op of block.ops.slice(0, -1)) {
      const [lane] = op.results.map(({ type }) => type);
      if (op.is(scf.If)) {
        const [condition] = this.tilesOf(op.operands);
        const takers = [() => builder.and(active(), condition), () => builder.and(active(), builder.not(condition))];
        const [ifTrue, ifFalse] = op.regions.map((arm, index) => this.block(arm, [], takers[index]));
        this.bind(op.results, this.choose(condition, ifTrue, ifFalse));
      } else if (op.is(scf.For)) {
        this.bind(op.results, this.forLoop(op, active));
      } else if (op.is(scf.While)) {
        this.bind(op.results, this.whileLoop(op, active));
      } else if (op.is(arith.Constant) || op.is(tt.Poison) || op.is(tt.ProgramId) || op.is(tt.NumPrograms)) {
        this.bind(op.results, this.tilesOf(builder.clone(op).results));
      } else if (op.has("elementwise") && isScalar(lane)) {
        this.bind(op.results, builder.op(op.def, this.tilesOf(op.operands), op.attrs, [tileType(shape, lane)]).results);
      } else {
        const message = `the function of tl.map_elementwise may only compute, branch and loop, but this one needs ${op.def.name}`;
        throw new CompileError(message, op.location, "write it for whole tiles, with tl.where and masks");
      }
    }
    return this.tilesOf(block.terminator.operands);
  }

  private forLoop({ operands, regions: [body] }: Op, active: Lanes): Value[] {
    const { builder } = this;
    const [start, end, step, ...initial] = this.tilesOf(operands);
    const trip = (state: Value[], running: Lanes): Value[] => [
      builder.hasNextTrip(state[0], end, step),
      builder.add(state[0], step),
      ...this.block(body, state, running),
    ];
    return this.repeat([builder.compare("slt", start, end), start, ...initial], trip, active).slice(1);
  }

  private whileLoop({ operands, regions: [test, body] }: Op, active: Lanes): Value[] {
    const trip = (state: Value[], running: Lanes): Value[] =>
      this.block(test, this.block(body, state, running), running);
    return this.repeat(this.block(test, this.tilesOf(operands), active), trip, active);
  }

  /** `first`, and what `trip` gives, are whether to go on and then the state. An inactive lane might never stop. */
  private repeat(first: Value[], trip: (state: Value[], running: Lanes) => Value[], active: Lanes): Value[] {
    const { builder } = this;
    const results = builder.whileLoop(
      first.with(0, builder.and(active(), first[0])),
      (carried) => [anyLane(builder, carried[0]), ...carried],
      ([running, ...state]) => {
        const [goesOn, ...next] = trip(state, () => running);
        return [builder.and(running, goesOn), ...this.choose(running, next, state)];
      },
    );
    return results.slice(1);
  }

  private choose(condition: Value, ifTrue: readonly Value[], ifFalse: readonly Value[]): Value[] {
    return ifTrue.map((value, index) => this.builder.select(condition, value, ifFalse[index]));
  }

  private bind(lanes: readonly Value[], tiles: readonly Value[]): void {
    for (const [index, lane] of lanes.entries()) this.#tiles.set(lane, tiles[index]);
  }

  /** A value from outside the function is the same in every lane. */
  private tilesOf(lanes: readonly Value[]): Value[] {
    return lanes.map((lane) => this.#tiles.get(lane) ?? this.builder.broadcast(lane, this.shape));
  }
}
