import type { Op, Value } from "./core.js";
import { numberOf } from "./dialects/arith/constant.js";
import { scf } from "./dialects/index.js";

export const isLoop = (op: Op): boolean => op.is(scf.For) || op.is(scf.While);

/** The innermost comes first. */
export function loopsAround(inner: Op | Value): Op[] {
  const loops: Op[] = [];
  for (let op = inner.block?.parent; op; op = op.parent) if (isLoop(op)) loops.push(op);
  return loops;
}

/** Undefined unless it is an `scf.for` with constant bounds. */
export function tripCount(loop: Op): number | undefined {
  const [start, end, step] = loop.is(scf.For) ? loop.operands.map(numberOf) : [];
  return start === undefined || end === undefined || !step ? undefined : Math.max(0, Math.ceil((end - start) / step));
}
