import { type Expression, textOf } from "../syntax/ast.js";
import { attempt } from "./budget.js";
import { Native } from "./calls.js";
import { evaluate } from "./expressions.js";
import type { Frame } from "./frame.js";

/** Like Triton, this goes by the spelling. A plain name may be an alias, and is looked up. */
export function isConstexprAnnotation(annotation: Expression | undefined, frame: Frame): boolean {
  if (!annotation || textOf(annotation).includes("constexpr")) return annotation !== undefined;
  const alias = annotation.kind === "name" && attempt(() => evaluate(annotation, frame));
  return alias instanceof Native && alias.name === "tl.constexpr";
}
