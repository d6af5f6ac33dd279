/**
 * Works through a tile that is too large for registers in chunks. Each store or reduction of one becomes a loop that
 * computes a chunk afresh from its loads. A tile that cannot be had that way stays whole: slower, and still right.
 *   before:  view.store %y, (math.exp (view.load %x)) : tensor<65536xf32>
 *   after:   scf.for %i = 0 to 65536 step 4096 { view.store %y[%i], (math.exp (view.load %x[%i])) : tensor<4096xf32> }
 */

import { allocationOf, hasDistinctLanes } from "../../../analysis/index.js";
import {
  Builder,
  definePass,
  elementCount,
  elementOf,
  isDead,
  type Module,
  type Op,
  type OpOf,
  type Shape,
  sameShape,
  shapeOf,
  tensorType,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { cleanUp } from "../../cleanup/index.js";
import { applyToLanes, isElementwise } from "../combiner.js";
import { workgroupOf } from "../workgroup.js";
import { cut, operandAxis } from "./cutting.js";

/** A tile stays whole if it fits a thread's registers, and half of those that a workgroup has in all. */
const MOST_PER_THREAD = 64;
const MOST_PER_WORKGROUP = 32768;
const CHUNK_PER_THREAD = 16;

/** For each op that must be repeated for a chunk, the axis along which its results are cut. */
type Cuts = ReadonlyMap<Op, number>;

export const chunkTiles = definePass("chunk-tiles", "Loops over tiles that are too large for registers.", (module) => {
  const { threads } = workgroupOf(module);
  const largest = Math.min(MOST_PER_THREAD * threads, MOST_PER_WORKGROUP);
  const isLargeSink = (op: Op): boolean => isSink(op) && elementCount(shapeOf(op.operands[0].type)) > largest;
  for (const reduce of module.body.opsOf(tt.Reduce).filter(isLargeSink)) reduceAxisByAxis(reduce);
  const sinks = module.body.walk().filter(isLargeSink);
  if (sinks.length === 0) return;
  const order = new Order(module);
  // Last first, so that a reduction whose user has taken it in is not cut by itself as well.
  for (const sink of sinks.reverse()) {
    if (!sink.block) continue;
    const shape = shapeOf(sink.operands[0].type);
    const count = elementCount(shape) / (CHUNK_PER_THREAD * threads);
    for (const axis of sink.is(tt.Reduce) ? [sink.attrs.axis] : axesFor(shape, count)) {
      const cuts = planCuts(sink, axis, order);
      if (!cuts) continue;
      rewrite(sink, cuts, shape[axis], Math.max(1, shape[axis] / count));
      break;
    }
  }
  cleanUp(module.body);
});

/** A reshape cannot be cut, so the reduction of a whole tile does without its flattening. */
function reduceAxisByAxis(reduce: OpOf<typeof tt.Reduce>): void {
  const flattened = [...reduce.operands];
  let tiles: readonly Value[] = flattened.map((tile) => tile.definedBy(tt.Reshape)?.source ?? tile);
  const isAlike = tiles.every(({ type }) => sameShape(shapeOf(type), shapeOf(tiles[0].type)));
  if (!isAlike || shapeOf(reduce.source.type).length > 1) return;
  while (shapeOf(tiles[0].type).length > 1) {
    const partial = Builder.before(reduce).clone(reduce);
    const rest = shapeOf(tiles[0].type).slice(1);
    partial.setOperands(tiles);
    for (const result of partial.results) result.type = tensorType(rest, elementOf(result.type));
    tiles = partial.results;
  }
  reduce.setOperands(tiles);
  for (const { op } of new Set(flattened)) if (op && isDead(op)) op.erase();
}

function isSink(op: Op): boolean {
  if (op.is(tt.Reduce)) return isElementwise(op.regions[0]);
  return op.is(view.Store) || (op.is(view.AtomicRMW) && op.result.users.size === 0);
}

/** Outer axes first, which keeps rows whole; but before them, those that are long enough. */
function axesFor(shape: Shape, count: number): number[] {
  const enough = (axis: number): number => Math.min(shape[axis], count);
  return [...shape.keys()].filter((axis) => shape[axis] > 1).sort((a, b) => enough(b) - enough(a));
}

/** The places of the ops in the kernel as it first was. */
class Order {
  private readonly times = new Map<Op, number>();
  private readonly writes: { readonly op: Op; readonly accessed: Value; readonly array: Value }[] = [];

  constructor(private readonly module: Module) {
    for (const op of module.body.walk()) {
      this.times.set(op, this.times.size);
      if (view.isAccess(op) && op.has("writes"))
        this.writes.push({ op, accessed: view.viewOf(op), array: view.arrayOf(op) });
    }
  }

  timeOf(op: Op): number {
    return this.times.get(op) ?? Infinity;
  }

  /** Whether a chunk of the load would still give the same, if it ran just before that chunk of the sink. */
  canDelay(load: Op, sink: Op): boolean {
    const accessed = view.viewOf(load);
    const allocation = allocationOf(this.module, view.partsOf(accessed).array);
    const outer = sink.ancestorIn(load.block) as Op;
    const end = outer === sink ? this.timeOf(sink) : this.timeOf(outer.regions.at(-1)?.last as Op);
    return this.writes.every(({ op, accessed: written, array }) => {
      const isBetween = this.timeOf(op) > this.timeOf(load) && this.timeOf(op) <= end;
      if (!isBetween || allocationOf(this.module, array) !== allocation) return true;
      return op === outer && written === accessed && hasDistinctLanes(accessed);
    });
  }
}

function planCuts(sink: Op, sinkAxis: number, order: Order): Cuts | undefined {
  const cuts = new Map<Op, number>();
  const pending = sink.operands.map((value) => ({ value, axis: sinkAxis }));
  const whole = new Set<Op | undefined>();
  for (const { value, axis } of pending) {
    const { op } = value;
    if ((shapeOf(value.type)[axis] ?? 1) === 1) {
      whole.add(op);
      continue;
    }
    if (op && cuts.get(op) === axis) continue;
    const next = op && !cuts.has(op) ? operandAxis(op, axis) : undefined;
    if (!op || next === undefined || (op.is(view.Load) && (op.attrs.isVolatile || !order.canDelay(op, sink))))
      return undefined;
    cuts.set(op, axis);
    pending.push(...op.operands.map((operand) => ({ value: operand, axis: next })));
  }
  // An op has one copy, so it cannot be needed both cut and whole.
  if ([...cuts.keys()].some((op) => whole.has(op))) return undefined;
  return new Map([...cuts].sort(([a], [b]) => order.timeOf(a) - order.timeOf(b)));
}

function rewrite(sink: Op, cuts: Cuts, size: number, length: number): void {
  const builder = Builder.before(sink);
  const operandsAt = (start: Value): Value[] => {
    const copies = new Map<Value, Value>();
    const operandsOf = (op: Op): Value[] => op.operands.map((operand) => copies.get(operand) ?? operand);
    for (const [op, axis] of cuts) {
      const results = cut(builder, op, operandsOf(op), axis, { start, length });
      for (const [turn, result] of results.entries()) copies.set(op.results[turn], result);
    }
    builder.location = sink.location;
    return operandsOf(sink);
  };
  if (sink.is(tt.Reduce)) {
    const combined = (start: Value, partial: Value[]): Value[] =>
      applyToLanes(builder, sink.regions[0], [...partial, ...operandsAt(start)]);
    sink.setOperands(builder.forLoop([length, size, length], operandsAt(builder.int(0)), combined));
  } else {
    builder.forLoop([0, size, length], [], (start) => void builder.op(sink.def, operandsAt(start), sink.attrs));
    sink.erase();
  }
  for (const op of [...cuts.keys()].reverse()) if (isDead(op)) op.erase();
}
