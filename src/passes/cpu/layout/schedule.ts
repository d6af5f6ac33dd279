/**
 * Moves each computation and load down to the first op that needs it, so that sinks which could share a loop nest end
 * up side by side. A load stops at a write that may change what it reads.
 *   before:  cpu.reduce %x, %sum;  %mean = view.load %sum;  cpu.reduce %x * %x, %squares;  use %mean
 *   after:   cpu.reduce %x, %sum;  cpu.reduce %x * %x, %squares;  %mean = view.load %sum;  use %mean
 */

import { type Block, definePass, type Module, type Op, view } from "../../../ir/index.js";
import { isFold, NextWrites } from "./accesses.js";

export const schedule = definePass("cpu-schedule", "Delays computations and loads until they are needed.", (module) =>
  scheduleBlock(module, module.body),
);

function isMovable(op: Op): boolean {
  if (op.is(view.Load)) return !op.attrs.isVolatile;
  return op.has("pure") && op.operands.length > 0;
}

function scheduleBlock(module: Module, block: Block): void {
  const { ops } = block;
  /** For the ops seen so far, at any depth, the index of the op in this block that they run just before or within. */
  const anchors = new Map<Op, number>();
  const nextWrites = new NextWrites<number>(module);

  for (let index = ops.length - 1; index >= 0; index--) {
    const op = ops[index];
    if (isMovable(op)) {
      let anchor = ops.length - 1;
      for (const { users } of op.results)
        for (const user of users) anchor = Math.min(anchor, anchors.get(user) ?? anchor);
      anchors.set(op, Math.min(anchor, ...(op.is(view.Load) ? nextWrites.affecting(op) : [])));
      continue;
    }
    for (const part of [op, ...op.regions.flatMap((region) => region.walk())]) {
      anchors.set(part, index);
      nextWrites.record(part, index);
    }
    if (!isFold(op)) for (const region of op.regions) scheduleBlock(module, region);
  }
  for (const op of ops) if (isMovable(op)) op.moveBefore(ops[anchors.get(op) as number]);
}
