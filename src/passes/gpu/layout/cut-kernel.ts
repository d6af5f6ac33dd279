/**
 * Runs a kernel with dots once for each chunk of its rows, where what it holds would not fit the registers. This needs
 * rows that never meet, as the queries of attention.
 *   before:  %o = scf.for ... -> tensor<128x64xf32> { tt.dot %q, %k ... }; view.store %out, %o
 *   after:   scf.for %i = 0 to 128 step 64 { %o = scf.for ... -> tensor<64x64xf32> { ... }; view.store %out[%i], %o }
 */
import { backwardSlice, mayOverlap } from "../../../analysis/index.js";
import {
  type Block,
  Builder,
  definePass,
  incomingValues,
  Junction,
  loopsAround,
  type Module,
  type Op,
  scf,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { cleanUp } from "../../cleanup/index.js";
import { overflowOf } from "./choose-threads.js";
import { type Chunk, cut, cutType, operandAxis } from "./cutting.js";

/** Each chunk loads and stages all the other operands again. */
const FEWEST_ROWS = 32;

/** The axes along which each tile is needed in chunks. */
type Plan = Map<Value, Set<number>>;

export const cutKernel = definePass("cut-kernel", "Runs a kernel once for each chunk of its rows.", (module) => {
  const overflow = overflowOf(module);
  const stores = module.body.walk().filter((op) => op.has("writes"));
  if (overflow <= 1 || stores.length === 0 || !stores.every((store) => isAlone(store, module))) return;
  const [size, ...others] = new Set(stores.map((store) => shapeOf(view.viewOf(store).type)[0]));
  const length = Math.max(size / overflow, FEWEST_ROWS);
  const plan = others.length === 0 && length < size && planCuts(module, stores);
  if (!plan) return;
  const { body } = module;
  const ops = body.ops.slice(0, -1);
  Builder.atStart(body).forLoop([0, size, length], [], () => []);
  const [trip] = body.ops.find((op) => op.is(scf.For))?.regions ?? [];
  for (const op of ops) op.moveBefore(trip.terminator);
  new Cutter(plan, { start: trip.args[0], length }).visit(trip);
  cleanUp(body);
});

/** Whether the op is a store that runs at most once, to an array that nothing else touches. Its lanes may then go in any order. */
function isAlone(store: Op, module: Module): boolean {
  if (!store.is(view.Store) || shapeOf(view.viewOf(store).type).length === 0) return false;
  if (loopsAround(store).length > 0) return false;
  const others = module.body.walk().filter((op) => view.isAccess(op) && op !== store);
  return others.every((op) => !op.attrs.isVolatile && !mayOverlap(module, view.viewOf(op), view.viewOf(store)));
}

const hasAxis = ({ type }: Value, axis: number): boolean => (shapeOf(type)[axis] ?? 1) > 1;
const WHOLE = -1;

/** The axis of each operand that becomes `axis` of the results. */
function operandAxes(op: Op, axis: number): number[] | undefined {
  if (op.is(tt.Dot)) {
    const last = shapeOf(op.result.type).length - 1;
    return [axis === last ? WHOLE : axis, axis === last - 1 ? WHOLE : axis, axis];
  }
  const next = operandAxis(op, axis);
  return next === undefined ? undefined : op.operands.map(() => next);
}

/** Nothing, if some dot would be computed more than once. */
function planCuts({ body }: Module, stores: readonly Op[]): Plan | undefined {
  const plan: Plan = new Map();
  const whole = body.walk().flatMap((op) => op.operands.filter((value) => shapeOf(value.type).length === 0));
  const pending = stores.flatMap(({ operands }) => operands.map((value) => ({ value, axis: 0 })));
  for (const { value, axis } of pending) {
    if (!hasAxis(value, axis)) whole.push(value);
    if (!hasAxis(value, axis) || plan.get(value)?.has(axis)) continue;
    const slot = Junction.slotOf(value);
    const sources = slot?.junction.inputs(slot.index) ?? (value.op as Op).operands;
    const axes = slot ? sources.map(() => axis) : operandAxes(value.op as Op, axis);
    if (!axes) return undefined;
    for (const each of slot?.junction.outputs(slot.index) ?? (value.op as Op).results)
      plan.set(each, new Set(plan.get(each)).add(axis));
    pending.push(...sources.map((source, turn) => ({ value: source, axis: axes[turn] })));
  }
  const uncut = backwardSlice(whole, (value) => incomingValues(value) ?? value.op?.operands ?? []);
  return body.opsOf(tt.Dot).every(({ result }) => plan.get(result)?.size === 1 && !uncut.has(result))
    ? plan
    : undefined;
}

/** Builds each chunk beside its whole tile, which is then left without a use, unless it is needed too. */
class Cutter {
  private readonly chunks = new Map<Value, Value[]>();

  constructor(
    private readonly plan: Plan,
    private readonly chunk: Chunk,
  ) {}

  visit(block: Block): void {
    for (const op of block.ops) {
      const slots = Junction.allOf(op).flatMap((junction) => junction.slots);
      const connections = slots.flatMap(({ junction, index }) =>
        this.axesOf(junction.outputs(index)[0]).map((axis) => this.carry(junction, index, axis)),
      );
      if (Junction.allOf(op).length > 0) for (const region of op.regions) this.visit(region);
      else if (op.is(view.Store)) op.setOperands(op.operands.map((operand) => this.chunkOf(operand, 0)));
      else for (const axis of this.axesOf(op.results[0])) this.copy(op, axis);
      for (const connect of connections) connect();
    }
  }

  private axesOf(value: Value): number[] {
    return [...(this.plan.get(value) ?? [])];
  }

  private chunkOf(value: Value, axis: number): Value {
    return this.chunks.get(value)?.[axis] ?? value;
  }

  private define(value: Value, axis: number, chunk: Value): void {
    this.chunks.set(value, Object.assign(this.chunks.get(value) ?? [], { [axis]: chunk }));
  }

  private copy(op: Op, axis: number): void {
    const axes = operandAxes(op, axis) as number[];
    const operands = op.operands.map((operand, turn) => this.chunkOf(operand, axes[turn]));
    for (const [turn, chunk] of cut(Builder.before(op), op, operands, axis, this.chunk).entries())
      this.define(op.results[turn], axis, chunk);
  }

  /** Adds a slot for the chunk, and gives what connects it once the regions are done. */
  private carry(junction: Junction, slot: number, axis: number): () => void {
    const outputs = junction.outputs(slot);
    const added = junction.addSlot(cutType(outputs[0].type, axis, this.chunk.length), outputs[0].name);
    for (const [place, output] of outputs.entries()) this.define(output, axis, junction.outputs(added)[place]);
    return () =>
      junction.connect(
        added,
        junction.inputs(slot).map((input) => this.chunkOf(input, axis)),
      );
  }
}
