/**
 * Turns a branch that only computes a few tiles into choices, so that it does not part the nests around it, and its
 * operands and results need no buffers. `cpu-unswitch-rows` later brings it back around the innermost loop.
 *   before:  %mean = scf.if %first { scf.yield %x } else { scf.yield %old + (%x - %old) / %count }
 *   after:   %mean = arith.select splat(%first), %x, %old + (%x - %old) / %count
 */

import { arith, Builder, definePass, type Op, scf } from "../../../ir/index.js";
import { isTile } from "./accesses.js";
import { instructionsIn } from "./cost.js";

/** Where a row is not unswitched, it pays for both arms. */
const MAX_INSTRUCTIONS = 24;

export const flattenBranches = definePass(
  "cpu-flatten-branches",
  "Turns branches that only compute a few tiles into choices.",
  ({ body }) => {
    for (const branch of body.opsOf(scf.If).reverse()) {
      const ops = branch.regions.flatMap((arm) => arm.ops.slice(0, -1));
      if (!branch.results.some(isTile) || !ops.every(isLanewise) || instructionsIn(ops) > MAX_INSTRUCTIONS) continue;
      for (const op of ops) op.moveBefore(branch);
      const builder = Builder.before(branch);
      const [ifTrue, ifFalse] = branch.regions.map(({ terminator }) => terminator.operands);
      branch.replaceWith(
        ifTrue.map((value, index) =>
          builder.select(builder.splat(branch.named.condition, value.type), value, ifFalse[index]),
        ),
      );
    }
  },
);

const isLanewise = (op: Op): boolean =>
  op.has("pure") && (op.has("elementwise") || op.has("rearranges") || op.is(arith.Constant));
