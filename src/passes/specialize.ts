import type { ArgumentFacts } from "../abi/compiled.js";
import { Builder, type Module } from "../ir/index.js";

/**
 * Puts what is known about each argument into a `ttir` module. This comes after the front end and keeps every type,
 * so it never changes what a kernel means. The parameters stay, even those that are no longer used.
 */
export function specialize(module: Module, facts: readonly (ArgumentFacts | undefined)[]): void {
  const { args } = module.body;
  const builder = Builder.atStart(module.body);
  args.forEach((parameter, index) => {
    const { divisibility, value, sharesWith, sameAs } = facts[index] ?? {};
    if (divisibility !== undefined) module.annotateParameter(index, { "tt.divisibility": divisibility });
    if (sharesWith !== undefined) module.annotateParameter(index, { "tilec.sharesWith": sharesWith });
    if (value !== undefined) {
      parameter.replaceUses(builder.constant(value, parameter.type));
      module.annotateParameter(index, { "tilec.equals": value });
    }
    if (sameAs !== undefined && args[sameAs].type === parameter.type) {
      parameter.replaceUses(args[sameAs]);
      module.annotateParameter(index, { "tilec.sameAs": sameAs });
    }
  });
}
