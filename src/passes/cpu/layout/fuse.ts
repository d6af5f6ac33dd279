/**
 * Gives each run of compatible sinks one loop nest, and copies into it the tiles that they need. A held tile passes to
 * later nests through a buffer; within its own nest it stays in registers.
 *   before:  %w = cpu.hold (math.exp %x);  cpu.reduce %w, %sum;  ...;  view.store %out, %w / %total
 *   after:   cpu.nest { %w = math.exp (view.load %x);  cpu.reduce %w, %sum;  view.store %buffer, %w }
 *            ...
 *            cpu.nest { view.store %out, (view.load %buffer) / %total }
 */

import type { IndexAnalysis } from "../../../analysis/index.js";
import {
  arith,
  type Block,
  cpu,
  definePass,
  i32,
  isDead,
  type Module,
  type Op,
  type Value,
  view,
} from "../../../ir/index.js";
import { shareCommonOps } from "../../cleanup/cse.js";
import { haveSameLanes, isAtomic, isLazy, isSink, viewsMayOverlap, viewsWrittenBy } from "./accesses.js";
import { contiguousAxis, guessesAbout, mostlyContiguousAxis } from "./axes.js";
import { aligned, coneOf, isAligned, type Placed } from "./cone.js";
import { NestBuilder, type Outputs, shapeOfSink } from "./nest-builder.js";

/** More held tiles than this, or more other sinks, would run out of registers. */
const MAX_SINKS = 8;
/** A store weighs more than a load in the choice of the vector axis, since only loads can be transposed by squares. */
const VOTES = { store: 5, load: 4, inRuns: 2, repeatedLoad: 1 } as const;

export const fuse = definePass(
  "cpu-fuse",
  "Builds loop nests around sinks, and chooses their loop order.",
  (module) => {
    const outputs: Outputs = new Map();
    const replaced = module.body.walk().filter((op) => isSink(op) || isLazy(op));
    fuseBlock(module, module.body, outputs, guessesAbout(module));
    for (const op of replaced.reverse()) if (isSink(op) || isDead(op)) op.erase();
    // The offsets and strides of buffers were made inside the nests, where only tiles and views belong.
    shareCommonOps(module.body, (op) => op.is(arith.Constant) && op.result.type === i32);
  },
);

/** What fusing a sink, or a group of them, has to respect. */
interface Footprint {
  readonly sinks: readonly Op[];
  readonly reads: readonly Placed[];
  readonly writes: readonly Placed[];
  readonly windows: readonly Value[];
  /** For each axis, how much memory is contiguous along it. */
  readonly votes: readonly number[];
}

function fuseBlock(module: Module, block: Block, outputs: Outputs, guesses: IndexAnalysis): void {
  let open: { nest: NestBuilder; footprint: Footprint } | undefined;
  const close = (): void => {
    open?.nest.finish(bestAxis(open.footprint.votes));
    open = undefined;
  };
  for (const op of block.ops) {
    if (isSink(op)) {
      const cone = coneOf(op);
      if (open && !canJoin(module, open.footprint, footprintOf(op, cone, outputs, guesses), cone)) close();
      // A nest that was just closed has settled its axis, and now votes for it.
      const footprint = footprintOf(op, cone, outputs, guesses);
      open = open
        ? { ...open, footprint: merge(open.footprint, footprint) }
        : { nest: new NestBuilder(op, outputs), footprint };
      open.nest.add(op, cone);
    } else if (!isLazy(op) && !op.has("pure")) {
      if (open && !canPass(module, open.footprint, op)) close();
      for (const region of op.regions) fuseBlock(module, region, outputs, guesses);
    }
  }
}

