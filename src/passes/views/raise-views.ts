/**
 * Finds the offset and the strides in the index tile of each view. What is left stays an index tile, with the reason.
 *   before:  view.make %x[%c0] strides [%c0, %c0] indices [splat(%start) + (%rows % %m)[:, None] * %n + range[None, :]]
 *   after:   view.make %x[%start] strides [%c0, %c1] indices [(%rows % %m)[:, None] * %n] {reason = "... remainder"}
 */

import { type Affine, IndexAnalysis } from "../../analysis/index.js";
import { Builder, definePass, type OpOf, type Value, view } from "../../ir/index.js";
import { TermBuilder } from "../build-terms.js";

export const raiseViews = definePass("raise-views", "Finds the strides of views.", (module) => {
  const [analysis, terms] = [new IndexAnalysis(module), new TermBuilder()];
  for (const make of module.body.opsOf(view.Make)) absorbForms(make, (index) => analysis.affine(index), terms);
});

/** Replaces each index tile of a view by its form, where it has one. */
export function absorbForms(
  make: OpOf<typeof view.Make>,
  formOf: (index: Value) => Affine | undefined,
  { build }: TermBuilder,
): void {
  const builder = Builder.before(make);
  let { array, offset, strides, indices } = view.partsOf(make.result);
  let { reason } = make.attrs;
  indices = indices.flatMap((index) => {
    const form = formOf(index);
    if (!form) return [index];
    offset = builder.add(offset, build(form.offset));
    strides = strides.map((stride, axis) => builder.add(stride, build(form.strides[axis])));
    reason ??= form.reason;
    return form.indices.map(build);
  });
  make.setOperands([array, offset, ...strides, ...indices]);
  make.attrs = indices.length > 0 ? { reason } : {};
}
