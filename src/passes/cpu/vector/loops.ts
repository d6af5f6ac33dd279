/** Builds the loops of one nest. Each row is split into an interior without masks, a masked edge and an exterior. */

import {
  arith,
  Block,
  Builder,
  byteSize,
  type cpu,
  elementOf,
  named,
  type Op,
  type OpOf,
  type Value,
  view,
} from "../../../ir/index.js";
import { isFold } from "../layout/accesses.js";
import { LANES } from "../machine.js";
import type { Sharing } from "./atomics.js";
import { boundsOfRow, roundDown, startsAtZero, windowsAlongRow } from "./bounds.js";
import { type Fold, foldAcross, type RunningFold, runningFold } from "./folds.js";
import { Stretch } from "./lines.js";
import { addressOf, EACH_LANE } from "./memory.js";
import { type NestPlan, planNest } from "./plan.js";
import type { Total } from "./reducers.js";
import { Row, type Zone } from "./row.js";
import { Step } from "./step.js";
import { loadSquare } from "./transpose.js";

/** The index along each outer axis. */
type Position = readonly Value[];
/** The total of each running fold. */
type Totals = ReadonlyMap<Op, Total>;

export class NestLoops {
  readonly #builder: Builder;
  readonly #plan: NestPlan;
  readonly #folds: ReadonlyMap<Op, RunningFold>;

  constructor(
    private readonly nest: OpOf<typeof cpu.Nest>,
    private readonly sharing: Sharing,
  ) {
    this.#builder = Builder.before(nest);
    this.#plan = planNest(nest);
    const running = this.#plan.ops.filter((op) => isFold(op) && op.attrs.axis === this.#plan.vectorAxis);
    this.#folds = new Map(running.map((fold) => [fold, runningFold(fold as Fold)]));
  }

  build(): void {
    const { outerAxes, vectorAxis, shape } = this.#plan;
    const origin = shape.map(() => this.#builder.int(0));
    if (this.nest.attrs.transposing)
      this.#overAxes(outerAxes.slice(0, -1), origin, (position) => this.#squares(position));
    else if (vectorAxis !== undefined) this.#overAxes(outerAxes, origin, (position) => this.#row(position));
    else this.#overAxes(outerAxes, origin, (position) => this.#element(position));
  }

  #overAxes([axis, ...inner]: readonly number[], position: Position, body: (position: Position) => void): void {
    if (axis === undefined) body(position);
    else this.#count(this.#plan.shape[axis], 1, (index) => this.#overAxes(inner, position.with(axis, index), body));
  }

  #count(end: number, step: number, body: (index: Value) => void): void {
    if (end === step) body(this.#builder.int(0));
    else this.#builder.forLoop([0, end, step], [], (index) => void body(index));
  }

  #rowAt(position: Position, zone: Zone): Row {
    return new Row(this.#builder, this.#plan, position, zone);
  }

