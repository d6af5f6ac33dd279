/** The values of a nest at one place along a row: one vector of each tile, or one scalar if there is no vector axis. */

import {
  type Builder,
  byteSize,
  cpu,
  elementOf,
  named,
  numberOf,
  type Op,
  type ScalarType,
  type Type,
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

export class Step {
  readonly #values = new Map<Value, Value>();

  /** The first lane is at `counter + ahead`. */
  constructor(
    private readonly builder: Builder,
    readonly row: Row,
    private readonly counter: Value,
    private readonly ahead: number,
  ) {}

  get position(): Value {
    return this.builder.add(this.counter, this.ahead);
  }

  get #isVector(): boolean {
    return this.row.plan.vectorAxis !== undefined;
  }

  get(tile: Value): Value {
    const form = this.row.formOf(tile);
    if (form.kind === "varying") return this.#values.get(form.tile) as Value;
    if (form.kind === "uniform") return this.builder.splat(form.value, this.#typeFor(elementOf(tile.type)));
    return ramp(this.builder, valueAt(this.builder, form, this.position), form.step);
  }

  set(tile: Value, value: Value): void {
    this.#values.set(tile, named(tile.name, value));
  }

  /** Where the lanes of a view lie, `further` lanes along the row. */
  lanesOf(place: Value, further = 0): Lanes {
    const { builder } = this;
    const { start, step, indices } = this.row.trackOf(place);
    const bytes = byteSize(elementOf(place.type));
    const stride = builder.mul(step, bytes);
    const address = builder.add(start, builder.mul(this.counter, stride));
    const scattered = indices
      .map((index) => builder.mul(this.get(index), bytes))
      .reduce<Value | undefined>((sum, term) => (sum ? builder.add(sum, term) : term), undefined);
    return { address: builder.add(address, builder.mul(stride, this.ahead + further)), offset: 0, step, scattered };
  }

  /** Like `lanesOf`, for an access whose first lanes are known to be on. A constant can then go into the instruction. */
  #lanesOfUnmasked(place: Value): Lanes {
    const lanes = this.lanesOf(place, -this.ahead);
    const offset = (numberOf(lanes.step) ?? -1) * byteSize(elementOf(place.type)) * this.ahead;
    return this.ahead === 0 ? lanes : offset >= 0 && offset < 2 ** 30 ? { ...lanes, offset } : this.lanesOf(place);
  }

  read(place: Value, mask?: Value, other?: Value): Value {
    const [element, lanes] = [elementOf(place.type), this.#lanesFor(place, mask)];
    if (this.#isVector) return loadLanes(this.builder, element, lanes, mask, other);
    return loadScalar(this.builder, element, this.#scalarAddress(lanes), mask, other);
  }

  write(place: Value, value: Value, mask?: Value): void {
    const lanes = this.#lanesFor(place, mask);
    if (this.#isVector) storeLanes(this.builder, value, lanes, mask);
    else storeScalar(this.builder, value, this.#scalarAddress(lanes), mask);
  }

  /** Runs any op but a reduction or a scan. */
  run(op: Op, sharing: Sharing): void {
    if (op.is(view.Store)) this.write(op.operands[0], this.get(op.operands[1]), this.#maskOf(op));
    else this.set(op.result, this.#compute(op, sharing));
  }

  #compute(op: Op, sharing: Sharing): Value {
    const { builder } = this;
    const window = this.row.plan.leaves.get(op.result)?.op;
    if (window) return isInWindow(builder, ramp(builder, this.position, builder.int(1)), window);
    if (op.is(view.Load))
      return this.read(op.operands[0], this.#maskOf(op), op.operands[2] && this.get(op.operands[2]));
    if (view.isAccess(op))
      return this.#atomic(op, arrayOf(op.operands[0]).definedBy(cpu.Scratch) ? "private" : sharing);
    const operands = op.operands.map((operand) => this.get(operand));
    return builder.value(op.def, operands, op.attrs, this.#typeFor(elementOf(op.result.type)));
  }

  #atomic(op: Op, sharing: Sharing): Value {
    const values = op.operands.slice(1, op.is(view.AtomicCAS) ? 3 : 2).map((operand) => this.get(operand));
    const [lanes, mask] = [this.lanesOf(op.operands[0]), this.#maskOf(op)];
    if (this.#isVector) return atomicLanes(this.builder, op, sharing, lanes, values, mask);
    return atomicScalar(this.builder, op, sharing, this.#scalarAddress(lanes), values, mask);
  }

  /** Nothing if all lanes are on, and a scalar if they are all alike. */
  #maskOf(access: Op): Value | undefined {
    const mask = view.maskOf(access);
    if (!mask || this.row.constantOf(mask) === 1) return undefined;
    const form = this.row.formOf(mask);
    return form.kind === "uniform" ? form.value : this.get(mask);
  }

  #lanesFor(place: Value, mask: Value | undefined): Lanes {
    return mask?.type.kind === "vector" ? this.lanesOf(place) : this.#lanesOfUnmasked(place);
  }

  #scalarAddress({ address, scattered }: Lanes): Value {
    return scattered ? this.builder.add(address, scattered) : address;
  }

  #typeFor(element: ScalarType): Type {
    return this.#isVector ? vectorType(LANES, element) : element;
  }
}
