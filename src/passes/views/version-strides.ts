/**
 * Ahead of time, no stride that is a parameter is known to be 1, though the innermost usually is. So the kernel gets
 * a version for that case. A kernel made for known arguments needs none.
 *   before:  view.make %a[%o] strides [%stride_m, %stride_k]
 *   after:   scf.if %stride_k == 1 { view.make %a[%o] strides [%stride_m, %c1] } else { the same as before }
 */

import { axisPatterns } from "../../analysis/index.js";
import { arith, Builder, definePass, type Op, type Value, view } from "../../ir/index.js";
import { versionFrom } from "./versioning.js";

export const versionStrides = definePass("version-strides", "Tests unknown strides for 1 at run time.", (module) => {
  if (module.attrs.onesFolded) return;
  const { body } = module;
  const guesses = body.opsOf(view.Make).flatMap(({ result }) => likelyUnitStride(result) ?? []);
  const strides = [...new Set(guesses)].filter(({ owner }) => owner === body);
  if (strides.length === 0) return;

  const first = body.first as Op;
  const builder = Builder.before(first);
  const ones = new Map(strides.map((stride) => [stride, builder.constant(1, stride.type)]));
  const guards = Array.from(ones, ([stride, one]) => builder.compare("eq", stride, one));
  versionFrom(first, guards, ones);
});

/** The stride of the last axis that has one, in a view with no contiguous axis. */
function likelyUnitStride(accessed: Value): Value | undefined {
  const patterns = axisPatterns(accessed);
  const axis = patterns.findLastIndex((pattern) => pattern !== "broadcast");
  if (patterns.includes("contiguous") || patterns[axis] !== "strided") return undefined;
  const stride = view.partsOf(accessed).strides[axis];
  return stride.definedBy(arith.TruncI)?.named.source ?? stride;
}
