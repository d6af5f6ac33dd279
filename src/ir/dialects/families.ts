import { demandType, floatLike, type TypeConstraint } from "../constraints.js";
import type { Op, Value } from "../core.js";
import { defineOp, type LaneFunction, type NoAttrs, type OpDef } from "../definition.js";
import { roundingTo } from "../lanes.js";
import { elementOf, type FloatType, type Type, withElement } from "../types.js";

export const SAME_TYPE_SYNTAX = "$* attrs : type(result)";

/** The type rule of an op whose operands and result all have one type. */
export function commonType(operands: readonly Type[]): Type {
  for (const operand of operands) demandType(operand, operands[0], "each operand");
  return operands[0];
}

/** Demands that the result has the shape of the first operand. */
export function demandSameShape({ operands: [source], result }: Op): void {
  demandType(result.type, withElement(source.type, elementOf(result.type)), "the result");
}

/** The operands of the ops that take one value, and of those that take two. */
export type Unary = { readonly source: Value };
export type Binary = { readonly lhs: Value; readonly rhs: Value };

const OPERAND_NAMES = [["x"], ["lhs", "rhs"], ["x", "y", "z"]] as const;

/** The names for a list of as many operands. */
type NamedFor<List extends unknown[]> = Readonly<
  Record<Extract<(typeof OPERAND_NAMES)[number], { length: List["length"] }>[number], Value>
>;

export function operandsLike(constraint: TypeConstraint, count: number): OpDef["operands"] {
  return Object.fromEntries(OPERAND_NAMES[count - 1].map((name) => [name, constraint]));
}

/** An op on floats of one type, with an operand for each parameter of `exact`, whose result is rounded to that type. */
export function floatOp<Exact extends (...lanes: number[]) => number>(
  name: string,
  summary: string,
  exact: Exact,
  extra: Partial<Pick<OpDef<NoAttrs>, "traits" | "fold">> = {},
): OpDef<NoAttrs, NamedFor<Parameters<Exact>>> {
  return defineOp({
    name,
    summary,
    operands: operandsLike(floatLike, exact.length),
    traits: ["pure", "elementwise", ...(extra.traits ?? [])],
    syntax: SAME_TYPE_SYNTAX,
    infer: commonType,
    fold: extra.fold,
    evaluate({ result }) {
      const round = roundingTo(result as FloatType);
      return ((x: number, y: number, z: number) => round(exact(x, y, z))) as LaneFunction;
    },
  }) as OpDef<NoAttrs, NamedFor<Parameters<Exact>>>;
}
