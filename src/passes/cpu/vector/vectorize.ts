/**
 * Turns each row into a loop over vectors, each matrix product into its micro-kernel, and each view into addresses.
 *   before:  cpu.row 0, %n {unroll = 4} { view.store %out, (view.load %x) * 2 }
 *   after:   scf.for %lane = 0 to %n step 16 { four times: cpu.store (cpu.load %x + 4 * %lane) * 2, %out + 4 * %lane }
 */

import { IndexAnalysis } from "../../../analysis/index.js";
import {
  arith,
  Builder,
  byteSize,
  cpu,
  definePass,
  elementOf,
  named,
  numberOf,
  type Op,
  tt,
  type Value,
  view,
  wasmTargetOf,
} from "../../../ir/index.js";
import { range } from "../loops.js";
import { LANES } from "../machine.js";
import type { Row } from "../rows/row-builder.js";
import { accumulate, accumulateAtOnce } from "./accumulate.js";
import { atomicScalar, type Sharing } from "./atomics.js";
import { buildMatmul } from "./matmul.js";
import { addressIn, addressOf, lastStart, loadScalar, storeScalar } from "./memory.js";
import { RowVector } from "./row-vector.js";

export const vectorize = definePass("cpu-vectorize", "Expands rows and matrix products into vector code.", (module) => {
  const { body } = module;
  // Code that was not made for one launch may meet threads later, whatever its target says.
  const sharing: Sharing = module.attrs.exclusiveMemory && !wasmTargetOf(module).sharedMemory ? "private" : "shared";
  const analysis = new IndexAnalysis(module);
  for (const row of body.opsOf(cpu.Row)) row.replaceWith(buildLoop(row, analysis, sharing));
  for (const op of body.walk()) {
    if (op.is(cpu.Matmul)) {
      buildMatmul(op);
      op.erase();
    } else if (op.is(cpu.Prefetch)) {
      const builder = Builder.before(op);
      touch(builder, op.source, builder.int(0), 1);
      op.erase();
    } else if (view.isAccess(op)) {
      op.replaceWith(lowerScalarAccess(op, sharing));
    } else if (op.is(tt.PtrToInt)) {
      const builder = Builder.before(op);
      op.replaceWith([builder.cast(arith.ExtUI, addressOf(builder, op.named.source), elementOf(op.result.type))]);
    }
  }
});

/** Each op runs for all vectors of a trip before the next op does, which lets the engine overlap their chains. */
function buildLoop(row: Row, analysis: IndexAnalysis, sharing: Sharing): readonly Value[] {
  const [builder, [body], { from, to }] = [Builder.before(row), row.regions, row.named];
  const { unroll, zone, length } = row.attrs;
  const initial = [...row.named.totals];
  const ops = body.ops.slice(0, -1).filter((op) => {
    if (zone !== "exterior" || !op.is(cpu.Accumulate)) return true;
    const { totals } = cpu.accumulated(op);
    const atOnce = accumulateAtOnce(
      builder,
      op,
      totals.map(({ index }) => initial[index]),
      [from, to],
    );
    for (const [part, value] of atOnce?.entries() ?? []) initial[totals[part].index] = value;
    return !atOnce;
  });

  const runTrip = (counter: Value, carried: Value[]): Value[] => {
    const trip: RowVector[] = [];
    for (const copy of range(unroll)) trip.push(new RowVector(builder, analysis, counter, copy * LANES, trip.at(0)));
    for (const op of ops) {
      builder.location = op.location;
      if (op.is(cpu.Accumulate)) {
        const { totals } = cpu.accumulated(op);
        const next = accumulate(
          builder,
          op,
          totals.map(({ index }) => carried[index]),
          trip,
        );
        for (const [part, { index }] of totals.entries()) carried[index] = next[part];
      } else if (op.is(cpu.Prefetch)) touch(builder, op.source, counter, length);
      else for (const at of trip) at.run(op, sharing);
    }
    return carried;
  };
  // The masks of a single trip are constants.
  if ((numberOf(to) ?? Number.NaN) - (numberOf(from) ?? Number.NaN) === LANES * unroll) return runTrip(from, initial);
  return builder.forLoop([from, to, LANES * unroll], initial, (counter, carried) =>
    runTrip(named(zone ?? "lane", counter), carried),
  );
}

/** A row that is only prefetched is moved to where reading it cannot trap. */
function touch(builder: Builder, place: Value, position: Value, length: number): void {
  const bytes = byteSize(elementOf(place.type));
  const start = builder.binary(arith.MinUI, addressIn(builder, place, []), lastStart(builder, length * bytes));
  builder.op(cpu.Touch, [builder.add(start, builder.mul(position, bytes))]);
}

function lowerScalarAccess(op: Op, sharing: Sharing): Value[] {
  const builder = Builder.before(op);
  const [place, ...operands] = op.operands;
  const element = elementOf(place.type);
  const address = addressIn(builder, place, []);
  const mask = view.maskOf(op);
  if (op.is(view.Load)) return [loadScalar(builder, element, address, mask, op.named.other)];
  if (!op.is(view.Store))
    return [atomicScalar(builder, op, sharing, address, mask ? operands.slice(0, -1) : operands, mask)];
  storeScalar(builder, operands[0], address, mask);
  return [];
}
