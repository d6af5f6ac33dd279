import { describeFacts } from "../abi/assumptions.js";
import type { ArgumentFacts } from "../abi/compiled.js";
import { isArrayType } from "../abi/types.js";
import { type Module, parametersOf } from "./module.js";

/** What the module says of each parameter. */
export function factsOf(module: Module): ArgumentFacts[] {
  return module.body.args.map((_, index) => {
    const attrs = module.parameterAttrs(index);
    const [divisibility, value] = [attrs["tt.divisibility"], attrs["tilec.equals"]];
    return { divisibility, value, sharesWith: attrs["tilec.sharesWith"], sameAs: attrs["tilec.sameAs"] };
  });
}

/** All that a caller of its code must see to, in words that are safe in a comment. */
export function assumptionsOf(module: Module): string[] {
  const { anyOverlap, maxPrograms, wholeGrid, exclusiveMemory } = module.attrs;
  const parameters = parametersOf(module).map((each) => ({ ...each, name: each.name.replace(/\W/g, "_") }));
  const facts = factsOf(module);
  const sharers = parameters.flatMap(({ name }, index) => {
    const { sharesWith } = facts[index];
    return sharesWith === undefined ? [] : [`${name} with ${parameters[sharesWith].name}`];
  });
  const arrays = parameters.filter(({ type }) => isArrayType(type));
  const takesApart = module.stage !== "ttir" && !anyOverlap && arrays.length > sharers.length + 1;
  const exceptions = sharers.length > 0 ? `, but for ${sharers.join(", ")}` : "";
  return [
    ...describeFacts(parameters, facts),
    ...(takesApart ? [`no array that is written overlaps another${exceptions}`] : []),
    ...(maxPrograms ? [`the grid has at most ${maxPrograms} programs`] : []),
    ...(wholeGrid ? ["every program of the grid is run"] : []),
    ...(exclusiveMemory ? ["nothing else touches the arrays meanwhile"] : []),
  ];
}
