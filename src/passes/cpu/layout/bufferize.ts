/**
 * Moves every tile that cannot be computed lane by lane into scratch memory. What is left between the loads and the
 * stores is elementwise arithmetic, broadcasts and transposes, and no tile passes through control flow.
 *   before:  %sums = scf.for ... iter_args(%acc = %zeros) { scf.yield %acc + %x }
 *   after:   view.store %buffer, %zeros
 *            scf.for ... { %acc = view.load %buffer;  view.store %buffer, %acc + %x }
 *            %sums = view.load %buffer
 */

import {
  type Block,
  Builder,
  definePass,
  gpu,
  type Op,
  type OpDef,
  scf,
  tt,
  type Value,
  view,
} from "../../../ir/index.js";
import { arrayOf, haveSameLanes, isBuffer, viewsWrittenBy } from "./accesses.js";
import { preferredAxes } from "./axes.js";
import { bufferizeCarried } from "./carried.js";
import { Destinations, type Rule } from "./destinations.js";
import { bufferizeDot } from "./dots.js";
import { extentsOfDots } from "./extents.js";
import { TILE_RULES } from "./tile-ops.js";

// One thread runs the whole program, so a barrier has nothing to wait for.
const RULES = new Map<OpDef, Rule>([...TILE_RULES, [gpu.Barrier, () => []]]);

export const bufferize = definePass(
  "cpu-bufferize",
  "Puts carried tiles, dot operands and whatever else is not computed lane by lane into scratch memory.",
  (module) => {
    const { body } = module;
    const extents = extentsOfDots(body);
    const destinations = new Destinations(preferredAxes(module));
    // Consumers come first, so that a producer learns where its result is wanted and can build it there.
    const visit = (block: Block): void => {
      for (const op of block.ops.reverse()) {
        const rule = op.is(tt.Dot) ? bufferizeDot : RULES.get(op.def);
        const replacement = rule?.(op, Builder.before(op), destinations, extents.get(op));
        if (replacement) {
          op.replaceWith(replacement);
        } else {
          bufferizeCarried(op, destinations);
          op.regions.forEach(visit);
        }
      }
    };
    visit(body);
    for (const store of body.opsOf(view.Store)) if (writesBackUnchanged(store)) store.erase();
  },
);

/** Whether the store puts a tile back in the buffer that it was read from, and that still holds it. */
function writesBackUnchanged(store: Op): boolean {
  const [place, tile] = store.operands;
  const load = tile.definedBy(view.Load);
  if (!load || !isWholeBuffer(place, load.named.view)) return false;
  const overwrites = (op: Op): boolean => viewsWrittenBy(op).some((written) => arrayOf(written) === arrayOf(place));
  for (let op: Op | undefined = store; op !== load; ) {
    const previous: Op | undefined = op?.previous;
    if (!previous && !op?.parent?.is(scf.If)) return false;
    if (previous && [previous, ...previous.regions.flatMap((region) => region.walk())].some(overwrites)) return false;
    op = previous ?? op?.parent;
  }
  return true;
}

function isWholeBuffer(written: Value, read: Value): boolean {
  return isBuffer(arrayOf(written)) && haveSameLanes(written, read);
}
