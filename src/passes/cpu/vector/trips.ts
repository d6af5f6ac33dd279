/** The innermost loops of a nest. They carry the totals of the folds that run along the vector axis. */

import { arith, type Builder, cpu, named, type Op, type Value } from "../../../ir/index.js";
import { isFold } from "../layout/accesses.js";
import { LANES } from "../machine.js";
import type { Sharing } from "./atomics.js";
import { rowsOfBand, runningFoldOfBand } from "./bands.js";
import { type Fold, foldAcross, type RunningFold, runningFold } from "./folds.js";
import type { NestPlan } from "./plan.js";
import type { Total } from "./reducers.js";
import { type Position, Row, type Zone } from "./row.js";
import { Step } from "./step.js";

export type Totals = ReadonlyMap<Op, Total>;

/** From the first position up to the second, both multiples of the vector length. */
export type Span = readonly [Value, Value];

interface LoopOptions {
  readonly unroll?: number;
  readonly ops?: readonly Op[];
  /** Masks that are known to be on wherever the loop runs. */
  readonly masksOn?: readonly Value[];
}

export const NO_TOTALS: Totals = new Map();

export class Trips {
  readonly folds: ReadonlyMap<Op, RunningFold>;

  constructor(
    readonly builder: Builder,
    readonly plan: NestPlan,
    private readonly sharing: Sharing,
  ) {
    const running = plan.ops.filter((op) => isFold(op) && op.attrs.axis === plan.vectorAxis);
    const { bandAxis } = plan;
    const build = (fold: Fold): RunningFold =>
      bandAxis === undefined ? runningFold(fold) : runningFoldOfBand(fold, bandAxis);
    this.folds = new Map(running.map((fold) => [fold, build(fold as Fold)]));
  }

  rowAt(position: Position, zone: Zone): Row {
    return new Row(this.builder, this.plan, position, zone);
  }

  /** Covers a span that lies in one zone. If it is empty, not even the row's own work is done. */
  zone(position: Position, zone: Zone, [start, end]: Span, initial: Totals, unroll = 1): Totals {
    const { builder } = this;
    const run = (): Value[] => {
      const { bandAxis } = this.plan;
      const positions = bandAxis === undefined ? [position] : rowsOfBand(builder, position, bandAxis);
      const rows = positions.map((each) => this.rowAt(each, zone));
      const [row] = rows;
      const totals = new Map(initial);
      const count = builder.binary(arith.ShRUI, builder.sub(end, start), Math.log2(LANES));
      const ops = row.remaining.filter((op) => {
        const skipped = this.folds.get(op)?.skip?.(builder, totals.get(op) as Total, row, count);
        if (skipped) totals.set(op, skipped);
        return !skipped;
      });
      return flatten(ops.length > 0 ? this.loop(rows, [start, end], totals, { unroll, ops }) : totals);
    };
    const results = builder.ifElse(builder.compare("slt", start, end), run, () => flatten(initial));
    return regroup(initial, results);
  }

  loop(rows: readonly Row[], [start, end]: Span, totals: Totals, options: LoopOptions = {}): Totals {
    const { unroll = 1, ops = rows[0].remaining, masksOn } = options;
    const { builder } = this;
    const results = builder.forLoop([start, end, LANES * unroll], flatten(totals), (counter, carried) => {
      named("lane", counter);
      const steps = rows.flatMap((row) =>
        Array.from({ length: unroll }, (_, copy) => new Step(builder, row, counter, copy * LANES, masksOn)),
      );
      return flatten(this.trip(ops, steps, regroup(totals, carried)));
    });
    return regroup(totals, results);
  }

  /** The one element of a row, in a nest that has no vector axis. */
  single(position: Position): void {
    const row = this.rowAt(position, { kind: "edge" });
    this.trip(row.remaining, [new Step(this.builder, row, this.builder.int(0), 0)], NO_TOTALS);
  }

  /** Each op runs for all steps before the next op does, which lets the engine overlap their chains. */
  trip(ops: readonly Op[], steps: readonly Step[], before: Totals): Totals {
    const { builder } = this;
    const totals = new Map(before);
    for (const op of ops) {
      builder.location = op.location;
      const running = this.folds.get(op);
      if (running) totals.set(op, running.advance(builder, totals.get(op) as Total, steps));
      else if (op.is(cpu.Prefetch)) builder.op(cpu.Touch, [steps[0].lanesOf(op.named.view).address]);
      else if (isFold(op)) for (const chain of this.#chains(op as Fold, steps)) foldAcross(builder, op as Fold, chain);
      else for (const step of steps) step.run(op, this.sharing);
    }
    return totals;
  }

  /** The steps, grouped by the total that they go into. */
  #chains({ attrs: { axis } }: Fold, steps: readonly Step[]): (readonly Step[])[] {
    return axis === this.plan.bandAxis ? [steps] : steps.map((step) => [step]);
  }
}

/** A loop from zero, or just its body if it has one trip. */
export function count(builder: Builder, end: number, step: number, body: (index: Value) => void): void {
  if (end === step) body(builder.int(0));
  else builder.forLoop([0, end, step], [], (index) => void body(index));
}

export function flatten(totals: Totals): Value[] {
  return [...totals.values()].flat();
}

/** Totals with the parts of `like`, from a flat list. */
export function regroup(like: Totals, values: readonly Value[]): Totals {
  const rest = [...values];
  return new Map([...like].map(([op, total]) => [op, rest.splice(0, total.length)]));
}
