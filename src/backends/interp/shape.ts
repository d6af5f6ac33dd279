// Ops that make tiles or move their lanes about.
import { arith, type Lane, type Op, shapeOf, stridesOf, tt, view } from "../../ir/index.js";
import { type Action, type Rules, rule, type Tiles } from "./machine.js";
import { copyTiles, sourceLanes, zeroOf } from "./tile.js";

export const SHAPE_RULES: Rules = new Map([
  rule(arith.Constant, ({ attrs }, tiles) => filling(tiles, () => attrs.value as Lane)),
  rule(tt.Poison, ({ result }, tiles) => filling(tiles, () => zeroOf(result.type))),
  rule(tt.Splat, (_, tiles) => filling(tiles, () => tiles.operands[0][0])),
  rule(tt.MakeRange, ({ attrs: { start } }, { results: [range] }) => () => {
    for (let i = 0; i < range.length; i++) range[i] = start + i;
  }),
  rule(view.Window, (_, { operands, results: [mask] }) => () => {
    const [low, high] = operands.map((bound) => bound[0] as number);
    for (let i = 0; i < mask.length; i++) mask[i] = (i - low) >>> 0 < (high - low) >>> 0 ? 1 : 0;
  }),
  rule(tt.Unsplat, keepOrder),
  rule(tt.ExpandDims, keepOrder),
  rule(tt.Reshape, keepOrder),
  rule(tt.Broadcast, (op, tiles) => rearrange(op, tiles)),
  rule(tt.Trans, (op, tiles) => rearrange(op, tiles, op.attrs.order)),
  rule(tt.Join, (_, { operands, results: [pairs] }) => () => {
    for (let i = 0; i < pairs.length; i++) pairs[i] = operands[i & 1][i >> 1];
  }),
  rule(tt.Split, (_, { operands: [pairs], results }) => () => {
    for (let i = 0; i < pairs.length; i++) results[i & 1][i >> 1] = pairs[i];
  }),
  rule(tt.Cat, (_, { operands: [first, second], results: [both] }) => () => {
    both.set(first);
    both.set(second, first.length);
  }),
  rule(tt.Gather, gather),
]);

function filling({ results: [tile] }: Tiles, lane: () => Lane): Action {
  return () => tile.fill(lane());
}

function keepOrder(_: Op, { operands, results }: Tiles): Action {
  return () => copyTiles(results, operands);
}

function rearrange(op: Op, { operands: [source], results: [result] }: Tiles, order?: readonly number[]): Action {
  const lanes = sourceLanes(shapeOf(op.source.type), shapeOf(op.result.type), order);
  return () => {
    for (let i = 0; i < lanes.length; i++) result[i] = source[lanes[i]];
  };
}

function gather(op: Op<{ axis: number }>, { operands: [source, indices], results: [result] }: Tiles): Action {
  const { axis } = op.attrs;
  const [from, to] = [op.source, op.result].map(({ type }) => shapeOf(type)[axis]);
  const stride = stridesOf(shapeOf(op.result.type))[axis];
  return () => {
    for (let i = 0; i < result.length; i++) {
      // An index out of range may give any element.
      const index = Number(indices[i]) & (from - 1);
      result[i] = source[(Math.floor(i / (to * stride)) * from + index) * stride + (i % stride)];
    }
  };
}