function footprintOf(sink: Op, cone: readonly Placed[], outputs: Outputs, guesses: IndexAnalysis): Footprint {
  const shape = shapeOfSink(sink);
  const votes = shape.map(() => 0);
  const vote = (placed: Placed, axis: number | undefined, weight: number): void => {
    if (axis === undefined) return;
    const isWhole = shape.every((size, nestAxis) => size === 1 || placed.axes.includes(nestAxis));
    votes[placed.axes[axis]] += isWhole ? weight : VOTES.repeatedLoad;
  };
  const reads = cone.flatMap(({ value, axes }) =>
    value.op?.is(view.Load) ? [{ value: value.op.named.view, axes }] : [],
  );
  const writes = viewsWrittenBy(sink).map(aligned);
  const voteByMemory = (access: Placed, weight: number): void => {
    const axis = contiguousAxis(access.value);
    if (axis !== undefined) vote(access, axis, weight);
    else if (shape.length > 1) vote(access, mostlyContiguousAxis(access.value, guesses), VOTES.inRuns);
  };
  for (const read of reads) voteByMemory(read, VOTES.load);
  for (const placed of cone) vote(placed, outputs.get(placed.value)?.nest.vectorAxis, VOTES.load);
  if (view.isAccess(sink)) voteByMemory(writes[0], VOTES.store);
  const windows = cone.map(({ value }) => value).filter((value) => value.definedBy(view.Window));
  return { sinks: [sink], reads, writes, windows, votes };
}

function merge(first: Footprint, second: Footprint): Footprint {
  return {
    sinks: [...first.sinks, ...second.sinks],
    reads: [...first.reads, ...second.reads],
    writes: [...first.writes, ...second.writes],
    windows: [...first.windows, ...second.windows],
    votes: first.votes.map((votes, axis) => votes + second.votes[axis]),
  };
}

function bestAxis(votes: readonly number[]): number | undefined {
  const most = Math.max(...votes);
  return most > 0 ? votes.lastIndexOf(most) : undefined;
}

function canJoin(module: Module, group: Footprint, next: Footprint, cone: readonly Placed[]): boolean {
  const shape = shapeOfSink(group.sinks[0]);
  if (shape.join() !== shapeOfSink(next.sinks[0]).join() || !isProfitable(group, next)) return false;
  // Atomics order a program's accesses for other programs to see.
  if (isAtomic(next.sinks[0]) ? group.writes.length > 0 : group.sinks.some(isAtomic)) return false;
  const isUnfinished = (placed: Placed): boolean =>
    group.sinks.includes(placed.value.op as Op) && !isAligned(placed, shape);
  const clash = (a: Placed, b: Placed): boolean =>
    viewsMayOverlap(module, a.value, b.value) &&
    !(isAligned(a, shape) && isAligned(b, shape) && haveSameLanes(a.value, b.value));
  const disturbs = (writer: Footprint, other: Footprint): boolean =>
    writer.writes.some((write) => [...other.reads, ...other.writes].some((access) => clash(write, access)));
  return !cone.some(isUnfinished) && !disturbs(group, next) && !disturbs(next, group);
}

/**
 * Sinks that go along different axes, or that have different bounds, are faster apart. Reductions alone gain more
 * from reading side by side than they lose to their bounds.
 */
function isProfitable(group: Footprint, next: Footprint): boolean {
  const axes = [group, next].flatMap(({ votes }) => bestAxis(votes) ?? []);
  const covers = (a: Footprint, b: Footprint): boolean => b.windows.every((window) => a.windows.includes(window));
  const areBoundsAlike = covers(group, next) || covers(next, group);
  const onlyReduce = [...group.sinks, ...next.sinks].every((sink) => sink.is(cpu.Reduce));
  const holds = group.sinks.filter((sink) => sink.is(cpu.Hold)).length;
  return (
    Math.max(holds, group.sinks.length - holds) < MAX_SINKS && new Set(axes).size <= 1 && (areBoundsAlike || onlyReduce)
  );
}

/** Whether the group's sinks may be delayed until after a scalar op. */
function canPass(module: Module, group: Footprint, op: Op): boolean {
  if (!op.is(view.Load) || group.sinks.some(isAtomic)) return false;
  return group.writes.every(({ value }) => !viewsMayOverlap(module, value, op.named.view));
}
