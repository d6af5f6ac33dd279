/**
 * Finds the offset and the strides in the index tile of each view. What is left stays an index tile, with the reason.
 *   before:  view.make %x[%c0] strides [%c0, %c0] indices [splat(%start) + (%rows % %m)[:, None] * %n + range[None, :]]
 *   after:   view.make %x[%start] strides [%c0, %c1] indices [(%rows % %m)[:, None] * %n] {reason = "... remainder"}
 */

import { Divisibility } from "../../analysis/index.js";
import { Builder, definePass, type OpOf, type Value, view } from "../../ir/index.js";
import { type Affine, affineForms } from "./affine.js";

export const raiseViews = definePass("raise-views", "Finds the strides of views.", (module) => {
  const makes = module.body.opsOf(view.Make);
  const indices = makes.flatMap(({ result }) => view.partsOf(result).indices);
  const forms = affineForms(module.body, indices, new Divisibility(module));
  for (const make of makes) absorbForms(make, (index) => forms.get(index));
});

/** Replaces each index tile of a view by its form, where it has one. */
export function absorbForms(make: OpOf<typeof view.Make>, formOf: (index: Value) => Affine | undefined): void {
  const builder = Builder.before(make);
  let { array, offset, strides, indices } = view.partsOf(make.result);
  let { reason } = make.attrs;
  indices = indices.flatMap((index) => {
    const form = formOf(index);
    if (!form) return [index];
    offset = builder.add(offset, form.offset);
    strides = strides.map((stride, axis) => builder.add(stride, form.strides[axis]));
    reason ??= form.reason;
    return form.indices;
  });
  make.setOperands([array, offset, ...strides, ...indices]);
  make.attrs = indices.length > 0 ? { reason } : {};
}
