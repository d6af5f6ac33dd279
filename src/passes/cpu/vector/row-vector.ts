/** The values of a row at one vector along it. A tile that is straight within a vector is computed for one lane only. */

import { backwardSlice, divisorOver, type IndexAnalysis } from "../../../analysis/index.js";
import {
  arith,
  type Builder,
  byteSize,
  cpu,
  elementOf,
  i32,
  isConstant,
  isScalar,
  laneCount,
  named,
  numberOf,
  type Op,
  tt,
  type Value,
  vector,
  vectorType,
  view,
} from "../../../ir/index.js";
import { isUniform, uniformLane } from "../../cleanup/shape-patterns.js";
import { LANES } from "../machine.js";
import { isInWindow } from "../rows/windows.js";
import { atomicLanes, type Sharing } from "./atomics.js";
import { addressesOf, addressIn, type Lanes, load, loadLanes, loadScalar, ramp, storeLanes } from "./memory.js";
import { exchanged, transposed } from "./shuffles.js";

const MAX_OFFSET = 2 ** 30;

export class RowVector {
  readonly #vectors = new Map<Value, Value>();
  readonly #firstLanes = new Map<Value, Value>();

  /** The first lane is at `counter + ahead`. `leader` is the first vector of the trip, unless this is. */
  constructor(
    private readonly builder: Builder,
    private readonly analysis: IndexAnalysis,
    private readonly counter: Value,
    private readonly ahead: number,
    private readonly leader?: RowVector,
  ) {}

  get position(): Value {
    return this.builder.add(this.counter, this.ahead);
  }

