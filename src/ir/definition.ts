import type { Attr, Attrs } from "./attributes.js";
import type { AttrConstraint, TypeConstraint } from "./constraints.js";
import type { Op, Value } from "./core.js";
import type { Lane } from "./lanes.js";
import type { Syntax } from "./text/syntax.js";
import { type ScalarType, shapeOf, type Type } from "./types.js";

/**
 * - `pure`: the results depend on the operands alone and nothing can go wrong, so the op may be moved or shared.
 * - `reads`: depends on memory or on other threads. It stays in place, but goes if its results are unused.
 * - `writes`: has an effect, and always stays.
 * - `elementwise`: each lane of the result depends on the same lane of the operands.
 * - `rearranges`: moves or repeats the lanes of its one operand, whatever they hold.
 *
 * An op with none of the first three has the effects of the ops in its regions.
 */
export type Trait = "pure" | "reads" | "writes" | "elementwise" | "rearranges" | "commutative" | "terminator";

/** The element types and attributes of one use of an elementwise op. */
export interface LaneContext<A extends Attrs = Attrs> {
  readonly operands: readonly ScalarType[];
  readonly result: ScalarType;
  readonly attrs: A;
}

export type LaneFunction = (...lanes: Lane[]) => Lane;

/** An op with one result, which may not have been built yet. */
export interface FoldContext<A extends Attrs = Attrs> {
  readonly operands: readonly Value[];
  readonly attrs: A;
  readonly type: Type;
}

/** All that is known about a kind of op. The builder, verifier, printer, parser, folder and interpreter read this. */
export interface OpDef<A extends Attrs = Attrs, N = unknown> {
  readonly name: string;
  readonly summary: string;
  readonly traits: readonly Trait[];
  readonly operands: Readonly<Record<string, TypeConstraint>>;
  readonly attrs: Readonly<Record<string, AttrConstraint>>;
  /** For an op whose result types are chosen when it is built. With neither this nor `infer`, it has no results. */
  readonly result?: TypeConstraint;
  readonly regions?: number;
  /** A format (see text/format.ts) or code. The default is `name operands {attrs} : result types (regions)`. */
  readonly syntax?: string | Syntax;
  /** The result types, for operands that meet their constraints. It may `demand` more of them. */
  infer?(operands: readonly Type[], attrs: A): Type | readonly Type[];
  /** Whatever else must hold, as calls of `demand`. */
  verify?(op: Op<A, N>): void;
  /** The meaning of an elementwise op, for one lane. */
  evaluate?(context: LaneContext<A>): LaneFunction;
  /** For each axis of the results, the axis of the operands that it runs along, or -1 for a new one. */
  axes?(op: Op<A, N>): readonly number[] | undefined;
  /** An existing value, or the lane of a constant, that equals the result. */
  fold?(context: FoldContext<A>): Value | Lane | undefined;
}

type Schema = Readonly<Record<string, AttrConstraint>>;
type Accepted<C> = C extends AttrConstraint<infer T extends Attr | undefined> ? T : never;
type OptionalNames<S extends Schema> = { [K in keyof S]: undefined extends Accepted<S[K]> ? K : never }[keyof S];

/** The attributes that a schema describes. */
export type AttrsOf<S extends Schema> = {
  readonly [K in Exclude<keyof S, OptionalNames<S>>]: Accepted<S[K]>;
} & { readonly [K in OptionalNames<S>]?: Accepted<S[K]> };

type Slots = OpDef["operands"];

/** The operands that fill the slots of a definition. */
export type OperandsOf<O extends Slots> = {
  readonly [K in keyof O]: O[K] extends { count: "variadic" }
    ? readonly Value[]
    : O[K] extends { count: "optional" }
      ? Value | undefined
      : Value;
};

/** The ops of a definition: `OpOf<typeof tt.Reduce>`. */
export type OpOf<D> = D extends OpDef<infer A, infer N> ? Op<A, N> : never;

export type NoAttrs = Record<never, never>;

interface OpSpec<S extends Schema, O extends Slots>
  extends Omit<OpDef<AttrsOf<S>, OperandsOf<O>>, "attrs" | "operands" | "traits"> {
  readonly attrs?: S;
  readonly operands?: O;
  readonly traits?: readonly Trait[];
}

export function defineOp<S extends Schema = NoAttrs, O extends Slots = NoAttrs>(
  spec: OpSpec<S, O>,
): OpDef<AttrsOf<S>, OperandsOf<O>> {
  // With every field present and in one order, the engine sees one shape in the compiler's hottest lookups.
  const { name, summary, traits = [], operands = {}, attrs = {}, result, regions, syntax } = spec;
  const { infer, verify, evaluate, axes, fold } = spec;
  return { name, summary, traits, operands, attrs, result, regions, syntax, infer, verify, evaluate, axes, fold };
}

/** Where the operand of that name stands, or would if it were given. */
export function operandIndex(def: OpDef, name: string): number {
  const index = Object.keys(def.operands).indexOf(name);
  if (index < 0) throw new Error(`${def.name} has no operand '${name}'`);
  return index;
}

export function nameOperands<A extends Attrs, N>(def: OpDef<A, N>, operands: readonly Value[]): N {
  const named: Record<string, Value | readonly Value[]> = {};
  let index = 0;
  for (const name in def.operands) {
    named[name] = def.operands[name].count === "variadic" ? operands.slice(index) : operands[index];
    index++;
  }
  return named as N;
}

export function isOpDef(candidate: unknown): candidate is OpDef {
  return typeof candidate === "object" && candidate !== null && "summary" in candidate && "traits" in candidate;
}

/** The answer of `axes`, which an elementwise op need not give. There is none if the op mixes axes, as a dot does. */
export function sourceAxes(op: Op): readonly number[] | undefined {
  return op.has("elementwise") ? sameAxes(op) : op.def.axes?.(op);
}

export const sameAxes = ({ result }: Op): number[] => [...shapeOf(result.type).keys()];

type Typed = Pick<Value, "type">;

/** The result types that an op's rule gives for these operands. */
export function inferTypes<A extends Attrs>(def: OpDef<A>, operands: readonly Typed[], attrs: A): readonly Type[] {
  const inferred = def.infer?.(typesOf(operands), attrs) ?? [];
  return "kind" in inferred ? [inferred] : inferred;
}

export function typesOf(values: readonly Typed[]): Type[] {
  return values.map((value) => value.type);
}
