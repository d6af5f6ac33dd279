import { type Builder, i1, shapeOf, tt, type Value } from "../../ir/index.js";

/** Whether any lane of a tile of flags is set. */
export function anyLane(builder: Builder, flags: Value): Value {
  return shapeOf(flags.type).reduce((rest) => {
    const either = builder.region([i1, i1], ([a, b]) => [builder.or(a, b)], tt.ReduceReturn);
    return builder.op(tt.Reduce, [rest], { axis: 0 }, undefined, [either]).result;
  }, flags);
}
