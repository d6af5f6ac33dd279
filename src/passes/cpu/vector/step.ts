/** The values of a nest at one place along a row: one vector of each tile, or one scalar if there is no vector axis. */

import {
  type Builder,
  byteSize,
  cpu,
  elementOf,
  named,
  numberOf,
  type Op,
  type Value,
  vectorType,
  view,
} from "../../../ir/index.js";
import { arrayOf } from "../layout/accesses.js";
import { LANES } from "../machine.js";
import { atomicLanes, atomicScalar, type Sharing } from "./atomics.js";
import { valueAt } from "./lines.js";
import { type Lanes, loadLanes, loadScalar, ramp, storeLanes, storeScalar } from "./memory.js";
import { isInWindow, type Row } from "./row.js";
import { defForFirstLane } from "./slopes.js";

const MAX_OFFSET = 2 ** 30;

export class Step {
  /** A tile with a slope has only its first lane here. */
  readonly #values = new Map<Value, Value>();

  /** The first lane is at `counter + ahead`. */
  constructor(
    private readonly builder: Builder,
    readonly row: Row,
    private readonly counter: Value,
    private readonly ahead: number,
    private readonly masksOn: readonly Value[] = [],
  ) {}

  get position(): Value {
    return this.builder.add(this.counter, this.ahead);
  }

  get #isVector(): boolean {
    return this.row.plan.vectorAxis !== undefined;
  }

  get(tile: Value): Value {
    const { builder } = this;
    const [form, first, slope] = [this.row.formOf(tile), this.#stored(tile), this.row.slopeOf(tile)];
    if (!this.#isVector || first.type.kind === "vector") return first;
    if (slope === 0) return builder.splat(first, vectorType(LANES, elementOf(first.type)));
    return ramp(builder, first, form.kind === "line" ? form.step : builder.constant(slope ?? 0, first.type));
  }

  /** The first lane of a tile that is straight within a vector, and else the whole vector. */
  #stored(tile: Value): Value {
    const form = this.row.formOf(tile);
    if (form.kind === "line") return valueAt(this.builder, form, this.position);
    return form.kind === "uniform" ? form.value : (this.#values.get(form.tile) as Value);
  }

  set(tile: Value, value: Value): void {
    this.#values.set(tile, named(tile.name, value));
  }

  /** Where the lanes of a view lie. With `isFirstOn`, the trip's first lane has a real address to count from. */
  lanesOf(place: Value, isFirstOn = false): Lanes {
    const { builder, row } = this;
    const { start, step, indices } = row.trackOf(place);
    const bytes = byteSize(elementOf(place.type));
    const stride = builder.mul(step, bytes);
    const address = builder.add(start, builder.mul(this.counter, stride));
    const offset = (numberOf(stride) ?? -1) * this.ahead;
    if (isFirstOn && indices.length === 0 && offset > 0 && offset < MAX_OFFSET) return { address, offset, step };

    let lanes: Lanes = { address: builder.add(address, builder.mul(stride, this.ahead)), offset: 0, step };
    for (const index of indices) {
      const term = builder.mul(this.#stored(index), bytes);
      lanes =
        term.type.kind === "vector"
          ? { ...lanes, scattered: lanes.scattered ? builder.add(lanes.scattered, term) : term }
          : {
              ...lanes,
              address: builder.add(lanes.address, term),
              step: builder.add(lanes.step, row.slopeOf(index) ?? 0),
            };
    }
    return lanes;
  }

  read(place: Value, mask?: Value, other?: Value): Value {
    const [element, lanes] = [elementOf(place.type), this.lanesOf(place, this.#isRowWide(mask))];
    const on = this.#maskOf(mask);
    if (this.#isVector) return loadLanes(this.builder, element, lanes, on, other && this.get(other));
    return loadScalar(this.builder, element, lanes.address, on, other && this.get(other));
  }

  write(place: Value, value: Value, mask?: Value): void {
    const lanes = this.lanesOf(place, this.#isRowWide(mask));
    if (this.#isVector) storeLanes(this.builder, value, lanes, this.#maskOf(mask));
    else storeScalar(this.builder, value, lanes.address, this.#maskOf(mask));
  }

  /** Runs any op but a reduction or a scan. */
  run(op: Op, sharing: Sharing): void {
    if (op.is(view.Store)) this.write(op.named.view, this.get(op.named.value), view.maskOf(op));
    else if (this.row.slopeOf(op.result) === undefined) this.set(op.result, this.#compute(op, sharing));
    else this.set(op.result, this.#computeFirstLane(op));
  }

  #compute(op: Op, sharing: Sharing): Value {
    const { builder } = this;
    const [place, mask, other] = op.operands;
    const window = this.row.plan.leaves.get(op.result)?.op;
    if (window) return isInWindow(builder, ramp(builder, this.position, builder.int(1)), window);
    if (op.is(view.Load)) return this.read(place, mask, other);
    if (view.isAccess(op)) return this.#atomic(op, arrayOf(place).definedBy(cpu.Scratch) ? "private" : sharing);
    const element = elementOf(op.result.type);
    const operands = op.operands.map((operand) => this.get(operand));
    return builder.value(op.def, operands, op.attrs, this.#isVector ? vectorType(LANES, element) : element);
  }

  #computeFirstLane(op: Op): Value {
    const element = elementOf(op.result.type);
    const firstLanes = (tiles: readonly Value[]): Value[] => tiles.map((tile) => this.#stored(tile));
    if (!op.is(view.Load)) {
      const def = defForFirstLane(op, this.row.formOf(op.operands[0]));
      return this.builder.value(def, firstLanes(op.operands), op.attrs, element);
    }
    const [mask, other] = firstLanes(op.operands.slice(1));
    return loadScalar(this.builder, element, this.lanesOf(op.named.view).address, mask, other);
  }

  #atomic(op: Op, sharing: Sharing): Value {
    const values = view.valuesOf(op).map((operand) => this.get(operand));
    const [lanes, mask] = [this.lanesOf(view.viewOf(op)), this.#maskOf(view.maskOf(op))];
    if (this.#isVector) return atomicLanes(this.builder, op, sharing, lanes, values, mask);
    return atomicScalar(this.builder, op, sharing, lanes.address, values, mask);
  }

  /** Nothing if all lanes are on, and a scalar if they are all alike. */
  #maskOf(mask: Value | undefined): Value | undefined {
    if (!mask || this.row.constantOf(mask) === 1 || this.masksOn.includes(mask)) return undefined;
    return this.row.slopeOf(mask) === 0 ? this.#stored(mask) : this.get(mask);
  }

  #isRowWide(mask: Value | undefined): boolean {
    return !mask || this.row.formOf(mask).kind === "uniform";
  }
}