  #element(position: Position): void {
    const row = this.#rowAt(position, { kind: "edge" });
    this.#trip(row.remaining, [new Step(this.#builder, row, this.#builder.int(0), 0)], new Map());
  }

  #row(position: Position): void {
    const builder = this.#builder;
    const plan = this.#plan;
    const { low, high, exterior } = boundsOfRow(builder, plan, position);
    let totals: Totals = new Map([...this.#folds].map(([op, fold]) => [op, fold.start(builder)]));
    if (!startsAtZero(plan) || this.#isPiecewise(position)) {
      totals = this.#pieces(position, low, high, exterior, totals);
    } else {
      const edge = roundDown(builder, high, LANES * plan.unroll);
      totals = this.#zone(position, { kind: "interior" }, builder.int(0), edge, totals);
      if (windowsAlongRow(plan).length > 0) totals = this.#zone(position, { kind: "edge" }, edge, exterior, totals);
    }
    totals = this.#zone(position, { kind: "exterior" }, exterior, builder.int(plan.length), totals);
    for (const [op, fold] of this.#folds) {
      fold.finish?.(builder, totals.get(op) as Total, (place) => this.#startOf(place, position));
    }
  }

  #startOf(place: Value, position: Position): Value {
    const builder = this.#builder;
    const { array, offset, strides } = view.partsOf(place);
    const element = strides.reduce(
      (sum, stride, axis) => builder.add(sum, builder.mul(position[axis], stride)),
      offset,
    );
    return addressOf(builder, array, element, byteSize(elementOf(place.type)));
  }

  /** Whether some address or mask is straight only piece by piece. A trial run in a block of its own shows it. */
  #isPiecewise(position: Position): boolean {
    if (this.#plan.addressing.size === 0 || this.#plan.length <= 2 * LANES) return false;
    const trial = new Builder(new Block());
    const stretch = new Stretch(trial.int(0), this.#plan.length);
    new Row(trial, this.#plan, position, { kind: "interior", stretch });
    for (const op of trial.block.ops) op.erase();
    return stretch.isLimited;
  }

  /** Goes through the interior stretch by stretch. A vector that no stretch covers is treated as an edge. */
  #pieces(position: Position, low: Value, high: Value, exterior: Value, initial: Totals): Totals {
    const builder = this.#builder;
    const piece = (start: Value, totals: Totals): Value[] => {
      const isInside = builder.and(builder.compare("sge", start, low), builder.compare("slt", start, high));
      const unmoved = (): Value[] => [start, ...flatten(totals)];
      const [reached, ...carried] = builder.ifElse(
        isInside,
        () => this.#stretch(position, start, high, totals),
        unmoved,
      );
      const single = (): Value[] => {
        const row = this.#rowAt(position, { kind: "edge" });
        const next = this.#trip(row.remaining, [new Step(builder, row, start, 0)], regroup(totals, carried));
        return [builder.add(start, LANES), ...flatten(next)];
      };
      return [...builder.ifElse(builder.compare("eq", reached, start), single, () => [reached, ...carried])];
    };
    const [, ...results] = builder.whileLoop(
      [builder.int(0), ...flatten(initial)],
      (carried) => [builder.compare("slt", carried[0], exterior), ...carried],
      ([start, ...carried]) => piece(start, regroup(initial, carried)),
    );
    return regroup(initial, results);
  }

  /** Gives the position that it has reached, and then the totals. */
  #stretch(position: Position, start: Value, high: Value, totals: Totals): Value[] {
    const builder = this.#builder;
    const stretch = new Stretch(start, this.#plan.length);
    const row = this.#rowAt(position, { kind: "interior", stretch });
    const end = roundDown(builder, stretch.end(builder, high), LANES);
    return [end, ...flatten(this.#loop(row, row.remaining, [start, end], 1, totals))];
  }

  #zone(position: Position, zone: Zone, start: Value, end: Value, initial: Totals): Totals {
    const builder = this.#builder;
    const run = (): Value[] => {
      const row = this.#rowAt(position, zone);
      const totals = new Map(initial);
      const count = builder.binary(arith.ShRUI, builder.sub(end, start), Math.log2(LANES));
      const ops = row.remaining.filter((op) => {
        const skipped = this.#folds.get(op)?.skip?.(builder, totals.get(op) as Total, row, count);
        if (skipped) totals.set(op, skipped);
        return !skipped;
      });
      const unroll = zone.kind === "interior" ? this.#plan.unroll : 1;
      return flatten(ops.length > 0 ? this.#loop(row, ops, [start, end], unroll, totals) : totals);
    };
    return regroup(
      initial,
      builder.ifElse(builder.compare("slt", start, end), run, () => flatten(initial)),
    );
  }

  #loop(row: Row, ops: readonly Op[], [start, end]: readonly Value[], unroll: number, totals: Totals): Totals {
    const builder = this.#builder;
    const results = builder.forLoop([start, end, LANES * unroll], flatten(totals), (counter, carried) => {
      const steps = Array.from(
        { length: unroll },
        (_, copy) => new Step(builder, row, named("lane", counter), copy * LANES),
      );
      return flatten(this.#trip(ops, steps, regroup(totals, carried)));
    });
    return regroup(totals, results);
  }

  /** Each op runs for all steps before the next op does, which lets the engine overlap their chains. */
  #trip(ops: readonly Op[], steps: readonly Step[], before: Totals): Totals {
    const builder = this.#builder;
    const totals = new Map(before);
    for (const op of ops) {
      builder.location = op.location;
      const running = this.#folds.get(op);
      if (running) totals.set(op, running.advance(builder, totals.get(op) as Total, steps));
      else if (isFold(op)) for (const step of steps) foldAcross(builder, op as Fold, step);
      else for (const step of steps) step.run(op, this.sharing);
    }
    return totals;
  }

  /** Takes as many rows at once as a vector has lanes, for as long as all of them are in the interior. */
  #squares(outer: Position): void {
    const builder = this.#builder;
    const plan = this.#plan;
    const axis = plan.outerAxes.at(-1) as number;
    this.#count(plan.shape[axis], LANES, (first) => {
      const positions = EACH_LANE.map((lane) => outer.with(axis, builder.add(first, lane)));
      const high = positions
        .map((position) => boundsOfRow(builder, plan, position))
        .map(({ low, high }) => builder.select(builder.compare("eq", low, 0), high, 0))
        .reduce((least, next) => builder.binary(arith.MinSI, least, next));
      const edge = roundDown(builder, high, LANES);
      builder.ifElse(builder.compare("sgt", edge, 0), () => void this.#squareLoop(positions, axis, edge));
      builder.ifElse(builder.compare("slt", edge, plan.length), () => {
        this.#count(LANES, 1, (lane) => {
          const position = outer.with(axis, builder.add(first, lane));
          const { exterior } = boundsOfRow(builder, plan, position);
          this.#zone(position, { kind: "edge" }, edge, exterior, new Map());
          this.#zone(position, { kind: "exterior" }, exterior, builder.int(plan.length), new Map());
        });
        return [];
      });
    });
  }

  #squareLoop(positions: readonly Position[], axis: number, end: Value): void {
    const builder = this.#builder;
    const rows = positions.map((position) => this.#rowAt(position, { kind: "interior" }));
    builder.forLoop([0, end, LANES], [], (counter) => {
      const steps = rows.map((row) => new Step(builder, row, counter, 0));
      // A constant position can leave one row less to do than another.
      for (const op of this.#plan.ops) {
        builder.location = op.location;
        const active = steps.filter(({ row }) => row.remaining.includes(op));
        if (active.length < LANES || !loadSquare(builder, op, axis, steps)) this.#trip([op], active, new Map());
      }
      return [];
    });
  }
}

function flatten(totals: Totals): Value[] {
  return [...totals.values()].flat();
}

/** Totals with the parts of `like`, from a flat list. */
function regroup(like: Totals, values: readonly Value[]): Totals {
  const rest = [...values];
  return new Map([...like].map(([op, total]) => [op, rest.splice(0, total.length)]));
}
