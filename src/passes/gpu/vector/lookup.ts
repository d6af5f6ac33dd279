// tt.gather and tt.histogram, which index workgroup memory by values.
import {
  arith,
  elementCount,
  elementOf,
  gpu,
  i32,
  type Op,
  type OpOf,
  shapeOf,
  stridesOf,
  type tt,
  type Value,
} from "../../../ir/index.js";
import { bitsBelow, combinations, layoutOf, positionIn, sumOf, weighing, without } from "../bit-layout.js";
import { concat, indicesOf, isOwner, laneOf, lanesOf, spread, type Thread, upTo, viaWords } from "./shares.js";
import { chooseQuad, place, stage, stridesIn } from "./staging.js";

function asIndex({ builder }: Thread, share: Value): Value {
  return builder.cast(elementOf(share.type).bits > 32 ? arith.TruncI : arith.ExtUI, share, i32);
}

export function gather(thread: Thread, op: OpOf<typeof tt.Gather>, [source, indices]: readonly Value[]): Value {
  const { builder, budget } = thread;
  const [from, to] = [layoutOf(op.named.source), layoutOf(op.result)];
  const shape = shapeOf(op.named.source.type);
  const strides = stridesOf(shape);
  const otherAxes = weighing(shapeOf(op.result.type), strides.with(op.attrs.axis, 0));
  const wanted = builder.add(
    indicesOf(thread, to, otherAxes),
    builder.mul(asIndex(thread, indices), strides[op.attrs.axis]),
  );

  const bits = bitsBelow(elementCount(shape));
  const quad = chooseQuad(from, []);
  const roundBits = without(bits, quad).slice(Math.floor(Math.log2(budget.quads)));
  const placement = place(without(bits, roundBits), quad, [from, from], 0);
  const quads = spread(builder, wanted, stridesIn(placement, bits));
  const words = spread(
    builder,
    wanted,
    bits.map((bit) => positionIn(quad, bit)),
  );
  const readRound = (share: Value, index: number): Value => {
    const { buffer } = stage(thread, share, from, placement, { bits: roundBits, index });
    const load = (lane: number): Value =>
      builder.value(gpu.SharedLoad, [buffer, laneOf(builder, quads, lane), laneOf(builder, words, lane)]);
    return concat(builder, upTo(lanesOf(wanted)).map(load));
  };
  const isIn = (index: number): Value => builder.compare("eq", builder.and(wanted, sumOf(roundBits)), index);
  const readAll = (share: Value): Value =>
    combinations(roundBits)
      .slice(1)
      .reduce((kept, index) => builder.select(isIn(index), readRound(share, index), kept), readRound(share, 0));
  return viaWords(builder, [source], (halves) => halves.map(readAll))[0];
}

export function histogram(thread: Thread, op: Op, [source, mask]: readonly Value[]): Value {
  const { builder, budget, workgroup } = thread;
  const [from, to] = [layoutOf(op.source), layoutOf(op.result)];
  const [bins] = shapeOf(op.result.type);
  const size = Math.min(bins, budget.counters);
  const wide = elementOf(source.type).bits < 32 ? asIndex(thread, source) : source;
  const owns = isOwner(thread, from);
  const mine = indicesOf(thread, to, (bit) => bit);

  let counts = builder.constant(0, mine.type);
  for (let first = 0; first < bins; first += size) {
    const buffer = builder.value(gpu.Alloc, [], { size }, gpu.COUNTERS);
    for (let start = 0; start < size; start += workgroup.threads) {
      const bin = builder.add(builder.value(gpu.ThreadId, []), start);
      builder.op(gpu.SharedStore, [buffer, bin, builder.int(0), builder.compare("ult", bin, size)]);
    }
    const places = builder.sub(wide, first);
    const isInside = builder.compare("ult", places, size);
    const counted = mask ? builder.and(isInside, mask) : isInside;
    const indices = asIndex(thread, places);
    for (let lane = 0; lane < lanesOf(source); lane++) {
      const condition = builder.and(owns, laneOf(builder, counted, lane));
      builder.op(gpu.SharedIncrement, [buffer, laneOf(builder, indices, lane), condition]);
    }
    const reads = builder.and(mine, size - 1);
    const found = upTo(lanesOf(mine)).map((lane) =>
      builder.value(gpu.SharedLoad, [buffer, laneOf(builder, reads, lane)]),
    );
    counts = builder.select(
      builder.compare("eq", builder.and(mine, bins - size), first),
      concat(builder, found),
      counts,
    );
  }
  return counts;
}
