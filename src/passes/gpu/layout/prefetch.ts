/**
 * Loads the operands of a loop's dot one trip early, so that they arrive while the last ones are being multiplied.
 *   before:  scf.for %k ... { %a = view.load at(%k); tt.dot %a, ... }
 *   after:   scf.for %k ... iter_args(%a = view.load at(start)) { %next = view.load at(%k + step); tt.dot %a, ... }
 * Each early load is guarded by the condition of its trip.
 */

import { backwardSlice, inOrderOfDefinition, mayOverlap } from "../../../analysis/index.js";
import {
  Builder,
  definePass,
  elementCount,
  elementOf,
  gpu,
  Junction,
  type Module,
  type Op,
  scf,
  shapeOf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { removeDeadCode } from "../../cleanup/dce.js";
import { workgroupOf } from "../workgroup.js";

/** The words that a thread may hold for the next trip. More would cost occupancy, which hides the wait as well. */
const MOST_WORDS = 32;

const isDot = (op: Op): boolean => op.is(tt.Dot) || op.is(gpu.MatrixDot);

/** The op if it is a dot, or the dot that it repeats over the bands of bf16 operands. */
function dotsIn(op: Op): Op[] {
  if (!op.is(scf.For)) return isDot(op) ? [op] : [];
  return op.regions[0].opsOf(gpu.MatrixDot).filter(({ named: { a, b } }) => !op.encloses(a) && !op.encloses(b));
}

export const prefetch = definePass("prefetch", "Loads the operands of a dot one trip early.", (module) => {
  const { threads } = workgroupOf(module);
  let changed = false;
  for (const loop of module.body.opsOf(scf.For)) {
    const products = loop.regions[0].ops.filter((op) => dotsIn(op).length > 0);
    const loads = operandLoads(loop, products.flatMap(dotsIn)).filter((load) => canRunEarly(load, loop, module));
    const bits = loads.reduce(
      (sum, { result: { type } }) => sum + elementCount(shapeOf(type)) * elementOf(type).bits,
      0,
    );
    if (loads.length === 0 || bits > MOST_WORDS * 32 * threads) continue;
    loadEarly(loop, loads, products.at(-1) as Op);
    changed = true;
  }
  if (changed) removeDeadCode(module.body);
});

/** The loads in the loop's own block that the dots' operands are computed from. */
function operandLoads(loop: Op, dots: readonly Op[]): Op[] {
  const [body] = loop.regions;
  const isStep = (op: Op | undefined): op is Op => op?.block === body && op.has("pure") && !isDot(op);
  const operands = dots.flatMap(({ operands: [a, b] }) => [a, b]);
  return [...backwardSlice(operands, ({ op }) => (isStep(op) ? op.operands : []))]
    .flatMap((value) => value.definedBy(view.Load) ?? [])
    .filter((load) => load.block === body && !load.attrs.isVolatile);
}

/** What the loop's block computes on the way to these values, and to the next trip's carried values among that. */
function sliceOf(loop: Op, wanted: readonly Value[]): Set<Value> {
  const [body] = loop.regions;
  return backwardSlice(wanted, (value) => {
    if (value.block !== body) return [];
    return value.op?.operands ?? (value.index > 0 ? [body.terminator.operands[value.index - 1]] : []);
  });
}

function canRunEarly(load: Op, loop: Op, module: Module): boolean {
  const [body] = loop.regions;
  const writes = body.walk().filter((op) => op.has("writes"));
  const isStable = (op: Op): boolean =>
    op.is(view.Load) &&
    !op.attrs.isVolatile &&
    writes.every((write) => view.isAccess(write) && !mayOverlap(module, view.viewOf(write), op.named.view));
  const isRepeatable = ({ op }: Value): boolean => op?.block !== body || (op.has("pure") && !isDot(op)) || isStable(op);
  return [...sliceOf(loop, [load.result])].every(isRepeatable);
}

/** Copies the computation of `wanted` for a trip whose arguments are `args`. */
function repeat(loop: Op, wanted: readonly Value[], args: readonly Value[], builder: Builder): Value[] {
  const [body] = loop.regions;
  const copies = new Map(args.map((arg, index) => [body.args[index], arg]));
  const slice = backwardSlice(wanted, (value) => (value.block === body ? (value.op?.operands ?? []) : []));
  for (const op of new Set(inOrderOfDefinition(body, slice).map((value) => value.op))) {
    if (op) builder.clone(op, copies);
  }
  return wanted.map((value) => copies.get(value) ?? value);
}

function loadEarly(loop: Op, loads: readonly Op[], lastDot: Op): void {
  const [body] = loop.regions;
  const [start, end, step, ...initial] = loop.operands;
  const tiles = loads.map(({ result }) => result);
  const loadIf = (builder: Builder, runs: Value, args: () => readonly Value[]): readonly Value[] =>
    builder.ifElse(
      runs,
      () => repeat(loop, tiles, args(), builder),
      () => tiles.map(({ type }) => builder.constant(0, type)),
    );

  const outside = Builder.before(loop);
  const first = loadIf(outside, outside.compare("slt", start, end), () => [start, ...initial]);
  const builder = Builder.before(lastDot);
  const needed = sliceOf(loop, tiles);
  const nextCarried = (arg: Value, slot: number): Value =>
    needed.has(arg) ? repeat(loop, [body.terminator.operands[slot]], body.args, builder)[0] : arg;
  const [counter, ...carried] = body.args;
  const next = loadIf(builder, builder.hasNextTrip(counter, end, step), () => [
    builder.add(counter, step),
    ...carried.map(nextCarried),
  ]);

  const [junction] = Junction.allOf(loop);
  tiles.forEach((tile, index) => {
    const slot = junction.addSlot(tile.type, tile.name);
    junction.connect(slot, [first[index], next[index]]);
    tile.replaceUses(junction.outputs(slot)[0]);
  });
}
