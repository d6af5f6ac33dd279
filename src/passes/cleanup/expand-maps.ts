/**
 * Widens the scalar code of each `tt.map_elementwise` to whole tiles. Both arms of a branch are computed, and each
 * lane selects its own.
 *   before:  %y = tt.map_elementwise %x { ^bb0(%a): scf.if %a > 0 { yield %a } else { yield exp(%a) } }
 *   after:   %y = arith.select %x > 0, %x, exp(%x)
 */
import {
  arith,
  type Block,
  Builder,
  CompileError,
  definePass,
  isScalar,
  type OpOf,
  type Shape,
  scf,
  shapeOf,
  tileType,
  tt,
  type Value,
} from "../../ir/index.js";

export const expandMaps = definePass("expand-maps", "Widens functions of one lane to whole tiles.", ({ body }) => {
  for (const map of body.opsOf(tt.MapElementwise).reverse()) expand(map);
});

/** Which lanes make up a pack is not defined, so each lane is packed with copies of itself. */
function expand(map: OpOf<typeof tt.MapElementwise>): void {
  const { operands, regions, attrs } = map;
  const widener = new Widener(Builder.before(map), shapeOf(operands[0].type));
  const packs = operands.flatMap((operand) => new Array<Value>(attrs.pack).fill(operand));
  map.replaceWith(widener.block(regions[0], packs).filter((_, index) => index % attrs.pack === 0));
}

class Widener {
  readonly #tiles = new Map<Value, Value>();

  constructor(
    private readonly builder: Builder,
    private readonly shape: Shape,
  ) {}

  /** Gives the tiles for what the block yields. */
  block(block: Block, args: readonly Value[] = []): Value[] {
    const { builder, shape } = this;
    this.bind(block.args, args);
    for (const op of block.ops.slice(0, -1)) {
      const [lane] = op.results.map(({ type }) => type);
      if (op.is(scf.If)) {
        const [condition] = this.tilesOf(op.operands);
        const [ifTrue, ifFalse] = op.regions.map((arm) => this.block(arm));
        const chosen = ifTrue.map((value, index) => builder.select(condition, value, ifFalse[index]));
        this.bind(op.results, chosen);
      } else if (op.is(arith.Constant) || op.is(tt.Poison) || op.is(tt.ProgramId) || op.is(tt.NumPrograms)) {
        this.bind(op.results, this.tilesOf(builder.clone(op).results));
      } else if (op.has("elementwise") && isScalar(lane)) {
        this.bind(op.results, builder.op(op.def, this.tilesOf(op.operands), op.attrs, [tileType(shape, lane)]).results);
      } else {
        const message = `the function of tl.map_elementwise may only compute and branch, but this one needs ${op.def.name}`;
        throw new CompileError(message, op.location, "write it for whole tiles, with tl.where and masks");
      }
    }
    return this.tilesOf(block.terminator.operands);
  }

  private bind(lanes: readonly Value[], tiles: readonly Value[]): void {
    for (const [index, lane] of lanes.entries()) this.#tiles.set(lane, tiles[index]);
  }

  /** A value from outside the function is the same in every lane. */
  private tilesOf(lanes: readonly Value[]): Value[] {
    return lanes.map((lane) => this.#tiles.get(lane) ?? this.builder.broadcast(lane, this.shape));
  }
}
