/**
 * A costly tile with several sinks is kept in a buffer, padding and all, though their mask hides the padding. Putting
 * zeros there lets the exterior of each row leave the function out.
 *   before:  %e = math.exp %x;  cpu.reduce (arith.select %on, %e, 0), %sum;  view.store %out, %e / %total, %on
 *   after:   %e = arith.select %on, (math.exp %x), 0;  the rest as before
 */

import { backwardSlice, splitMask } from "../../../analysis/index.js";
import { arith, Builder, definePass, named, type Op, type Value, view } from "../../../ir/index.js";
import { isLazy, isTile } from "./accesses.js";
import { isTranscendental } from "./cost.js";

export const skipPadding = definePass(
  "cpu-skip-padding",
  "Leaves out a costly function in the lanes that all its uses mask off.",
  ({ body }) => {
    for (const { result } of body.walk().filter((op) => isTranscendental(op) && isTile(op.result))) {
      const [mask, ...others] = masksHiding(result) ?? [];
      if (others.length === 0 || others.some((other) => other !== mask) || !comesFrom(result, mask)) continue;
      const masked = named(result.name, Builder.following(result).select(mask, result, 0));
      result.replaceUses(masked, (user) => user !== masked.op);
    }
  },
);

/** The masks at which the ways from the tile end, unless one of them leads elsewhere. */
function masksHiding(tile: Value): Value[] | undefined {
  const masks: Value[] = [];
  const reached = new Set([tile]);
  for (const value of reached) {
    for (const user of value.users) {
      const mask = maskHiding(value, user);
      if (mask) masks.push(mask);
      else if (user.has("elementwise") && user.has("pure")) reached.add(user.result);
      else return undefined;
    }
  }
  return masks;
}

/** Only windows split a row into zones. */
function maskHiding(value: Value, user: Op): Value | undefined {
  const isChosen = user.is(arith.Select) && user.named.ifFalse !== value;
  const mask = isChosen ? user.named.condition : user.is(view.Store) ? user.named.mask : undefined;
  const parts = mask && isTile(mask) ? splitMask(mask) : undefined;
  return parts && !parts.hasRest && parts.windows.length > 0 ? mask : undefined;
}

/** If so, the mask is there before the tile is. */
function comesFrom(tile: Value, mask: Value): boolean {
  return backwardSlice([tile], ({ op }) => (op && isLazy(op) ? op.operands : [])).has(mask);
}
