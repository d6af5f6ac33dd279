/** Finds out what a row would assume about its first stretch, by building one in a block of its own. */

import { Block, Builder, i32 } from "../../../ir/index.js";
import { LANES } from "../machine.js";
import { startsAtZero } from "./bounds.js";
import { Stretch } from "./lines.js";
import type { NestPlan } from "./plan.js";
import { Row } from "./row.js";

/** The row's position is the block's arguments. What `inspect` leaves in the block is erased. */
export function tryStretch<T>(plan: NestPlan, inspect: (stretch: Stretch, trial: Builder) => T): T | undefined {
  if (plan.addressing.size === 0 || plan.transposing) return undefined;
  const trial = new Builder(new Block(plan.shape.map(() => i32)));
  const position = trial.block.args.map((index, axis) =>
    plan.shape[axis] > 1 && axis !== plan.vectorAxis ? index : trial.int(0),
  );
  const stretch = new Stretch(trial.int(0), plan.length);
  new Row(trial, plan, position, { kind: "interior", stretch });
  const result = inspect(stretch, trial);
  for (const op of trial.block.ops) op.erase();
  return result;
}

/** Whether the interior starts anywhere, or some address or mask is straight only piece by piece. */
export function isPiecewise(plan: NestPlan): boolean {
  return !startsAtZero(plan) || (plan.length > 2 * LANES && tryStretch(plan, ({ isLimited }) => isLimited) === true);
}
