/** Windows as bounds of loops. */

import type { IndexAnalysis } from "../../../analysis/index.js";
import { arith, type Builder, isConstant, laneCount, type OpOf, type Value, type view } from "../../../ir/index.js";

export type Window = OpOf<typeof view.Window>;

export function isInWindow(builder: Builder, position: Value, { named: { low, high } }: Window): Value {
  const spread = (scalar: Value): Value => builder.splat(scalar, position.type);
  // Signed is cheaper in SIMD, and the same for a window that starts at zero.
  if (startsAtZero({ named: { low, high } })) return builder.compare("slt", position, spread(high));
  return builder.compare("ult", builder.sub(position, spread(low)), spread(builder.sub(high, low)));
}

export const startsAtZero = ({ named }: Pick<Window, "named">): boolean => isConstant(named.low, 0);

/** The tests that all hold if the window is on in every lane. */
export function fullnessTests(builder: Builder, { named: { low, high }, result }: Window): Value[] {
  return [builder.compare("eq", low, 0), builder.compare("eq", high, laneCount(result))];
}

/** The least of some ends of windows, or else the whole length. */
export function least(builder: Builder, ends: readonly Value[], length: number): Value {
  return ends.length > 0 ? ends.reduce((a, b) => builder.binary(arith.MinSI, a, b)) : builder.int(length);
}

/** The position itself, if it is known to be a multiple already. */
export function roundDown(builder: Builder, analysis: IndexAnalysis, position: Value, multiple: number): Value {
  return analysis.divisor(position) >= multiple ? position : builder.and(position, -multiple);
}

export function roundUp(builder: Builder, analysis: IndexAnalysis, position: Value, multiple: number): Value {
  return analysis.divisor(position) >= multiple
    ? position
    : builder.and(builder.add(position, multiple - 1), -multiple);
}

export function allOf(builder: Builder, conditions: readonly Value[]): Value {
  return conditions.reduce((all, condition) => builder.and(all, condition), builder.bool(true));
}
