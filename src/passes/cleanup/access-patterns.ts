import { constantOf, definePattern, elementOf, type OpDef, type Pattern, tt, view } from "../../ir/index.js";

/** A mask that is all on is dropped. With one that is all off, the access is. */
const constantMask = definePattern({
  root: [tt.Load, tt.Store, view.Load, view.Store, view.AtomicRMW] as OpDef[],
  rewrite(op, builder) {
    const place = Object.keys(op.def.operands).indexOf("mask");
    const [mask, other] = op.operands.slice(place);
    const known = constantOf(mask);
    if (known === undefined) return undefined;
    const types = op.results.map(({ type }) => type);
    if (known) return builder.op(op.def, op.operands.slice(0, place), op.attrs, types).results;
    return types.map((type) => other ?? builder.value(tt.Poison, [], {}, type));
  },
});

/** Zero is as good a value as any, and is what a masked load gives. Pointers have no constants. */
const zeroForPoison = definePattern({
  root: tt.Poison,
  rewrite: ({ result: { type } }, builder) =>
    elementOf(type).kind === "pointer" ? undefined : builder.constant(0, type),
});

export const accessPatterns: readonly Pattern[] = [constantMask, zeroForPoison];