  get(tile: Value): Value {
    if (!this.#vectors.has(tile)) this.#vectors.set(tile, this.#spread(tile));
    return this.#vectors.get(tile) as Value;
  }

  /** The vector of a tile that is straight within it. */
  #spread(tile: Value): Value {
    const [{ builder }, step] = [this, this.#stepOf(tile)];
    const element = elementOf(tile.type);
    const goesOn = step && element === i32 && this.analysis.run(tile, 0).length === laneCount(tile);
    if (this.leader && goesOn) return builder.add(this.leader.get(tile), step * this.ahead);
    const first = this.#firstLane(tile);
    return step
      ? ramp(builder, first, builder.constant(step, element))
      : builder.splat(first, vectorType(LANES, element));
  }

  set(tile: Value, value: Value): void {
    (isScalar(value.type) ? this.#firstLanes : this.#vectors).set(tile, named(tile.name, value));
  }

  /** Runs any op of a row but `cpu.accumulate`. */
  run(op: Op, sharing: Sharing): void {
    const { builder } = this;
    if (op.is(view.Make) || op.is(tt.MakeRange) || (op.results.length === 1 && isUniform(op.result))) return;
    if (op.is(view.Store)) {
      const { view: place, value, mask } = op.named;
      storeLanes(builder, this.get(value), this.lanesOf(place, mask), this.#maskOf(mask));
    } else if (op.is(cpu.LoadRows)) {
      const element = elementOf(op.source.type);
      const addresses = addressesOf(builder, element, this.lanesOf(op.source));
      const columns = addresses.map((address) => load(builder, vectorType(LANES, element), address));
      for (const [index, row] of transposed(builder, columns).entries()) this.set(op.results[index], row);
    } else {
      this.set(
        op.result,
        this.#stepOf(op.result) === undefined ? this.#compute(op, sharing) : this.#computeFirstLane(op),
      );
    }
  }

  /** Where the lanes of a view lie. */
  lanesOf(place: Value, mask?: Value): Lanes {
    const { builder } = this;
    const {
      strides: [step],
      indices,
    } = view.partsOf(place);
    const bytes = byteSize(elementOf(place.type));
    const stride = builder.mul(step, bytes);
    const address = builder.add(addressIn(builder, place, []), builder.mul(this.counter, stride));
    const offset = (numberOf(stride) ?? -1) * this.ahead;
    // An offset is added without wrapping, so the trip's first lane must have a real address to count from.
    const isFirstOn = !mask || isUniform(mask);
    if (isFirstOn && indices.length === 0 && offset > 0 && offset < MAX_OFFSET) return { address, offset, step };

    let lanes: Lanes = { address: builder.add(address, builder.mul(stride, this.ahead)), offset: 0, step };
    for (const index of indices) {
      const rise = this.#stepOf(index);
      const term = builder.mul(rise === undefined ? this.get(index) : this.#firstLane(index), bytes);
      lanes =
        rise === undefined
          ? {
              ...lanes,
              scattered: lanes.scattered ? builder.add(lanes.scattered, term) : term,
              mayBeAdjacent: lanes.mayBeAdjacent || this.#mayCount(index),
            }
          : { ...lanes, address: builder.add(lanes.address, term), step: builder.add(lanes.step, rise) };
    }
    return lanes;
  }

  /** Whether an index may well count up by one. Multiples cannot, and narrow numbers are mostly codes. */
  #mayCount(index: Value): boolean {
    const terms = backwardSlice([index], (value) => value.definedBy(arith.AddI)?.operands ?? []);
    const counts = ({ op }: Value): boolean => ![arith.AddI, arith.MulI, arith.ExtUI].some((def) => op?.def === def);
    return [...terms].some((term) => this.#stepOf(term) !== 0 && counts(term));
  }

  /** The difference between neighbouring lanes, if it is the same within every vector. */
  #stepOf(tile: Value): number | undefined {
    if (isUniform(tile)) return 0;
    const { length, step } = this.analysis.run(tile, 0);
    return length >= LANES ? step : undefined;
  }

  #firstLane(tile: Value): Value {
    const { builder } = this;
    if (isUniform(tile)) return uniformLane(tile, builder);
    const start = tile.definedBy(tt.MakeRange)?.attrs.start;
    if (start !== undefined) return builder.add(this.position, start);
    return this.#firstLanes.get(tile) ?? builder.value(vector.Extract, [this.get(tile)], { lane: 0 });
  }

  #compute(op: Op, sharing: Sharing): Value {
    const { builder } = this;
    const element = elementOf(op.result.type);
    if (op.is(view.Window)) return isInWindow(builder, ramp(builder, this.position, builder.int(1)), op);
    if (op.is(view.Load)) {
      const { view: place, mask, other } = op.named;
      const whole = mask ? undefined : this.#loadExchanged(place);
      return (
        whole ?? loadLanes(builder, element, this.lanesOf(place, mask), this.#maskOf(mask), other && this.get(other))
      );
    }
    if (view.isAccess(op)) {
      const [mask, values] = [view.maskOf(op), view.valuesOf(op).map((value) => this.get(value))];
      const own = view.arrayOf(op).definedBy(cpu.Scratch) ? "private" : sharing;
      return atomicLanes(builder, op, own, this.lanesOf(view.viewOf(op), mask), values, this.#maskOf(mask));
    }
    const operands = op.operands.map((operand) => this.get(operand));
    return builder.value(op.def, operands, op.attrs, vectorType(LANES, element));
  }

  /** `i ^ d`, by which a sorting network finds partners, takes a whole vector from elsewhere and exchanges its lanes. */
  #loadExchanged(place: Value): Value | undefined {
    const { builder, analysis } = this;
    const { strides, indices } = view.partsOf(place);
    const element = elementOf(place.type);
    const [line, distance] = (indices.length === 1 && indices[0].definedBy(arith.XOrI)?.operands) || [];
    if (!line || !isConstant(strides[0], 0) || element.bits > 32) return undefined;
    const isAligned = divisorOver(analysis.of(line), (bit) => 2 ** bit >= LANES) >= LANES;
    if (this.#stepOf(line) !== 1 || !isAligned || this.#stepOf(distance) !== 0) return undefined;
    const first = builder.binary(arith.XOrI, this.#firstLane(line), builder.and(this.#firstLane(distance), -LANES));
    const address = builder.add(addressIn(builder, place, []), builder.mul(first, byteSize(element)));
    return exchanged(builder, load(builder, vectorType(LANES, element), address), this.#firstLane(distance));
  }

  #computeFirstLane(op: Op): Value {
    const { builder } = this;
    const element = elementOf(op.result.type);
    if (op.is(view.Window)) return isInWindow(builder, this.position, op);
    const firstLanes = (tiles: readonly Value[]): Value[] => tiles.map((tile) => this.#firstLane(tile));
    if (!op.is(view.Load)) return builder.value(op.def, firstLanes(op.operands), op.attrs, element);
    const [place, ...rest] = op.operands;
    const [mask, other] = firstLanes(rest);
    return loadScalar(builder, element, this.lanesOf(place, op.named.mask).address, mask, other);
  }

  /** A scalar if all lanes are alike. */
  #maskOf(mask: Value | undefined): Value | undefined {
    return mask && (this.#stepOf(mask) === 0 ? this.#firstLane(mask) : this.get(mask));
  }
}
