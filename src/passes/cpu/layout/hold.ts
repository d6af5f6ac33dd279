/**
 * Decides which tiles are computed once and kept. Every other tile is recomputed by each sink that needs it, which is
 * wasteful if it is costly, and wrong if it comes from memory that is overwritten in the meantime.
 *   before:  %w = math.exp %x;  cpu.reduce %w, %sum;  ...;  view.store %out, %w / %total
 *   after:   %w = cpu.hold (math.exp %x);  cpu.reduce %w, %sum;  ...;  view.store %out, %w / %total
 */

import {
  type Block,
  Builder,
  cpu,
  definePass,
  laneCount,
  type Module,
  type Op,
  scf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { haveSameLanes, isLazy, isSink, isTile, NextWrites, viewsMayOverlap, viewsWrittenBy } from "./accesses.js";
import { contiguousAxis } from "./axes.js";
import { type Cost, costOf, FREE } from "./cost.js";

/** Keeping a tile costs a store, and a load for each use. Most index arithmetic leaves the innermost loop. */
const WORTH_KEEPING = { instructions: 4, indexOps: 96, indexOpsOfRows: 12 } as const;
/** Bounds the recursion of whatever walks from a sink to its sources. */
const MAX_DEPTH = 300;

export const holdTiles = definePass(
  "cpu-hold-tiles",
  "Marks the tiles that are too costly to recompute, and the loads that a write would spoil.",
  (module) => {
    holdCostly(module.body);
    holdOverwritten(module);
  },
);

function hold(tile: Value): void {
  const held = Builder.following(tile).op(cpu.Hold, [tile]);
  tile.replaceUses(held.result, (user) => user !== held);
  held.result.name = tile.name;
}

/** The outermost loop that runs `user` again and again for one `value`. */
function repeatingLoop(value: Value, user: Op): Op | undefined {
  let loop: Op | undefined;
  for (let op: Op | undefined = user; op && op.block !== value.block; op = op.parent) {
    if (op.parent?.is(scf.For) || op.parent?.is(scf.While)) loop = op.parent;
  }
  return loop;
}

function holdCostly(body: Block): void {
  const lazies = body.walk().filter(isLazy);
  const recomputed = findRecomputed(lazies);
  const costs = new Map<Value, Cost>();
  for (const op of lazies) {
    const cost = costOf(op, (operand) => costs.get(operand) ?? (isTile(operand) ? { ...FREE, instructions: 1 } : FREE));
    const mostIndexOps = findsRows(op.result) ? WORTH_KEEPING.indexOpsOfRows : WORTH_KEEPING.indexOps;
    const isCostly = cost.instructions > WORTH_KEEPING.instructions || cost.indexOps > mostIndexOps;
    const wanted = cost.depth > MAX_DEPTH || (isCostly && recomputed.has(op.result) && !op.has("rearranges"));
    if (wanted && isTile(op.result)) hold(op.result);
    else costs.set(op.result, cost);
  }
}

/** Whether the tile only says where rows start. A nest would compute that for one row at a time, and not four. */
function findsRows(tile: Value): boolean {
  const isOfRows = (user: Op): boolean => user.is(view.Make) && contiguousAxis(user.result) !== undefined;
  return laneCount(tile) >= LANES && [...tile.users].every(isOfRows);
}

/** The values at which recomputation starts: they serve several sinks, several trips of a loop or several lanes. */
function findRecomputed(lazies: readonly Op[]): Set<Value> {
  const recomputed = new Set<Value>();
  const consumers = new Map<Op, Op | "several">();
  for (const op of lazies.toReversed()) {
    const users = [...op.result.users];
    // Behind a rearrangement a tile is read in another order, which counts as another sink.
    const sinks = new Set(users.map((user) => (user.has("rearranges") ? user : (consumers.get(user) ?? user))));
    const consumer = sinks.size === 1 ? [...sinks][0] : "several";
    const repeats = (user: Op): boolean =>
      user.is(tt.Broadcast) ||
      repeatingLoop(op.result, user) !== undefined ||
      ((user.has("rearranges") || user.is(view.Make)) && recomputed.has(user.result));
    if ((users.length > 1 && consumer === "several") || users.some(repeats)) recomputed.add(op.result);
    // If this is worth keeping it is computed once, and so is whatever only it needs.
    consumers.set(op, recomputed.has(op.result) ? op : consumer);
  }
  return recomputed;
}

/** When a lazy tile is last computed, in the numbering of `timeline`. */
interface LastUse {
  readonly time: number;
  /** Some sink may take a lane of it for another lane of its own. */
  readonly rearranged: boolean;
}

/** Numbers the ops in the order in which they are written. The end of an op's regions takes a number too. */
function timeline(body: Block): { starts: Map<Op, number>; ends: Map<Op, number> } {
  const [starts, ends] = [new Map<Op, number>(), new Map<Op, number>()];
  const visit = (block: Block): void => {
    for (const op of block.ops) {
      starts.set(op, starts.size + ends.size);
      op.regions.forEach(visit);
      ends.set(op, starts.size + ends.size);
    }
  };
  visit(body);
  return { starts, ends };
}

function holdOverwritten(module: Module): void {
  const { starts, ends } = timeline(module.body);
  const startOf = (op: Op): number => starts.get(op) as number;
  const nextWrites = new NextWrites<Op>(module);
  const lastUses = new Map<Op, LastUse>();
  const spoiled: Value[] = [];

  for (const op of [...starts.keys()].reverse()) {
    nextWrites.record(op, op);
    if (!isLazy(op)) continue;
    let use: LastUse = { time: startOf(op), rearranged: false };
    for (const user of op.result.users) {
      const loop = repeatingLoop(op.result, user);
      const time = Math.max(use.time, lastUses.get(user)?.time ?? startOf(user), (loop && ends.get(loop)) ?? 0);
      const rearranged = use.rearranged || user.has("rearranges") || (lastUses.get(user)?.rearranged ?? false);
      use = { time, rearranged };
    }
    const spoils = (write: Op): boolean => {
      if (startOf(write) > use.time) return false;
      return startOf(write) < use.time || !isSink(write) || spoilsOwnOperand(module, write, op, use);
    };
    const isSpoiled = op.is(view.Load) && (op.attrs.isVolatile || nextWrites.affecting(op).some(spoils));
    if (isSpoiled) spoiled.push(op.result);
    lastUses.set(op, isSpoiled ? { time: startOf(op), rearranged: false } : use);
  }
  spoiled.forEach(hold);
}

/** A sink may overwrite what it reads, as long as each lane overwrites only its own element. */
function spoilsOwnOperand(module: Module, sink: Op, load: Op, use: LastUse): boolean {
  const source = view.viewOf(load);
  return viewsWrittenBy(sink).some(
    (target) => viewsMayOverlap(module, source, target) && (use.rearranged || !haveSameLanes(source, target)),
  );
}
