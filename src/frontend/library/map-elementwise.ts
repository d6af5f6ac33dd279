/** `tl.map_elementwise`. The function is lowered for scalars, and its code is then widened to whole tiles. */
import { arith, Block, type Builder, elementOf, type Shape, scf, tileType, type Value } from "../../ir/index.js";
import { broadcastAll } from "../lower/shapes.js";
import { apply } from "../python/calls.js";
import type { Frame } from "../python/frame.js";
import { fail, type PyValue, Sequence, toItems, tuple } from "../python/values.js";
import { tileOf } from "./tiles.js";

/** With `pack`, the function takes that many lanes of each operand at once; here they are all the same lane. */
export function mapElementwise(frame: Frame, scalarFunction: PyValue, args: PyValue, packing: PyValue): PyValue {
  const tiles = broadcastAll(toItems(args).map((arg) => tileOf(frame, arg)));
  const pack = Number(packing ?? 1n);
  if (tiles.length === 0 || !(pack >= 1 && pack <= 64))
    fail("tl.map_elementwise needs a tile, and a pack from 1 to 64");
  const [{ builder, shape }] = tiles;
  const scalar = new Block(tiles.map(({ dtype }) => dtype.ir));
  const results = builder.within(scalar, () => {
    const lanes = tiles.flatMap((tile, i) => new Array<PyValue>(pack).fill(tile.with(scalar.args[i])));
    const result = apply(scalarFunction, lanes, frame);
    return (result instanceof Sequence ? result.items : [result]).map((item) => tileOf(frame, item));
  });
  const wide = new Map(scalar.args.map((arg, i) => [arg, tiles[i].value]));
  widen(scalar, shape, wide, builder);
  const mapped = results.filter((_, i) => i % pack === 0).map((tile) => tile.with(wide.get(tile.value) as Value));
  for (const op of scalar.ops) op.erase();
  return results.length === 1 ? mapped[0] : tuple(mapped);
}

/** Both arms of a branch are computed, and each lane selects its own. */
function widen(block: Block, shape: Shape, wide: Map<Value, Value>, builder: Builder): void {
  const widened = (values: readonly Value[]): Value[] => values.map((value) => wide.get(value) as Value);
  for (const op of block.ops) {
    if (op.is(scf.If)) {
      for (const arm of op.regions) widen(arm, shape, wide, builder);
      const [[condition], ifTrue, ifFalse] = [op, ...op.regions.map((arm) => arm.terminator)].map(({ operands }) =>
        widened(operands),
      );
      for (const [i, result] of op.results.entries())
        wide.set(result, builder.select(condition, ifTrue[i], ifFalse[i]));
    } else if ((op.has("elementwise") || op.is(arith.Constant)) && op.result.type.kind !== "tensor") {
      const type = tileType(shape, elementOf(op.result.type));
      wide.set(op.result, builder.op(op.def, widened(op.operands), op.attrs, [type]).result);
    } else if (!op.has("terminator")) {
      fail(`the function of tl.map_elementwise may only compute and branch, but this one needs ${op.def.name}`);
    }
  }
}
