/**
 * `torch.compile` computes a broadcast term anew in every program: it widens the same weights, or looks up the same bias.
 * Where such a tile is costly, a batch computes each of its forms once, and keeps it.
 *   before:  %c = math.cos (view.load %angles[(%id * 1024 + range(0, 1024)) % 3072])
 *   after:   scf.if cpu.batch_index == 0 { view.store %known[every form], false }
 *            %form = %id % 3
 *            scf.if !(view.load %known[%form]) { view.store %kept[%form], math.cos ...;  view.store %known[%form], true }
 *            %c = view.load %kept[%form]
 */

import { inOrderOfDefinition } from "../../../analysis/index.js";
import {
  arith,
  type Block,
  Builder,
  cpu,
  definePass,
  i1,
  named,
  type Op,
  tripCount,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { removeDeadCode } from "../../cleanup/dce.js";
import { count } from "../loops.js";
import { allOf, fullnessTests } from "../rows/windows.js";
import { preferredAxes } from "./axes.js";
import { allocateLasting, entryOf, type Region } from "./buffers.js";
import { type Recurring, recurringTiles } from "./recurring.js";

export const rememberTiles = definePass(
  "cpu-remember-tiles",
  "Keeps the costly tiles that later programs would compute again.",
  (module) => {
    const tiles = recurringTiles(module);
    if (tiles.length === 0) return;
    const axes = preferredAxes(module);
    // A later tile may be computed from an earlier one, and its copy must be there when that is replaced.
    for (const each of tiles.toReversed()) remember(module.body, each, axes.get(each.tile));
    removeDeadCode(module.body);
  },
);

function remember(body: Block, recurring: Recurring, innerAxis: number | undefined): void {
  const { tile, slice, period, forms, windows } = recurring;
  const [start, builder] = [Builder.atStart(body), earliestPlace(tile, slice)];
  const known = allocateLasting(start, forms, i1, "dense", "known");
  const kept = allocateLasting(start, forms, tile.type, { innerAxis }, tile.name);
  start.ifElse(start.compare("eq", start.value(cpu.BatchIndex, []), 0), () => forgetAll(start, known));

  // A batch that is too short to meet a form again computes each into the first, which stays in the cache.
  const pays = named("pays", builder.compare("uge", builder.value(cpu.BatchSize, []), 2 * period));
  const form = named("form", builder.select(pays, formOf(builder, recurring), 0));
  const isShared = allOf(builder, [pays, ...windows.flatMap((window) => fullnessTests(builder, window))]);
  const isKnown = builder.and(builder.value(view.Load, [entryOf(builder, known, form)]), isShared);
  builder.ifElse(builder.not(isKnown), () => {
    // With ops of its own, no part of the tile is held for a sink outside this branch.
    const copies = new Map<Value, Value>();
    for (const { op } of inOrderOfDefinition(body, slice)) builder.clone(op as Op, copies);
    builder.op(view.Store, [entryOf(builder, kept, form), copies.get(tile) as Value]);
    builder.op(view.Store, [entryOf(builder, known, form), isShared]);
    return [];
  });
  const after = Builder.following(tile);
  tile.replaceUses(named(tile.name, after.value(view.Load, [entryOf(after, kept, form)])));
}

/** As early in the tile's block as its sources allow, so that the branch parts no sinks that could share a nest. */
function earliestPlace(tile: Value, slice: ReadonlySet<Value>): Builder {
  const block = tile.block as Block;
  const isNeeded = (value: Value): boolean =>
    !slice.has(value) && [...value.users].some(({ results }) => slice.has(results[0]));
  const last = block.ops.findLast(({ results }) => results.some(isNeeded));
  return last ? Builder.after(last) : Builder.atStart(block);
}

function forgetAll(builder: Builder, known: Region): undefined {
  count(builder, known.shape[0], 1, (form) =>
    builder.op(view.Store, [entryOf(builder, known, form), builder.bool(false)]),
  );
}

function formOf(builder: Builder, { period, loops }: Recurring): Value {
  const phase = builder.binary(arith.RemUI, builder.value(tt.ProgramId, [], { axis: "x" }), period);
  return loops.reduce((outer, loop) => {
    const [{ start, step }, [counter]] = [loop.named, loop.regions[0].args];
    const trip = builder.binary(arith.DivUI, builder.sub(counter, start), step);
    return builder.add(builder.mul(outer, tripCount(loop) as number), trip);
  }, phase);
}
