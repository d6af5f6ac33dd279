/** Refuses at once a kernel that the later stages would take long to find too large. Changes nothing. */
import { CompileError, definePass, type Op, tt } from "../ir/index.js";
import { LIMITS } from "../ir/limits.js";

/** About how much more code a large op becomes than a sum does. */
const LARGE_OP = 24;

export const checkSize = definePass("check-size", "Reports a kernel that is too large to compile.", (module) => {
  let size = 0;
  for (const op of module.body.walk()) {
    size += sizeOf(op);
    if (size <= LIMITS.tileOps) continue;
    throw new CompileError(
      `once it is unrolled, the kernel is larger than the limit of ${LIMITS.tileOps} ops on tiles`,
      op.location ?? module.kernel.location,
      "use range in place of a long tl.static_range",
    );
  }
});

function sizeOf(op: Op): number {
  if (op.has("rearranges") || !op.operands.some(({ type }) => type.kind === "tensor")) return 0;
  const isFunction = op.def.name.startsWith("math.") || op.is(tt.ExternElementwise);
  const isLarge = op.has("reads") || op.has("writes") || [tt.Reduce, tt.Scan, tt.Dot].some((def) => op.def === def);
  return isFunction || isLarge ? LARGE_OP : 1;
}
