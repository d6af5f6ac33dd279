import type { Op } from "./core.js";
import { numberOf } from "./dialects/arith/constant.js";
import { scf } from "./dialects/index.js";

/** Undefined unless it is an `scf.for` with constant bounds. */
export function tripCount(loop: Op): number | undefined {
  const [start, end, step] = loop.is(scf.For) ? loop.operands.map(numberOf) : [];
  return start === undefined || end === undefined || !step ? undefined : Math.max(0, Math.ceil((end - start) / step));
}
