/**
 * One stream of loads cannot keep memory busy. So where a program does little but read one tile, every fourth program
 * does the work of four that lie far apart, op by op, and their loops are fused. The other three do nothing.
 *   before:  %sum = tt.reduce (view.load %x[%id * 4096]);  view.store %out[%id], %sum
 *   after:   scf.if the group of 64 programs is complete {
 *              scf.if %id % 4 == 0 { four loads, 16 programs apart;  four reductions;  four stores }
 *            } else { the same as before }
 */

import { backwardSlice } from "../../../analysis/index.js";
import {
  arith,
  type Block,
  Builder,
  byteSize,
  definePass,
  elementOf,
  laneCount,
  type Op,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { shareCommonOps } from "../../cleanup/cse.js";
import { contiguousAxis } from "./axes.js";
import { sourcesOf } from "./copy-scalar.js";
import { instructionsIn } from "./cost.js";

const STREAMS = 4;
/** Hardware prefetchers need a long run to get going. */
const PROGRAMS_APART = 16;
const MIN_TILE_BYTES = 2048;
/** With more than this for each vector, the wait for memory is hidden anyway. */
const MAX_INSTRUCTIONS = 6;

const isProgramX = ({ op }: Value): boolean => op?.is(tt.ProgramId) === true && op.attrs.axis === "x";

export const interleavePrograms = definePass(
  "cpu-interleave-programs",
  "Runs four programs at once where each only streams through one tile.",
  ({ body, attrs }) => {
    // Only a launch is sure to run every program. A host of its own may ask for just some.
    if (!attrs.wholeGrid || !onlyStreams(body)) return;
    interleave(body);
    shareCommonOps(body);
  },
);

function onlyStreams(body: Block): boolean {
  const { ops } = body;
  const onTiles = body.walk().filter((op) => op.parent?.is(tt.Reduce) || op.results[0]?.type.kind === "tensor");
  const isLight = instructionsIn(onTiles) <= MAX_INSTRUCTIONS;
  const isStraight = ops.every((op) => !op.is(tt.Dot) && (op.regions.length === 0 || op.is(tt.Reduce)));
  if (!isLight || !isStraight) return false;
  const sizeOf = (access: Op): number => laneCount(view.viewOf(access));
  // What all programs read alike, such as the vector of a product, stays in the cache.
  const isShared = (access: Op): boolean =>
    access.is(view.Load) && ![...backwardSlice([access.result], ({ op }) => op?.operands ?? [])].some(isProgramX);
  const accesses = ops.filter((op) => view.isAccess(op) && !isShared(op));
  const [main, ...others] = accesses.sort((a, b) => sizeOf(b) - sizeOf(a));
  if (!main?.is(view.Load) || others.some((access) => sizeOf(access) * PROGRAMS_APART > sizeOf(main))) return false;
  const [place] = main.operands;
  const isStream = contiguousAxis(place) !== undefined && sourcesOf(view.partsOf(place).offset).some(isProgramX);
  return isStream && sizeOf(main) * byteSize(elementOf(place.type)) >= MIN_TILE_BYTES;
}

function interleave(body: Block): void {
  const ops = body.ops.slice(0, -1).filter((op) => !op.is(arith.Constant));
  const builder = Builder.before(body.terminator);
  const [id, count] = [tt.ProgramId, tt.NumPrograms].map((def) => builder.value(def, [], { axis: "x" }));
  const last = STREAMS * PROGRAMS_APART - 1;
  const together = (): undefined => {
    const first = builder.add(builder.and(id, ~last), builder.binary(arith.DivUI, builder.and(id, last), STREAMS));
    const copies = Array.from({ length: STREAMS }, () => new Map<Value, Value>());
    for (const op of ops) {
      copies.forEach((copy, stream) => {
        if (op.results.some(isProgramX)) copy.set(op.result, builder.add(first, stream * PROGRAMS_APART));
        else builder.clone(op, copy);
      });
    }
  };
  const alone = (): undefined => {
    for (const op of ops) builder.block.insert(op);
  };
  const leads = builder.compare("eq", builder.and(id, STREAMS - 1), 0);
  builder.ifElse(builder.compare("slt", builder.or(id, last), count), () => builder.ifElse(leads, together), alone);
}
