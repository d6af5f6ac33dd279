/**
 * In a loop with a dot, loads one trip early, so that the tiles arrive while the last ones are being multiplied.
 *   before:  scf.for %k ... { %a = view.load at(%k), %mask; tt.dot %a, ... }
 *   after:   scf.for %k ... iter_args(%a = view.load at(start)) {
 *              %next = view.load at(%k + step), %nextMask {gpu.unfilled}; tt.dot (select %mask, %a, 0), ... }
 * An early load is masked by the condition of its trip. A branch would make drivers copy its result, and so wait for it.
 */

import { backwardSlice, inOrderOfDefinition, mayOverlap } from "../../../analysis/index.js";
import {
  Builder,
  definePass,
  elementOf,
  gpu,
  Junction,
  laneCount,
  type Module,
  type Op,
  type OpOf,
  scf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { removeDeadCode } from "../../cleanup/dce.js";
import { sumOf } from "../bit-layout.js";
import type { RunNotes } from "../runs.js";
import { workgroupOf } from "../workgroup.js";

/** The words that a thread may hold for the next trip. More would cost occupancy, which hides the wait as well. */
const MOST_WORDS = { usual: 32, addingUp: 48 };

type Load = OpOf<typeof view.Load>;

const isDot = (op: Op): boolean => op.is(tt.Dot) || op.is(gpu.MatrixDot);

/** The op if it is a dot, or the dot that it repeats over the bands of bf16 operands. */
function dotsIn(op: Op): Op[] {
  if (!op.is(scf.For)) return isDot(op) ? [op] : [];
  return op.regions[0].opsOf(gpu.MatrixDot).filter(({ named: { a, b } }) => !op.encloses(a) && !op.encloses(b));
}

export const prefetch = definePass("prefetch", "Loads one trip early in a loop with a dot.", (module) => {
  const { threads } = workgroupOf(module);
  let changed = false;
  for (const loop of module.body.opsOf(scf.For)) {
    const [body] = loop.regions;
    const dots = body.ops.flatMap(dotsIn);
    if (dots.length === 0) continue;
    const all = body.opsOf(view.Load).filter((load) => load.block === body && canRunEarly(load, loop, module));
    const sources = sourcesOfOperands(loop, dots);
    const most = MOST_WORDS[onlyAddsUp(loop) ? "addingUp" : "usual"];
    const fit = (loads: readonly Load[]): boolean => sumOf(loads.map((load) => wordsOf(load, threads))) <= most;
    const loads = [all, all.filter(({ result }) => sources.has(result))].find(fit) ?? [];
    if (loads.length === 0) continue;
    loadEarly(loop, loads);
    changed = true;
  }
  if (changed) removeDeadCode(module.body);
});

/** For each thread. A tile of less than a word each counts for nothing. */
const wordsOf = ({ result }: Load, threads: number): number =>
  Math.floor((laneCount(result) * elementOf(result.type).bits) / (32 * threads));

/** Whether the operands go straight to the matrix units, and the sums stay there. */
function onlyAddsUp({ regions: [body] }: Op): boolean {
  return !body.walk().some((op) => op.is(tt.Dot) || op.is(gpu.ReadAccumulator) || op.is(gpu.ScaleToF16));
}

/** What the loop's own block computes the dots' operands from. */
function sourcesOfOperands({ regions: [body] }: Op, dots: readonly Op[]): Set<Value> {
  const isStep = (op: Op | undefined): op is Op => op?.block === body && op.has("pure") && !isDot(op);
  const operands = dots.flatMap(({ operands: [a, b] }) => [a, b]);
  return backwardSlice(operands, ({ op }) => (isStep(op) ? op.operands : []));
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

/** Copies the computation of `wanted` for a trip whose arguments are `args`. It loads nothing unless that trip `runs`. */
function repeat(loop: Op, wanted: readonly Value[], args: readonly Value[], runs: Value, builder: Builder): Value[] {
  const [body] = loop.regions;
  const copies = new Map(args.map((arg, index) => [body.args[index], arg]));
  const slice = backwardSlice(wanted, (value) => (value.block === body ? (value.op?.operands ?? []) : []));
  for (const op of new Set(inOrderOfDefinition(body, slice).map((value) => value.op))) {
    const copy = op && builder.clone(op, copies);
    if (copy?.is(view.Load)) maskWith(copy, runs);
  }
  return wanted.map((value) => copies.get(value) ?? value);
}

function maskWith(load: Load, condition: Value): void {
  const builder = Builder.before(load);
  const { view: accessed, mask, other } = load.named;
  const everywhere = builder.splat(condition, load.result.type);
  load.setOperands([accessed, mask ? builder.and(mask, everywhere) : everywhere, ...(other ? [other] : [])]);
}

function loadEarly(loop: Op, loads: readonly Load[]): void {
  const [body] = loop.regions;
  const [start, end, step, ...initial] = loop.operands;
  const [counter, ...carried] = body.args;
  const tiles = loads.map(({ result }) => result);

  const outside = Builder.before(loop);
  const first = repeat(loop, tiles, [start, ...initial], outside.compare("slt", start, end), outside);
  const builder = Builder.atStart(body);
  const needed = sliceOf(loop, tiles);
  const nextCarried = (arg: Value, slot: number): Value =>
    needed.has(arg) ? repeat(loop, [body.terminator.operands[slot]], body.args, builder.bool(true), builder)[0] : arg;
  const nextArgs = [builder.add(counter, step), ...carried.map(nextCarried)];
  const next = repeat(loop, tiles, nextArgs, builder.hasNextTrip(counter, end, step), builder);

  const [junction] = Junction.allOf(loop);
  for (const [index, load] of loads.entries()) {
    const slot = junction.addSlot(load.result.type, load.result.name);
    junction.connect(slot, [first[index], next[index]]);
    for (const early of [first[index], next[index]]) leaveUnfilled(early);
    const [loaded] = junction.outputs(slot);
    const { mask, other = 0 } = load.named;
    load.result.replaceUses(mask ? Builder.before(load).select(mask, loaded, other) : loaded);
  }
}

/** Filling in what the mask turns off would wait for the load. That cannot be helped if another load needs the tile. */
function leaveUnfilled({ op, users }: Value): void {
  if (op && users.size === 1) op.attrs = { ...op.attrs, "gpu.unfilled": true } satisfies RunNotes;
}
